"""A passage as the blocks that are quoted whole: a paragraph, or a list, command or table with its lead-in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from youju.text.joining import LIST_ITEM
from youju.text.outline import blocks as markdown_blocks

_PARAGRAPH = re.compile(r"(?:[^\n]*\S[^\n]*(?:\n|\Z))+")
_OPEN_END = re.compile(r"[:：?？][*_\s]*\Z")


@dataclass(frozen=True, slots=True)
class Quotable:
    """`text[start:end]` of its passage. A table's lead-in, if it has one, ends at `body`."""

    kind: Literal["heading", "prose", "list", "code", "table"]
    start: int
    end: int
    body: int = 0

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def blocks(text: str) -> list[Quotable]:
    found: list[Quotable] = []
    for block in _pieces(text):
        if found and (kind := _joined_kind(text, found[-1], block)):
            found[-1] = replace(found[-1], kind=kind, end=block.end, body=block.start)  # type: ignore[arg-type]
        else:
            found.append(block)
    return found


def _pieces(text: str) -> Iterator[Quotable]:
    at = 0
    for block in markdown_blocks(text):
        if block.kind != "prose":
            yield Quotable(block.kind, at, at + len(block.text.rstrip()), at)
        else:
            for paragraph in _PARAGRAPH.finditer(block.text):
                is_list = any(map(LIST_ITEM.match, paragraph[0].splitlines()))
                start = at + paragraph.start()
                yield Quotable("list" if is_list else "prose", start, start + len(paragraph[0].rstrip()))
        at += len(block.text)


def _joined_kind(text: str, before: Quotable, block: Quotable) -> str | None:
    """The kind of the two together, or None where the second stands alone."""
    if "heading" in (before.kind, block.kind) or before.kind == "table":
        return None
    leads_in = _OPEN_END.search(text, max(before.start, before.end - 8), before.end)
    if block.kind == "table":
        return "table" if leads_in and before.kind == "prose" else None
    goes_on = block.kind == "code" or text[block.start].isspace() or LIST_ITEM.match(text, block.start)
    if before.kind == "list":
        return "list" if goes_on or leads_in else None
    return block.kind if leads_in or (before.kind == "prose" and block.kind == "code") else None
