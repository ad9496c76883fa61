"""What calamine does not give of a sheet: formats, struck and raised text, links, notes, totals, what is hidden."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.inline import Run, linked, written
from youju_ingest.readers.documents.office import symbols
from youju_ingest.readers.documents.sheets.cells import shown
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.limits import MAX_SHEET_CELLS

Place = tuple[int, int]
"""A row and a column, from 0."""

BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
SUMMING_FUNCTIONS = {
    4: "SUM",
    344: "SUBTOTAL",
    5: "AVERAGE",
    227: "MEDIAN",
    6: "MIN",
    7: "MAX",
    0: "COUNT",
    169: "COUNTA",
}
"""By their numbers in Excel's binary formats."""

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14

_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
_RANGE_FORMULA = re.compile(r"([A-Z]+)\((?:\d+,)?([A-Z]+\d+)(?::([A-Z]+\d+))?\)")
_ADDITION = re.compile(r"(?:SUM\()?[A-Z]{1,3}\d+(?:[+,][A-Z]{1,3}\d+)+\)?")


@dataclass(frozen=True, slots=True)
class Font:
    """`shift` is positive for raised text, and negative for lowered."""

    is_bold: bool = False
    shift: int = 0
    is_struck: bool = False
    name: str | None = None

    def run(self, text: str) -> Run:
        return Run(symbols.shown(text, self.name), self.shift, self.is_struck)


@dataclass(frozen=True, slots=True)
class Style:
    """`font` is None unless it changes how text is written."""

    number_format: str = ""
    is_bold: bool = False
    font: Font | None = None

    @classmethod
    def of(cls, number_format: str, font: Font) -> "Style | None":
        """None for a style that changes nothing."""
        style = cls(
            number_format * (number_format != "General"), font.is_bold, font if font.run("m") != Run("m") else None
        )
        return None if style == _PLAIN else style


_PLAIN = Style()

RichText = Sequence[tuple[str, Font | None]]
"""Stretches of text, each in its own font or else in the cell's."""


@dataclass(slots=True)
class Details:
    """Of one sheet. `uncalculated` counts the formulas that were saved without a result.

    `totals` holds the formulas that sum up other rows of their own column: each one's function, and those rows.
    """

    name: str = ""
    styles: dict[Place, Style] = field(default_factory=dict)
    rich_texts: dict[Place, RichText] = field(default_factory=dict)
    links: dict[Place, str] = field(default_factory=dict)
    link_words: dict[Place, str] = field(default_factory=dict)
    notes: dict[Place, str] = field(default_factory=dict)
    boxes: list[str] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    totals: dict[Place, tuple[str, range]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    uncalculated: int = 0
    _rows: int = 0
    _columns: int = 0

    def add_cell(self, place: Place, style: Style | None) -> None:
        self._rows, self._columns = max(self._rows, place[0] + 1), max(self._columns, place[1] + 1)
        # calamine allocates the whole rectangle, so one stray cell far away would exhaust the memory.
        if self._rows * self._columns > MAX_SHEET_CELLS:
            raise UnreadableError(
                f'The sheet "{self.name}" reaches {letters(place[1])}{place[0] + 1}, past the limit of '
                f"{MAX_SHEET_CELLS:,} cells. Delete stray cells or split the sheet.",
                "too_large",
            )
        if style:
            self.styles[place] = style

    def add_formula(self, place: Place, formula: str) -> None:
        """Written as Excel does. A grand total may also name the subtotals one by one."""
        formula = formula.upper().replace("$", "").replace(" ", "")
        if (found := _RANGE_FORMULA.fullmatch(formula)) and (first := place_of(found[2])):
            self.add_function(place, found[1], first, place_of(found[3]) or first)
        elif _ADDITION.fullmatch(formula):
            parts = [part for name in _REFERENCE.finditer(formula) if (part := place_of(name[0]))]
            if all(part in self.totals for part in parts):
                self.add_function(place, "SUM", min(parts), max(parts))

    def add_function(self, place: Place, function: str, first: Place, last: Place) -> None:
        """A formula that is one function of one range."""
        rows = range(first[0], last[0] + 1)
        if function in SUMMING_FUNCTIONS.values() and first[1] == last[1] == place[1] and place[0] not in rows:
            self.totals[place] = function, rows

    def hide_columns(self, first: int, last: int) -> None:
        self.hidden_columns.update(range(first, min(last + 1, MAX_COLUMNS)))

    def keep_filtered(self, header: int, last: int) -> None:
        """Excel's files do not say why a row is hidden. Like Excel, put it down to a filter that has a condition."""
        self.hidden_rows = {row for row in self.hidden_rows if not header < row <= last}

    def text(self, value: object, place: Place) -> str:
        style = self.styles.get(place, _PLAIN)
        text = shown(value, style.number_format)
        if text.startswith(("=DISPIMG(", "=_xlfn.DISPIMG(")):  # How WPS keeps a picture in a cell.
            text = ""
        if (rich := self.rich_texts.get(place)) is not None:
            text = written((font or style.font or Font()).run(words) for words, font in rich)
        elif style.font is not None:
            text = written([style.font.run(text)])
        if place in self.links:
            text = linked(text or self.link_words.get(place, ""), self.links[place])
        if place in self.notes:
            text = f"{text} ({self.notes[place]})"
        return tables.Label(text) if style.is_bold else text


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def place_of(reference: str | None) -> Place | None:
    if not (found := _REFERENCE.match(reference or "")):
        return None
    column = 0
    for letter in found[1]:
        column = column * 26 + ord(letter) - 64
    return int(found[2]) - 1, column - 1
