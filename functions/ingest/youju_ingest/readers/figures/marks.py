"""The places of a document's pictures: a reader leaves a mark at each, and what OCR read there replaces it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from youju.sources import Picture
from youju.text.names import storable
from youju_ingest.readers.documents import tables

Area = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of a picture."""

WHOLE: Area = (0, 0, 1, 1)

# Unicode keeps these characters for a program's own use.
_MARK = re.compile("\ufdd0(\\d+)\ufdd1")
_MARKED_LINE = re.compile("(?<!\n)(\n*+)(?<![^\n\f])([^\n\f\ufdd0]*+\ufdd0[^\n\f]*+)")
_FILLED = re.compile("\ufdd0(\\d+)\ufdd1([^\ufdd2]*)\ufdd2")
_BLANK_PAGE_TOP = re.compile("(?<![^\f])((?:\ufdd0\\d+\ufdd1\ufdd2)*+)\n++")


class Slot(NamedTuple):
    """A picture where a document shows it. `source` tells its reader where to find it.

    `size` is the width and height in points, where they are known. `crop` is the part that is shown, and `covered` are
    the parts of that which lie under something else.
    """

    source: str
    alt: str = ""
    size: tuple[float, float] | None = None
    crop: Area = WHOLE
    covered: tuple[Area, ...] = ()


@dataclass(frozen=True, slots=True)
class Marks:
    """Notes each picture that a reader meets, and gives a mark for those that have a number."""

    numbers: Mapping[Slot, int] = field(default_factory=dict)
    met: list[Slot] = field(default_factory=list)

    def mark(self, slot: Slot) -> str:
        self.met.append(slot)
        return f"\ufdd0{self.numbers[slot]}\ufdd1" if slot in self.numbers else ""


def filled(marked: str, figures: Sequence[Picture], texts: Sequence[str]) -> tuple[str, tuple[Picture, ...]]:
    """The text with each figure's words at its first mark: within a table's cell, or else below the line."""
    left = dict(enumerate(texts))

    def words(number: str, in_cell: bool) -> str:
        if (text := left.pop(int(number), None)) is None:
            return ""
        if in_cell:
            text = " ".join(tables.flattened(text.split("\n\n")).split()).replace("|", "/")
        gap = text and (" " if in_cell else "\n\n")
        return f"{gap}\ufdd0{number}\ufdd1{text}\ufdd2"

    def line(found: re.Match[str]) -> str:
        if found[2].lstrip().startswith("|"):
            return found[1] + _MARK.sub(lambda mark: words(mark[1], True), found[2]).replace("|  \ufdd0", "| \ufdd0")
        own = _MARK.sub("", found[2]).rstrip()
        below = "".join(words(number, False) for number in _MARK.findall(found[2]))
        runs_on = "\n" in below and re.match("\n[^\n]", found.string[found.end() : found.end() + 2])
        return (found[1] + own if own.strip(" -#") else "") + below + "\n" * bool(runs_on)

    first, *parts = _FILLED.split(_BLANK_PAGE_TOP.sub(r"\1", _MARKED_LINE.sub(line, storable(marked))))
    pictures, length = [], len(first)
    for number, text, following in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        pictures.append(replace(figures[int(number)], start=length, end=length + len(text)))
        length += len(text) + len(following)
    del parts[::3]
    return "".join([first, *parts]), tuple(pictures)
