"""A page's text layer as words, built glyph by glyph: plain extraction loses what is raised, doubled or faint."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from ctypes import CFUNCTYPE, byref, c_double, c_int, c_uint, c_void_p, cast, create_string_buffer
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

from pypdfium2 import raw

from youju_ingest.readers.documents.office import symbols
from youju_ingest.readers.pdf.layout.shapes import Box, Word

# Fonts share one glyph between a character and its radical, and many PDF writers name the radical.
# NFKC maps the Kangxi radicals back, but not these.
_RADICALS = str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⼾",
    "母民虎西见角贝车长镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟户",
)
_COMPATIBLE = re.compile("[\u2f00-\u2fdf\uf900-\ufaff\ufb00-\ufb06]")
# PDFium's mark for a hyphen at a line's end, and the soft hyphen, which some fonts give for every minus sign.
_HYPHENS = str.maketrans("\x02\ufffe\xad\u2010\u2011", "-----")
_LEADERS = re.compile(r"(?:[.·…] ?){5,}|_{4,}")
_UNNAMED = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_MAX_SLANT = math.radians(8)
# The same call, giving an address that can be compared, at a fraction of a pointer object's cost.
_text_object = cast(raw.FPDFText_GetTextObject, CFUNCTYPE(c_void_p, raw.FPDF_TEXTPAGE, c_int))


@dataclass(frozen=True, slots=True)
class _Style:
    """`turn` counts quarter turns, and is None for slanted text."""

    size: float
    angle: float
    turn: int | None
    font: str
    bold: bool
    monospaced: bool
    is_faint: bool


def upright(x: float, y: float, angle: float) -> tuple[float, float]:
    """A point of the page, as seen by a reader of text at that angle, with y growing downwards."""
    if not angle:
        return x, -y
    return x * math.cos(angle) + y * math.sin(angle), x * math.sin(angle) - y * math.cos(angle)


class TextLayer:
    def __init__(self, handle: Any) -> None:
        self._handle = handle
        indexes = range(raw.FPDFText_CountChars(handle))
        text = "".join([chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in indexes])
        self._text = _LEADERS.sub(lambda dots: " " * len(dots[0]), text.translate(_HYPHENS))
        self._objects = [_text_object(handle, at) for at in indexes]
        self._styles: dict[int | None, _Style] = {}
        self._fonts: dict[int | None, tuple[str, bool, bool]] = {}
        shown = [at for at, character in enumerate(self._text) if not character.isspace()]
        sampled = shown[:: max(1, len(shown) // 200)]
        self.is_unnamed = 4 * sum(raw.FPDFText_HasUnicodeMapError(handle, at) == 1 for at in sampled) > len(sampled)
        styles = [self._style(at) for at in sampled]
        turns = Counter(style.turn for style in styles if style.turn is not None and not style.is_faint)
        self.angle = max(turns, key=turns.__getitem__, default=0) * math.pi / 2
        self._least_size = sorted(style.size for style in styles)[len(styles) // 4] if styles else 0

    def runs(self, marks: Sequence[tuple[Box, str]]) -> dict[float, list[Word]]:
        """The words at each angle, in coordinates turned so that they stand upright.

        `marks` are the places of links and strike-outs, as the page's main text stands upright.
        """
        found: dict[float, list[Word]] = defaultdict(list)
        letters: list[str] = []
        first, right, first_style = Word("", 0, 0, 0, 0), 0.0, None
        for order, (text, left, end, baseline, style, spaced) in enumerate(self._pieces(whole_words=not marks), 1):
            mark = ""
            if marks and style.angle == self.angle:
                x, y = (left + end) / 2, baseline - 0.3 * style.size
                mark = next((name for box, name in marks if box.holds(x, y)), "")
            if (
                spaced
                or (style is not first_style and style != first_style)
                or abs(baseline - first.baseline) > 0.07 * style.size
                or max(left - right, first.left - end) > 0.3 * style.size
                or mark != first.mark
            ):
                if first_style:
                    found[first_style.angle].append(_word(letters, first, right, first_style))
                first = Word("", left, end, baseline, style.size, spaced, style.bold, style.monospaced, mark, order)
                letters, right, first_style = [], end, style
            letters.append(text)
            if end > right:
                right = end
            elif left < first.left:
                first = first._replace(left=left)
        if first_style:
            found[first_style.angle].append(_word(letters, first, right, first_style))
        return {angle: [word for word in words if word.text] for angle, words in found.items()}

    def _pieces(self, whole_words: bool) -> Iterator[tuple[str, float, float, float, _Style, bool]]:
        """Each piece of text with its left, right and baseline, its style, and whether a space precedes it."""
        first, last, x, y = raw.FS_RECTF(), raw.FS_RECTF(), c_double(), c_double()
        drawn: dict[tuple[str, int], list[tuple[float, float, int]]] = defaultdict(list)
        for start, end in self._spans(whole_words):
            if self._is_watermark(style := self._style(start)):
                continue
            raw.FPDFText_GetLooseCharBox(self._handle, start, first)
            raw.FPDFText_GetLooseCharBox(self._handle, end - 1, last)
            raw.FPDFText_GetCharOrigin(self._handle, start, x, y)
            left, right = first.left, last.right
            if style.angle:
                corners = (at for box in (first, last) for at in product((box.left, box.right), (box.top, box.bottom)))
                left, *_, right = sorted(upright(*corner, style.angle)[0] for corner in corners)
            text, origin = self._text[start:end], upright(x.value, y.value, style.angle)
            if not _is_drawn_again(drawn, text, start, origin, (right - left, style.size)):
                yield text, left, right, origin[1], style, self._text[start - 1].isspace()

    def _spans(self, whole_words: bool) -> Iterator[tuple[int, int]]:
        """Single characters, or for speed the ASCII letters that one command draws in a row."""
        for token in re.finditer(r"[!-~]+|\S" if whole_words else r"\S", self._text):
            start, end = token.span()
            for _, run in groupby(self._objects[start:end]):
                yield start, (start := start + len(list(run)))

    def _is_watermark(self, style: _Style) -> bool:
        if style.turn is None:
            return style.is_faint or style.size >= 20
        return style.is_faint and style.size > max(28, 2.5 * self._least_size)

    def _style(self, at: int) -> _Style:
        if style := self._styles.get(self._objects[at]):
            return style
        drawing = raw.FPDFText_GetTextObject(self._handle, at)
        matrix, colour = raw.FS_MATRIX(), [c_uint() for _ in "rgba"]
        raw.FPDFText_GetMatrix(self._handle, at, matrix)
        raw.FPDFText_GetFillColor(self._handle, at, *colour)
        *shades, opacity = (part.value for part in colour)
        size = raw.FPDFText_GetFontSize(self._handle, at)
        angle = math.atan2(matrix.b * size, matrix.a * size)
        turn = round(angle / (math.pi / 2))
        is_level = abs(angle - turn * math.pi / 2) < _MAX_SLANT
        size = abs(size * (matrix.a * matrix.d - matrix.b * matrix.c)) / (math.hypot(matrix.a, matrix.b) or 1)
        if size < 2:  # A Type 3 font may keep its scale in its glyphs.
            raw.FPDFText_GetLooseCharBox(self._handle, at, box := raw.FS_RECTF())
            size = max(size, box.top - box.bottom, 1)
        font = c_void_p.from_buffer(raw.FPDFTextObj_GetFont(drawing)).value
        name, bold, monospaced = self._fonts.get(font) or self._fonts.setdefault(font, self._font(at))
        self._styles[self._objects[at]] = style = _Style(
            round(size, 2),
            turn % 4 * math.pi / 2 if is_level else round(angle, 2),
            turn % 4 if is_level else None,
            name,
            bold or raw.FPDFTextObj_GetTextRenderMode(drawing) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
            monospaced,
            is_faint=0 < opacity < 160 or 150 < min(shades) < 250,
        )
        return style

    def _font(self, at: int) -> tuple[str, bool, bool]:
        """Its name where that says what its glyphs mean, whether it is bold, and whether it is monospaced."""
        buffer = create_string_buffer(200)
        raw.FPDFText_GetFontInfo(self._handle, at, buffer, len(buffer), byref(c_int()))
        name = buffer.value.decode("latin-1").lower().rpartition("+")[2]
        signs = re.match(r"(symbol|wingdings|webdings) ?(\d)?", name)
        return (
            " ".join(filter(None, signs.groups())) if signs else "",
            bool(re.search("bold|black|heavy|demi|-medi$|cmbx|-bd", name)),
            bool(re.search("mono(?!type)|courier|consol|menlo|cmtt|nimbusmon|sourcecode", name)),
        )


def _is_drawn_again(
    drawn: dict[tuple[str, int], list[tuple[float, float, int]]],
    text: str,
    at: int,
    origin: tuple[float, float],
    extent: tuple[float, float],
) -> bool:
    """Whether the same text stands here already, for a bold or shadowed look. The ff of a ligature does not."""
    (x, y), (width, size) = origin, extent
    column = round(x / 8)
    for near in (column, column + 1 if x > 8 * column else column - 1):
        for other_x, other_y, other_at in drawn.get((text, near), ()):
            if abs(other_y - y) < 0.2 * size and abs(other_x - x) < min(0.6 * width, 0.2 * size):
                return not (other_at == at - 1 and other_x == x and text == "f")
    drawn[text, column].append((x, y, at))
    return False


def _word(letters: list[str], first: Word, right: float, style: _Style) -> Word:
    text = "".join(letters)
    if not text.isascii():
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").translate(_RADICALS)
        text = _COMPATIBLE.sub(lambda one: unicodedata.normalize("NFKC", one[0]), text)
        text = text.translate(symbols.private_signs(style.font))
    # A glyph without a name leaves a mark, or the figures on both sides of it would join.
    return Word(_UNNAMED.sub("\ufffd", text), first.left, right, *first[3:])
