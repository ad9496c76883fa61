"""Assembles the ingest function's routes."""

from fastapi import APIRouter

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_ingest.api import (
    answers,
    attachments,
    base_readers,
    connectors,
    originals,
    routes,
    selection,
    spring,
    uploads,
)


def routers(runtime: Runtime) -> list[APIRouter]:
    return [
        base_readers.router(runtime.database),
        routes.write_router(runtime),
        uploads.router(runtime),
        originals.router(runtime),
        answers.router(runtime),
        attachments.router(runtime),
        connectors.router(runtime),
        selection.router(),
        spring.router(Catalog(runtime.database)),
        routes.catalog_router(runtime.database),
    ]
