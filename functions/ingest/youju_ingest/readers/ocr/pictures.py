"""A picture of text as a document: a photograph, a screenshot, or the pages of a TIFF."""

import re
from functools import partial
from pathlib import Path

from youju import isolation
from youju.sources import PAGE_BREAK, Document
from youju_ingest.readers import limits
from youju_ingest.readers.errors import NothingToIndexError, UnreadableError
from youju_ingest.readers.files import File
from youju_ingest.readers.ocr import PIXELS

_MARKS = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}|GIF8[79]a", re.DOTALL)


def recognises(head: bytes) -> bool:
    return bool(_MARKS.match(head))


def read(file: File) -> Document:
    from youju_ingest.readers.figures import images
    from youju_ingest.readers.ocr import scans
    from youju_ingest.readers.pdf import markdown

    limits.check_size(file.size, limits.MAX_DOCUMENT_BYTES, "The picture")
    with file.local_path() as path:
        numbers = range(1, isolation.call(_count_pages, path) + 1)
        found = scans.read(file.id, {number: partial(images.page, path, number, PIXELS) for number in numbers})
    texts = markdown.render([found.blocks.get(number, []) for number in numbers])
    texts = [found.texts.get(number, text) for number, text in zip(numbers, texts, strict=True)]
    if sum(map(str.isalnum, "".join(texts))) < 2:
        if causes := set(found.unread.values()) - {scans.ILLEGIBLE}:
            raise UnreadableError(f"The picture was not read: {min(causes)}.", transient=found.transient)
        raise NothingToIndexError("The picture shows no legible text.", "no_text")
    return Document(
        file.id,
        PAGE_BREAK.join(texts),
        file.name.stem,
        paged=len(texts) > 1,
        unreadable_pages=tuple(sorted(found.unread)),
        warning=found.warning(),
        transient=found.transient,
        original=file.original(has_pages=True),
        scanned_lines=tuple(found.lines),
    )


def _count_pages(path: Path) -> int:
    from PIL import Image

    from youju.originals.images import opened
    from youju_ingest.readers.figures import images

    try:
        image = opened(path)
    except Image.DecompressionBombError:
        raise UnreadableError("The picture has too many pixels. Save a smaller copy.", "too_large") from None
    except OSError:
        raise NothingToIndexError(
            "This is a binary file that begins like a picture, but does not open.", "unsupported"
        ) from None
    with image:
        if images.is_icon(image):
            raise NothingToIndexError("The picture has the size of an icon, so it is not put through OCR.", "no_text")
        return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1
