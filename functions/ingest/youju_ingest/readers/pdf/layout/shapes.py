"""What layout takes and gives. Lengths are points, growing right and down as the page's text stands upright."""

from dataclasses import dataclass, field
from typing import NamedTuple

from youju.sources import ScannedLine

STRUCK = "~~"


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Word(NamedTuple):
    """Glyphs that touch. `spaced` says that a space precedes them, and `mark` is a link's address or STRUCK."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    spaced: bool = True
    bold: bool = False
    monospaced: bool = False
    mark: str = ""
    order: int = 0
    """Its place in the order of drawing, where that is known."""

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - 0.3 * self.size


class Rule(NamedTuple):
    """A drawn line. `at` is the y of a horizontal one, or the x of a vertical one."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Sheet:
    """A page before layout. `turned` are runs of text at an angle to the rest, each placed at its centre."""

    number: int
    frame: Box
    words: list[Word]
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    turned: list[Word] = field(default_factory=list)
    scanned_lines: list[ScannedLine] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Line:
    """`is_full`: the next word would not have fitted on it. `has_gaps`: it is several phrases, set apart."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospaced: bool = False
    is_full: bool = False
    has_gaps: bool = False


@dataclass(frozen=True, slots=True)
class PageTable:
    """Rows of equal length, the header first. A cell keeps its line breaks."""

    rows: list[list[str]]
    box: Box


Block = Line | PageTable
