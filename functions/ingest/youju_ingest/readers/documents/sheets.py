"""Workbooks (XLSX, and also XLS, XLSB and ODS): each visible sheet is a table under its name."""

import io
import re
from collections.abc import Mapping

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from youju.sources import Document
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.cells import Place, number_formats, shown
from youju_ingest.readers.documents.office import Package
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File

_UNNAMED = re.compile(r"(?:Sheet|工作表|Tabelle|Feuil|Hoja) ?\d*", re.IGNORECASE)


def read(file: File, package: Package | None = None) -> Document:
    formats = number_formats(package) if package and package.main_part.endswith(".xml") else {}
    sections = []
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(file.content())) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                    table = tables.render(_grid(workbook.get_sheet_by_name(sheet.name), formats.get(sheet.name, {})))
                    if table:
                        sections.append(table if _UNNAMED.fullmatch(sheet.name) else f"## {sheet.name}\n\n{table}")
    except PasswordError:
        raise UnreadableError("The workbook is encrypted with a password. Save a copy without it.") from None
    except BaseException as error:
        # A panic in calamine's Rust is no Exception, and its class cannot be imported.
        if type(error).__name__ == "PanicException":
            raise ValueError(str(error)) from error
        raise
    return Document(file.id, "\n\n".join(sections), file.name.stem)


def _grid(sheet: CalamineSheet, formats: Mapping[Place, str]) -> list[list[str]]:
    top, left = sheet.start or (0, 0)
    grid = [
        [shown(value, formats.get((row, column), "")) for column, value in enumerate(values, left)]
        for row, values in enumerate(sheet.to_python(), top)
    ]
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or []:
        row, column = first_row - top, first_column - left
        if 0 <= row < len(grid) and 0 <= column < len(grid[row]):
            text = grid[row][column]
            for line in grid[row : last_row - top + 1]:
                covered = slice(column, last_column - left + 1)
                line[covered] = [tables.Spanned(text)] * len(line[covered])
            grid[row][column] = text
    return grid
