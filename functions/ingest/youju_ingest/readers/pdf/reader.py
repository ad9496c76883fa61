"""A PDF as a paged Markdown document. Pages without a text layer go to OCR."""

import re
from functools import partial

from youju import isolation
from youju.sources import PAGE_BREAK, Document
from youju_ingest.readers import limits
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File
from youju_ingest.readers.ocr import scans
from youju_ingest.readers.ocr.pictures import PIXELS
from youju_ingest.readers.pdf import markdown, pages
from youju_ingest.readers.pdf.layout import batches
from youju_ingest.readers.pdf.layout.shapes import Block, Line

_TAIL_BYTES = 2**20


def read(file: File) -> Document:
    limits.check_size(file.size, limits.MAX_DOCUMENT_BYTES, "The document")
    _check_end(file)
    with file.local_path() as path:
        count, title, created_at = isolation.call(pages.survey, path)
        typed = [isolation.call(pages.read, path, range(one.start + 1, one.stop + 1)) for one in batches(count)]
        scanned = [number for batch in typed for number in batch.scanned]
        found = scans.read(file.id, {number: partial(pages.picture, path, number, PIXELS) for number in scanned})
    found.unread |= {number: scans.DAMAGED for batch in typed for number in batch.damaged}
    blocks = [_fuller(page, found.blocks.get(number, [])) for batch in typed for number, page in batch.blocks.items()]
    texts = [found.texts.get(number) or text for number, text in enumerate(markdown.render(blocks), 1)]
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
    return Document(
        file.id,
        PAGE_BREAK.join(texts),
        title if is_shown else file.name.stem,
        paged=True,
        created_at=created_at,
        unreadable_pages=tuple(sorted(found.unread)),
        warning=found.warning(),
        transient=found.transient,
        original=file.original(has_pages=True),
    )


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
