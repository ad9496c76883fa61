"""The `list_sources` tool."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from youju.db.sources.listing import SourceSummary
from youju.errors import InvalidRequestError
from youju.sources import SourceKind
from youju_chat import pipeline
from youju_chat.schemas import OptionalText
from youju_chat.tools.results import Bases, Cursor, Shown, ToolResult, passage
from youju_chat.tools.scope import Scope, name_fragments

_MOST_ENTRIES = 100
_ENTRY_TOKENS = 100
_MOST_NAME_MATCHES = 1000
_SUBJECT_PASSAGES = 20


class SourceEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    knowledge: str
    source_id: str
    kind: SourceKind
    title: str
    created_at: datetime | None = Field(description="The date that the source bears, if any")
    updated_at: datetime = Field(description="When Youju stored it")
    characters: int


class SourceEntries(ToolResult):
    sources: list[SourceEntry]
    total: int
    next_cursor: str | None
    _shown: Shown = PrivateAttr()

    def shown(self) -> Shown:
        return self._shown


def list_sources(
    scope: Scope,
    query: Annotated[OptionalText, Field(max_length=1000, description="Part of a name, or a subject")] = None,
    knowledge: Bases = None,
    cursor: Cursor = None,
) -> SourceEntries:
    """List the documents and conversations with their titles, ids, dates and sizes, and say how many there are."""
    scope = scope.within(knowledge)
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise InvalidRequestError("This is no cursor of list_sources. Use the last page's next_cursor.")
    offset, limit = int(cursor or 0), max(min(_MOST_ENTRIES, scope.tokens // (2 * _ENTRY_TOKENS)), 1)
    if query and query.strip():
        matches = _matches(scope, query)
        found, total, order = matches[offset : offset + limit], len(matches), " by name or subject, the nearest first"
    else:
        (found, total), order = scope.listing.page(offset, limit), ""
    end = offset + len(found)
    result = SourceEntries(
        sources=[SourceEntry.model_validate(source) for source in found],
        total=total,
        next_cursor=str(end) if end < total else None,
    )
    passages = [
        passage(source, _entry(source, f"{number} of {total}", scope), snippet=source.opening.strip(), labels={})
        for number, source in enumerate(found, offset + 1)
    ]
    passages += [
        passage(source, _entry(source, "attached to this chat", scope), snippet=source.opening.strip(), labels={})
        for source in (scope.attached if not offset else ())
    ]
    more = f' For more, use cursor="{end}".' if result.next_cursor else ""
    result._shown = Shown(passages, f"{total} sources{order}.{more}")
    return result


def _matches(scope: Scope, query: str) -> Sequence[SourceSummary]:
    listing = scope.listing
    question = replace(scope.question, text=query, top_k=_SUBJECT_PASSAGES, history=())
    hits = pipeline.rank(scope.runtime, question, pipeline.query(scope.runtime, question)).leaders
    held = {(one.knowledge, one.source_id): one for one in listing.with_ids([hit.source[1] for hit in hits])}
    about = [held[hit.source] for hit in hits if hit.source in held]
    return list(dict.fromkeys([*listing.named_like(name_fragments(query), _MOST_NAME_MATCHES), *about]))


def _entry(source: SourceSummary, position: str, scope: Scope) -> str:
    stored = source.updated_at.astimezone(scope.question.zone).date()
    facts = f"{source.kind} {position}, {source.characters} characters, stored on {stored}"
    name = source.title or source.source_id.rpartition("/")[2]
    return f"{name} ({facts}). It begins: {' '.join(source.opening.split())}"
