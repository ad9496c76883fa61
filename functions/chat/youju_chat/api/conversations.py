"""Browsing the imported conversations."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju.web.auth.guard import AnyKey
from youju_chat.types.filters import Filter, Moment, ZoneName, zone

_NAMED_PROJECTS = 50


class ListedConversation(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    knowledge: str
    source_id: str
    title: str
    project: str | None
    created_at: datetime | None
    last_message_at: datetime | None
    turns: int


class ConversationList(BaseModel):
    conversations: list[ListedConversation]
    next_cursor: str | None
    projects: list[str] = Field(description="All the projects of the selected bases, the latest first")
    notice: str | None = Field(None, description="Why the list is empty, where the project is unknown")


class ConversationBrowser:
    """The listing that the route, the command and the MCP tool share."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def page(
        self,
        caller: Caller,
        knowledge: Sequence[str] | None,
        project: str | None,
        dates: Filter,
        timezone: tzinfo,
        cursor: str | None = None,
        limit: int = 100,
    ) -> ConversationList:
        bases, conversations = self._bases(caller, knowledge), self._catalog.conversations
        after, before = dates.period(timezone)
        found, next_cursor = conversations.list(
            bases, project=project or None, after=after, before=before, cursor=cursor, limit=limit
        )
        projects = conversations.projects(bases)
        return ConversationList(
            conversations=[ListedConversation.model_validate(each) for each in found],
            next_cursor=next_cursor,
            projects=projects,
            notice=_unknown(project, projects),
        )

    def notice(self, caller: Caller, knowledge: Sequence[str] | None, project: str | None) -> str | None:
        """For a project that does not exist, the names of those that do."""
        return (
            _unknown(project, self._catalog.conversations.projects(self._bases(caller, knowledge))) if project else None
        )

    def _bases(self, caller: Caller, knowledge: Sequence[str] | None) -> Sequence[str] | None:
        if not knowledge:
            return caller.knowledge
        self._catalog.require(bases := caller.selection(knowledge))
        return bases


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])
    browser = ConversationBrowser(Catalog(runtime.database))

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
        return browser.page(caller, names, project, dates, place, cursor, limit)

    return routes


def _unknown(project: str | None, projects: Sequence[str]) -> str | None:
    if not project or project in projects:
        return None
    listed = ", ".join(f'"{name}"' for name in projects[:_NAMED_PROJECTS]) + (
        ", …" if projects[_NAMED_PROJECTS:] else ""
    )
    return f'No conversation belongs to the project "{project}". ' + (
        f"The projects are {listed}." if projects else "None has a project."
    )
