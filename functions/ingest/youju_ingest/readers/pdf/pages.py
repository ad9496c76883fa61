"""PDFium's part of the work. It all runs in a worker process, which opens the file anew for each call."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from pypdfium2 import raw

from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.garbled import is_garbled
from youju_ingest.readers.pdf import pasted
from youju_ingest.readers.pdf.drawing import Drawing, annotations, box_of, drawing_of
from youju_ingest.readers.pdf.glyphs import TextLayer, upright
from youju_ingest.readers.pdf.layout import lay_out
from youju_ingest.readers.pdf.layout.phrases import phrases_of
from youju_ingest.readers.pdf.layout.shapes import STRUCK, Block, Box, Rule, Sheet, Word
from youju_ingest.readers.pdf.pasted import Region

if TYPE_CHECKING:
    from PIL.Image import Image

# A scanner's stamp or a caption is no longer than this.
_STAMP_LETTERS = 80
_PICTURE_SHARE = 0.3
_OUTLINED_GLYPHS = 30
_is_typed_rule = re.compile("[-=─—]{8,}").fullmatch


@dataclass(frozen=True, slots=True)
class Batch:
    """`scanned` are the pages that need OCR. `blocks` has them too, with what little text they hold."""

    blocks: dict[int, list[Block]]
    scanned: list[int]
    damaged: list[int]
    pasted: list[Region]
    has_hidden: bool


def survey(path: Path) -> tuple[int, str, datetime | None]:
    """The number of pages, the stored title and the day on which the file was made."""
    with _opened(path) as document:
        title, created = (document.get_metadata_value(key) for key in ("Title", "CreationDate"))
        count = len(document)
    try:
        created_at = datetime.strptime(created.removeprefix("D:")[:8], "%Y%m%d").replace(hour=12, tzinfo=UTC)
    except ValueError:
        created_at = None
    return count, " ".join(title.split()), created_at


def read(path: Path, numbers: range) -> Batch:
    sheets, scanned, damaged = [], [], []
    regions: list[Region] = []
    backdrops: dict[int, int] = {}
    with _opened(path) as document:
        has_hidden = document.count_attachments() > 0
        for number in numbers:
            try:
                with closing(document[number - 1]) as page, closing(page.get_textpage()) as layer:
                    sheet, drawing = _sheet(number, page, layer)
                    has_hidden |= bool(drawing and drawing.has_hidden)
                    if not drawing or _is_scanned(sheet, drawing):
                        scanned.append(number)
                        if drawing and _letters(sheet):
                            backdrops[number] = max(drawing.pictures, key=lambda one: one.area).checksum()
                    else:
                        regions += pasted.regions(page, sheet, drawing)
            except pdfium.PdfiumError:
                sheet = Sheet(number, Box(0, 0, 1, 1), [])
                damaged.append(number)
            sheets.append(sheet)
    # One picture behind the few words of several pages is the background of slides.
    uses = Counter(backdrops.values())
    scanned = [at for at in scanned if at not in backdrops or uses[backdrops[at]] == 1]
    return Batch(lay_out(sheets), scanned, damaged, regions, has_hidden)


def picture(path: Path, number: int, pixels: int) -> "Image":
    with _opened(path) as document, closing(document[number - 1]) as page:
        width, height = page.get_size()
        # By area, so that a long strip, such as a captured web page, stays legible.
        scale = min(math.sqrt(pixels / (width * height)), 30_000 / max(width, height))
        image: Image = page.render(scale=scale).to_pil().convert("RGB")
        return image


def pasted_picture(path: Path, region: Region, pixels: int) -> "Image":
    with _opened(path) as document, closing(document[region.page - 1]) as page:
        return pasted.rendered(page, region, pixels)


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(
                "The PDF is encrypted with a password. Save a copy without it.", "encrypted"
            ) from None
        raise UnreadableError(
            "The PDF is damaged or truncated, or has no pages. Export or copy it again.", "damaged"
        ) from None
    with closing(document):
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise UnreadableError(
                "The PDF is an XFA form, which only Adobe's programs show. Print it to a new PDF.", "unsupported"
            )
        document.init_forms()
        yield document


def _sheet(number: int, page: pdfium.PdfPage, text_page: pdfium.PdfTextPage) -> tuple[Sheet, Drawing | None]:
    """The page's words and lines, and its drawing. A page whose text is garbled gives neither."""
    layer = TextLayer(text_page.raw)
    left, bottom, right, top = page.get_bbox()
    frame = box_of([upright(left, bottom, layer.angle), upright(right, top, layer.angle)])

    def place(x: float, y: float) -> tuple[float, float]:
        return upright(x, y, layer.angle)

    drawing = drawing_of(page, place)
    marks, typed, drawing.has_hidden = annotations(page, place)
    runs = layer.runs(marks)
    words = runs.pop(layer.angle, [])
    if strikes := _strikes(drawing, words):
        words = layer.runs(strikes + marks).get(layer.angle, [])
    drawing.horizontals += [Rule(word.centre[1], word.left, word.right) for word in words if _is_typed_rule(word.text)]
    words = [word for word in words if frame.holds(*word.centre) and not _is_typed_rule(word.text)]
    turned = [word for angle, run in runs.items() for word in _turned(run, angle, layer.angle)]
    sheet = Sheet(number, frame, words + typed, drawing.horizontals, drawing.verticals, turned)
    if layer.is_unnamed or is_garbled(" ".join(word.text for word in words)):
        return Sheet(number, frame, []), None
    return sheet, drawing


def _strikes(drawing: Drawing, words: list[Word]) -> list[tuple[Box, str]]:
    """Lines through the middle of words, with both ends in the text, as a chart's grid has not."""
    by_height: dict[int, list[Word]] = {}
    for word in words:
        for height in range(round(word.baseline - 0.45 * word.size), round(word.baseline - 0.17 * word.size) + 1):
            by_height.setdefault(height, []).append(word)
    return [
        (Box(rule.start, rule.at - 0.3 * level[0].size, rule.end, rule.at + 0.3 * level[0].size), STRUCK)
        for rule in drawing.horizontals
        if (level := by_height.get(round(rule.at)))
        and rule.end - rule.start > 0.9 * level[0].size
        and all(any(one.left - 1.5 < end < one.right + 0.4 * one.size for one in level) for end in rule[1:])
    ]


def _turned(words: list[Word], own_angle: float, angle: float) -> Iterator[Word]:
    for phrase in phrases_of(words):
        middle = (phrase.left + phrase.right) / 2, phrase.baseline - 0.3 * phrase.size
        x, y = upright(*upright(*middle, own_angle), angle)  # The turn is its own inverse.
        yield Word(phrase.text, x - phrase.size / 2, x + phrase.size / 2, y + 0.3 * phrase.size, phrase.size)


def _is_scanned(sheet: Sheet, drawing: Drawing) -> bool:
    """Whether the page shows pictures, or letters drawn as shapes, and has next to no text between its margins."""
    left, top, right, bottom = sheet.frame
    share = sum(picture.area for picture in drawing.pictures) / max(1, (right - left) * (bottom - top))
    if letters := _letters(sheet):
        return letters < _STAMP_LETTERS and share > _PICTURE_SHARE
    return share > _PICTURE_SHARE / 10 or drawing.curved_shapes > _OUTLINED_GLYPHS


def _letters(sheet: Sheet) -> int:
    """In bytes, by which a Chinese character counts for three."""
    _, top, _, bottom = sheet.frame
    margin = (bottom - top) / 12
    return sum(len(word.text.encode()) for word in sheet.words if top + margin < word.baseline < bottom - margin)
