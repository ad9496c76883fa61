"""RapidOCR, in a worker process: a picture in, words and ruled lines out, as a typed page gives them."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import Any

from PIL import Image

from youju.sources import ScannedLine
from youju_ingest.readers.pdf.layout.shapes import Box, Rule, Sheet, Word

# Below this confidence a line is as likely noise as text. A page with a lower mean may be upside down.
_LEGIBLE = 0.7
_UPRIGHT = 0.9
_BODY_SIZE = 10
_RECENT_PICTURES = 2000
_MAX_SLANT = math.radians(12)


@dataclass(frozen=True, slots=True)
class _Line:
    """Points and directions are complex numbers, which turn by multiplication."""

    text: str
    score: float
    centre: complex
    along: complex
    height: float

    @property
    def angle(self) -> float:
        return math.atan2(self.along.imag, self.along.real)


_recent: dict[tuple[tuple[int, int], bytes], list[_Line]] = {}


def recognise(picture: Callable[[], Image.Image], number: int) -> Sheet | None:
    """None if the picture is not blank, yet little or nothing in it can be read."""
    image, lines, turns = _upright(picture())
    legible = [line for line in lines if line.score >= _LEGIBLE]
    if 2 * _letters(legible) <= _letters(lines):
        return Sheet(number, Box(0, 0, 1, 1), []) if is_blank(image) else None
    skew = median(line.angle for line in legible for _ in line.text)
    body = median(line.height for line in legible for _ in line.text)
    scale, turn, middle = _BODY_SIZE * 1.25 / body, complex(math.cos(skew), -math.sin(skew)), complex(*image.size) / 2
    words = [
        word
        for line in legible
        if abs(line.angle - skew) < _MAX_SLANT  # Watermarks and seals are not.
        for word in _words(line, ((line.centre - middle) * turn + middle) * scale, scale, body)
    ]
    level = image.convert("L").rotate(math.degrees(skew), Image.Resampling.BILINEAR, fillcolor=255)
    frame = Box(0, 0, image.width * scale, image.height * scale)
    places = [ScannedLine(number, line.text, *_place(line, image.size, turns)) for line in legible]
    return Sheet(number, frame, words, *_rules(level, body, scale), scanned_lines=places)


def _place(line: _Line, size: tuple[int, int], turns: int) -> tuple[float, float, float, float]:
    """A line's box in fractions of the picture, as that stood before it was given so many quarter turns to the left."""
    across, down = (abs(line.along.real) / 2, (abs(line.along.imag) + line.height) / 2)
    left, right = (line.centre.real - across) / size[0], (line.centre.real + across) / size[0]
    top, bottom = (line.centre.imag - down) / size[1], (line.centre.imag + down) / size[1]
    for _ in range(turns):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    return round(left, 4), round(top, 4), round(right, 4), round(bottom, 4)


def is_blank(image: Image.Image) -> bool:
    """Whether next to no pixel stands out from the paper."""
    counts = image.convert("L").histogram()
    paper = counts.index(max(counts))
    return sum(count for shade, count in enumerate(counts) if abs(shade - paper) > 40) < sum(counts) / 5000


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": 32_000,
            "Global.text_score": 0.0,
            # Its classifier turns single lines, often wrongly. Whole pages are turned here.
            "Global.use_cls": False,
            "Det.limit_side_len": 320,
            # A batch is padded to its longest line, which only costs time on a CPU.
            "Rec.rec_batch_num": 1,
        }
    )


def _lines(image: Image.Image) -> list[_Line]:
    """A picture is often met twice: in the page that shows it, and as a file of the same folder."""
    key = (image.size, hashlib.sha256(image.tobytes()).digest())
    if key not in _recent:
        if len(_recent) == _RECENT_PICTURES:
            del _recent[next(iter(_recent))]
        _recent[key] = _recognised(image)
    return _recent[key]


def _recognised(image: Image.Image) -> list[_Line]:
    result = _engine()(image)
    lines = []
    for at, text in enumerate(getattr(result, "txts", None) or ()):
        first, second, third, fourth = (complex(*corner) for corner in result.boxes[at].tolist())
        lines.append(_Line(text.strip(), result.scores[at], (first + third) / 2, second - first, abs(fourth - first)))
    return lines


def _upright(image: Image.Image) -> tuple[Image.Image, list[_Line], int]:
    lines, turns = _lines(image), 0
    if 2 * sum(line.height > 2 * abs(line.along) for line in lines) > len(lines):
        lines, turns = _lines(image := image.transpose(Image.Transpose.ROTATE_90)), 1
    if lines and _confidence(lines) < _UPRIGHT:
        others = _lines(turned := image.transpose(Image.Transpose.ROTATE_180))
        if _confidence(others) > _confidence(lines):
            return turned, others, turns + 2
    return image, lines, turns


def _confidence(lines: list[_Line]) -> float:
    return sum(line.score * abs(line.along) for line in lines) / max(1, sum(abs(line.along) for line in lines))


def _letters(lines: list[_Line]) -> int:
    return sum(len(line.text) for line in lines)


def _words(line: _Line, centre: complex, scale: float, body: float) -> Iterator[Word]:
    """A box is only roughly as high as its text, so all but clearly larger text counts as one size."""
    size = _BODY_SIZE * (line.height / body if line.height > 1.3 * body else 1)
    width = max(abs(line.along) * scale - 0.55 * size, 0.4 * size)  # A box has a margin around its text.
    step, left = width / max(1, _width(line.text)), centre.real - width / 2
    for text in line.text.split():
        yield Word(text, left, left + step * _width(text), centre.imag + 0.3 * size, size)
        left += step * _width(text + " ")


def _width(text: str) -> float:
    return sum(0.5 if character == " " else 2 if character > "\u2e80" else 1 for character in text)


def _rules(image: Image.Image, body: float, scale: float) -> tuple[list[Rule], list[Rule]]:
    """Straight runs of ink, longer than any letter's strokes."""
    import cv2
    import numpy as np

    ink = cv2.adaptiveThreshold(np.asarray(image), 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 20)

    def across(pixels: Any, length: float) -> list[Rule]:
        runs = cv2.morphologyEx(pixels, cv2.MORPH_OPEN, np.ones((1, round(length)), np.uint8))
        boxes = cv2.connectedComponentsWithStats(runs)[2][1:].tolist()
        thin = [box for box in boxes if box[3] < body / 2]
        return [Rule((y + height / 2) * scale, x * scale, (x + width) * scale) for x, y, width, height, _ in thin]

    return across(ink, 2.5 * body), across(np.ascontiguousarray(ink.T), 1.6 * body)
