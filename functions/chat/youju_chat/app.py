"""Assembles the chat function's routes."""

from fastapi import APIRouter

from youju.runtime import Runtime
from youju_chat.routes import accounts, native, page, spring
from youju_chat.service import ChatService


def routers(runtime: Runtime) -> list[APIRouter]:
    service = ChatService(runtime)
    return [
        native.router(service),
        accounts.router(runtime.database),
        spring.router(runtime, service),
        page.router(runtime),
    ]
