"""Sessions and token usage."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from youju.db.connection import Database
from youju.db.sessions import Sessions, SessionSummary
from youju.db.usage import DailyUsage, UsageLedger
from youju.web.auth.guard import AdminKey, AnyKey, require_admin
from youju.web.fields import Deleted
from youju_chat.answer import markup
from youju_chat.answer.curated_markup import curated_html
from youju_chat.schemas import StoredMessage


class Session(BaseModel):
    id: str
    own: bool = Field(description="False where an admin reads someone else's, which they cannot continue")
    messages: list[StoredMessage]


class SessionList(BaseModel):
    sessions: list[SessionSummary]
    next_cursor: str | None


class UsageReport(BaseModel):
    usage: list[DailyUsage]


def router(database: Database) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["sessions"])
    sessions, ledger = Sessions(database), UsageLedger(database)

    @routes.get("/sessions")
    def list_sessions(
        caller: AnyKey,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        everyones: Annotated[bool, Query(alias="all", description="For an admin who has signed in")] = False,
    ) -> SessionList:
        """The most recently used first. Someone signed in gets their own, and an admin key everyone's.

        Not for chat keys, each of which a site's visitors share.
        """
        own = caller.signed_in and not everyones
        if not own:
            require_admin(caller)
        page, next_cursor = sessions.page(cursor, limit, caller.person_id if own else None)
        return SessionList(sessions=page, next_cursor=next_cursor)

    @routes.get("/sessions/{session_id}")
    def read_session(caller: AnyKey, session_id: str, render: bool = False) -> Session:
        messages = [StoredMessage.model_validate(message) for message in sessions.messages(caller, session_id)]
        for message in messages:
            if render and message.role == "assistant":
                text = message.content
                message.html = curated_html(text) if message.model == "curated" else markup.render(text)
        return Session(id=session_id, own=sessions.is_own(caller, session_id), messages=messages)

    @routes.delete("/sessions/{session_id}")
    def delete_session(caller: AnyKey, session_id: str) -> Deleted:
        sessions.delete(caller, session_id)
        return Deleted()

    @routes.get("/usage")
    def usage(caller: AdminKey, days: Annotated[int, Query(ge=1, le=36_500)] = 90) -> UsageReport:
        """LLM tokens by day (UTC), model, key and person."""
        return UsageReport(usage=ledger.report(days))

    return routes
