"""Assembles the chat function's routes."""

from fastapi import APIRouter

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_chat.api import (
    accounts,
    conversations,
    dify,
    insights,
    llm_settings,
    mcp,
    native,
    openai,
    page,
    spring,
    team,
    verify,
)
from youju_chat.service import ChatService


def routers(runtime: Runtime) -> list[APIRouter]:
    service, catalog = ChatService(runtime), Catalog(runtime.database)
    return [
        native.router(service),
        accounts.router(runtime.database),
        spring.router(runtime, service),
        openai.router(service, catalog),
        dify.router(service),
        mcp.router(runtime),
        llm_settings.router(runtime),
        verify.router(runtime),
        team.router(runtime),
        conversations.router(runtime),
        insights.router(runtime),
        page.router(runtime),
    ]
