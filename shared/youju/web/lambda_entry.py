"""An app as a Lambda function: configured by the environment, and never open without a key."""

import asyncio
from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import APIRouter, FastAPI
from mangum import Mangum

from youju import logs
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings
from youju.web.app import create_app

Routers = Callable[[Runtime], list[APIRouter]]
Handler = Callable[[dict[str, Any], Any], dict[str, Any]]


def deployed_runtime() -> Runtime:
    settings = Settings.load()
    logs.configure(settings.log_level)
    return Runtime(settings, Database.from_settings(settings))


def deployed_app(routers: Routers) -> FastAPI:
    runtime = deployed_runtime()
    return create_app(runtime, routers(runtime))


def http_handler(routers: Routers) -> Handler:
    """The API Gateway handler. It builds the app on its first call and keeps it for the warm ones."""

    @cache
    def start() -> tuple[Mangum, asyncio.AbstractEventLoop]:
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        # Mangum would run a lifespan's start-up and shutdown on every invocation.
        return Mangum(deployed_app(routers), lifespan="off"), loop

    def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
        mangum, loop = start()
        # Mangum takes the thread's loop, which any asyncio.run() in between would have unset.
        asyncio.set_event_loop(loop)
        return mangum(event, context)

    return handler
