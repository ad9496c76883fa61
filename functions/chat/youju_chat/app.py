"""Assembles the chat function's routes."""

from fastapi import APIRouter

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_chat.api import conversations, insights, llm_settings, mcp, native, page, sessions, verify
from youju_chat.api.compatible import dify, openai, spring
from youju_chat.api.team import assistants, keys, people, sign_in
from youju_chat.service import ChatService


def routers(runtime: Runtime) -> list[APIRouter]:
    service, catalog = ChatService(runtime), Catalog(runtime.database)
    return [
        native.router(service),
        sessions.router(runtime.database),
        spring.router(runtime, service),
        openai.router(service, catalog),
        dify.router(service),
        mcp.router(runtime),
        llm_settings.router(runtime),
        verify.router(runtime),
        sign_in.router(runtime),
        people.router(runtime),
        keys.router(runtime),
        assistants.router(runtime),
        conversations.router(runtime),
        insights.router(runtime),
        page.router(runtime),
    ]
