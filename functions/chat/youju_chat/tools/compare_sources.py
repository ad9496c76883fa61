"""The `compare_sources` tool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import Annotated

from pydantic import BaseModel, Field, PrivateAttr

from youju.db.sources.listing import SourceSummary
from youju.errors import TooLargeError
from youju.usage import estimate_tokens
from youju_chat.answer.references import SNIPPET_CHARS
from youju_chat.tools.get_source import LABEL_TOKENS
from youju_chat.tools.results import Base, Name, Offset, OptionalName, Shown, ToolResult, passage
from youju_chat.tools.scope import Scope
from youju_chat.tools.sections import Piece, merged, pieces
from youju_chat.types.hits import Hit

# Aligning two texts can take time in proportion to the square of this.
_MOST_PIECES = 10_000


class Wording(BaseModel):
    section: str
    page: int | None
    text: str


class Difference(BaseModel):
    """One side is null where the passage was added or removed."""

    source: Wording | None
    other: Wording | None


class Comparison(ToolResult):
    differences: list[Difference]
    total: int
    next_offset: int | None = Field(description="Repeat the call with this offset for the rest. Null at the end")
    _shown: Shown = PrivateAttr()

    def shown(self) -> Shown:
        return self._shown


@dataclass(frozen=True)
class _Side:
    source: SourceSummary
    text: str
    pieces: list[Piece]

    @classmethod
    def read(cls, scope: Scope, knowledge: str | None, source_id: str) -> "_Side":
        listed, stored = scope.read(knowledge, source_id)
        text, found = pieces(listed, stored, scope.question.zone)
        if len(found) > _MOST_PIECES:
            raise TooLargeError(f'"{source_id}" has over {_MOST_PIECES} paragraphs or rows, too many to compare.')
        return cls(listed, text, found)

    def keys(self) -> list[str]:
        """Where a line is wrapped makes no difference."""
        return [" ".join(self.text[piece.start : piece.end].split()) for piece in self.pieces]

    def passages(self, start: int, end: int) -> list[list[Hit]]:
        """Of these pieces, section by section."""
        return [
            [passage(self.source, self.text[one.start : one.end].strip(), one.place, header=one.header) for one in run]
            for _, run in groupby(merged(self.pieces[start:end], SNIPPET_CHARS), lambda piece: piece.section)
        ]


def compare_sources(
    scope: Scope,
    source_id: Name,
    other_source_id: Name,
    knowledge: Base = None,
    other_knowledge: Annotated[OptionalName, Field(description="The other's base, if it is another")] = None,
    offset: Offset = 0,
) -> Comparison:
    """Show every passage that differs between two versions of a document, on both sides, under its heading."""
    first = _Side.read(scope, knowledge, source_id)
    pairs = list(_differences(first, _Side.read(scope, other_knowledge or knowledge, other_source_id)))
    part: list[tuple[Hit | None, Hit | None]] = []
    room = scope.tokens
    for pair in pairs[offset:]:
        room -= sum(estimate_tokens(hit.note("header") + hit.text) + 2 * LABEL_TOKENS for hit in pair if hit)
        if room < 0 and part:
            break
        part.append(pair)
    end = offset + len(part)
    result = Comparison(
        differences=[Difference(source=_wording(one), other=_wording(other)) for one, other in part],
        total=len(pairs),
        next_offset=end if end < len(pairs) else None,
    )
    if pairs:
        passages = [
            hit.noted(
                labels={"difference": f"{number} of {len(pairs)} in all{'' if all(pair) else ', only in this source'}"}
            )
            for number, pair in enumerate(part, offset + 1)
            for hit in pair
            if hit
        ]
        rest = f"For more, use offset={end}." if result.next_offset else "All else is the same."
        result._shown = Shown(passages, f"They differ in {len(pairs)} places. {rest}")
    else:
        opening = first.text[:SNIPPET_CHARS].strip()
        same = f"{source_id} and {other_source_id} have the same text, with no difference."
        result._shown = Shown([passage(first.source, same, snippet=opening)])
    return result


def _differences(first: _Side, second: _Side) -> Iterator[tuple[Hit | None, Hit | None]]:
    keys, other_keys = first.keys(), second.keys()
    for _, start, end, other_start, other_end in SequenceMatcher(None, keys, other_keys).get_opcodes():
        # The same words may be broken into paragraphs at other places.
        if " ".join(keys[start:end]) != " ".join(other_keys[other_start:other_end]):
            nothing: Sequence[Hit] = ()
            sections = zip_longest(
                first.passages(start, end), second.passages(other_start, other_end), fillvalue=nothing
            )
            for one, other in sections:
                yield from zip_longest(one, other)


def _wording(hit: Hit | None) -> Wording | None:
    if hit is None:
        return None
    return Wording(section=hit.section, page=hit.metadata.get("page"), text=hit.note("header") + hit.text)
