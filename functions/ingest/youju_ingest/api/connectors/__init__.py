"""The HTTP routes of connectors and of the bucket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from uuid import UUID

from fastapi import APIRouter, FastAPI
from starlette.concurrency import run_in_threadpool

from youju.errors import SetupError
from youju.runtime import Runtime
from youju_ingest.api.connectors import bucket, native, spring
from youju_ingest.connectors.s3.queue import Queue
from youju_ingest.connectors.service import ConnectorService
from youju_ingest.connectors.sync.background import BackgroundSyncs


def router(runtime: Runtime) -> APIRouter:
    background, queue, service = BackgroundSyncs(runtime), cache(Queue), ConnectorService(runtime)

    def submit(connector: UUID) -> None:
        if runtime.settings.queue_url:
            queue(runtime.settings.queue_url).submit(connector)
        elif runtime.settings.on_lambda:
            raise SetupError("On Lambda, syncs run in the worker. Set YOUJU_QUEUE_URL to its queue.")
        else:
            background.submit(connector)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(background.close)

    routes = APIRouter(lifespan=lifespan)
    for part in (native.router(service, submit), spring.router(service, submit), bucket.router(runtime)):
        routes.include_router(part)
    return routes
