"""Drawing a page of a PDF or a picture file, with cited words marked. It runs in a worker process."""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
from PIL import Image, ImageChops

from youju.originals import images
from youju.originals.addresses import Citation, Span
from youju.originals.matching import PageCharacters

PIXELS = 2_000_000
"""About A4 at 145 dpi."""

_LONGEST_SIDE = 16_000
_MARK_COLOUR = (255, 226, 110)
_MARGIN = 16

_Box = tuple[int, int, int, int]
_Layer = tuple[str, Callable[[Span], Iterable[_Box]]]
"""Characters that the page shows, and the function that gives the boxes of a run of them."""


def draw(
    path: Path, number: int, text: str, scanned_lines: Sequence[Any], citation: Citation | None, passage_only: bool
) -> bytes | None:
    """A JPEG. None if there is no such page or, with `passage_only`, the passage is not found on it."""
    with path.open("rb") as file:
        opened = _pdf_page if b"%PDF-" in file.read(1024) else _picture_page
    try:
        with opened(path, number) as (image, typed):
            if citation:
                layers = [typed, *_scanned(scanned_lines, image.size)]
                boxes_of = _finder(layers, text)
                for box in boxes_of(citation.marks):
                    part = image.crop(box)
                    image.paste(ImageChops.darker(part, Image.new(part.mode, part.size, _MARK_COLOUR)), box)
                if passage_only:
                    image = _only(image, boxes_of(citation.passage))
            image.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    except (LookupError, OSError, pdfium.PdfiumError, Image.DecompressionBombError):
        return None
    return jpeg.getvalue()


@contextmanager
def _pdf_page(path: Path, number: int) -> Iterator[tuple[Image.Image, _Layer]]:
    if number > len(document := _document(path)):
        raise LookupError(number)
    with closing(document[number - 1]) as page:
        width, height = page.get_size()
        scale = min(math.sqrt(PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
        # Pillow takes this layout without a copy.
        bitmap = page.render(scale=scale, rev_byteorder=True, prefer_bgrx=True)
        layer, to_bitmap = page.get_textpage(), bitmap.get_posconv(page).to_bitmap

        def boxes(run: Span) -> Iterator[_Box]:
            for index in range(layer.count_rects(run[0], run[1] - run[0])):
                left, bottom, right, top = layer.get_rect(index)
                xs, ys = zip(to_bitmap(left - 1, top + 1), to_bitmap(right + 1, bottom - 1), strict=True)
                yield min(xs), min(ys), max(xs), max(ys)

        (image := bitmap.to_pil()).readonly = 0
        yield image, (_characters(layer), boxes)


@lru_cache(maxsize=1)
def _document(path: Path) -> pdfium.PdfDocument:
    """It stays open, with its fonts, for the next page. A path is never used for other content."""
    document = pdfium.PdfDocument(path)
    document.init_forms()
    return document


def _characters(layer: pdfium.PdfTextPage) -> str:
    """Boxes go by the numbers of characters, so where PDFium's text leaves some out, they are taken one by one."""
    if len(text := str(layer.get_text_range())) == layer.count_chars():
        return text
    codes = (pdfium.raw.FPDFText_GetUnicode(layer.raw, index) for index in range(layer.count_chars()))
    return "".join(chr(code) if code < 0x110000 else " " for code in codes)


@contextmanager
def _picture_page(path: Path, number: int) -> Iterator[tuple[Image.Image, _Layer]]:
    with images.opened(path) as opened:
        if number > getattr(opened, "n_frames", 1):
            raise LookupError(number)
        opened.seek(number - 1)
        image = images.upright(opened)
    scale = min(1, math.sqrt(PIXELS / (image.width * image.height)), _LONGEST_SIDE / max(image.size))
    size = math.ceil(image.width * scale), math.ceil(image.height * scale)
    yield image.resize(size), ("", lambda _: ())


def _scanned(lines: Sequence[Any], size: tuple[int, int]) -> Iterator[_Layer]:
    """OCR gives a box for a whole line. A part of it is placed by the width of its characters."""
    for text, *edges in lines:
        left, top, right, bottom = (round(edge * side) for edge, side in zip(edges, size * 2, strict=True))

        def boxes(run: Span, text: str = text, box: _Box = (left, top, right, bottom)) -> list[_Box]:
            left, top, right, bottom = box
            if "\n" in text or bottom - top > right - left:
                return [box]
            start, end = (left + round((right - left) * _width(text[:at]) / _width(text)) for at in run)
            return [(start, top, end, bottom)]

        yield text, boxes


def _width(text: str) -> int:
    return sum(2 if character > "\u2e80" else 1 for character in text)


def _finder(layers: Sequence[_Layer], text: str) -> Callable[[Sequence[Span]], list[_Box]]:
    characters = PageCharacters("\n".join(shown for shown, _ in layers))

    def boxes_of(spans: Sequence[Span]) -> list[_Box]:
        found: list[_Box] = []
        for start, end in (run for span in spans for run in characters.find(text, span)):
            for shown, boxes in layers:
                if start < len(shown) and end > 0:
                    found += boxes((max(start, 0), min(end, len(shown))))
                start, end = start - len(shown) - 1, end - len(shown) - 1
        return _by_line(found)

    return boxes_of


def _by_line(boxes: Iterable[_Box]) -> list[_Box]:
    """Join the boxes that follow each other closely on a line."""
    lines: list[_Box] = []
    for box in boxes:
        if lines:
            left, top, right, bottom = lines[-1]
            height = max(bottom, box[3]) - min(top, box[1])
            if min(bottom, box[3]) - max(top, box[1]) > (box[3] - box[1]) / 2 and left <= box[0] <= right + height:
                lines[-1] = (left, min(top, box[1]), max(right, box[2]), max(bottom, box[3]))
                continue
        lines.append(box)
    return lines


def _only(image: Image.Image, boxes: Sequence[_Box]) -> Image.Image:
    """These parts on white, since the rectangle around them may hold another column, or other rows."""
    if not boxes:
        raise LookupError("The passage is not on the page.")
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top = min(lefts) - _MARGIN, min(tops) - _MARGIN
    part = Image.new(image.mode, (max(rights) + _MARGIN - left, max(bottoms) + _MARGIN - top), "white")
    for box in boxes:
        part.paste(image.crop(box), (box[0] - left, box[1] - top))
    return part
