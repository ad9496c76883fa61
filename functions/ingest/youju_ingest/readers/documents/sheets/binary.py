"""The details of the sheets of XLS and XLSB workbooks, whose records Microsoft's MS-XLS and MS-XLSB describe."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from struct import iter_unpack, pack, unpack, unpack_from
from typing import TypeVar

from youju_ingest.readers.documents.office.package import Package
from youju_ingest.readers.documents.sheets.details import (
    BUILT_IN_FORMATS,
    SUMMING_FUNCTIONS,
    Details,
    Font,
    Place,
    RichText,
    Style,
)
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError

T = TypeVar("T")

# In the order of evaluation: SUBTOTAL's first argument, an area, and then SUM in short or any function by number.
_RANGE_FORMULA = re.compile(rb"(?:\x1e..)?[\x25\x45\x65](.{8}|.{12})(?:\x19\x10..|[\x22\x42\x62].(..))", re.DOTALL)


def of_xls(content: bytes) -> list[Details]:
    """Of every sheet, in order."""
    import olefile

    with olefile.OleFileIO(io.BytesIO(content)) as container:
        stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    book = _Xls(stream)
    return [book.sheet(number, start) for number, start in enumerate(book.starts, 1)]


class _Xls:
    def __init__(self, stream: bytes) -> None:
        self._stream = stream
        self.starts: list[int] = []
        self._styles: list[Style | None] = []
        self._rich_texts: dict[int, RichText] = {}
        self._filters: dict[int, tuple[int, int]] = {}
        # Excel 95 writes text otherwise, and its hidden rows and columns alike.
        is_unicode = stream[5] == 6
        fonts, codes = list[Font](), dict(BUILT_IN_FORMATS)
        for kind, (data, *rest) in self._records(0):
            match kind:
                case 0x2F:  # FilePass
                    raise UnreadableError(ENCRYPTED, "encrypted")
                case 0x85:  # BoundSheet8
                    self.starts += unpack_from("<I", data)
                case 0x31:  # Font. None has the number 4.
                    name = _characters(data[16:], data[14], data[15]) if is_unicode else None
                    fonts += [_font(data[2:4] + data[6:10], name)] * (1 + (len(fonts) == 3))
                case 0x41E if is_unicode:  # Format
                    number, length, flags = unpack_from("<HHB", data)
                    codes[number] = _characters(data[5:], length, flags)
                case 0xE0:  # XF
                    font, code = unpack_from("<HH", data)
                    self._styles.append(_style(font, code, fonts, codes))
                case 0xFC:  # SST
                    self._rich_texts = {
                        at: _rich(*one, fonts) for at, one in enumerate(_strings([data[8:], *rest])) if one[1]
                    }
                case 0x18 if data[14:17] == b"\x00\x0d\x3b":  # Lbl: the name _FilterDatabase, and its area
                    self._filters[unpack_from("<H", data, 8)[0]] = unpack_from("<HH", data, 19)

    def sheet(self, number: int, start: int) -> Details:
        found, is_filtered = Details(str(number)), False
        for kind, (data, *_) in self._records(start):
            match kind:
                case 0x208 if data[12] & 0x20:  # Row
                    found.hidden_rows.update(unpack_from("<H", data))
                case 0x7D if data[8] & 1 or not any(data[4:6]):  # ColInfo
                    found.hide_columns(*unpack_from("<HH", data))
                case 0x9B | 0x9E:  # FilterMode, AutoFilter
                    is_filtered = True
                case 0xBD:  # MulRk
                    row, first = unpack_from("<HH", data)
                    for column, (style,) in enumerate(iter_unpack("<H4x", data[4:-2]), first):
                        found.add_cell((row, column), _at(self._styles, style))
                case 0x06 | 0xFD | 0x203 | 0x204 | 0x27E:  # Formula, LabelSst, Number, Label, RK
                    row, column, style, text = unpack_from("<HHHI", data.ljust(10, b"\0"))
                    found.add_cell((row, column), _at(self._styles, style))
                    if kind == 0xFD and text in self._rich_texts:
                        found.rich_texts[row, column] = self._rich_texts[text]
                    elif kind == 0x06:
                        _add_formula(found, (row, column), data[22:])
        if is_filtered and number in self._filters:
            found.keep_filtered(*self._filters[number])
        return found

    def _records(self, at: int) -> Iterator[tuple[int, list[bytes]]]:
        """From a BOF to its EOF and without the charts between, each with the Continue records that follow it."""
        depth = 0
        while at + 4 <= len(self._stream):
            kind, parts = unpack_from("<H", self._stream, at)[0], list[bytes]()
            while not parts or self._stream[at : at + 2] == b"\x3c\0":
                size = unpack_from("<H", self._stream, at + 2)[0]
                parts.append(self._stream[at + 4 : (at := at + 4 + size)])
            depth += (kind == 0x809) - (kind == 0x0A)
            if depth < 1:
                return
            if depth == 1:
                yield kind, parts


def _strings(parts: list[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each shared text with its runs. Where a record ends within a text, the next tells its width anew."""
    data, ends = b"".join(parts), iter(accumulate(map(len, parts)))
    at = end = 0
    while at + 3 <= len(data):
        length, flags = unpack_from("<HB", data, at)
        at += 3
        runs = int.from_bytes(data[at : (at := at + (flags & 8) // 4)], "little")
        phonetic = int.from_bytes(data[at : (at := at + (flags & 4))], "little")
        text = ""
        while length and at < len(data):
            while end < at:
                end = next(ends)
            if at == end:
                flags, at, end = data[at], at + 1, next(ends)
            count = min(length, (end - at) >> (flags & 1))
            text += _characters(data[at : (at := at + (count << (flags & 1)))], count, flags)
            length = count and length - count
        yield text, data[at : at + 4 * runs]
        at += 4 * runs + phonetic


def _characters(data: bytes, count: int, flags: int) -> str:
    return data[: 2 * count].decode("utf-16-le", "surrogatepass") if flags & 1 else data[:count].decode("latin-1")


def of_xlsb(package: Package) -> dict[str, Details]:
    def records(kind: str) -> Iterator[tuple[int, bytes]]:
        return (one for part in package.related(package.main_part, kind).values() for one in _records(package, part))

    fonts, codes, styles = list[Font](), dict(BUILT_IN_FORMATS), list[Style | None]()
    for kind, data in records("styles"):
        if kind == 43:  # BrtFont
            fonts.append(_font(data[2:8], _wide(data, 21)[0]))
        elif kind == 44:  # BrtFmt
            codes[unpack_from("<H", data)[0]] = _wide(data, 2)[0]
        elif kind == 617:  # BrtBeginCellXFs. Those before it belong to named styles.
            styles = []
        elif kind == 47:  # BrtXF
            code, font = unpack_from("<2xHH", data)
            styles.append(_style(font, code, fonts, codes))
    shared = (data for kind, data in records("sharedStrings") if kind == 19)  # BrtSSTItem
    rich_texts = {at: _rich_wide(data, fonts) for at, data in enumerate(shared) if data[0] & 1}
    parts, found = package.related(package.main_part, "worksheet"), {}
    for kind, data in _records(package, package.main_part):
        if kind == 156 and not data[0] and (link := _wide(data, 8))[0] in parts:  # BrtBundleSh, if visible
            name = _wide(data, link[1])[0]
            found[name] = _xlsb_sheet(package, parts[link[0]], Details(name), styles, rich_texts)
    return found


def _xlsb_sheet(
    package: Package, part: str, found: Details, styles: list[Style | None], rich_texts: dict[int, RichText]
) -> Details:
    row = column = 0
    for kind, data in _records(package, part):
        if 12 <= kind <= 18:  # The short form of a cell, which follows the one before it.
            kind, data = kind - 11, pack("<I", column + 1) + data
        if kind == 0:  # BrtRowHdr
            row, column = unpack_from("<I", data)[0], -1
            found.hidden_rows.update([row] if data[11] & 0x10 else [])
        elif kind <= 11:  # A cell
            place = row, (column := unpack_from("<I", data)[0])
            if kind != 1:  # BrtCellBlank
                found.add_cell(place, _at(styles, int.from_bytes(data[4:7], "little")))
            if kind == 7 and (rich := rich_texts.get(unpack_from("<I", data, 8)[0])):  # BrtCellIsst
                found.rich_texts[place] = rich
            elif kind == 9:  # BrtFmlaNum
                _add_formula(found, place, data[22 : 22 + unpack_from("<I", data, 18)[0]])
        elif kind == 60 and (data[16] & 1 or not any(data[8:12])):  # BrtColInfo
            found.hide_columns(*unpack_from("<II", data))
        elif kind == 176:  # BrtMergeCell
            top, bottom, left, right = unpack_from("<4I", data)
            found.merged.append(((top, left), (bottom, right)))
    for name in [part, *package.related(part, "table").values()] if found.hidden_rows else []:
        _keep_filtered(found, _records(package, name))
    return found


def _keep_filtered(found: Details, records: Iterator[tuple[int, bytes]]) -> None:
    rows = (0, 0)
    for kind, data in records:
        if kind == 422:  # BrtBeginUserShViews. A saved view's filter hides nothing now.
            break
        if kind == 161:  # BrtBeginAFilter
            rows = unpack_from("<II", data)
        elif kind in (165, 168, 169, 170, 171, 172):  # The kinds of condition
            found.keep_filtered(*rows)


def _records(package: Package, part: str) -> Iterator[tuple[int, bytes]]:
    with package.open(part) as stream:
        data, at = stream.read(), 0
    while at < len(data):
        numbers = [0, 0]  # Its kind and its size, seven bits to a byte.
        for index in (0, 1):
            for shift in range(0, 28, 7):
                numbers[index] |= (data[at] & 0x7F) << shift
                at += 1
                if data[at - 1] < 0x80:
                    break
        yield numbers[0], data[at : (at := at + numbers[1])]


def _wide(data: bytes, at: int) -> tuple[str, int]:
    """An XLWideString, and where it ends."""
    end = at + 4 + 2 * max(0, unpack_from("<i", data, at)[0])
    return data[at + 4 : end].decode("utf-16-le", "replace"), end


def _rich_wide(data: bytes, fonts: Sequence[Font]) -> RichText:
    text, end = _wide(data, 1)
    return _rich(text, data[end + 4 : end + 4 + 4 * unpack_from("<I", data, end)[0]], fonts)


def _rich(text: str, runs: bytes, fonts: Sequence[Font]) -> RichText:
    """Each run is where a font starts, in UTF-16 units, and the font's number."""
    units = text.encode("utf-16-le", "surrogatepass")
    starts = [(0, len(fonts)), *iter_unpack("<HH", runs), (len(units), 0)]
    return [
        (units[2 * at : 2 * end].decode("utf-16-le", "replace"), _at(fonts, font))
        for (at, font), (end, _) in pairwise(starts)
    ]


def _font(data: bytes, name: str | None) -> Font:
    flags, weight, script = unpack("<3H", data)
    return Font(weight >= 700, {1: 1, 2: -1}.get(script, 0), bool(flags & 8), name)


def _style(font: int, code: int, fonts: Sequence[Font], codes: dict[int, str]) -> Style | None:
    return Style.of(codes.get(code, ""), _at(fonts, font) or Font())


def _add_formula(found: Details, place: Place, tokens: bytes) -> None:
    if formula := _RANGE_FORMULA.fullmatch(tokens):
        top, bottom, left, right = unpack("<4H" if len(formula[1]) == 8 else "<IIHH", formula[1])
        function = SUMMING_FUNCTIONS.get(int.from_bytes(formula[2] or b"\4", "little"), "")
        found.add_function(place, function, (top, left & 0x3FFF), (bottom, right & 0x3FFF))


def _at(items: Sequence[T], index: int) -> T | None:
    return items[index] if index < len(items) else None
