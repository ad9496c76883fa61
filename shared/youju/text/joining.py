"""Putting consecutive chunks together again."""

import re
from collections.abc import Sequence

from youju.text.sentences import TABLE_RULE

LIST_ITEM = re.compile(r"[ \t]*(?:[-*+•][ \t]|\d{1,3}(?:[.)][ \t]|[、．）]))")

_EDGE_CHARS = 24
_SPACE = re.compile(r"\s*")


def joined(chunks: Sequence[str], source: str) -> tuple[str, list[tuple[int, int]]]:
    """The text of the chunks, and where each lies in it. `source` gives back the white space that was cut away."""
    text, extents, header = "", [], ""
    for chunk in chunks:
        if header and chunk.startswith(header) and _is_row(text.rpartition("\n")[2]):
            chunk = chunk.removeprefix(header)
        else:
            header = _last_header(chunk) or header
        if text:
            text += _gap(text, chunk, source)
        extents.append((len(text), len(text) + len(chunk)))
        text += chunk
    return text, extents


def continues_block(chunk: str, following: str) -> bool:
    """Whether a table or a list runs from one chunk into the next."""
    last, first = chunk.rpartition("\n")[2], following.partition("\n")[0]
    return (_is_row(last) and _is_row(first)) or all(
        LIST_ITEM.match(line) or line[:1].isspace() for line in (last, first)
    )


def _gap(before: str, after: str, source: str) -> str:
    """A pattern made of the two edges would take far longer to compile than this takes to search."""
    edge, end, indent = before[-_EDGE_CHARS:], 0, len(after) - len(after.lstrip())
    while (start := source.find(edge, end)) >= 0:
        space = _SPACE.match(source, start + len(edge))
        if space and len(space[0]) >= indent and source.startswith(after[:_EDGE_CHARS], space.end() - indent):
            return space[0][: len(space[0]) - indent]
        end = start + 1
    return "\n\n" if _last_header(after) else "\n"


def _last_header(chunk: str) -> str:
    """The two lines that the chunker repeats above each later part of a table."""
    rule = next(reversed(list(TABLE_RULE.finditer(chunk))), None) if "|" in chunk else None
    return chunk[chunk.rfind("\n", 0, max(rule.start() - 1, 0)) + 1 : rule.end() + 1] if rule else ""


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|") or " | " in line
