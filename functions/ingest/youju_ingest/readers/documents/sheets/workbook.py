"""Workbooks (XLSX, XLS, XLSB and ODS): the tables of each visible sheet as it is displayed, under its name."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from youju import isolation
from youju.sources import Document
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.office.package import Package
from youju_ingest.readers.documents.sheets import binary, ods, regions, xlsx
from youju_ingest.readers.documents.sheets.details import MAX_ROWS, Details, letters
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError
from youju_ingest.readers.files import File

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_UNNAMED = re.compile(r"(?:Sheet|工作表|Tabelle|Feuil|Hoja) ?\d*", re.IGNORECASE)
_MOST_NAMED = 10


def read(file: File) -> Document:
    text, warning, has_hidden = isolation.call(_read, file.content(), seconds=600)
    return Document(file.id, text, file.name.stem, warning=warning or None, has_hidden=has_hidden)


def _read(content: bytes) -> tuple[str, str, bool]:
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    found = _details(content)
    texts, hidden, has_hidden_sheet = {}, [], False
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for index, sheet in enumerate(workbook.sheets_metadata):
                has_hidden_sheet |= sheet.visible != SheetVisibleEnum.Visible
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                    own = found.get(sheet.name) or found[index]
                    grid = _grid(workbook.get_sheet_by_name(sheet.name), own)
                    if names := _hidden_names(grid, own):
                        hidden.append(f'{names} of "{sheet.name}"')
                    if text := "\n\n".join(filter(None, [regions.render(_visible(grid, own)), *own.boxes])):
                        texts[sheet.name] = text
    except PasswordError:
        raise UnreadableError(ENCRYPTED, "encrypted") from None
    warnings = [f"Hidden cells were left out: {'; '.join(hidden)}. Unhide them to index them."] if hidden else []
    if uncalculated := sum(one.uncalculated for one in found.values()):
        warnings.append(
            f"Formulas saved without a result were left out: {uncalculated:,}. Open the workbook and save it again."
        )
    sections = (
        text if len(texts) == 1 and _UNNAMED.fullmatch(name) else f"## {name}\n\n{text}" for name, text in texts.items()
    )
    return "\n\n".join(sections), " ".join(warnings), has_hidden_sheet or bool(hidden)


def _details(content: bytes) -> dict[str | int, Details]:
    """By each sheet's name or, for XLS, its index. Refuses a sheet that is too large for calamine."""
    if not content.startswith(b"PK"):
        return dict(enumerate(binary.of_xls(content)))
    package = Package(zipfile.ZipFile(io.BytesIO(content)))
    of_sheets = {"xml": xlsx.of_sheets, "bin": binary.of_xlsb}.get(package.main_part[-3:], ods.of_sheets)
    return dict(of_sheets(package).items())


def _grid(sheet: "CalamineSheet", found: Details) -> list[list[str]]:
    rows_of_values = sheet.to_python(skip_empty_area=False)
    grid = [
        [found.text(value, (row, column)) if value != "" else "" for column, value in enumerate(values)]
        for row, values in enumerate(rows_of_values)
    ]
    for row, column in _typed_totals(rows_of_values, found):
        grid[row][column] = type(grid[row][column])(f"{grid[row][column]} (=SUM)")
    # A note or a formula can be all that a cell has, even one past the last value.
    for row, column in [*found.notes, *found.link_words, *found.totals]:
        grid += [[] for _ in range(min(row + 1, MAX_ROWS) - len(grid))]
        if row < len(grid):
            grid[row] += [""] * (column + 1 - len(grid[row]))
            grid[row][column] = grid[row][column] or found.text("", (row, column))
    for (row, column), (function, rows) in found.totals.items():
        # The total of a collapsed group stands for its hidden rows, and so is data.
        if (row, column - 1) not in found.totals and row < len(grid) and not found.hidden_rows.issuperset(rows):
            grid[row][column] = type(grid[row][column])(f"{grid[row][column]} (={function})".lstrip())
    for (row, column), (last_row, last_column) in sheet.merged_cell_ranges or found.merged:
        if _holds(grid, row, column):
            text = grid[row][column]
            for line in grid[row : last_row + 1]:
                line[column : last_column + 1] = [tables.Spanned(text)] * len(line[column : last_column + 1])
            top = next((at for at in range(row, last_row + 1) if at not in found.hidden_rows), row)
            # Each row repeats a figure, so a query must be told which of them only do that.
            if column and row and tables.is_figure(text) and _holds(grid, row - 1, column) and grid[row - 1][column]:
                for line in (line for line in grid[top + 1 : last_row + 1] if column < len(line)):
                    line[column] = tables.Spanned(f"{text} (=above)")
            left = next((at for at in range(column, last_column + 1) if at not in found.hidden_columns), column)
            if _holds(grid, top, left):
                grid[top][left] = text
    return grid


def _typed_totals(rows: Sequence[Sequence[object]], found: Details) -> Iterator[tuple[int, int]]:
    """Closing figures that are the sum of their column with its hidden rows, which nothing later could tell."""
    for column in range(len(rows[0]) if rows and found.hidden_rows else 0):
        figures = {at: value for at, row in enumerate(rows) if isinstance(value := row[column], int | float)}
        if len(figures) > 3 and (last := max(figures)) not in found.hidden_rows and (last, column) not in found.totals:
            total = figures.pop(last)
            if (
                total
                and math.isclose(total, sum(figures.values()))
                and 0 < len(figures.keys() - found.hidden_rows) < len(figures)
            ):
                yield last, column


def _holds(grid: list[list[str]], row: int, column: int) -> bool:
    return row < len(grid) and column < len(grid[row])


def _visible(grid: list[list[str]], found: Details) -> list[list[str]]:
    rows = [row for at, row in enumerate(grid) if at not in found.hidden_rows]
    if not found.hidden_columns:
        return rows
    return [[cell for at, cell in enumerate(row) if at not in found.hidden_columns] for row in rows]


def _hidden_names(grid: list[list[str]], found: Details) -> str:
    """Those that hold something, such as `rows 3-5, 9 and column C`."""
    rows = [at for at, row in enumerate(grid) if at in found.hidden_rows and tables.own(row)]
    columns = {at for row in grid if found.hidden_columns for at, cell in enumerate(row) if cell} & found.hidden_columns
    named = [_spans("row", rows, lambda at: str(at + 1)), _spans("column", sorted(columns), letters)]
    return " and ".join(filter(None, named))


def _spans(noun: str, indexes: list[int], name: Callable[[int], str]) -> str:
    runs = tables.runs(indexes)
    spans = ", ".join("-".join(map(name, sorted({run[0], run[-1]}))) for run in runs[:_MOST_NAMED])
    rest = sum(map(len, runs[_MOST_NAMED:]))
    return spans and f"{noun}{'s' * (len(indexes) > 1)} {spans}{f' (and {rest:,} more)' * bool(rest)}"
