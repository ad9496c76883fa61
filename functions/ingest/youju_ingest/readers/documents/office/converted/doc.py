"""Word 97 files with raised text set in italics, hidden text blanked, and symbols turned into their characters.

Every change is made in place, since the format's tables point at one another by byte offsets. The names and
offsets are those of Microsoft's specification, [MS-DOC].
"""

import io
import re
from collections.abc import Callable, Iterator
from struct import unpack_from

from youju_ingest.readers.documents.inline import Run, written
from youju_ingest.readers.documents.office import symbols

_DELETED, _ITALIC, _HIDDEN, _SHIFT, _FONT, _SYMBOL = 0x0800, 0x0836, 0x083C, 0x2A48, 0x4A4F, 0x6A09
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_STYLES, _CHARACTER_PAGES, _FONTS, _PIECES = 1, 12, 15, 33
_ENCODINGS = {1: "cp1252", 2: "utf-16-le"}
_NARROW_TWINS = str.maketrans("μ−", "µ-")
_PAGE_BYTES = 512
_COMMENTS_LENGTH = 0x5C
_WORD_97 = 0xC1
_IS_ENCRYPTED, _HAS_SECOND_TABLE = 0x100, 0x200
_OPTIONAL_HYPHEN = "\x1f"


def prepared(content: bytes) -> tuple[bytes, bool, str, bool]:
    """The file, whether it has raised text, its text boxes' text, which anydoc leaves out, and whether it hides any."""
    import olefile

    container = io.BytesIO(content)
    with olefile.OleFileIO(container, write_mode=True) as streams:
        main = bytearray(streams.openstream("WordDocument").read())
        version, flags = unpack_from("<H6xH", main, 2)
        if version < _WORD_97 or flags & _IS_ENCRYPTED:
            return content, False, "", False
        table_name = "1Table" if flags & _HAS_SECOND_TABLE else "0Table"
        table = bytearray(streams.openstream(table_name).read())
        file = _File(main, table)
        file.rewrite()
        streams.write_stream("WordDocument", bytes(main))
        streams.write_stream(table_name, bytes(table))
        return container.getvalue(), bool(file.raised), file.text_boxes(), file.has_hidden


class _File:
    def __init__(self, main: bytearray, table: bytearray) -> None:
        self._main, self._table = main, table
        self._pieces = list(self._text_pieces())
        self._narrow = [places for _, places in self._pieces if places.step == 1]
        self.raised: set[int] = set()
        self.has_hidden = any(unpack_from("<I", main, _COMMENTS_LENGTH))
        self._fonts = dict(enumerate(self._font_names()))

    def rewrite(self) -> None:
        runs = [(start, end, dict(self._properties(at))) for start, end, at in self._runs()]
        raised, italic = [], []
        for start, end, places in runs:
            values = {name: self._main[at] for name, at in places.items()}
            self.has_hidden |= bool((values.get(_HIDDEN, 0) | values.get(_DELETED, 0)) & 1)
            if values.get(_HIDDEN, 0) & 1:
                self._replace(start, end, lambda _: _OPTIONAL_HYPHEN)
            elif _SYMBOL in places:
                font, code = unpack_from("<HH", self._main, places[_SYMBOL])
                self._replace(start, end, lambda _: symbols.shown(chr(code), self._fonts.get(font)))  # noqa: B023
            elif _FONT in places and symbols.is_symbolic(name := self._fonts.get(values[_FONT])):
                self._replace(start, end, lambda character: symbols.shown(character, name))  # noqa: B023
            if values.get(_SHIFT) == 1:
                raised.append(places[_SHIFT])
                self.raised.update(range(start, min(end, start + _PAGE_BYTES)))
            italic += [places[_ITALIC]] if _ITALIC in places else []
        for at in italic if raised else []:
            self._main[at - 2 : at + 1] = b"\x48\x2a\x00"
        for at in raised:
            self._main[at - 2 : at + 1] = b"\x36\x08\x01"
        if raised:
            styles = self._place(_STYLES)
            for value in (b"\x01", b"\x81"):
                self._table[styles] = self._table[styles].replace(b"\x36\x08" + value, b"\x36\x08\x00")

    def text_boxes(self) -> str:
        *before, length = unpack_from("<7I", self._main, 0x4C)
        start = sum(before)
        runs = (
            Run(self._main[at : at + places.step].decode(_ENCODINGS[places.step], "ignore"), int(at in self.raised))
            for first, places in self._pieces
            for at in places[max(0, start - first) : max(0, min(start + length, len(self._main)) - first)]
        )
        text = re.sub("\x13[^\x13-\x15]*", "", written(runs))  # A field's code comes before its result.
        return re.sub("[\x00-\x08\x0b-\x1f]", "", re.sub("[\r\x0b\x07]", "\n", text))

    def _place(self, index: int) -> slice:
        start, length = unpack_from("<II", self._main, 0x9A + 8 * index)
        return slice(start, start + length)

    def _runs(self) -> Iterator[tuple[int, int, int]]:
        """Where each formatted run's text starts and ends, and where its properties are."""
        listing = self._table[self._place(_CHARACTER_PAGES)]
        count = len(listing) // 8
        for number in unpack_from(f"<{count}I", listing, 4 * count + 4) if count else []:
            page = number * _PAGE_BYTES
            runs = self._main[page + _PAGE_BYTES - 1]
            bounds = unpack_from(f"<{runs + 1}I", self._main, page)
            for index, offset in enumerate(unpack_from(f"{runs}B", self._main, page + 4 * runs + 4)):
                if offset:
                    yield bounds[index], bounds[index + 1], page + 2 * offset

    def _properties(self, at: int) -> Iterator[tuple[int, int]]:
        at, end = at + 1, at + 1 + self._main[at]
        while at + 2 < end:
            (name,) = unpack_from("<H", self._main, at)
            yield name, at + 2
            at += 2 + (_OPERAND_BYTES[name >> 13] or 1 + self._main[at + 2])

    def _text_pieces(self) -> Iterator[tuple[int, range]]:
        """The number of each piece's first character, and the offsets of its characters: of one byte, or of two."""
        listing, at = self._table[self._place(_PIECES)], 0
        while listing[at] == 1:
            at += 3 + unpack_from("<H", listing, at + 1)[0]
        count = unpack_from("<I", listing, at + 1)[0] // 12
        bounds = unpack_from(f"<{count + 1}I", listing, at + 5)
        for index in range(count):
            (start,) = unpack_from("<I", listing, at + 11 + 4 * count + 8 * index)
            first, step = ((start - 2**30) // 2, 1) if start >> 30 else (start, 2)
            yield bounds[index], range(first, first + step * (bounds[index + 1] - bounds[index]), step)

    def _font_names(self) -> Iterator[str]:
        listing, at = self._table[self._place(_FONTS)], 4
        while at < len(listing):
            yield listing[at + 40 : at + 1 + listing[at]].decode("utf-16-le", "replace").partition("\x00")[0]
            at += 1 + listing[at]

    def _replace(self, start: int, end: int, change: Callable[[str], str]) -> None:
        """Control characters end paragraphs, cells and fields, so they stay."""
        encoding = _ENCODINGS[1 if any(start in piece for piece in self._narrow) else 2]
        old = self._main[start:end].decode(encoding, "replace")
        new = "".join(change(character) if character >= " " else character for character in old)
        if (
            len(encoded := new.translate(_NARROW_TWINS if encoding == "cp1252" else {}).encode(encoding, "replace"))
            == end - start
        ):
            self._main[start:end] = encoded
