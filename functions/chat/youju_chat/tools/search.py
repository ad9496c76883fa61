"""The `search` tool."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from youju.limits import MAX_TOP_K
from youju.sources import NodeKind
from youju_chat import pipeline
from youju_chat.answer import references
from youju_chat.schemas import Copy, DateRange, Question
from youju_chat.tools.conversations import project_notice
from youju_chat.tools.results import (
    MCP_ONLY,
    After,
    Bases,
    Before,
    Narrowing,
    Notice,
    OptionalName,
    Project,
    Shown,
    Timezone,
    ToolResult,
)
from youju_chat.tools.scope import Scope
from youju_chat.types.filters import Filter, metadata_filters, zone
from youju_chat.types.query import any_of

_MOST_PASSAGES = 8


class Found(BaseModel):
    """A search result without the fields that repeat its text, which would fill the model's context."""

    model_config = ConfigDict(from_attributes=True)

    kind: NodeKind
    knowledge: str
    source_id: str
    title: str
    text: str
    score: float
    url: str | None
    page: int | None
    project: str | None
    turn_index: int | None
    created_at: str | None
    copies: list[Copy]


class Results(ToolResult):
    results: list[Found]
    date_range: DateRange | None = None
    notice: Notice = None
    _scope: Scope = PrivateAttr()
    _ranking: pipeline.Ranking = PrivateAttr()

    def shown(self) -> Shown:
        """A passage that has a number already takes no room, so a second search brings others."""
        scope, ranking = self._scope, self._ranking
        tokens = min(scope.tokens, scope.runtime.settings.context_tokens)
        known = [hit for hit in ranking.leaders if scope.passages.number_of(hit)]
        count = max(_MOST_PASSAGES, pipeline.passage_count(tokens))
        fresh = pipeline.passages(scope.runtime, ranking, tokens, count, scope.passages)
        remark = self.notice or ("" if ranking.hits else "Nothing was found.")
        return Shown([*fresh, *known], remark)


def search(
    scope: Scope,
    query: Question,
    knowledge: Bases = None,
    source_id: Annotated[OptionalName, Field(description="Search within this source")] = None,
    project: Project = None,
    after: After = None,
    before: Before = None,
    top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K), MCP_ONLY] = 5,
    timezone: Timezone = None,
    filter: Narrowing = None,
) -> Results:
    """Find passages of documents and turns of past AI chats, by meaning and by keyword, the best first.

    Ask for one thing at a time. A time in the query, such as "last week", puts the chats of that time first.
    """
    narrowing = dated(filter, after, before) or Filter()
    if source_id and (attachment := scope.attachment(source_id)):
        scope = replace(scope, question=replace(scope.question, knowledge=(), attachments=(attachment,)))
    elif not source_id:
        scope = scope.within(knowledge)
    else:
        source = scope.within(knowledge).find(None, source_id)
        scope = scope.within([source.knowledge])
        narrowing = narrowing.model_copy(update={"source_id": source.source_id})
    now = scope.question.now.astimezone(zone(timezone, scope.runtime.settings)) if timezone else scope.question.now
    question = replace(scope.question, text=query, top_k=top_k, history=(), now=now)
    asked = pipeline.query(scope.runtime, question)
    filters = [*metadata_filters(narrowing, question.zone), *([any_of("project", project)] if project else [])]
    ranking = pipeline.rank(scope.runtime, question, replace(asked, filters=(*asked.filters, *filters)))
    results = Results(
        results=[Found.model_validate(references.result(hit)) for hit in ranking.leaders],
        date_range=ranking.date_range,
        notice=project_notice(scope, project),
    )
    results._scope, results._ranking = scope, ranking
    return results


def dated(given: Filter | None, after: datetime | None, before: datetime | None) -> Filter | None:
    dates = {name: moment for name, moment in (("after", after), ("before", before)) if moment}
    return (given or Filter()).model_copy(update=dates) if dates else given
