"""The pictures within a document: which are worth keeping, what OCR reads in them, and where they stand."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from youju import isolation
from youju.errors import YoujuError
from youju.sources import PAGE_BREAK, Document, Picture
from youju.text.names import storable
from youju.text.outline import fences
from youju_ingest.readers import limits
from youju_ingest.readers.errors import UnreadableError, explained
from youju_ingest.readers.figures.marks import WHOLE, Marks, Slot, filled
from youju_ingest.readers.ocr import PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

Maker = Callable[[], "Image | None"]
"""Makes a picture, or None for an icon. It is sent to a worker process, and called there."""

_ICON_POINTS = 48
_LOGO_POINTS = 150
_LOGO_USES = 3
_POINTS_PER_PIXEL = 0.5
_ALT_CHARS = 300
_MARKS = re.compile(r"(?m)^#+ |[\ufdd0-\ufdd2]")

_MISSING = "they are not among the files given. Give the folder or zip that holds both"
_UNDECODED = "they are damaged, or drawings such as EMF. Save the document as PDF"
_COVERED = "a shape may be hiding a part of them. Save the document as PDF"
_TOO_MANY = f"the limit is {limits.MAX_PICTURES} in a document. Split it"
_STOPPED = "the parser was stopped, or memory ran out. Try again"


def read(document: Callable[[Marks], Document], content: Callable[[str], bytes | None]) -> Document:
    """Read a document, and again with marks if it has pictures. `content` gives a slot's file, by its source."""

    def maker(slot: Slot) -> Maker | None:
        from youju_ingest.readers.figures import images

        return partial(images.shown, stored, slot, PIXELS) if (stored := content(slot.source)) else None

    plain = document(marks := Marks())
    return added(plain, marks.met, maker, lambda chosen: document(chosen).text)[0]


def added(
    document: Document, slots: Sequence[Slot], maker: Callable[[Slot], Maker | None], marked: Callable[[Marks], str]
) -> tuple[Document, dict[Slot, str]]:
    """The document with its pictures, and the words read in each. `marked` gives the text again, with marks."""
    words: dict[Slot, str] = {}
    if not slots:
        return document, words
    unread = _UnreadPictures()
    pages = document.text.count(PAGE_BREAK) + 1 if document.paged else 0
    if chosen := dict(_chosen(slots, maker, 2 if pages == 2 else _LOGO_USES, unread)):
        pictures = list(chosen.values())
        texts = _texts(document.id, pictures, unread)
        words = dict(zip(chosen, texts, strict=True))
        text, placed = filled(marked(Marks({slot: at for at, slot in enumerate(chosen)})), pictures, texts)
        document = replace(document, text=text, pictures=placed)
    remarks = (f"{count:,} of its pictures could not be read: {why}." for why, count in unread.reasons.items())
    document = replace(
        document,
        warning=" ".join(filter(None, [document.warning, *remarks])) or None,
        transient=document.transient or unread.transient,
        has_hidden=document.has_hidden or any(slot.crop != WHOLE or slot.covered for slot in slots),
    )
    return document, words


@dataclass(slots=True)
class _UnreadPictures:
    reasons: Counter[str] = field(default_factory=Counter)
    transient: bool = False


def _chosen(
    slots: Sequence[Slot], maker: Callable[[Slot], Maker | None], logo_uses: int, unread: _UnreadPictures
) -> Iterator[tuple[Slot, Picture]]:
    """Each picture at its first place, but for icons, and for logos, which are low and repeated."""
    from youju_ingest.readers.figures import images

    first: dict[str, tuple[Slot, Picture, float]] = {}
    uses: dict[str, int] = defaultdict(int)
    for slot, count in Counter(slots).items():
        if slot.size and max(slot.size) <= _ICON_POINTS:
            continue
        if WHOLE in slot.covered or len(first) == limits.MAX_PICTURES:
            unread.reasons[_COVERED if WHOLE in slot.covered else _TOO_MANY] += 1
            continue
        try:
            make = maker(slot)
            image = isolation.call(images.encoded, make) if make else None
        except YoujuError:
            raise
        except Exception as error:  # noqa: BLE001 (decoders raise anything, and the document's text is still good)
            is_passing = explained(error).transient
            unread.reasons[
                _MISSING if isinstance(error, FileNotFoundError) else _STOPPED if is_passing else _UNDECODED
            ] += 1
            unread.transient |= is_passing
            continue
        if image:
            content, media_type, height = image
            digest, alt = hashlib.sha256(content).hexdigest(), " ".join(storable(slot.alt).split())[:_ALT_CHARS]
            points = slot.size[1] if slot.size else height * _POINTS_PER_PIXEL
            first.setdefault(digest, (slot, Picture(digest, alt, 0, 0, media_type, content), points))
            uses[digest] += count
    for digest, (slot, picture, points) in first.items():
        if uses[digest] < logo_uses or points > _LOGO_POINTS:
            yield slot, picture


def _texts(file_id: str, pictures: Sequence[Picture], unread: _UnreadPictures) -> list[str]:
    """A picture without legible text is a photograph, and no fault."""
    from youju_ingest.readers.figures import images
    from youju_ingest.readers.ocr import scans
    from youju_ingest.readers.pdf import markdown

    makers = {at: partial(images.page, picture.content, 1, PIXELS) for at, picture in enumerate(pictures)}
    try:
        found = scans.read(file_id, makers, are_pages=False)
    except (isolation.WorkerError, UnreadableError, MemoryError) as error:
        cause = explained(error)
        unread.reasons[f"{str(cause)[0].lower()}{str(cause)[1:-1]}"] += len(pictures)
        unread.transient |= cause.transient
        return [""] * len(pictures)
    unread.reasons.update(reason for reason in found.unread.values() if reason != scans.ILLEGIBLE)
    unread.transient |= found.transient
    texts = (found.texts.get(at) or markdown.render([found.blocks.get(at, [])])[0] for at in makers)
    return [_as_prose(storable(text)) if sum(map(str.isalnum, text)) > 1 else "" for text in texts]


def _as_prose(text: str) -> str:
    """Large type in a screenshot opens no section of the document, and a fence in it no code."""
    return _MARKS.sub("", "\n".join(line for line in text.split("\n") if not fences(line))).strip()
