"""The tables on a sheet, which may stand below or beside one another.

A blank row or column alone divides nothing, since people also leave them inside a table. What lies beyond must
also look like the start of another.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest

from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.tables import has_values, is_figure, is_labels, own

Grid = list[list[str]]

_SAMPLE_ROWS = 500


def render(grid: Iterable[Sequence[str]]) -> str:
    rows = [[cell if cell.strip() else "" for cell in row] for row in grid]
    parts = (part for side in _side_by_side(rows) for band in _stacked(side) for part in _side_by_side(band))
    return "\n\n".join(filter(None, map(tables.render, parts)))


def _side_by_side(rows: Grid) -> Iterator[Grid]:
    # A title merged across the sheet closes no gap.
    used = sorted({at for row in rows if len(own(row)) > 1 for at, cell in enumerate(row) if cell})
    runs = tables.runs(used)
    start = 0
    for before, after in pairwise(runs[:20]):
        left = [row[start : after[0]] for row in rows[:_SAMPLE_ROWS]]
        right = [row[after[0] : after[-1] + 1] for row in rows[:_SAMPLE_ROWS]]
        if _are_apart(left, right, after[0] - before[-1] - 1):
            yield [row[start : after[0]] for row in rows]
            start = after[0]
    yield [row[start:] for row in rows] if start else rows


def _are_apart(left: Grid, right: Grid, gap: int) -> bool:
    ours, theirs = ({at: own(row) for at, row in enumerate(side) if len(own(row)) > 1} for side in (left, right))
    if len(ours) < 2 or len(theirs) < 2:
        return False
    first, last = min(theirs), max(theirs)
    if first != min(ours):
        return not has_values(theirs[first]) and len(theirs) > (last - first) / 2 and not _is_titled(ours, first)
    if ours[first] == theirs[first] or (first > 0 and bool(own(left[first - 1]) and own(right[first - 1]))):
        return True
    if not all(_has_names(side) for side in (ours, theirs)):
        return False
    ends_apart = last != max(ours) and len(theirs) == last - first + 1
    return ends_apart or gap > 1 or all(has_values(side[max(side)]) for side in (ours, theirs))


def _is_titled(rows: dict[int, list[str]], at: int) -> bool:
    """Whether the rows above `at` are only notes over a header, such as `Exported | today`."""
    return at in rows and not has_values(rows[at]) and sum(other < at for other in rows) < 2


def _has_names(rows: dict[int, list[str]]) -> bool:
    """Whether each row starts with a name of its own, as it need not in the far half of one table."""
    names = [row[0] for row in rows.values()]
    return len(set(names)) == len(names) and not any(map(is_figure, names))


def _stacked(rows: Grid) -> Iterator[Grid]:
    table: Grid = []
    between: Grid = []  # Blank rows and titles, whose table is not known yet.
    full: Grid = []
    for at, row in enumerate(rows):
        if len(own(row)) < 2:
            between.append(row)
            continue
        if len(full) > 1 and _starts_table(row, rows[at + 1 : at + 4], between, full):
            yield table
            yield from ([title] for title in between)
            table, full, between = [], [], []
        table += [*between, row]
        full.append(row)
        between = []
    gap = next((index for index, one in enumerate(between) if full and not own(one)), len(between))
    yield table + between[:gap]
    yield from ([note] for note in between[gap:])


def _starts_table(row: list[str], following: Grid, between: Grid, above: Grid) -> bool:
    below = next((one for one in following if len(own(one)) > 1), None)
    if below is None or (not between and not is_labels(row)):
        return False
    if is_labels(row) and not is_labels(above[-1]) and not is_labels(below):
        return not has_values(row)
    if all(map(own, between)) and own(row) != own(above[0]):
        return False
    if isinstance(own(row)[0], tables.Label) and not is_labels(row) and is_labels(above[0]):
        return not isinstance(own(above[-1])[0], tables.Label) and isinstance(own(below)[0], tables.Label)
    if has_values(row):
        return False
    columns = [
        (is_figure(before), is_figure(after))
        for name, before, after in zip_longest(row, above[-1], below, fillvalue="")
        if name and not is_figure(name)
    ]
    is_titled = any(map(own, between))
    # A word among figures is a column's name. Under a title, figures on one side of it are enough.
    names_figures = any(any(sides) if is_titled else all(sides) for sides in columns)
    is_other_shape = _columns(row) == _columns(below) and _columns(row) not in map(_columns, above[:1] + above[-20:])
    return own(row) == own(above[0]) or names_figures or is_other_shape


def _columns(row: list[str]) -> list[int]:
    return [at for at, cell in enumerate(row) if cell]
