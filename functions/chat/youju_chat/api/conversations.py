"""Browsing the imported conversations."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Annotated

from fastapi import APIRouter, Query

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju.web.auth.guard import AnyKey
from youju_chat.types.conversations import ConversationList
from youju_chat.types.filters import Filter, Moment, ZoneName, zone


def conversation_page(
    catalog: Catalog,
    caller: Caller,
    knowledge: Sequence[str] | None,
    project: str | None,
    dates: Filter,
    timezone: tzinfo,
    cursor: str | None = None,
    limit: int = 100,
) -> ConversationList:
    """The listing that the route and the command share."""
    bases = caller.knowledge
    if knowledge:
        catalog.require(bases := caller.selection(knowledge))
    after, before = dates.period(timezone)
    found, next_cursor = catalog.conversations.list(
        bases, project=project or None, after=after, before=before, cursor=cursor, limit=limit
    )
    return ConversationList.of(found, next_cursor, project, catalog.conversations.projects(bases))


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])

    @routes.get("/conversations")
    def list_conversations(
        caller: AnyKey,
        knowledge: Annotated[list[str] | None, Query(description="Repeated, or separated by commas")] = None,
        project: str | None = None,
        after: Annotated[Moment, Query(description="With a message from this date or instant on")] = None,
        before: Annotated[Moment, Query(description="With a message before this date or instant")] = None,
        timezone: Annotated[ZoneName, Query(description="The IANA zone in which dates are read")] = None,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> ConversationList:
        """The latest first, and last those without a date."""
        names = [name for listed in knowledge or () for name in listed.split(",") if name]
        dates, place = Filter(after=after, before=before), zone(timezone, runtime.settings)
        return conversation_page(Catalog(runtime.database), caller, names, project, dates, place, cursor, limit)

    return routes
