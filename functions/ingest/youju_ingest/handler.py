"""The ingest zip's Lambda entries: HTTP, the bucket's events, and management."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from youju.web.lambda_entry import deployed_runtime, http_handler
from youju_ingest import management
from youju_ingest.app import routers
from youju_ingest.connectors.s3.invocation import Invocation, LambdaContext

if TYPE_CHECKING:
    from youju_ingest.connectors.s3.events import Worker

handler = http_handler(routers)

_runtime = cache(deployed_runtime)


def worker(event: Mapping[str, Any], context: LambdaContext) -> dict[str, list[dict[str, str]]]:
    with _invoked(context) as invocation:
        return _worker().handle(event, invocation)


def manage(event: object, context: LambdaContext) -> management.Reply:
    with _invoked(context) as invocation:
        return management.carry_out(event, _runtime(), invocation)


@cache
def _worker() -> "Worker":
    """Imported late because it brings LlamaIndex, which most HTTP routes do without."""
    from youju_ingest.connectors.s3.bucket import Bucket
    from youju_ingest.connectors.s3.events import Worker
    from youju_ingest.connectors.s3.mirror import Mirror

    return Worker(Mirror(_runtime(), Bucket()))


@contextmanager
def _invoked(context: LambdaContext) -> Iterator[Invocation]:
    invocation, database = Invocation(context), _runtime().database
    try:
        with invocation.deadline.active():
            yield invocation
    finally:
        database.release()
