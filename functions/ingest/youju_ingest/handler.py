"""The ingest zip's Lambda entries: HTTP, the queue and its schedule, and management."""

from youju import startup

startup.hasten()

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from youju.deadline import Deadline
from youju.web.lambda_entry import deployed_runtime, http_handler
from youju_ingest import management
from youju_ingest.app import routers
from youju_ingest.connectors.s3.invocation import Invocation, LambdaContext
from youju_ingest.readers import ocr

if TYPE_CHECKING:
    from youju_ingest.connectors.s3.worker import Worker

_http = http_handler(routers)
_runtime = cache(deployed_runtime)


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    with ocr.deployed(_runtime, lambda: Deadline.current().remaining(), is_request=True):
        return _http(event, context)


def worker(event: Mapping[str, Any], context: LambdaContext) -> Mapping[str, object]:
    if event.get("action") == "sync_due":
        return {"queued": _worker().queue_due_syncs()}
    with _invoked(context) as invocation:
        return _worker().handle(event, invocation)


def manage(event: object, context: LambdaContext) -> management.Reply:
    with _invoked(context) as invocation:
        return management.run_action(event, _runtime(), invocation)


@cache
def _worker() -> "Worker":
    """Imported late, since HTTP routes do without it."""
    from youju_ingest.connectors.s3.worker import Worker

    return Worker(_runtime())


@contextmanager
def _invoked(context: LambdaContext) -> Iterator[Invocation]:
    invocation, database = Invocation(context), _runtime().database
    try:
        with invocation.deadline.active(), ocr.deployed(_runtime, invocation.working_seconds, is_request=False):
            yield invocation
    finally:
        database.release()
