"""The chat function's Lambda entries."""

from youju import startup

startup.hasten()

from fastapi import FastAPI

from youju.web.lambda_entry import deployed_app, http_handler
from youju_chat.app import routers

handler = http_handler(routers)


def streaming_app() -> FastAPI:
    """The same app for uvicorn behind Lambda Web Adapter, since Mangum buffers."""
    return deployed_app(routers)
