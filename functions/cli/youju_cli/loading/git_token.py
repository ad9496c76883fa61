"""YOUJU_GIT_TOKEN stays set in a shell long after the repository that it was meant for has been added."""

import os
from urllib.parse import urlsplit

import typer

from youju.db.sources.connectors import ConnectorRecord
from youju.encryption import decrypt
from youju.runtime import Runtime
from youju_cli import terminal
from youju_cli.loading import syncing
from youju_ingest.connectors.service import ConnectorInfo, ConnectorService
from youju_ingest.connectors.targets import ConnectorChange

_REFUSALS = ("token_needed", "token_lost")


def first_sync(runtime: Runtime, record: ConnectorRecord) -> ConnectorInfo:
    """The variable's token is stored only for a repository that needs one, and never in place of a better one."""
    settings, service = runtime.settings, ConnectorService(runtime)
    offered = settings.git_token and settings.git_token.get_secret_value().strip()
    stored = record.spec.token and decrypt(settings, record.spec.token)
    if not offered or offered == stored:
        return syncing.sync(runtime, record)
    if not stored and (info := syncing.sync(runtime, record)).error_code not in _REFUSALS:
        return info
    if not _may_send(runtime, record, offered):
        return syncing.sync(runtime, record) if stored else info
    info = syncing.sync(runtime, service.change(record, ConnectorChange.checked(token=offered)))
    if info.error_code in _REFUSALS:
        terminal.remark("The repository refused YOUJU_GIT_TOKEN, so it is not stored.")
        record = service.change(record, ConnectorChange.checked(token=stored))
        return syncing.sync(runtime, record) if stored else ConnectorInfo.of(record)
    return info


def _may_send(runtime: Runtime, record: ConnectorRecord, token: str) -> bool:
    host = urlsplit(record.spec.target).hostname
    specs = [other.spec for other in ConnectorService(runtime).all()]
    hosts = {urlsplit(spec.target).hostname for spec in specs if decrypt(runtime.settings, spec.token or "") == token}
    if hosts and host not in hosts:
        terminal.remark(f"YOUJU_GIT_TOKEN is the token of {hosts.pop()}, so it was not sent to {host}.")
        return False
    return bool(hosts) or not os.isatty(0) or typer.confirm(f"Send YOUJU_GIT_TOKEN to {host}?", err=True)
