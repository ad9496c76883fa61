"""A Markdown text's sections, and the prose, tables and code in each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from youju.text.sentences import TABLE_RULE

BlockKind = Literal["heading", "prose", "table", "code"]

_MAX_HEADING_CHARS = 200
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)")


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive lines of one kind. A text's blocks, joined, are the text."""

    kind: BlockKind
    text: str


@dataclass(frozen=True, slots=True)
class Section:
    """`headings` runs from the outermost to the section's own."""

    headings: tuple[str, ...]
    blocks: tuple[Block, ...]


class Outline:
    """Reads one document. It remembers the open headings, since a section may run on over several pages."""

    def __init__(self) -> None:
        self._open: dict[int, str] = {}

    def sections(self, text: str) -> Iterator[Section]:
        """A heading with nothing under it stays with the section that follows."""
        found: list[Block] = []
        has_body = False
        for block in blocks(text):
            if block.kind == "heading":
                level, name = _heading(block.text)
                if has_body:
                    yield Section(tuple(self._open.values()), tuple(found))
                    found, has_body = [], False
                self._open = {depth: outer for depth, outer in self._open.items() if depth < level} | {level: name}
            elif not block.text.isspace():
                has_body = True
            elif not found:
                continue
            found.append(block)
        if found:
            yield Section(tuple(self._open.values()), tuple(found))


def _heading(text: str) -> tuple[int, str]:
    if marked := _HEADING.match(text):
        return len(marked[1]), marked[2].rstrip().removesuffix(f" {marked[1]}")[:_MAX_HEADING_CHARS]
    return 1 if text.rstrip().endswith("=") else 2, text.splitlines()[0].strip()


def blocks(text: str) -> Iterator[Block]:
    lines = text.splitlines(keepends=True)
    prose_start = at = 0
    while at < len(lines):
        kind, end = _block_at(lines, at)
        if kind != "prose":
            if prose_start < at:
                yield Block("prose", "".join(lines[prose_start:at]))
            yield Block(kind, "".join(lines[at:end]))
            prose_start = end
        at = end
    if prose_start < at:
        yield Block("prose", "".join(lines[prose_start:]))


def _block_at(lines: list[str], at: int) -> tuple[BlockKind, int]:
    """The kind of block that starts at a line, and the line after its last."""
    line, following = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
    if fence := _FENCE.match(line):
        closing = (end + 1 for end in range(at + 1, len(lines)) if _closes(lines[end].strip(), fence[1]))
        return "code", next(closing, len(lines))
    if _HEADING.match(line):
        return "heading", at + 1
    if "|" in line and TABLE_RULE.match(following):
        return "table", next((end for end in range(at + 2, len(lines)) if "|" not in lines[end]), len(lines))
    stands_alone = (at == 0 or lines[at - 1].isspace()) and line[0].isalnum() and len(line) <= _MAX_HEADING_CHARS
    if stands_alone and _UNDERLINE.fullmatch(following):
        return "heading", at + 2
    return "prose", at + 1


def _closes(line: str, fence: str) -> bool:
    return line.startswith(fence) and not line.strip(fence[0])
