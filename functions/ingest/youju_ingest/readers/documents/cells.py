"""A cell's value as its reader means it: 15% and 00123, where the workbook stores 0.15 and 123."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO
from xml.parsers import expat

from youju_ingest.readers.documents.office import Package, attribute, outermost
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.limits import MAX_SHEET_CELLS

Place = tuple[int, int]

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|\\(.)|([$¥￥€£₩₹])')


def shown(value: object, number_format: str) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime():
            return f"{value.date()} {shown(value.time(), '')}".removesuffix(" 00:00")
        case time():
            return value.isoformat("seconds").removesuffix(":00")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case date():
            return value.isoformat()
    return str(value)


def _number(value: float, number_format: str) -> str:
    """Keep every digit that Excel does, and of the format only what changes the meaning: percent, zeros and units."""
    section = number_format.partition(";")[0]
    # Literals are blanked in place, so that the digits can be found and the literals on either side of them.
    bare = _LITERAL.sub(lambda literal: " " * len(literal[0]), section)
    number = Decimal(f"{value:.15g}") if abs(value) < 1e15 else Decimal(repr(value))
    digits = f"{(number * 100 if '%' in bare else number).normalize():f}"
    if not (pattern := re.search(r"[#0?][#0?,.]*|General", bare)):
        return digits
    if re.fullmatch("0{2,}", pattern[0]) and digits.isdigit():
        digits = digits.zfill(len(pattern[0]))
    if re.search("[#0]", bare[pattern.end() :]) or pattern[0].endswith(",") or re.search(r"0[!\\]\.", section):
        return digits  # The format scales or splits the number, so its unit does not fit the stored value.
    before, after = (
        "".join(map("".join, _LITERAL.findall(side))) for side in (section[: pattern.start()], section[pattern.end() :])
    )
    return f"{before}{digits}{'%' * ('%' in bare)}{after}".strip()


def number_formats(package: Package) -> dict[str, dict[Place, str]]:
    """The formats of each sheet's cells, which calamine does not give. Refuses a sheet too large for it."""
    styles: list[str] = []
    for part in package.related_xml(package.main_part, "styles"):
        codes = {code.get("numFmtId"): code.get("formatCode", "") for code in part.iterfind("{*}numFmts/{*}numFmt")}
        styles = [
            (_BUILT_IN_FORMATS | codes).get(style.get("numFmtId", ""), "")
            for style in part.iterfind("{*}cellXfs/{*}xf")
        ]
    parts = package.related(package.main_part, "worksheet")
    formats = {}
    for sheet in outermost(package.xml(package.main_part), "sheet"):
        if (link := attribute(sheet, "id")) in parts and sheet.get("state", "visible") == "visible":
            with package.open(parts[link]) as stream:
                formats[sheet.get("name", "")] = _Scan(styles, sheet.get("name", "")).formats(stream)
    return formats


class _Scan:
    def __init__(self, styles: list[str], sheet: str) -> None:
        self._styles = {str(index): code for index, code in enumerate(styles) if code not in ("", "General")}
        self._sheet = sheet
        self._cell: dict[str, str] = {}
        self._formats: dict[Place, str] = {}
        self._rows = self._columns = 0

    def formats(self, stream: IO[bytes]) -> dict[Place, str]:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(stream)
        return self._formats

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            self._cell = attributes
        elif name in ("v", "is") and (place := re.fullmatch(r"([A-Z]+)(\d+)", self._cell.get("r", ""))):
            row = int(place[2])
            column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(place[1])))
            self._rows, self._columns = max(self._rows, row), max(self._columns, column)
            # calamine allocates the whole rectangle, so one stray cell far away would exhaust the memory.
            if self._rows * self._columns > MAX_SHEET_CELLS:
                raise UnreadableError(
                    f'The sheet "{self._sheet}" reaches {place[0]}, past the limit of {MAX_SHEET_CELLS:,} cells. '
                    "Delete stray cells or split the sheet."
                )
            if code := self._styles.get(self._cell.get("s", "")):
                self._formats[row - 1, column - 1] = code
