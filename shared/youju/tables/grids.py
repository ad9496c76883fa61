"""The pipe tables of a Markdown text as columns of plain cells, each table whole and under its real header."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from youju.sources import PAGE_BREAK
from youju.text.outline import blocks
from youju.text.sentences import cells

_MAX_TITLE_CHARS = 120
_STRUCK = re.compile(r"~~[^|\n]*?~~")
_MARKED = re.compile(r"(\*\*|`)(?=\S)([^|\n]+?)\1|\[([^\[\]|\n]+)\]\([^\s()|]+\)")
_WIDE_FIGURE = re.compile(r"[０-９](?:[．，／－：]?[０-９])*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DIGITS = re.compile(r"\d[\d.,]*")
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)\W{0,3}\d[\d.,]*\W{0,2}")


@dataclass(frozen=True, slots=True)
class Grid:
    """`text` is the table as it is stored."""

    title: str
    names: list[str]
    columns: list[list[str]]
    text: str


def grids(text: str) -> Iterator[Grid]:
    for title, parts in _tables(text):
        header = parts[0].partition("\n")[0]
        names = cells(_plain(header))
        body = "".join(part.split("\n", 2)[2] for part in parts).replace(f"\n{header}\n", "\n")
        columns = _columns(_plain(body), len(names))
        names += [""] * (len(columns) - len(names))
        if (at := _real_header(names, columns)) is not None:
            title, names = title or names[0], [column[at] for column in columns]
            columns = [column[at + 1 :] for column in columns]
        elif _is_data(names, columns):
            names, columns = [""] * len(names), [[name, *column] for name, column in zip(names, columns, strict=True)]
        if len({*names[1:]} - {""}) < len(names) - 1 and _has_names_on_top(columns):
            names = _with_second_row(names, columns)
        yield Grid(title, _distinct(names), columns, "".join(parts))


def _tables(text: str) -> list[tuple[str, list[str]]]:
    """Each table's title and parts. A table goes on where its header comes again, under no other title."""
    found: list[tuple[str, list[str]]] = []
    heading, above, between = "", set[str](), list[str]()
    for block in chain.from_iterable(map(blocks, text.split(PAGE_BREAK))):
        if block.kind != "table":
            between += filter(None, map(str.strip, block.text.splitlines()))
            heading = block.text.partition("\n")[0].strip("# \r") if block.kind == "heading" else heading
            continue
        part = block.text.replace("\r", "").rstrip() + "\n"
        if found and above >= {*between} and found[-1][1][0].startswith(part[: part.find("\n") + 1]):
            found[-1][1].append(part)
        elif part.count("\n") > 1:
            caption = [
                line.strip("#* ") for line in between[-1:] if len(line) <= _MAX_TITLE_CHARS and line[0] not in "-=`"
            ]
            found.append((": ".join(dict.fromkeys(filter(None, [heading, *caption])))[:_MAX_TITLE_CHARS], [part]))
            above = {line for line in between if line[0] != "#"}
        between = []
    return found


def _plain(text: str) -> str:
    """Without struck words, emphasis and the addresses of links, and with ordinary digits."""
    if not text.isascii():
        text = _WIDE_FIGURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if "~" in text:
        text = _STRUCK.sub("", text)
    if any(mark in text for mark in "*`["):
        text = _MARKED.sub(lambda found: found[2] or found[3], text)
    return text


def _columns(body: str, width: int) -> list[list[str]]:
    count = body.count("\n")
    # Readers write every row alike, so that one split finds all the cells, five times as fast as row by row.
    flat = body.replace(" |\n| ", " | \n | ")[2:-3].split(" | ")
    is_regular = body.startswith("| ") and body.endswith(" |\n") and body.count("|") == count * (width + 1)
    if is_regular and len(flat) == count * (width + 1) - 1 and flat[width :: width + 1].count("\n") == count - 1:
        columns = [flat[at :: width + 1] for at in range(width)]
        is_padded = body.count("  ") > flat.count("")
        return [[*map(str.strip, column)] for column in columns] if is_padded else columns
    # Cells far past the header would widen every row.
    rows = ([cell.replace("\\|", "|") for cell in cells(line)[: width + 16]] for line in body.split("\n")[:-1])
    return [list(column[1:]) for column in zip_longest([""] * width, *rows, fillvalue="")]


def _real_header(names: list[str], columns: list[list[str]]) -> int | None:
    """The row that names the columns, where the stored header is a title or a note."""
    if len(names) > 2 and len({*names} - {""}) == 1 and names[0] and _has_names_on_top(columns):
        return 0
    rows = list(zip(*(column[:10] for column in columns), strict=True))
    first = next((at for at, row in enumerate(rows) if any(map(_FIGURE.fullmatch, row))), 0)
    is_header = first > 1 and "" in names and all(rows[first - 1]) and not any(map(all, rows[: first - 1]))
    return first - 1 if is_header and _has_names_on_top([column[first - 1 : first + 1] for column in columns]) else None


def _is_data(names: list[str], columns: list[list[str]]) -> bool:
    """Whether the file has no header: its first row has codes, dates or figures, just as the second does.

    Figures alone may also name columns, as years and sizes do, and then they rise.
    """
    pairs = [
        (name, column[0]) for name, column in zip(names, columns, strict=True) if column and _DIGITS.search(column[0])
    ]
    has_key = any(not _FIGURE.fullmatch(cell) and not cell.isdigit() for _, cell in pairs)
    if not has_key:
        figures = [name for name, _ in pairs]
        are_names = figures == sorted(figures, key=lambda name: (len(name), name)) and len(figures) > 1
        are_plain = all(_FIGURE.fullmatch(name) and not _YEAR.fullmatch(name) for name in figures)
        return bool(figures and all(names) and are_plain and not are_names)
    return all(_DIGITS.sub("9", name) == _DIGITS.sub("9", cell) for name, cell in pairs)


def _has_names_on_top(columns: list[list[str]]) -> bool:
    """Whether the first row has no figure, but words over two columns of figures, or over the only one."""
    if len(columns[0]) < 2 or any(_FIGURE.fullmatch(column[0]) for column in columns):
        return False
    over_figures = [column[0] for column in columns if _FIGURE.fullmatch(column[1])]
    return sum(any(map(str.isalnum, name)) for name in over_figures) >= min(2, len(over_figures) or 2)


def _with_second_row(upper: list[str], columns: list[list[str]]) -> list[str]:
    names, group = [], ""
    for name, column in zip(upper, columns, strict=True):
        lower = column.pop(0)
        group = name or (group if lower else "")
        names.append(" ".join(dict.fromkeys(filter(None, [group, lower]))))
        group = group if lower else ""
    return names


def _distinct(names: list[str]) -> list[str]:
    found: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name.lower() in found:
            name += f" {number}"
        found[name.lower()] = name
    return list(found.values())
