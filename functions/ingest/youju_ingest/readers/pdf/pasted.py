"""Pictures pasted on a page that has text. They are drawn from the page, with whatever covers them."""

import math
from collections.abc import Iterator, Sequence
from ctypes import c_int, c_uint
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from pypdfium2 import raw

from youju_ingest.readers.pdf.drawing import Drawing, box_of
from youju_ingest.readers.pdf.layout.shapes import Block, Box, PageTable, Sheet

if TYPE_CHECKING:
    from PIL.Image import Image

_ICON_PIXELS = 256
_LINE_POINTS = 12
# With more text on it, a picture is a background, or a scan that has been through OCR.
_LABEL_LETTERS = 80
_GRID = 10_000


@dataclass(frozen=True, slots=True)
class Region:
    """`box` is placed as the page's text is, and `shown` in fractions of the page. `width` is in pixels."""

    page: int
    box: Box
    shown: Box
    width: int
    checksum: str

    @property
    def size(self) -> tuple[int, int]:
        return round(self.box.right - self.box.left), round(self.box.bottom - self.box.top)


def regions(page: pdfium.PdfPage, sheet: Sheet, drawing: Drawing) -> Iterator[Region]:
    found: list[Region] = []
    for picture in drawing.pictures:
        raw.FPDFImageObj_GetImagePixelSize(picture.item, width := c_uint(), height := c_uint())
        if max(width.value, height.value) <= _ICON_PIXELS:
            continue
        region = Region(sheet.number, picture.box, _shown(page, picture.bounds), width.value, f"{picture.checksum():x}")
        if found and _continues(last := found[-1], region):
            box, shown = _around(last.box, region.box), _around(last.shown, region.shown)
            found[-1] = replace(last, box=box, shown=shown, checksum=last.checksum + region.checksum)
        else:
            found.append(region)
    for region in found:
        is_visible = region.shown.left < region.shown.right and region.shown.top < region.shown.bottom
        if is_visible and min(region.size) > _LINE_POINTS:
            letters = sum(len(word.text.encode()) for word in sheet.words if region.box.holds(*word.centre))
            if letters < _LABEL_LETTERS:
                yield region


def rendered(page: pdfium.PdfPage, region: Region, pixels: int) -> "Image":
    """Without the page's own text, which is already read."""
    for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFPageObj_SetIsActive(text, False)
    (page_width, page_height), (left, top, right, bottom) = page.get_size(), region.shown
    width, height = (right - left) * page_width, (bottom - top) * page_height
    scale = min(region.width / region.size[0], math.sqrt(pixels / (width * height)))
    margins = (left * page_width, (1 - bottom) * page_height, (1 - right) * page_width, top * page_height)
    image: Image = page.render(scale=scale, crop=margins).to_pil().convert("RGB")
    return image


def marked(blocks: Sequence[Block], marks: Sequence[tuple[Box, str]]) -> list[Block | str]:
    """Each mark follows the nearest text above its picture, in the same column if there is any."""
    boxes = [
        one.box if isinstance(one, PageTable) else Box(one.left, one.baseline, one.right, one.baseline)
        for one in blocks
    ]
    following: dict[int, list[str]] = {}
    for box, mark in sorted(marks, key=lambda one: (round(one[0].top), one[0].left)):
        above = [
            (other.left < box.right and box.left < other.right, other.top, at)
            for at, other in enumerate(boxes)
            if other.left < other.right and other.top < (box.top + box.bottom) / 2
        ]
        following.setdefault(max(above)[2] if above else -1, []).append(mark)
    parts: list[Block | str] = [*following.get(-1, [])]
    for at, block in enumerate(blocks):
        parts += [block, *following.get(at, [])]
    return parts


def _shown(page: pdfium.PdfPage, bounds: Box) -> Box:
    corners = []
    for corner in (bounds[:2], bounds[2:]):
        raw.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, *corner, x := c_int(), y := c_int())
        corners.append((min(1, max(0, x.value / _GRID)), min(1, max(0, y.value / _GRID))))
    return box_of(corners)


def _continues(above: Region, below: Region) -> bool:
    """Printer drivers cut a picture into strips."""
    gap = min(abs(above.box.bottom - below.box.top), abs(above.box.top - below.box.bottom))
    return above.width == below.width and abs(above.box.left - below.box.left) < 1 and gap < 1


def _around(one: Box, other: Box) -> Box:
    return box_of([one[:2], one[2:], other[:2], other[2:]])
