"""The `list_conversations` tool."""

from typing import Annotated

from pydantic import Field, PrivateAttr

from youju.db.catalog import Catalog
from youju.db.sources.conversations import ConversationInfo, Conversations
from youju_chat.retrieval.overview import conversation_hits
from youju_chat.tools.results import MCP_ONLY, After, Bases, Before, Cursor, Project, Shown, Timezone, ToolResult
from youju_chat.tools.scope import Scope
from youju_chat.types.conversations import ConversationList, unknown
from youju_chat.types.filters import Filter, zone

_ENTRY_TOKENS = 200


class ConversationEntries(ConversationList, ToolResult):
    _scope: Scope = PrivateAttr()
    _found: list[ConversationInfo] = PrivateAttr()

    def shown(self) -> Shown:
        """Each with a little of its first and its last turn."""
        hits = conversation_hits(Catalog(self._scope.runtime.database), self._found)
        tokens = min(self._scope.tokens // max(2 * len(hits), 1), _ENTRY_TOKENS)
        more = f'There are more: next_cursor="{self.next_cursor}".' if self.next_cursor else "That is all."
        remark = self.notice or f"{len(hits)} conversations, the latest first. {more}"
        return Shown([hit.noted(tokens=max(tokens, 1)) for hit in hits], remark)


def list_conversations(
    scope: Scope,
    knowledge: Bases = None,
    project: Project = None,
    after: After = None,
    before: Before = None,
    cursor: Cursor = None,
    timezone: Timezone = None,
    limit: Annotated[int, Field(ge=1, le=200), MCP_ONLY] = 30,
) -> ConversationEntries:
    """List past AI chats with their titles, projects and dates, the latest first."""
    scope = scope.within(knowledge)
    question, conversations = scope.question, Conversations(scope.runtime.database)
    place = zone(timezone, scope.runtime.settings) if timezone else question.zone
    periods = [dates.period(place) for dates in (Filter(after=after, before=before), question.filter) if dates]
    found, next_cursor = conversations.list(
        question.knowledge,
        project=question.project or project,
        after=max((start for start, _ in periods if start), default=None),
        before=min((end for _, end in periods if end), default=None),
        cursor=cursor,
        limit=max(min(limit, scope.tokens // (_ENTRY_TOKENS // 2)), 1),
    )
    if question.filter:
        selected = {(one.knowledge, one.source_id) for one in scope.listing.with_ids([one.source_id for one in found])}
        found = [one for one in found if (one.knowledge, one.source_id) in selected]
    listed = ConversationEntries.of(found, next_cursor, project, _projects(scope))
    listed._scope, listed._found = scope, found
    return listed


def project_notice(scope: Scope, project: str | None) -> str | None:
    """For a project that does not exist, the names of those that do."""
    return unknown(project, _projects(scope)) if project else None


def _projects(scope: Scope) -> list[str]:
    question = scope.question
    return (
        [question.project] if question.project else Conversations(scope.runtime.database).projects(question.knowledge)
    )
