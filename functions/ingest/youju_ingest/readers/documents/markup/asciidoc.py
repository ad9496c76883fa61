"""AsciiDoc as Markdown. The parsers on offer in Python are under the GPL, or still in their first versions."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from youju.sources import Document
from youju.text.outline import fenced
from youju_ingest.readers.documents import html, tables
from youju_ingest.readers.documents.inline import linked, lowered, raised, struck
from youju_ingest.readers.documents.markup import markdown
from youju_ingest.readers.files import File

_ATTRIBUTE = re.compile(r":(!?)([\w-]+)(!?):(?: +(.*))?")
_CONDITION = re.compile(r"if(n?)def::([\w,+-]+)\[(.*)\]")
_UNSEEN = re.compile(r"//.*|(?:include|toc|ifeval|endif|video|audio)::.*\]|={4,}|\*{4,}|_{4,}|--|\+|<<<|'''")
_CELL = re.compile(r"(?:(?<!\S)(?:(\d{1,3})\*)?(?:(\d{0,3})(?:\.(\d{1,3}))?\+)?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_MAX_VALUE_CHARS = 1000
_INLINE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\[\[[^\[\]]*+\]\]|anchor:[\w-]+\[\]", ""),
        (r"<<[^<>,]++, *([^<>]++)>>|<<([\w#.-]++)>>", r"\1\2"),
        (r"\bimage::?[^\s\[]{1,500}+\[([^\[\],=]*+)[^\[\]]*+\]", r"\1"),
        (r"footnote:[\w-]*+\[([^\[\]]*+)\]", r" (\1)"),
        (
            r"(?:link:)?\b(https?://[^\s\[]{1,2000}+)\[([^\[\]]*+)\]",
            lambda found: linked(found[2].rstrip("^") or found[1], found[1]),
        ),
        (
            r"\b(?:xref|link|kbd|btn|pass|stem|latexmath)::?([^\s\[]{0,500}+)\[([^\[\]]*+)\]",
            lambda found: found[2] or found[1],
        ),
        (r"\[\.?line-through\](#{1,2})([^#]++)\1", lambda found: struck(found[2])),
        (r"\[\.[\w.-]++\](#{1,2})([^#]++)\1", r"\2"),
        (r"\[\.[\w.-]++\](?=[_*])", ""),
        (r"\^([^\s^]++)\^", lambda found: raised(found[1])),
        (r"(?<!~)~([^\s~]++)~(?!~)", lambda found: lowered(found[1])),
        (r"(?m) \+$", ""),
    ]
]


def recognises(file: File, head: str) -> bool:
    return file.suffix in (".adoc", ".asciidoc")


def read(file: File) -> Document:
    text = "\n".join(_Reader().lines(source := file.text()))
    has_hidden = bool(re.search(r"(?m)^(?://|\[comment\]|ifn?def::)", source))
    return replace(markdown.titled(file, re.sub(r"\n{3,}", "\n\n", text).strip()), has_hidden=has_hidden)


class _Reader:
    def __init__(self) -> None:
        self._values = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+", "deg": "°", "vbar": "|", "amp": "&"}
        self._counts: dict[int, int] = {}
        self._follows_blank = True

    def lines(self, text: str) -> Iterator[str]:
        lines, options = self._included(text), ""
        for line in lines:
            if re.fullmatch(r"[-./+]{4,}|```.*|[|,]={3,}", line) and (len(set(line)) == 1 or line[0] in "`|,"):
                end = "```" if line[0] == "`" else line
                yield self._block(line[0], "\n".join(takewhile(end.__ne__, lines)), options)
            elif stated := _ATTRIBUTE.fullmatch(line):
                self._values[stated[2]] = self._filled(stated[4] or "")[:_MAX_VALUE_CHARS]
                if stated[1] or stated[3]:
                    del self._values[stated[2]]
            elif line.startswith("[") and line.endswith("]"):
                options += line
                yield f"{line[1:-1]}:" if re.fullmatch(r"\[[A-Z]+\]", line) else ""
                continue
            elif options == "[comment]":
                list(takewhile(bool, lines))
            elif not _UNSEEN.fullmatch(line):
                yield self._line(line, options)
            self._follows_blank = not line
            options *= bool(re.match(r"\.[^\s.]", line))

    def _included(self, text: str) -> Iterator[str]:
        shown: list[bool] = []
        for line in map(str.rstrip, text.split("\n")):
            is_shown = not shown or shown[-1]
            if condition := _CONDITION.fullmatch(line):
                names = [name in self._values for name in re.split("[,+]", condition[2])]
                holds = is_shown and (all(names) if "+" in condition[2] else any(names)) != bool(condition[1])
                shown += [] if condition[3] else [holds]
                yield from [condition[3]] if condition[3] and holds else []
            elif line.startswith(("ifeval::", "endif::")):
                shown = [*shown, is_shown] if line[0] == "i" else shown[:-1]
            elif is_shown:
                yield line

    def _line(self, line: str, options: str) -> str:
        if heading := re.match(r"(={1,6}) +", line):
            self._counts = {}
            return f"\n{'#' * len(heading[1])} {self._inline(line[heading.end() :])}\n"
        if item := re.match(r"(\.{1,5}|\*{1,5}) +", line):
            depth, start = len(item[1]), re.search(r"start=(\d{1,9})", options)
            mark = "-"
            if item[1][0] == ".":
                self._counts = {outer: count for outer, count in self._counts.items() if outer <= depth}
                self._counts[depth] = int(start[1]) if start else self._counts.get(depth, 0) + 1
                mark = f"{self._counts[depth]}."
            return f"{'   ' * (depth - 1)}{mark} {self._inline(line[item.end() :])}"
        if line and self._follows_blank:
            self._counts = {}
        return self._inline(re.sub(r"^\.(?=[^\s.])|(?<=[^\s:]:):+(?= |$)", "", line))

    def _block(self, mark: str, body: str, options: str) -> str:
        if mark in "|,":
            return f"\n{self._table(body, options, mark == ',' or 'format=csv' in options)}\n"
        return "" if mark == "/" else html.to_markdown(body) if mark == "+" else fenced(body)

    def _table(self, body: str, options: str, is_csv: bool) -> str:
        if is_csv:
            return tables.render(csv.reader(self._inline(body).split("\n")))
        body = re.sub(r"(?m)^//.*\n?", "", body).strip()
        first_line = _cells(body.partition("\n")[0])
        stated = re.search(r'cols=(?:"([^"]*)"|([^,\]]*))', options)
        columns = re.split("[,;]", stated[1] or stated[2] or "") if stated else []
        repeats = (re.match(r" *(\d{1,3})(?:\*|$)" if len(columns) == 1 else r" *(\d{1,3})\*", one) for one in columns)
        width = sum(int(repeat[1]) if repeat else 1 for repeat in repeats) or sum(cell[2] for cell in first_line)
        rows: list[list[tuple[str, int, int]]] = [[]]
        taken: dict[int, int] = {}
        for text, height, span in _cells(body):
            if taken.get(len(rows), 0) >= width:
                rows.append([])
            rows[-1].append((self._inline(text.replace("\\|", "|")), height, span))
            taken |= {row: taken.get(row, 0) + span for row in range(len(rows), len(rows) + height)}
        return tables.render(tables.with_spans(rows))

    def _filled(self, text: str) -> str:
        return re.sub(r"\{([\w-]+)\}", lambda name: self._values.get(name[1], name[0]), text)

    def _inline(self, text: str) -> str:
        parts = re.split(r"(`[^`\n]*`)", self._filled(text))
        for pattern, replacement in _INLINE:
            parts[::2] = [pattern.sub(replacement, part) for part in parts[::2]]  # type: ignore[call-overload]
        return "".join(parts)


def _cells(text: str) -> list[tuple[str, int, int]]:
    """Each cell's text, and the rows and columns that it covers."""
    _, *parts = _CELL.split(text)
    cells = zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
    return [
        (words, int(height or 1), int(span or 1))
        for times, span, height, words in cells
        for _ in range(int(times or 1))
    ]
