"""Syncs on threads of the server's own process, where there is no queue."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from youju import logs
from youju.db.sources.connectors import Connectors
from youju.deadline import Deadline
from youju.errors import CancelledError, YoujuError
from youju.runtime import Runtime

_AT_ONCE = 2
_POLL_SECONDS = 2
_FAREWELL_SECONDS = 5


class BackgroundSyncs:
    """Its threads are daemons, so that a slow file cannot keep the process from ending."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._places = threading.Semaphore(_AT_ONCE)
        self._deadline = Deadline(renewing=True)
        self._lock = threading.Lock()
        self._threads: dict[UUID, threading.Thread] = {}
        self._asked: set[UUID] = set()

    def submit(self, connector: UUID) -> None:
        """Have it synced, if by then that is still requested or due."""
        with self._lock:
            self._asked.add(connector)
            if connector not in self._threads:
                thread = threading.Thread(target=self._work, args=(connector,), name="youju-sync", daemon=True)
                self._threads[connector] = thread
                thread.start()

    def close(self) -> None:
        """The syncs that this stops are resumed by the next `youju serve`."""
        self._deadline.cancel()
        ends = time.monotonic() + _FAREWELL_SECONDS
        for thread in list(self._threads.values()):
            thread.join(max(0.0, ends - time.monotonic()))

    @contextmanager
    def keeping_schedule(self) -> Iterator[None]:
        """While the block lasts, sync what is due, and what an earlier process left unfinished."""
        threading.Thread(target=self._poll, name="youju-schedule", daemon=True).start()
        try:
            yield
        finally:
            self.close()

    def _poll(self) -> None:
        while not self._deadline.is_cancelled:
            with _logged():
                self._deadline.sleep(_POLL_SECONDS)
                for record in Connectors(self._runtime.database).all():
                    if not record.is_leased and (record.is_due or record.awaits_sync):
                        self.submit(record.id)

    def _work(self, connector: UUID) -> None:
        from youju_ingest.connectors.sync.runner import Runner

        while self._take(connector):
            with _logged(), self._deadline.active():
                with self._places:
                    self._deadline.raise_if_cancelled()
                    result = Runner(self._runtime).run(connector)
                if result == "busy":
                    self._deadline.sleep(1)
                    self.submit(connector)

    def _take(self, connector: UUID) -> bool:
        with self._lock:
            if connector in self._asked:
                self._asked.remove(connector)
                return True
            del self._threads[connector]
            return False


@contextmanager
def _logged() -> Iterator[None]:
    """A thread must outlive an outage of the database."""
    try:
        yield
    except CancelledError:
        pass
    except YoujuError as error:
        logs.event("sync_postponed", error=error.message)
    except Exception:  # noqa: BLE001
        logs.logger.exception("sync_failed")
