"""The checks of `youju doctor`. Each uses its part for real, and an error's message already names the fix."""

import difflib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from youju import providers
from youju.db import migrate
from youju.db.catalog import Catalog
from youju.db.index.search_index import SearchIndex
from youju.db.keys import Keys
from youju.deadline import Deadline
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju.settings import Settings
from youju.web.auth.membership import Membership
from youju.web.auth.visitors import trusted_networks
from youju_cli import terminal, workspace
from youju_cli.configuration import load_settings

if TYPE_CHECKING:
    from youju.providers.llm import ChatModel

Status = Literal["ok", "note", "failed"]
Result = tuple[Status, str]

_LOW_DISK_BYTES = 10**9
_PROBE = "Reply with the word OK."


@dataclass(frozen=True, slots=True)
class Check:
    check: str
    status: Status
    detail: str


def examine() -> Iterator[Check]:
    """The models are checked first and apart from the database, so that one run shows every fault."""
    try:
        settings = load_settings()
    except YoujuError as error:
        yield Check("Settings", "failed", error.message)
        return
    yield _attempt("Settings", lambda: _variables(settings))
    yield (embedding := _attempt("Embedder", lambda: _embedder(settings)))
    yield _attempt("Reranker", lambda: _reranker(settings))
    if settings.models:
        yield _attempt("LLM", lambda: _llms(settings, settings.models, partial(providers.load_llm, settings)))
    if settings.oidc_issuer:
        yield _attempt("Sign-in", lambda: _sign_in(settings))
    try:
        with workspace.open_runtime() as runtime:
            if not settings.models:
                yield _attempt("LLM", lambda: _llms(settings, runtime.models(), runtime.llm))
            yield Check("Database", *_database(runtime))
            if embedding.status == "ok":
                yield _attempt("Knowledge", lambda: _knowledge(runtime))
            yield Check("Keys", *_keys(runtime))
    except YoujuError as error:
        yield Check("Database", "failed", error.message)


def _attempt(name: str, check: Callable[[], Result]) -> Check:
    try:
        return Check(name, *check())
    except YoujuError as error:
        return Check(name, "failed", error.message)


def _variables(settings: Settings) -> Result:
    trusted_networks(settings.trusted_proxies)
    known = [f"YOUJU_{field.upper()}" for field in Settings.model_fields]
    known += (f"YOUJU_{name.upper()}_FILE" for name in Settings.secret_names())
    strays = [
        f"{name} is not a setting; the nearest is {difflib.get_close_matches(name, known, 1, 0)[0]}."
        for name in sorted(os.environ)
        if name.startswith("YOUJU_") and name.upper() not in known
    ]
    return ("note", " ".join(strays)) if strays else ("ok", "Every YOUJU_ variable is valid.")


def _embedder(settings: Settings) -> Result:
    embedder = providers.load_embedder(settings)
    with Deadline(settings.request_timeout).active():
        return "ok", f"{embedder.model_name}, {len(embedder.embed_query(_PROBE))} dimensions."


def _reranker(settings: Settings) -> Result:
    if (reranker := providers.load_reranker(settings)) is None:
        return "note", "None. Ranking and refusals are better with one: unset YOUJU_RERANK_PROVIDER."
    with Deadline(settings.request_timeout).active():
        reranker.score(_PROBE, [_PROBE])
    return "ok", f"{reranker.model_name}."


def _llms(settings: Settings, models: Sequence[str], load: Callable[[str], "ChatModel"]) -> Result:
    from youju.providers.trial import calls_tools

    if not models:
        return (
            "note",
            "None, so answers are quoted. Connect one in the page, or set YOUJU_LLM_BASE_URL and YOUJU_LLM_MODEL.",
        )
    status: Status = "ok"
    findings = []
    for llm in map(load, models):
        with Deadline(settings.stream_timeout).active():
            works, window = calls_tools(llm), llm.metadata.context_window
        tools = "calls tools" if works else "is refused tools by its server" if llm.refuses_tools else "called no tool"
        findings.append(f"{llm.model} {tools}; its window is taken as {window:,} tokens.")
        if not works:
            status = "note"
            findings.append("It answers from one search, and cannot read a whole file, compare two or query a table.")
    return status, " ".join(findings)


def _sign_in(settings: Settings) -> Result:
    from youju.web.auth.oidc import Provider

    Membership(settings)
    provider = Provider(settings)
    provider.check()
    working = f"{settings.oidc_issuer} answers. It must list {provider.redirect_uri} as a redirect URI."
    for url in map(urlsplit, (settings.oidc_issuer or "", settings.public_url or "")):
        if url.scheme == "http" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
            return "note", f"{working} Anyone on the way to {url.geturl()} can take over a sign-in: use HTTPS."
    if not settings.oidc_admins:
        return "note", f"{working} Nobody can sign in as an admin: set YOUJU_OIDC_ADMINS."
    return "ok", working


def _database(runtime: Runtime) -> Result:
    postgres, pgvector = migrate.server_versions(runtime.database)
    versions = f"PostgreSQL {postgres} with pgvector {pgvector}"
    if runtime.settings.database_url:
        return "ok", f"{versions}, at YOUJU_DATABASE_URL."
    home = workspace.embedded_server(runtime.settings).home
    if (free := shutil.disk_usage(home).free) < _LOW_DISK_BYTES:
        return "note", f"{versions}, embedded in {home}. Only {free // 10**6} MB are free there: make room."
    return "ok", f"{versions}, embedded in {home}."


def _knowledge(runtime: Runtime) -> Result:
    bases = Catalog(runtime.database).knowledge()
    if not bases:
        return "note", "None yet. Run `youju ingest PATH -k NAME`, or `youju serve --demo` for samples."
    SearchIndex(runtime.database).require_searchable(
        runtime.embedder.model_name, len(runtime.embedder.embed_query(_PROBE))
    )
    return (
        "ok",
        f"{terminal.count(len(bases), 'base')}, {terminal.count(sum(base.sources for base in bases), 'source')}.",
    )


def _keys(runtime: Runtime) -> Result:
    records = Keys(runtime.database).list()
    for key in (record.caller for record in records if record.revoked_at is None):
        if key.origins and key.knowledge is None:
            return "note", f'"{key.name}" is public and reads every base. Replace it with a key that names its bases.'
    if runtime.settings.oidc_issuer:
        return "ok", f"{sum(key.revoked_at is None for key in records)} active. Every request needs one or a sign-in."
    if not records:
        return "ok", "None, so a server on loopback is open to this machine alone."
    if active := sum(record.revoked_at is None for record in records):
        return "ok", f"{active} active. Every request needs one."
    return "note", "All are revoked, so the server lets nobody in. Run `youju keys create`."
