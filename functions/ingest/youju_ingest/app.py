"""Assembles the ingest function's routes."""

from fastapi import APIRouter

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_ingest.api import routes, uploads


def routers(runtime: Runtime) -> list[APIRouter]:
    return [routes.write_router(runtime), uploads.router(runtime), routes.catalog_router(Catalog(runtime.database))]
