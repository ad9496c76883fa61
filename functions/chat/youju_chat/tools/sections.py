"""A stored source as text to read, cut where its author did: at pages, headings, paragraphs, rows and turns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import pairwise, zip_longest
from typing import Any

from youju.db.catalog import ConversationMessage, StoredSource
from youju.db.sources.listing import SourceSummary
from youju.sources import PAGE_BREAK
from youju.text.outline import Block, Outline, Section
from youju.text.sentences import sentence_ends

_LONGEST_PIECE_CHARS, _HEADING_CHARS = 600, 80
_LINE_END = re.compile(r"\n\s*")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n\s*|\n(?=[ \t]*(?:[-*+•]|\d{1,3}[.)、])[ \t])")


@dataclass(frozen=True, slots=True)
class Piece:
    """`text[start:end]`. In a table, `header` is the table's first two lines, unless the piece holds them."""

    start: int
    end: int
    section: str = ""
    page: int | None = None
    header: str = ""
    message: ConversationMessage | None = None

    @property
    def place(self) -> dict[str, Any]:
        if self.message is None:
            return {"section": self.section, "page": self.page}
        time = {"created_at": self.message.created_at.isoformat()} if self.message.created_at else {}
        return {"turn_index": self.message.turn_index, **time}


def pieces(listed: SourceSummary, source: StoredSource, zone: tzinfo) -> tuple[str, list[Piece]]:
    """The whole text, and its paragraphs, rows and lines of code."""
    if source.text is None:
        return _transcript(source.messages, zone)
    found: list[Piece] = []
    outline, start = Outline(), 0
    for page, text in enumerate(source.text.split(PAGE_BREAK), 1) if listed.paged else [(None, source.text)]:
        whole = Section((), (Block("code" if source.syntax == "code" else "prose", text),))
        at = 0
        for section in outline.sections(text) if source.syntax == "markdown" else [whole]:
            path = " > ".join(heading for heading in section.headings if heading != listed.title)
            for block in section.blocks:
                at = text.index(block.text, at)
                found += _cut(block, Piece(start + at, 0, path, page))
                at += len(block.text)
        start += len(text) + len(PAGE_BREAK)
    return source.text, found


def merged(found: Sequence[Piece], chars: int) -> list[Piece]:
    """Neighbours of one section, page or message as one piece, up to this length.

    A short piece goes with the one after it, since in plain text it may be that one's heading.
    """
    runs: list[Piece] = []
    for piece, following in zip_longest(found, found[1:]):
        leads = following and _belong(piece, following) and piece.end - piece.start < _HEADING_CHARS
        if runs and _belong(runs[-1], piece) and (following if leads else piece).end - runs[-1].start <= chars:
            runs[-1] = replace(runs[-1], end=piece.end)
        else:
            runs.append(piece)
    return runs


def _belong(one: Piece, other: Piece) -> bool:
    return (one.section, one.page) == (other.section, other.page) and one.message is other.message


def _transcript(messages: Sequence[ConversationMessage], zone: tzinfo) -> tuple[str, list[Piece]]:
    found: list[Piece] = []
    texts, start = [], 0
    for message in messages:
        time = f", {message.created_at.astimezone(zone).isoformat(timespec='minutes')}" if message.created_at else ""
        texts.append(f"[turn {message.turn_index}, {message.role}{time}]\n{message.content}")
        found += _cut(Block("prose", texts[-1]), Piece(start, 0, message=message))
        start += len(texts[-1]) + 2
    return "\n\n".join(texts), found


def _cut(block: Block, first: Piece) -> Iterator[Piece]:
    text = block.text
    breaks = (_LINE_END if block.kind in ("table", "code") else _PARAGRAPH_END).finditer(text)
    edges = [0, *(found.end() if block.kind != "code" else text.rindex("\n", 0, found.end()) + 1 for found in breaks)]
    edges.append(len(text))
    header = text[: edges[2]] if block.kind == "table" and len(edges) > 2 else ""
    for start, end in pairwise(edges[:1] + edges[2:] if header else edges):
        is_long = end - start > _LONGEST_PIECE_CHARS and not (header and end - start < 4 * _LONGEST_PIECE_CHARS)
        ends = [start + at for at in sentence_ends(text[start:end])] if is_long else [end]
        for low, high in pairwise([start, *ends]):
            step = _LONGEST_PIECE_CHARS if is_long else max(high - low, 1)
            for at in range(low, high, step):
                if text[at : (stop := min(at + step, high))].strip():
                    yield replace(first, start=first.start + at, end=first.start + stop, header=header if at else "")
