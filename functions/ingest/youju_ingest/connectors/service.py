"""Adding, showing and removing a base's connectors, for the routes and the command line."""

from collections.abc import Callable, Collection, Sequence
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
from youju.encryption import encrypt
from youju.errors import InvalidRequestError, UnavailableError, YoujuError
from youju.runtime import Runtime
from youju_ingest.connectors import targets
from youju_ingest.connectors.http.client import origin

_HISTORY_INTERVAL = 15 * 60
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
    username: str | None
    has_token: bool
    excluded_sources: list[str] = Field(description="The ids of those that were deleted by hand, and are left out")
    status: Literal["running", "ok", "failed", "held"]
    cancelling: bool = Field(description="The sync has been cancelled, and has not stopped yet")
    cancelled: bool
    error: str | None
    error_code: str | None
    last_synced_at: datetime | None = Field(description="When a sync last succeeded")
    done: int = Field(description="Files or pages, of `total` known so far")
    total: int
    added: int
    updated: int
    unchanged: int
    skipped: int
    failed: int
    deleted: int
    held: int = Field(description="Sources that a held sync would have removed or overwritten")
    taken_over: int = Field(description="Sources of `youju ingest` that now have the connector's ids")
    embedded: int
    redactions: int
    problems: list[str] = Field(description="The first few files that could not be read, each with the reason")

    @classmethod
    def of(cls, record: ConnectorRecord) -> Self:
        spec = record.spec
        running = record.requested or (record.state == "running" and record.is_leased)
        return cls(
            id=record.id,
            knowledge=record.knowledge,
            name=record.name,
            **{name: getattr(spec, name) for name in ("type", "target", "include", "exclude", "branch", "base_url")},
            every=targets.interval_text(spec.every_seconds) if spec.every_seconds else None,
            has_token=bool(spec.token),
            username=spec.username,
            excluded_sources=record.excluded_sources,
            status="running" if running else record.state if record.state in ("ok", "held") else "failed",
            cancelling=running and record.cancelling and not record.requested,
            cancelled=not running and record.state == "cancelled",
            error=None if running else _ENDINGS.get(record.state, record.error),
            error_code=None if running else "sync_stopped" if record.state in _ENDINGS else record.error_code,
            last_synced_at=record.last_synced_at,
            **asdict(record.report),
        )


class ConnectorService:
    """Bases' names are taken as `youju.text.names.knowledge_name` returns them."""

    def __init__(self, runtime: Runtime) -> None:
        self._settings = runtime.settings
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
        others = ", ".join(f'"{record.name}"' for record in self._connectors.all(knowledge)) or "none"
        raise ConnectorNotFoundError(f'The knowledge base "{knowledge}" has no connector "{name}". It has {others}.')

    def get(self, connector: UUID) -> ConnectorRecord:
        if record := self._connectors.get(connector):
            return record
        raise ConnectorNotFoundError("The connector no longer exists.")

    def add(self, knowledge: str, spec: Spec, name: str | None = None, named: Collection[str] = ()) -> ConnectorRecord:
        """The same target again changes the settings that `spec` has, or that are `named`. It is not synced yet."""
        spec = self._storable(spec)
        name = None if name is None else targets.connector_name(name)
        while True:
            existing = {record.name: record for record in self._connectors.all(knowledge)}
            if same := _meant(list(existing.values()), spec, name):
                return self._change(same, spec, named)
            if name in existing:
                raise InvalidRequestError(
                    f'The connector "{name}" follows another target. Choose another name, or remove it first.'
                )
            usual = targets.default_name(spec)
            names = chain([usual], (f"{usual}-{number}" for number in count(2)))
            # A name starts its sources' ids, which must not be those of an uploaded folder.
            unused = (each for each in names if not self._origins.unowned_documents(knowledge, f"{each}/"))
            free = name or next(each for each in unused if each not in existing)
            is_timed = spec.type == "history" and not spec.every_seconds and "every_seconds" not in named
            new = replace(spec, every_seconds=_HISTORY_INTERVAL) if is_timed else spec
            if connector := self._connectors.create(knowledge, free, new):
                return self.get(connector)

    def change(self, record: ConnectorRecord, request: targets.ConnectorChange) -> ConnectorRecord:
        record = self.get(record.id)
        return self._change(record, self._storable(targets.changed_spec(record.spec, request)), request.named())

    def restore(self, record: ConnectorRecord, ids: Sequence[str] | None = None) -> ConnectorRecord:
        """Have its next sync bring back these sources that were deleted by hand, or all of them."""
        if unknown := set(ids or ()).difference(record.excluded_sources):
            raise InvalidRequestError(f'"{min(unknown)}" is not among the sources that the connector leaves out.')
        self._connectors.restore_sources(record.id, record.excluded_sources if ids is None else ids)
        return self.get(record.id)

    def accept(self, record: ConnectorRecord, *, full: bool = False) -> None:
        """Its next sync is not held. A `full` one also reads every file again."""
        self._connectors.accept(record.id)
        if full:
            self._origins.outdate(record.origin)

    def request_sync(self, record: ConnectorRecord, submit: Callable[[UUID], None]) -> ConnectorRecord:
        """`submit` hands it to whatever runs syncs. Where that fails, it must not look as if one were coming."""
        self._connectors.request(record.id)
        requested = self.get(record.id)
        try:
            submit(record.id)
        except YoujuError:
            if not record.is_leased:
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
            with self._origins.hold(record.origin, _REMOVAL_SECONDS) as lease:
                if lease:
                    own = self._origins.sources(record.knowledge, record.origin)
                    kept = [source_id for source_id, is_chat in own.items() if is_chat or keep_sources]
                    self._origins.hand_over(record.knowledge, kept, owner=record.origin, heir=None)
                    deleted = self._catalog.delete_origin(record.knowledge, record.origin, by_person=True)
                    self._connectors.delete(record.id)
                    return deleted
            if not patience.wait(0.2):
                raise StillSyncingError("The connector's sync is cancelled, but has not stopped yet. Try again soon.")

    def _storable(self, spec: Spec) -> Spec:
        targets.check_address(spec, self._settings.sync_allowed_hosts)
        return replace(spec, token=spec.token and encrypt(self._settings, spec.token))

    def _change(self, record: ConnectorRecord, given: Spec, named: Collection[str]) -> ConnectorRecord:
        earlier = record.spec
        if given.target != earlier.target and not _share_host(given.target, earlier.target):
            earlier = replace(earlier, token=None)
        spec = replace(earlier, **{name: value for name, value in asdict(given).items() if value or name in named})
        self._connectors.change(record.id, spec)
        if replace(earlier, token=spec.token, username=spec.username, every_seconds=spec.every_seconds) != spec:
            self._origins.outdate(record.origin)
        return self.get(record.id)


def _share_host(one: str, other: str) -> bool:
    return "://" in one and "://" in other and origin(one) == origin(other)


def _meant(records: Sequence[ConnectorRecord], spec: Spec, name: str | None) -> ConnectorRecord | None:
    """By its name, a connector can also be given another branch, or the new place of a folder that has moved."""
    same = [record for record in records if (record.spec.type, record.spec.target) == (spec.type, spec.target)]
    if name is not None:
        folders = (each for each in records if each.spec.type == spec.type == "folder")
        moved = (each for each in folders if not Path(each.spec.target).exists())
        return next((record for record in chain(same, moved) if record.name == name), None)
    meant = [record for record in same if record.spec.branch == spec.branch] or ([] if spec.branch else same)
    if len(meant) > 1:
        names = ", ".join(f'"{record.name}"' for record in meant)
        raise InvalidRequestError(f"Several connectors follow this target: {names}. Name the one to change.")
    return next(iter(meant), None)
