"""A PDF as a paged Markdown document. Pages without a text layer go to OCR."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from youju import isolation
from youju.sources import PAGE_BREAK, Document, ScannedLine
from youju_ingest.readers import figures, limits
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.figures.marks import Marks, Slot
from youju_ingest.readers.files import File
from youju_ingest.readers.ocr import PIXELS, scans
from youju_ingest.readers.pdf import markdown, pages, pasted
from youju_ingest.readers.pdf.layout import batches
from youju_ingest.readers.pdf.layout.shapes import Block, Box, Line

_TAIL_BYTES = 2**20
_DAMAGED = "the file is damaged there. Export or copy it again"


def read(file: File) -> Document:
    limits.check_size(file.size, limits.MAX_DOCUMENT_BYTES, "The document")
    _check_end(file)
    with file.local_path() as path:
        return _read(file, path)


def _read(file: File, path: Path) -> Document:
    count, title, created_at = isolation.call(pages.survey, path)
    typed = [isolation.call(pages.read, path, range(one.start + 1, one.stop + 1)) for one in batches(count)]
    scanned = [number for batch in typed for number in batch.scanned]
    found = scans.read(file.id, {number: partial(pages.picture, path, number, PIXELS) for number in scanned})
    found.unread |= {number: _DAMAGED for batch in typed for number in batch.damaged}
    blocks = [_fuller(page, found.blocks.get(number, [])) for batch in typed for number, page in batch.blocks.items()]
    texts = _texts(blocks, found, {})
    # What a scanner stamps on its pages must not replace a version that was read.
    if not any(text for number, text in enumerate(texts, 1) if number not in found.unread):
        raise UnreadableError(
            f"The PDF's pages are scanned, garbled or damaged. {found.warning()}"
            if found.unread
            else "The PDF has no text: its pages, typed or scanned, are blank.",
            "no_text",
            transient=found.transient,
        )
    # A stored title is often left over from a template, so it counts only if the first page shows it.
    is_shown = title and "".join(title.split()) in "".join(texts[0].split())
    document = Document(
        file.id,
        PAGE_BREAK.join(texts),
        title if is_shown else file.name.stem,
        paged=True,
        created_at=created_at,
        unreadable_pages=tuple(sorted(found.unread)),
        warning=found.warning(),
        transient=found.transient,
        original=file.original(has_pages=True),
        has_hidden=any(batch.has_hidden for batch in typed),
        scanned_lines=tuple(found.lines),
    )
    return _with_pictures(document, path, [region for batch in typed for region in batch.pasted], blocks, found)


def _texts(blocks: list[list[Block]], found: scans.Scans, marks: Mapping[int, list[tuple[Box, str]]]) -> list[str]:
    marked = [pasted.marked(page, marks[at]) if at in marks else page for at, page in enumerate(blocks, 1)]
    return [found.texts.get(number) or text for number, text in enumerate(markdown.render(marked), 1)]


def _with_pictures(
    document: Document, path: Path, regions: list[pasted.Region], blocks: list[list[Block]], found: scans.Scans
) -> Document:
    slots = [Slot(one.checksum, size=one.size) for one in regions]
    first = dict(zip(reversed(slots), reversed(regions), strict=True))

    def marked(marks: Marks) -> str:
        by_page: dict[int, list[tuple[Box, str]]] = {}
        for slot in marks.numbers:
            by_page.setdefault(first[slot].page, []).append((first[slot].box, marks.mark(slot)))
        return PAGE_BREAK.join(_texts(blocks, found, by_page))

    document, words = figures.added(
        document, slots, lambda slot: partial(pages.pasted_picture, path, first[slot], PIXELS), marked
    )
    lines = (ScannedLine(first[slot].page, text, *first[slot].shown) for slot, text in words.items() if text)
    return replace(document, scanned_lines=(*document.scanned_lines, *lines))


def _fuller(typed: list[Block], recognised: list[Block]) -> list[Block]:
    """A text layer is exact, so it stays unless the picture shows more."""
    ours, theirs = (
        sum(len(block.text if isinstance(block, Line) else str(block.rows)) for block in page)
        for page in (typed, recognised)
    )
    return recognised if theirs > 1.2 * ours else typed


def _check_end(file: File) -> None:
    """PDFium mends a cut file by dropping what is missing, which would replace the whole version with a part."""
    with file.open() as stream:
        stream.seek(max(0, file.size - _TAIL_BYTES))
        _, mark, rest = stream.read().rpartition(b"%%EOF")
    if not mark or re.search(rb"\d \d{1,5} obj", rest):
        raise UnreadableError("The PDF is truncated: its end is missing. Download or copy it again.", "damaged")
