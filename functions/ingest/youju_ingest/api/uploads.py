"""The routes that app.py does not name yet."""

from fastapi import APIRouter

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_ingest.api import selection, spring
from youju_ingest.connectors import routes


def router(runtime: Runtime) -> APIRouter:
    together = APIRouter()
    for part in (routes.router(runtime), selection.router(), spring.router(Catalog(runtime.database))):
        together.include_router(part)
    return together
