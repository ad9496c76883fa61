"""One workbook in each format. To remake the XLS and ODS samples: `soffice --convert-to xls stock.xlsx`, and gzip."""

import gzip
import struct
from pathlib import Path

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from tests.support.files import saved, zipped

_ROWS = [
    ["Item", "Code", "Cost", "Rate", "Life", "Price", "Stock"],
    ["Relay", 7, 11, 0.15, "106", "300240", 40],
    ["Secret", 8, 12, 0.5, "1", "2", 1000],
    ["Fuse", 9, 13, 0.075, "5", 19.5, 2],
    ["Total", None, None, None, None, None, 1042],
]
_TEAMS = [["Name", "Team"], ["Li", "Red"], ["Wu", "Blue"], ["Xu", "Red"], [], ["Private", "note"]]


def stock(kind):
    """Row 3 and column C of Stock are hidden. In Teams a filter hides row 3, and row 6 is hidden by hand."""
    if kind in ("xls", "ods"):
        return gzip.decompress(Path(__file__).with_name(f"stock.{kind}.gz").read_bytes())
    return _xlsb() if kind == "xlsb" else _xlsx()


def _xlsx():
    book = openpyxl.Workbook()
    # Enough text that the shared strings of an XLS run over several records.
    book.active.append(["a" * 9000, "字" * 9000])
    book.active.sheet_state = "hidden"
    sheet, teams = book.create_sheet("Stock"), book.create_sheet("Teams")
    book.active = sheet
    for target, rows in ((sheet, _ROWS), (teams, _TEAMS)):
        for row in rows:
            target.append(row)
    for cell, code in {"B2": "000", "B4": "000", "D2": "0%", "D4": "0.0%", "F4": '"¥"#,##0.00'}.items():
        sheet[cell].number_format = code
    sheet["E2"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    sheet["F2"] = CellRichText(TextBlock(InlineFont(strike=True), "300"), "240")
    sheet["E4"].font, sheet["G5"] = Font(strike=True), "=SUM(G2:G4)"
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
    teams.auto_filter.ref = "A1:B4"
    teams.auto_filter.add_filter_column(1, ["Red"])
    teams.row_dimensions[3].hidden = teams.row_dimensions[6].hidden = True
    return saved(book)


def _record(kind, layout="", *values, tail=b""):
    data = struct.pack(f"<{layout}", *values) + tail
    return b"".join(bytes([n] if n < 128 else [n & 127 | 128, n >> 7]) for n in (kind, len(data))) + data


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def _links(*links):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = (
        f'<Relationship Id="r{at}" Type="{kinds}/{kind}" Target="{part}"/>' for at, (kind, part) in enumerate(links)
    )
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(listed)}</Relationships>'


def _xlsb_sheet(rows, texts, styles, hidden_rows, before=b"", after=b""):
    data = _record(129) + _record(148, "4I", 0, len(rows) - 1, 0, len(rows[0]) - 1) + before + _record(145)
    for at, row in enumerate(rows):
        data += _record(0, "IIHBBBI", at, 0, 300, 0, 0x10 * (at in hidden_rows), 0, 0)
        for column, value in enumerate(row):
            cell = column, styles.get((at, column), 0)
            if value == 1042:
                tokens = struct.pack("<BIIHH", 0x25, 1, 3, 0xC006, 0xC006) + b"\x19\x10\0\0"
                data += _record(9, "IIdHI", *cell, value, 0, len(tokens), tail=tokens + bytes(4))
            elif isinstance(value, str):
                data += _record(7, "III", *cell, texts.index(value))
            elif at == 3 and value:  # The short form of a number
                data += _record(16, "Id", cell[1], value)
            elif value is not None:
                data += _record(5, "IId", *cell, value)
    return data + _record(146) + after + _record(130)


def _xlsb():
    """LibreOffice does not write this format."""
    texts = list(dict.fromkeys(value for row in _ROWS + _TEAMS for value in row if isinstance(value, str)))
    runs = {"106": (1, 2, 1), "300240": (2, 0, 2, 3, 0)}
    shared = b"".join(
        _record(19, "B", text in runs, tail=_wide(text) + (struct.pack(f"<I{len(run) - 1}H", *run) if run else b""))
        for text in texts
        for run in [runs.get(text)]
    )
    codes = [_record(44, "H", 164 + at, tail=_wide(code)) for at, code in enumerate(["000", "0.0%", '"¥"#,##0.00'])]
    fonts = [
        _record(43, "4H13x", 220, flags, 400, script, tail=_wide("Arial")) for flags, script in ((0, 0), (0, 1), (8, 0))
    ]
    looks = [_record(47, "3H10x", 0, *look) for look in ((0, 0), (164, 0), (9, 0), (165, 0), (166, 0), (0, 2))]
    groups = (
        _record(kind, "I", len(items)) + b"".join(items) + _record(kind + 1)
        for kind, items in ((615, codes), (611, fonts), (626, looks[:1]), (617, looks))
    )
    styles = {(1, 1): 1, (3, 1): 1, (1, 3): 2, (3, 3): 3, (3, 5): 4, (3, 4): 5}
    column = _record(390) + _record(60, "4IH", 2, 2, 2000, 0, 1) + _record(391)
    condition = _record(165, "II", 0, 0) + _record(167, tail=_wide("Red")) + _record(166)
    only_red = _record(161, "4I", 0, 3, 0, 1) + _record(163, "IH", 1, 0) + condition + _record(164) + _record(162)
    sheets = (
        _record(156, "II", 0, at + 1, tail=_wide(f"r{at}") + _wide(name)) for at, name in enumerate(["Stock", "Teams"])
    )
    parts = [("worksheet", "worksheets/sheet1.bin"), ("worksheet", "worksheets/sheet2.bin")]
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
            "_rels/.rels": _links(("officeDocument", "xl/workbook.bin")),
            "xl/_rels/workbook.bin.rels": _links(
                *parts, ("styles", "styles.bin"), ("sharedStrings", "sharedStrings.bin")
            ),
            "xl/workbook.bin": b"".join(
                [_record(131), _record(143), *sheets, _record(144), _record(157, "26x"), _record(132)]
            ),
            "xl/styles.bin": _record(278) + b"".join(groups) + _record(279),
            "xl/sharedStrings.bin": _record(159, "II", len(texts), len(texts)) + shared + _record(160),
            "xl/worksheets/sheet1.bin": _xlsb_sheet(_ROWS, texts, styles, {2}, before=column),
            "xl/worksheets/sheet2.bin": _xlsb_sheet(_TEAMS, texts, {}, {2, 5}, after=only_red),
        }
    )
