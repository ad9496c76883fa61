"""One sync of one connector: its lease, its progress, and how it ended."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import Literal
from uuid import UUID

from youju import logs
from youju.db.sources.connectors import ConnectorRecord, Connectors, State, SyncCounts, origin_of
from youju.db.sources.origins import Lease, Origins
from youju.deadline import Deadline
from youju.errors import CancelledError, KnowledgeNotFoundError, UnavailableError, YoujuError
from youju.runtime import Runtime
from youju.text.names import storable
from youju_ingest.connectors.base import Connector, HeldError, SyncError
from youju_ingest.connectors.http.client import GuardedClient
from youju_ingest.connectors.http.guard import PrivateAddressError
from youju_ingest.connectors.s3.invocation import Invocation, OutOfTimeError
from youju_ingest.connectors.sync.guard import SyncGuard
from youju_ingest.connectors.sync.loop import Sync

Result = Literal["done", "busy", "unfinished"]

LEASE_SECONDS = 15.0
"""How long the connector of a killed process stays blocked."""
_BEAT_SECONDS = 0.5


class Runner:
    """Cancelling the caller's `Deadline` leaves a sync for another process to resume. A person's cancel ends it."""

    def __init__(
        self,
        runtime: Runtime,
        invocation: Invocation | None = None,
        on_progress: Callable[[SyncCounts], None] = lambda _: None,
    ) -> None:
        self._runtime, self._invocation, self._on_progress = runtime, invocation, on_progress
        self._connectors = Connectors(runtime.database)
        self._origins = Origins(runtime.database)

    def run(self, connector: UUID, *, only_if_wanted: bool = True, since: float | None = None) -> Result:
        """After `busy` or `unfinished`, call again later. A failure is stored with the connector, not raised.

        With `since`, it goes on with the sync that an earlier invocation began at that time.
        """
        record = self._connectors.get(connector)
        if record is None or (only_if_wanted and not _is_wanted(record)):
            return "done"
        seconds = self._invocation.lease_seconds() if self._invocation else LEASE_SECONDS
        with self._origins.hold(origin_of(connector), seconds) as lease:
            if lease is None:
                return "busy"
            if (record := self._connectors.get(connector)) is None:
                lease.forget()
                return "done"
            if only_if_wanted and not _is_wanted(record):
                return "done"
            return self._sync(record, lease, since)

    def _sync(self, record: ConnectorRecord, lease: Lease, since: float | None) -> Result:
        earlier = SyncCounts() if since is None else record.report
        sync = Sync(self._runtime, record.knowledge, lease, self._invocation, earlier)
        self._connectors.start(record.id, earlier)
        try:
            with self._heartbeat(record, lease, sync), ExitStack() as resources:
                connector = self._connector(record, since, resources)
                sync.run(connector, guard=self._guard(record))
            if self._renamed(record):
                raise KnowledgeNotFoundError(record.knowledge)
            report = sync.report()
            if report.failed and not report.added + report.updated + report.unchanged:
                raise SyncError(f"No file could be read. {report.problems[0]}", "nothing_readable")
        except (CancelledError, KeyboardInterrupt) as stop:
            if not Deadline.current().is_cancelled:
                self._end(record, lease, "cancelled", sync)
            if isinstance(stop, KeyboardInterrupt):
                raise
        except Exception as error:  # noqa: BLE001 (whatever stops a sync is shown with its connector)
            if isinstance(error, KnowledgeNotFoundError) and (renamed := self._renamed(record)):
                return self._sync(renamed, lease, since)
            # An outage after some progress, such as a throttled model, is no reason to give up a long sync.
            if isinstance(error, OutOfTimeError) or (
                self._invocation and isinstance(error, UnavailableError) and self._origins.take_advance(lease.name)
            ):
                if self._connectors.report(record.id, sync.report()):
                    self._connectors.request(record.id)
                    return "unfinished"
                self._end(record, lease, "cancelled", sync)
            else:
                self._end(record, lease, "held" if isinstance(error, HeldError) else "failed", sync, fault=error)
        else:
            self._end(record, lease, "ok", sync, bookmark=connector.bookmark)
        return "done"

    def _renamed(self, record: ConnectorRecord) -> ConnectorRecord | None:
        """The record with its base's new name, under which a sync begins again."""
        now = self._connectors.get(record.id)
        return replace(record, knowledge=now.knowledge) if now and now.knowledge != record.knowledge else None

    def _guard(self, record: ConnectorRecord) -> SyncGuard | None:
        """A commit is always meant, and a history deletes nothing."""
        if record.accepting or record.spec.type not in ("folder", "site"):
            return None
        guard = SyncGuard(self._runtime, record)
        return guard if guard.before else None

    def _connector(self, record: ConnectorRecord, since: float | None, resources: ExitStack) -> Connector:
        """Each is imported when it is needed, with its libraries."""
        client = resources.enter_context(closing(GuardedClient(self._runtime.settings.sync_allowed_hosts)))
        match record.spec.type:
            case "folder":
                from youju_ingest.connectors.folder import FolderConnector

                return FolderConnector(record, self._runtime.database)
            case "history":
                from youju_ingest.connectors.histories import HistoryConnector

                return HistoryConnector(record.spec.target)
            case "git":
                from youju_ingest.connectors.git.connector import GitConnector

                return GitConnector(record, self._runtime.settings, client, resources)
            case "site":
                from youju_ingest.connectors.site.connector import SiteConnector

                return SiteConnector(record, self._runtime.database, client, since)

    @contextmanager
    def _heartbeat(self, record: ConnectorRecord, lease: Lease, sync: Sync) -> Iterator[None]:
        """Beside the block, which one slow file can hold up: renews the lease, and cancels the block when told to."""
        over = threading.Event()

        def beat(deadline: Deadline) -> None:
            while not over.wait(_BEAT_SECONDS):
                self._on_progress(report := sync.report())
                with suppress(UnavailableError):
                    if not (lease.renew(LEASE_SECONDS) and self._connectors.report(record.id, report)):
                        deadline.cancel()

        with Deadline.branch() as deadline, deadline.active():
            thread = threading.Thread(target=beat, args=(deadline,), name="youju-heartbeat", daemon=True)
            thread.start()
            try:
                yield
            finally:
                over.set()
                thread.join()

    def _end(
        self,
        record: ConnectorRecord,
        lease: Lease,
        state: State,
        sync: Sync,
        *,
        fault: Exception | None = None,
        bookmark: str | None = None,
    ) -> None:
        """A sync that has lost its lease leaves the record to the one that holds it now."""
        report = replace(sync.report(), held=fault.count if isinstance(fault, HeldError) else 0)
        error, code = _explained(fault) if fault else (None, None)
        if lease.renew(0):
            self._connectors.end(record.id, state, report, error and storable(error), code, bookmark)
        logs.event(
            "sync",
            logging.WARNING if fault else logging.INFO,
            knowledge=record.knowledge,
            connector=record.name,
            result=state,
            error=error,
            **{name: getattr(report, name) for name in ("added", "updated", "deleted", "failed", "embedded")},
        )


def _is_wanted(record: ConnectorRecord) -> bool:
    return record.requested or record.state == "running" or record.is_due


def _explained(error: Exception) -> tuple[str, str]:
    """A sentence and a code."""
    if isinstance(error, HeldError):
        return f"The sync is held. {error.message} None of them was changed.", error.cause
    if isinstance(error, SyncError):
        return f"{error.message} Nothing was deleted.", error.cause
    if isinstance(error, YoujuError):
        return error.message, "private_address" if isinstance(error, PrivateAddressError) else error.code
    if isinstance(error, OSError) and error.strerror:
        return f"The sync could not use {error.filename or 'its temporary files'}: {error.strerror}.", "sync_failed"
    if isinstance(error, MemoryError):
        return "The sync ran out of memory. The next one goes on from there.", "sync_out_of_memory"
    logs.logger.exception("sync_failed")
    kind = type(error).__name__
    return f"The sync failed unexpectedly ({kind}). The log shows where, with YOUJU_LOG_LEVEL=info.", "sync_failed"
