"""Workbooks (XLSX, and also XLS, XLSB and ODS): the tables of each visible sheet, under its name."""

import io
import re
import zipfile
from typing import TYPE_CHECKING

from youju.sources import Document
from youju_ingest.readers import isolation
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.office.package import Package
from youju_ingest.readers.documents.sheets import details, regions
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError
from youju_ingest.readers.files import File

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_MAX_ROWS = 2**20
_UNNAMED = re.compile(r"(?:Sheet|工作表|Tabelle|Feuil|Hoja) ?\d*", re.IGNORECASE)


def read(file: File, is_xlsx: bool = False) -> Document:
    text, uncalculated = isolation.call(_text, file.content(), is_xlsx, seconds=600)
    warning = f"Formulas saved without a result were left out: {uncalculated:,}. Open the workbook and save it again."
    return Document(file.id, text, file.name.stem, warning=warning if uncalculated else None)


def _text(content: bytes, is_xlsx: bool) -> tuple[str, int]:
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    found = details.of_sheets(Package(zipfile.ZipFile(io.BytesIO(content)))) if is_xlsx else {}
    sections = []
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                    own = found.get(sheet.name, details.Details())
                    grid = _grid(workbook.get_sheet_by_name(sheet.name), own)
                    if text := "\n\n".join(filter(None, [regions.render(grid), *own.boxes])):
                        sections.append(text if _UNNAMED.fullmatch(sheet.name) else f"## {sheet.name}\n\n{text}")
    except PasswordError:
        raise UnreadableError(ENCRYPTED) from None
    return "\n\n".join(sections), sum(one.uncalculated for one in found.values())


def _grid(sheet: "CalamineSheet", found: details.Details) -> list[list[str]]:
    grid = [
        [found.text(value, (row, column)) if value != "" else "" for column, value in enumerate(values)]
        for row, values in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    # A note or a link's formula can be all that a cell has, even one past the last value.
    for row, column in [*found.notes, *found.link_words]:
        grid += [[] for _ in range(min(row + 1, _MAX_ROWS) - len(grid))]
        if row < len(grid):
            grid[row] += [""] * (column + 1 - len(grid[row]))
            grid[row][column] = grid[row][column] or found.text("", (row, column))
    for (row, column), (last_row, last_column) in sheet.merged_cell_ranges or []:
        if _holds(grid, row, column):
            text = grid[row][column]
            for line in grid[row : last_row + 1]:
                line[column : last_column + 1] = [tables.Spanned(text)] * len(line[column : last_column + 1])
            grid[row][column] = text
    return grid


def _holds(grid: list[list[str]], row: int, column: int) -> bool:
    return row < len(grid) and column < len(grid[row])
