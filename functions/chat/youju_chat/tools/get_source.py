"""The `get_source` tool."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import accumulate, groupby
from typing import Annotated

from llama_index.core.base.llms.types import ImageBlock
from pydantic import BaseModel, Field, PrivateAttr

from youju.db.catalog import ConversationMessage, StoredSource
from youju.db.sources.listing import SourceSummary
from youju.errors import InvalidRequestError
from youju.originals.pages import Pages
from youju.sources import SourceKind
from youju.usage import estimate_tokens
from youju_chat.answer.references import SNIPPET_CHARS
from youju_chat.answer.tables import with_tables
from youju_chat.tools.results import MCP_ONLY, Base, Name, Offset, Shown, ToolResult, passage
from youju_chat.tools.scope import Scope
from youju_chat.tools.sections import Piece, merged, pieces

LABEL_TOKENS = 25
"""What a passage's number and labels take."""

_OUTLINE_ENTRIES = 60
_OUTLINE_ENTRY_TOKENS = 20


class Heading(BaseModel):
    section: str
    page: int | None
    offset: int


class SourceText(ToolResult):
    kind: SourceKind
    title: str
    url: str | None
    project: str | None
    created_at: datetime | None
    turns: int | None = Field(description="How many turns the whole conversation has")
    pages: int | None
    characters: int = Field(description="The length of the whole")
    text: str
    next_offset: int | None = Field(description="Repeat the call with this offset to read on. Null at the end")
    outline: list[Heading] = Field(description="Where `text` is only a part: the offsets at which sections begin")
    _shown: Shown = PrivateAttr()

    @property
    def pictures(self) -> Sequence[ImageBlock]:
        return self._shown.pictures

    def shown(self) -> Shown:
        return self._shown


def get_source(
    scope: Scope,
    source_id: Name,
    knowledge: Base = None,
    offset: Offset = 0,
    page: Annotated[int | None, Field(ge=1, description="Read only this page")] = None,
    picture: Annotated[bool, Field(description="Also show that page of a PDF or scan, to read a chart")] = False,
    turn_index: Annotated[int | None, Field(ge=0, description="Read only around this turn of a chat")] = None,
    neighbours: Annotated[int, Field(ge=0, description="How many turns before and after that one"), MCP_ONLY] = 2,
) -> SourceText:
    """Read a document or a conversation: whole where it fits, otherwise a part, with the outline and next_offset."""
    listed, source = scope.read(knowledge, source_id)
    drawn = _picture(scope, listed, page or 1) if picture else Shown()
    page = (page or 1 if listed.paged else None) if picture else page
    turns = max((message.turn_index + 1 for message in source.messages), default=None)
    if turns and turn_index is not None:
        source = _around(source, turn_index, neighbours, turns)
    text, found = pieces(listed, source, scope.question.zone)
    pages = found[-1].page if found else None
    if page and not (picture or (pages and page <= pages)):
        raise InvalidRequestError(f"Its last page with text is {pages}." if pages else "This source has no pages.")
    if offset and offset >= len(text):
        raise InvalidRequestError(f"This source has {len(text)} characters, so there is nothing at that offset.")
    wanted = [
        replace(piece, start=max(piece.start, offset))
        for piece in merged(found, min(SNIPPET_CHARS, scope.tokens // 3))
        if piece.end > offset and page in (None, piece.page)
    ]
    part = _fitting(text, wanted, scope.tokens)
    next_offset = wanted[len(part)].start if len(part) < len(wanted) else None
    start, end = (part[0].start, part[-1].end) if page and part else (offset, next_offset or len(text))
    is_whole = not (page or offset or next_offset)
    entries = min(_OUTLINE_ENTRIES, scope.tokens // (8 * _OUTLINE_ENTRY_TOKENS))
    result = SourceText(
        **{key: getattr(source.info, key) for key in ("kind", "title", "url", "project", "created_at")},
        turns=turns,
        pages=pages,
        characters=len(text),
        text=text[start:end] if part else "",
        next_offset=next_offset,
        outline=[] if is_whole or not entries else _outline(found, entries),
    )
    by_turn: dict[int, list[ConversationMessage]] = {}
    for message in source.messages:
        by_turn.setdefault(message.turn_index, []).append(message)
    passages = [
        passage(
            listed,
            text[piece.start : piece.end].strip(),
            piece.place,
            header=piece.header,
            messages=by_turn[piece.message.turn_index] if piece.message else (),
        )
        for piece in part
    ]
    extent = f"page {page} of {pages}" if page else f"characters {start} to {end} of {len(text)}"
    remark = _remark(result, None if is_whole else extent, turn_index)
    result._shown = Shown([*with_tables(scope.runtime.database, passages), *drawn.passages], remark, drawn.pictures)
    return result


def _picture(scope: Scope, source: SourceSummary, page: int) -> Shown:
    """With a passage that stands for it, so that it can be cited."""
    jpeg = Pages(scope.runtime.database).picture(scope.caller, source.knowledge, source.source_id, page)
    caption = passage(source, f"The attached picture of page {page}.", {"page": page}, snippet="", is_picture=True)
    return Shown([caption], pictures=[ImageBlock(image=jpeg, image_mimetype="image/jpeg")])


def _around(source: StoredSource, turn_index: int, neighbours: int, turns: int) -> StoredSource:
    if turn_index >= turns:
        raise InvalidRequestError(f"This conversation's turn_index runs from 0 to {turns - 1}.")
    return replace(source, messages=[one for one in source.messages if abs(one.turn_index - turn_index) <= neighbours])


def _fitting(text: str, wanted: Sequence[Piece], tokens: int) -> Sequence[Piece]:
    """All of them, or else those that fill half the room, which leaves some for a part that the outline points to."""
    sizes = accumulate(estimate_tokens(one.header + text[one.start : one.end]) + LABEL_TOKENS for one in wanted)
    in_half = 1
    for count, size in enumerate(sizes, 1):
        if size > tokens:
            return wanted[:in_half]
        if size <= tokens // 2:
            in_half = count
    return wanted


def _outline(found: Sequence[Piece], entries: int) -> list[Heading]:
    """The deepest level of headings that fits, or else an even choice of the top level."""
    for depth in (6, 3, 2, 1):
        headings = [
            Heading(section=" > ".join(names), page=(first := next(group)).page, offset=first.start)
            for names, group in groupby(found, lambda piece: piece.section.split(" > ")[:depth])  # noqa: B023
            if any(names)
        ]
        if len(headings) <= entries:
            break
    return headings[:: len(headings) // (entries + 1) + 1]


def _remark(result: SourceText, extent: str | None, turn_index: int | None) -> str:
    if extent is None:
        is_turns = result.turns and turn_index is not None
        return f"These are only some of its {result.turns} turns." if is_turns else "This is the whole source."
    onward = f" Read on with offset={result.next_offset}." if result.next_offset else ""
    outline = "; ".join(f"{heading.section[-80:]} (offset {heading.offset})" for heading in result.outline)
    return f"This is only a part: {extent}.{onward}" + (f" Outline: {outline}" if outline else "")
