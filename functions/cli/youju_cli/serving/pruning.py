"""Deleting what has expired while the server runs, so that no cron job is needed."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from youju import logs
from youju.db.sessions import Sessions
from youju.errors import YoujuError
from youju.runtime import Runtime

_EVERY_SECONDS = 3600
# Unused attachments expire even where sessions do not.
_FOR_EVER_DAYS = 36_500


@contextmanager
def hourly(runtime: Runtime) -> Iterator[None]:
    stopped = threading.Event()

    def work() -> None:
        while not stopped.is_set():
            try:
                if deleted := Sessions(runtime.database).prune(
                    runtime.settings.session_retention_days or _FOR_EVER_DAYS
                ):
                    logs.event("pruned", sessions=deleted)
            except YoujuError as error:
                logs.event("prune_postponed", logging.WARNING, error=error.message)
            stopped.wait(_EVERY_SECONDS)

    threading.Thread(target=work, name="youju-prune", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
