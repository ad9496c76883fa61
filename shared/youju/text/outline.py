"""A Markdown text's sections, and the prose, tables and code in each."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from youju.text.sentences import TABLE_RULE

BlockKind = Literal["heading", "prose", "table", "code"]

_MAX_HEADING_CHARS = 200
# Only what divides a text is parsed. A table is left as lines, since a token for each cell of a sheet costs too much.
_PARSER = MarkdownIt("zero").enable(["fence", "heading", "lheading"]).disable(["normalize", "inline", "text_join"])
# The lines that may open or close code, without the marks of the quotation that they stand in.
_MAYBE_FENCE = re.compile(r"(?m)^[ \t>]*+((?:(?:[-*+]|\d++\.) ++)?(?:```|~~~).*\n?)")
_ITEM_FENCE = re.compile(r"(?m)^(?:[-*+]|\d++\.) ++((?:```|~~~).*)")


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


@dataclass(frozen=True, slots=True)
class Fence:
    """A block of code, which is `text[start:end]` with its fences. One that is not closed runs to the text's end."""

    start: int
    end: int
    marker: str
    language: str
    code: str
    is_closed: bool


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
    opening, name, _ = _tokens(text.splitlines())
    return int(opening.tag[1]), name.content[:_MAX_HEADING_CHARS]


def blocks(text: str) -> Iterator[Block]:
    lines = text.splitlines(keepends=True)
    # A table's rows past the third divide nothing, and would be most of the parser's work on a sheet.
    firsts = "   " + "".join([line[0] for line in lines])
    parsed = [at for at in range(len(lines)) if firsts[at : at + 4] != "||||"] + [len(lines)]
    done = 0
    for token in _tokens([lines[at] for at in parsed[:-1]]):
        start, end = (parsed[at] for at in token.map or (0, 0))
        if token.type == "fence" or (token.type == "heading_open" and _is_heading(lines[start:end])):
            yield from _prose_and_tables(lines[done:start])
            yield Block("code" if token.type == "fence" else "heading", "".join(lines[start:end]))
            done = end
    yield from _prose_and_tables(lines[done:])


def fences(text: str) -> list[Fence]:
    """The fenced code, also within lists and quotations. Only lines that may be fences are parsed, so it is quick."""
    if not (lines := list(_MAYBE_FENCE.finditer(text))):
        return []
    found = []
    for token in _tokens([line[1] for line in lines]):
        if token.type == "fence" and token.map:
            opening, last = lines[token.map[0]], lines[token.map[1] - 1]
            is_closed = token.map[1] - token.map[0] == token.content.count("\n") + 2
            code_end, end = last.span() if is_closed else (len(text), len(text))
            language, code = opening[1].partition(token.markup)[2].strip(), text[opening.end() : code_end]
            found.append(Fence(opening.start(), end, token.markup, language, code, is_closed))
    return found


def fenced(code: str, language: str = "") -> str:
    """Code as a block, which no fence within it can end."""
    marker = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`{3,}", code))])
    return f"{marker}{language}\n{code}\n{marker}"


def unwrapped(text: str, languages: Container[str] | None = None) -> str:
    """Without the fences that a chat puts around a whole file, which any fences within it do not end."""
    opening, _, rest = text.strip().partition("\n")
    inside, _, closing = rest.rpartition("\n")
    around = [one for one in fences(f"{opening}\n{closing}") if languages is None or one.language in languages]
    return inside if around and around[0].is_closed else text


def _tokens(lines: list[str]) -> list[Token]:
    """Lists are not parsed, so their indentation and marks are taken from before a fence."""
    text = "".join(line.rstrip().lstrip(" \t") + "\n" for line in lines)
    # An item can open code but not close it, just as a fence with a language.
    return _PARSER.parse(_ITEM_FENCE.sub(r"\1 text", text))


def _is_heading(lines: list[str]) -> bool:
    """Markdown also takes a list, a table or a paragraph above a rule for one, which nobody means."""
    first = lines[0]
    if len(lines) == 1:
        return bool(first.strip().strip("#").strip()) and not first.startswith(("    ", "\t"))
    return (
        len(lines) == 2
        and first[0].isalnum()
        and len(first) <= _MAX_HEADING_CHARS
        and lines[1].startswith(("===", "---"))
    )


def _prose_and_tables(lines: list[str]) -> Iterator[Block]:
    done = 0
    for at in range(len(lines) - 1):
        if at >= done and "|" in lines[at] and TABLE_RULE.match(lines[at + 1]):
            if done < at:
                yield Block("prose", "".join(lines[done:at]))
            done = next((end for end in range(at + 2, len(lines)) if "|" not in lines[end]), len(lines))
            yield Block("table", "".join(lines[at:done]))
    if done < len(lines):
        yield Block("prose", "".join(lines[done:]))
