"""Adding, showing and removing a base's connectors, for the routes and the command line."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from youju.db.catalog import Catalog
from youju.db.sources.connectors import ConnectorRecord, Connectors, ConnectorType, Spec
from youju.db.sources.origins import Origins
from youju.deadline import Deadline
from youju.errors import InvalidRequestError, UnavailableError, YoujuError
from youju.runtime import Runtime
from youju_ingest.connectors import targets

_STOPPING_SECONDS = 20
_REMOVAL_SECONDS = 120
_ENDINGS = {
    "running": "The sync was interrupted. The next one goes on from there.",
    "cancelled": "The sync was cancelled. The next one goes on from there.",
}


class ConnectorNotFoundError(YoujuError):
    code, status = "connector_not_found", 404


class StillSyncingError(UnavailableError):
    code = "still_syncing"


class ConnectorInfo(BaseModel):
    """The counts are those of the latest sync. `failed` counts unreadable files, which do not fail the sync."""

    id: UUID
    knowledge: str
    name: str
    type: ConnectorType
    target: str
    include: list[str]
    exclude: list[str]
    branch: str | None
    base_url: str | None
    every: str | None
    has_token: bool
    status: Literal["running", "ok", "failed"]
    cancelled: bool
    error: str | None
    last_synced_at: datetime | None = Field(description="When a sync last succeeded")
    done: int = Field(description="Files or pages, of `total` known so far")
    total: int
    added: int
    updated: int
    unchanged: int
    skipped: int
    failed: int
    deleted: int
    taken_over: int = Field(description="Sources of `youju ingest` that now have the connector's ids")
    embedded: int
    redactions: int
    problems: list[str] = Field(description="The first few files that could not be read, each with the reason")

    @classmethod
    def of(cls, record: ConnectorRecord) -> Self:
        spec = record.spec
        running = record.requested or (record.state == "running" and record.is_held)
        return cls(
            id=record.id,
            knowledge=record.knowledge,
            name=record.name,
            **{name: getattr(spec, name) for name in ("type", "target", "include", "exclude", "branch", "base_url")},
            every=targets.interval_text(spec.every_seconds) if spec.every_seconds else None,
            has_token=bool(spec.token),
            status="running" if running else "ok" if record.state == "ok" else "failed",
            cancelled=not running and record.state == "cancelled",
            error=None if running else _ENDINGS.get(record.state, record.error),
            last_synced_at=record.last_synced_at,
            **asdict(record.report),
        )


class ConnectorLibrary:
    """Bases' names are taken as `youju.text.names.knowledge_name` returns them."""

    def __init__(self, runtime: Runtime) -> None:
        self._allowed_hosts = runtime.settings.sync_allowed_hosts
        self._connectors = Connectors(runtime.database)
        self._origins = Origins(runtime.database)
        self._catalog = Catalog(runtime.database)

    def all(self, knowledge: str | None = None) -> list[ConnectorRecord]:
        if knowledge is not None:
            self._catalog.require([knowledge])
        return self._connectors.all(knowledge)

    def named(self, knowledge: str, name: str) -> ConnectorRecord:
        name = targets.connector_name(name)
        for record in self.all(knowledge):
            if record.name == name:
                return record
        raise ConnectorNotFoundError(
            f'The knowledge base "{knowledge}" has no connector "{name}". `youju connectors list` shows them.'
        )

    def get(self, connector: UUID) -> ConnectorRecord:
        if record := self._connectors.get(connector):
            return record
        raise ConnectorNotFoundError("The connector no longer exists. `youju connectors list` shows those that do.")

    def add(self, knowledge: str, spec: Spec, name: str | None = None) -> ConnectorRecord:
        """The same target again changes that connector's settings. It is not synced yet."""
        targets.check_address(spec, self._allowed_hosts)
        name = None if name is None else targets.connector_name(name)
        while True:
            existing = {record.name: record for record in self._connectors.all(knowledge)}
            if same := next((record for record in existing.values() if _is_meant(record, spec, name)), None):
                return self._change(same, spec)
            if name in existing:
                raise InvalidRequestError(
                    f'The connector "{name}" follows another target. Choose another name, or remove it first.'
                )
            usual = targets.default_name(spec)
            names = chain([usual], (f"{usual}-{number}" for number in count(2)))
            free = name or next(each for each in names if each not in existing)
            if connector := self._connectors.create(knowledge, free, spec):
                return self.get(connector)

    def outdate(self, record: ConnectorRecord) -> None:
        """Have its next sync read every file again."""
        self._origins.outdate(record.origin)

    def request_sync(
        self, record: ConnectorRecord, submit: Callable[[UUID], None], *, full: bool = False
    ) -> ConnectorRecord:
        """`submit` hands it to whatever runs syncs. Where that fails, it must not look as if one were coming."""
        if full:
            self.outdate(record)
        self._connectors.request(record.id)
        requested = self.get(record.id)
        try:
            submit(record.id)
        except YoujuError:
            if not record.is_held:
                self._connectors.cancel(record.id)
            raise
        return requested

    def cancel(self, record: ConnectorRecord) -> ConnectorRecord:
        self._connectors.cancel(record.id)
        return self.get(record.id)

    def remove(self, record: ConnectorRecord, *, keep_sources: bool = False) -> int:
        """Stop its sync, and delete its documents unless they are to be kept. Return how many. Chats always stay."""
        self._connectors.cancel(record.id)
        patience = Deadline(min(_STOPPING_SECONDS, Deadline.current().remaining()))
        while True:
            with self._origins.hold(record.origin, _REMOVAL_SECONDS) as held:
                if held:
                    own = self._origins.sources(record.knowledge, record.origin)
                    kept = [source_id for source_id, is_chat in own.items() if is_chat or keep_sources]
                    self._origins.hand_over(record.knowledge, kept, owner=record.origin, heir=None)
                    deleted = self._catalog.delete_origin(record.knowledge, record.origin)
                    self._connectors.delete(record.id)
                    return deleted
            if not patience.wait(0.2):
                raise StillSyncingError("The connector's sync is cancelled, but has not stopped yet. Try again soon.")

    def _change(self, record: ConnectorRecord, spec: Spec) -> ConnectorRecord:
        earlier = record.spec
        spec = replace(spec, token=spec.token or earlier.token, username=spec.username or earlier.username)
        self._connectors.change(record.id, spec)
        if replace(earlier, token=spec.token, username=spec.username, every_seconds=spec.every_seconds) != spec:
            self.outdate(record)
        return self.get(record.id)


def _is_meant(record: ConnectorRecord, spec: Spec, name: str | None) -> bool:
    """By its name, a connector can also be given another branch, or the new place of a folder that has moved."""
    earlier = record.spec
    same_target = (earlier.type, earlier.target) == (spec.type, spec.target)
    if name is None:
        return same_target and earlier.branch == spec.branch
    has_moved = earlier.type == spec.type == "folder" and not Path(earlier.target).exists()
    return record.name == name and (same_target or has_moved)
