"""A text's tables, with only their rows of data, and notes on what was left out."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from youju.errors import TooLargeError
from youju.tables import columns, totals
from youju.tables.columns import Column, TypedColumn, Value
from youju.tables.grids import Grid, grids

MAX_CELLS = 5_000_000

# How a sheet's reader marks a row whose formula sums up the rows above or below it.
_FORMULA = re.compile(r" ?\(=(?:SUM|SUBTOTAL|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|AGGREGATE)\)")
# And a figure that is merged with the cell above it.
_MERGED = " (=above)"
_REMARK = re.compile(r"[:：]|[.。]$")
_ROWS_NAMED = 12


@dataclass(frozen=True, slots=True)
class Table:
    """`text` is the table as it is stored, whose `stored_rows` include totals and headings."""

    name: str
    title: str
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    text: str
    stored_rows: int


def tables(text: str) -> Iterator[tuple[Table, list[Sequence[Value]]]]:
    """Each table, and the values of its columns."""
    if text.count("|") - text.count("\n|") > MAX_CELLS:
        raise TooLargeError(f"The source's tables have over {MAX_CELLS:,} cells, too many to query. Split it.")
    return (_table(f"t{number}", grid) for number, grid in enumerate(grids(text), 1))


def _table(name: str, grid: Grid) -> tuple[Table, list[Sequence[Value]]]:
    cells, count = grid.columns, len(grid.columns[0])
    summed = _without_formula_marks(cells) if "(=" in grid.text else set()
    merged = _without_merge_marks(cells) if _MERGED in grid.text else {}
    readings = columns.read(cells)
    merge_notes = list(_count_merged_once(grid, readings, merged))
    blank, headings = _rows_without_data(cells, readings)
    headings |= _remarks(cells, readings)
    blank |= _repeated_headers(grid, readings)
    found, doubts = totals.find(cells, readings, summed | blank | headings)
    summed |= found
    left_out = summed | blank | headings
    rows: Sequence[int] = range(count - len(left_out))
    if any(at in rows for at in left_out):
        rows = [at for at in range(count) if at not in left_out]
    notes = [
        f"{lead} ({len(places)}): {_listed(cells, places, rows)}"
        for lead, places in (
            ("Totals and other rows that sum up the rest were left out", summed),
            ("Headings and remarks among the rows were left out", headings - summed),
            ("Rows that may be totals were kept, so exclude any that is one", doubts),
        )
        if places
    ] + merge_notes
    # A sheet's own labels, such as "Total" under a few figures, must not decide its columns' types.
    if left_out and count < 100:
        cells = [[column[at] for at in rows] for column in cells]
        readings, rows = columns.read(cells), range(len(rows))
    typed = [columns.settled(*one, rows) for one in zip(grid.names, cells, readings, strict=True)]
    values = [one for _, one in typed]
    for at in range(len(values) - 1):
        if typed[at][0].kind == "number" or not _is_merged(values[at], values[-1]):
            break
        values[at] = _filled_down(values[at])
        notes.append(f'Empty cells of "{grid.names[at]}" were taken for merged ones, and have the value above them.')
    return Table(
        name, grid.title, len(rows), tuple(column for column, _ in typed), tuple(notes), grid.text, count
    ), values


def _without_formula_marks(cells: list[list[str]]) -> set[int]:
    """The rows that had one, unless the table is a summary and has no others."""
    marked = set()
    for column in cells:
        for at in [at for at, cell in enumerate(column) if "(=" in cell and _FORMULA.search(cell)]:
            column[at] = _FORMULA.sub("", column[at])
            marked.add(at)
    return marked if len(marked) < len(cells[0]) else set()


def _without_merge_marks(cells: list[list[str]]) -> dict[int, list[int]]:
    """The rows that had one, by column."""
    marked = {}
    for index, column in enumerate(cells):
        if rows := [at for at, cell in enumerate(column) if cell.endswith(_MERGED)]:
            marked[index], column[:] = rows, (cell.removesuffix(_MERGED) for cell in column)
    return marked


def _count_merged_once(grid: Grid, readings: list[TypedColumn], merged: dict[int, list[int]]) -> Iterator[str]:
    """As a spreadsheet's own sum does. One that stands before unmerged figures may name their group, like a year."""
    figures = [index for index, reading in enumerate(readings) if reading.kind == "number"]
    last_own = max((index for index in figures if index not in merged), default=-1)
    for index in filter(merged.__contains__, figures):
        name, column = grid.names[index], grid.columns[index]
        if index < last_own:
            yield f'Merged figures of "{name}" are repeated in each of their rows, so a plain sum counts them again.'
            continue
        for at in merged[index]:
            column[at] = ""
        readings[index] = columns.read([column])[0]
        yield f'A merged figure of "{name}" stands in its first row, and is NULL in the others.'


def _rows_without_data(cells: list[list[str]], readings: list[TypedColumn]) -> tuple[set[int], set[int]]:
    """Blank rows, and headings. A name alone in its row may also be data whose other cells are missing."""
    if len(cells) < 2 or "" not in cells[1]:
        return set(), set()
    sparse = [at for at, cell in enumerate(cells[1]) if not cell]
    filled = {at: [index for index, column in enumerate(cells) if column[at]] for at in sparse}
    alone = {at: cells[0][at] for at, indexes in filled.items() if indexes == [0]}
    sample = columns.shapes([cell for at, cell in enumerate(cells[0][:200]) if at not in filled])
    if readings[0].kind != "text" or all("9" in shape for shape in sample):
        known = {shape.replace("9", "") for shape in sample}
        odd = {at for at, cell in alone.items() if re.sub(r"\d", "", cell) not in known}
        headings = odd if readings[0].kind == "text" else odd & {*readings[0].odd}
    else:
        last = len(cells[0]) - 1
        heads = {at for at in alone if at < last and at + 1 not in alone}
        has_sections = 0 in heads and len(heads) > 1 and len(cells) > 2
        headings = (heads if has_sections else set()) | {
            at for at in alone if at >= last - 2 and _REMARK.search(alone[at])
        }
    return {at for at, indexes in filled.items() if not indexes}, headings if sample else set()


def _remarks(cells: list[list[str]], readings: list[TypedColumn]) -> set[int]:
    """Rows with no figure or date, but words in their place: units under the header, signatures at the foot."""
    typed = [reading for reading in readings if reading.kind != "text"]
    wordy = {at for reading in typed for at in reading.odd if all(one.values[at] is None for one in typed)}
    first, last = cells[0], len(cells[0]) - 1
    found = {at for at in wordy if at >= last - 2 and any(re.search(r"\D[:：]", column[at]) for column in cells)}
    # A row of units has no name where the others have theirs.
    if 0 in wordy and not any(re.search(r"\d", column[0]) for column in cells):
        found |= {0} if first[0][:1] in "(（[" or re.search(r"\d", first[min(1, last)]) else set()
    return found


def _repeated_headers(grid: Grid, readings: list[TypedColumn]) -> set[int]:
    """Rows with words among figures, all of whose cells are parts of their columns' names."""
    odd = {at for reading in readings for at in reading.odd}
    for name, column in zip(grid.names, grid.columns, strict=True):
        odd = {at for at in odd if column[at] in name}
    return {at for at in odd if sum(bool(column[at]) for column in grid.columns) > 1}


def _is_merged(values: Sequence[Value], last_column: Sequence[Value]) -> bool:
    """Whether a leading column names each group only once, as CSV and PDF keep a merged cell."""
    if not values or values[0] is None or (empty := values.count(None)) < len(values) / 3:
        return False
    return empty > 1 and last_column.count(None) < empty


def _filled_down(values: Sequence[Value]) -> list[Value]:
    above: Value = None
    return [above := above if value is None else value for value in values]


def _listed(cells: list[list[str]], places: set[int], rows: Sequence[int]) -> str:
    """The first and last of some rows, each with its place among those that are kept."""
    ordered = sorted(places)
    named = ordered if len(ordered) <= _ROWS_NAMED else [*ordered[: _ROWS_NAMED - 1], ordered[-1]]
    found = []
    for at in named:
        kept = bisect_right(rows, at)
        where = f"rowid {kept}" if kept and rows[kept - 1] == at else f"after rowid {kept}"
        found.append(f"[{' | '.join(filter(None, (column[at] for column in cells)))[:160]}] {where}")
    return "; ".join(found) + "."
