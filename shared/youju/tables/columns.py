"""Whether a column holds numbers, dates or text, and its values."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from youju.tables import dates, numbers

Kind = Literal["number", "date", "text"]
Value = int | float | str | None

_SHAPES = bytes.maketrans(b"012345678", b"9" * 9)
_DASHES = {"", "-", "--", "---", "–", "—", "——", "−", "－"}
# Among figures, these also stand for nothing: other signs alone, a spreadsheet's errors, and what exports write.
_NOTHING = re.compile(r"\W*|#[A-Z/9]+[!?]?|n[/.]?a\.?|nan|null|none|无|暂无", re.IGNORECASE)
_LEADING_ZERO = re.compile(r"\n0\d+(?![\d.,])")
# As programs write them, and with no doubt about the point.
_PLAIN_NUMBER = re.compile(r"-?9{1,15}(?:\.(?:99?|9999+))?")
_MAX_WORDS_SHARE = 0.1
_SAMPLE_ROWS = 100


@dataclass(frozen=True, slots=True)
class Habits:
    """What a table's columns show of how it writes figures and dates, which settles a column that shows neither."""

    marks: frozenset[str] = frozenset()
    day_first: frozenset[bool] = frozenset()


@dataclass(frozen=True, slots=True)
class TypedColumn:
    """A column as the kind that most of its cells have. The `odd` rows hold something else, and their value is None.

    `doubt` says why it can be read in two ways.
    """

    kind: Kind
    values: Sequence[Value]
    odd: list[int] = field(default_factory=list)
    unit: str = ""
    note: str = ""
    doubt: str = ""
    habits: Habits = Habits()


@dataclass(frozen=True, slots=True)
class Column:
    """`note` tells what a query needs to know about the way it was read."""

    name: str
    kind: Kind
    unit: str = ""
    note: str = ""


def shapes(cells: Sequence[str]) -> list[str]:
    return "\n".join(cells).encode().translate(_SHAPES).decode().split("\n")


def read(columns: Sequence[list[str]]) -> list[TypedColumn]:
    first = [_read(cells, Habits()) for cells in columns]
    marks = frozenset(mark for one in first for mark in one.habits.marks)
    habits = Habits(marks, frozenset(order for one in first for order in one.habits.day_first))
    return [_read(cells, habits) if one.doubt or one.note else one for cells, one in zip(columns, first, strict=True)]


def settled(name: str, cells: list[str], reading: TypedColumn, rows: Sequence[int]) -> tuple[Column, Sequence[Value]]:
    """The column over the rows that hold data. A few words among figures are NULL; any other odd cell makes it text."""
    kept = rows if isinstance(rows, range) or not reading.odd else {*rows}
    odd = [cells[at] for at in reading.odd if at in kept]
    figures = [cell for cell in odd if any(map(str.isdigit, cell))]
    examples = ", ".join(f"'{cell[:40]}'" for cell in list(dict.fromkeys(figures or odd))[:4])
    if reading.doubt:
        column, values = Column(name, "text", note=f"Left as text: {reading.doubt}"), _texts(cells)
    elif figures or len(odd) > max(len(rows) > 3, len(rows) * _MAX_WORDS_SHARE):
        others = f"{reading.kind}s in {reading.unit}" if reading.unit else f"{reading.kind}s"
        note = f"Left as text: beside {others}, it holds {examples}. Do not add it up or sort it as it is."
        column, values = Column(name, "text", note=note), _texts(cells)
    else:
        note = f"{reading.note} Cells with words are NULL: {len(odd)} ({examples})." if odd else reading.note
        column, values = Column(name, reading.kind, reading.unit, note.strip()), reading.values
    return column, values[: len(rows)] if isinstance(rows, range) else [values[at] for at in rows]


def _texts(cells: list[str]) -> Sequence[Value]:
    return cells if _DASHES.isdisjoint(cells) else [None if cell in _DASHES else cell for cell in cells]


def _read(cells: list[str], habits: Habits) -> TypedColumn:
    sample = [cell for cell in cells[:: len(cells) // _SAMPLE_ROWS + 1] if not _NOTHING.fullmatch(cell)]
    sample = sample or [cell for cell in cells if cell and not _NOTHING.fullmatch(cell)][:_SAMPLE_ROWS]
    known = dates.iso({*sample}, True) | dates.iso({*sample}, False)
    forms = {shape: numbers.form_of(shape) for shape in {*shapes(sample)}}
    figures = [form for form in map(forms.get, shapes(sample)) if form and not dates.names_a_month(form.unit)]
    # Some 2026-05 or 20260501 are found among seasons and order numbers too.
    could_be_codes = all(len(date) == 7 or cell.isdigit() for cell, date in known.items())
    dated = sum(cell in known for cell in sample)
    if dated and dated >= (sum("9" in shape for shape in shapes(sample)) if could_be_codes else len(sample) / 2):
        return _dates(cells, habits)
    if figures and len(figures) >= len(sample) / 2:
        if _LEADING_ZERO.search("\n".join(["", *cells])):
            return TypedColumn("text", _texts(cells))
        return _numbers(cells, habits)
    return TypedColumn("text", _texts(cells))


def _dates(cells: list[str], habits: Habits) -> TypedColumn:
    distinct = {cell for cell in set(cells) if not _NOTHING.fullmatch(cell)}
    known = dates.iso(distinct, True)
    other = known if all(cell[:4].isdigit() for cell in distinct) else dates.iso(distinct, False)
    shown = frozenset(
        order for order, ours, theirs in ((True, known, other), (False, other, known)) if ours.keys() - theirs
    )
    orders = shown or habits.day_first
    doubt = ""
    if len(orders) != 1 and known != other:
        example = min(cell for cell in distinct if known.get(cell) != other.get(cell))
        doubt = f"its dates, such as {example}, do not show whether the day or the month comes first."
    known = other if orders == {False} else known
    odd = [at for at, cell in enumerate(cells) if cell in unread] if (unread := distinct - known.keys()) else []
    return TypedColumn("date", list(map(known.get, cells)), odd, doubt=doubt, habits=Habits(day_first=shown))


def _numbers(cells: list[str], habits: Habits) -> TypedColumn:
    shaped = shapes(cells)
    if all(map(_PLAIN_NUMBER.fullmatch, distinct := {*shaped})):
        return TypedColumn("number", list(map(float, cells)), habits=Habits(frozenset({"."} & {*"".join(distinct)})))
    rows: dict[str, list[int]] = defaultdict(list)
    for at, shape in enumerate(shaped):
        rows[shape].append(at)
    forms = {shape: form for shape in rows if (form := numbers.form_of(shape))}
    # Where most figures have another in brackets, as in 12 (3), that is no mere remark.
    remarks = sum(len(rows[shape]) for shape, form in forms.items() if form.has_remark)
    if remarks > len(cells) / 2:
        return TypedColumn("text", _texts(cells))
    unit, forms = numbers.of_one_unit(forms, {shape: len(rows[shape]) for shape in forms})
    votes, unsure = _decimal_marks(cells, rows, forms)
    mark = max(votes, key=votes.__getitem__) if votes else "," if habits.marks == {","} else "."
    values: list[Value] = [None] * len(cells)
    odd = []
    for shape, places in rows.items():
        if (form := forms.get(shape)) and mark in form.marks:
            for at, value in zip(places, numbers.values([cells[at] for at in places], form, mark), strict=True):
                values[at] = value
        elif not _NOTHING.fullmatch(shape):
            for at in places:
                if cells[at] == "0":  # Of any unit.
                    values[at] = 0.0
                else:
                    odd.append(at)
    note = "Remarks beside its figures were left out." * bool(remarks)
    reading = TypedColumn("number", values, sorted(odd), unit, note, habits=Habits(frozenset(votes)))
    if len(cells) > 2 and not unit and all(shape.startswith("(") for shape in forms):
        return replace(reading, doubt="all its figures stand in brackets, which may not mean a minus.")
    return reading if votes or len(habits.marks) == 1 else _unsettled(reading, unsure)


def _decimal_marks(
    cells: list[str], rows: dict[str, list[int]], forms: dict[str, numbers.Form]
) -> tuple[Counter[str], dict[str, str]]:
    """How many cells show each decimal mark, and for each mark a cell in which it may also group thousands."""
    votes, unsure = Counter[str](), {}
    for shape, form in forms.items():
        if len(form.marks) == 1:
            votes[form.marks] += len(rows[shape])
        elif marks := {".", ","} & {*shape[form.start : form.end]}:
            # No group of thousands follows a zero.
            if any(cells[at][form.start] == "0" for at in rows[shape]):
                votes[marks.pop()] += len(rows[shape])
            else:
                unsure[marks.pop()] = cells[rows[shape][0]]
    return votes, unsure


def _unsettled(reading: TypedColumn, unsure: dict[str, str]) -> TypedColumn:
    """In Chinese and English 1,234 is a thousand. But 1.234 may be that, too, in a file from Europe."""
    if "." in unsure:
        return replace(reading, doubt=f"the point in {unsure['.']} may mark decimals or thousands.")
    if "," in unsure and reading.unit not in ("$", "¥", "£"):
        return replace(reading, note=f"{reading.note} The comma in {unsure[',']} is taken to mark thousands.")
    return reading
