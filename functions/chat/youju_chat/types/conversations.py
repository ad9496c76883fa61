"""A page of the imported conversations, as the route, the command and the tool give it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from youju.db.sources.conversations import ConversationInfo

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

    @classmethod
    def of(
        cls, found: Sequence[ConversationInfo], cursor: str | None, project: str | None, projects: list[str]
    ) -> Self:
        listed = [ListedConversation.model_validate(each) for each in found]
        return cls(conversations=listed, next_cursor=cursor, projects=projects, notice=unknown(project, projects))


def unknown(project: str | None, projects: Sequence[str]) -> str | None:
    """For a project that does not exist, the names of those that do."""
    if not project or project in projects:
        return None
    listed = ", ".join(f'"{name}"' for name in projects[:_NAMED_PROJECTS]) + (
        ", …" if projects[_NAMED_PROJECTS:] else ""
    )
    return f'No conversation belongs to the project "{project}". ' + (
        f"The projects are {listed}." if projects else "None has a project."
    )
