"""What a reference shows besides words: its file, its page, and the pictures in its passage."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sources.originals import Originals, SourceFiles
from youju.originals.addresses import Citation, locate, original_url, page_url, picture_url
from youju.sources import PAGE_BREAK
from youju.text.sentences import sentences
from youju_chat.schemas import PictureLink, Reference

_TELLING_CHARS = 6
_BEFORE_HEADING = re.compile(r"(?m)^(?=#+ )")


class CitedPassage(Reference):
    """A reference with what places it in its file: the whole passage, and the quotes that back the answer."""

    text: str = Field(exclude=True)
    quotes: Sequence[str] = Field(exclude=True)


def with_originals(references: Sequence[Reference], answer: str, caller: Caller, database: Database) -> list[Reference]:
    """The references with the addresses that this caller may open. It takes one query, and none for chats."""
    wanted = [each for each in references if each.kind in ("chunk", "table")]
    found = Originals(database).find([(each.knowledge, each.source_id, each.page or 1) for each in wanted])
    fields = {each.index: _addresses(each, files, answer, caller) for each, files in zip(wanted, found, strict=True)}
    return [reference.model_copy(update=fields.get(reference.index)) for reference in references]


def _addresses(reference: Reference, files: SourceFiles, answer: str, caller: Caller) -> dict[str, Any]:
    place, original = (reference.knowledge, reference.source_id), files.original
    is_open = original and original.opens_to(caller)
    fields: dict[str, Any] = {"original_url": original_url(*place) if is_open else None}
    if not isinstance(reference, CitedPassage):
        return fields
    repeated = (each for each in sentences(reference.snippet) if len(each) > _TELLING_CHARS and each in answer)
    quotes = reference.quotes or (list(repeated) if original or files.pictures else [])
    if original and original.has_pages and original.shows_to(caller):
        citation = Citation.of(original.page_text, reference.snippet, quotes)
        if citation.passage or is_open:
            fields["page_image_url"] = page_url(*place, reference.page or 1, citation.token(original))
    return fields | {"pictures": _pictures(reference, quotes, files) if files.pictures else []}


def _pictures(passage: CitedPassage, quotes: Sequence[str], files: SourceFiles) -> list[PictureLink]:
    """Of a passage that spans several sections, those in the sections that are quoted."""
    text, alts = files.text, {}
    sections = _BEFORE_HEADING.split(passage.text)
    page = sum(len(each) + 1 for each in text.split(PAGE_BREAK)[: (passage.page or 1) - 1])
    # The same words may stand under several headings, each time with another picture.
    heading = max(page, text.find(f"# {passage.section.rpartition(' > ')[2]}\n", page))
    for section in [each for each in sections if any(quote.strip() in each for quote in quotes)] or sections:
        for start, end in locate(text, section, heading if section.strip() in text[heading:] else page):
            # A picture without words counts where only white space parts it from the passage.
            low = start if text[start] == "#" else len(text[:start].rstrip(" \n"))
            high = len(text) - len(text[end:].lstrip(" \n"))
            for picture in files.pictures:
                if low <= picture.start == picture.end <= high or (picture.start < end and picture.end > start):
                    alts[picture.digest] = picture.alt
    return [PictureLink(url=picture_url(passage.knowledge, digest), alt=alt) for digest, alt in alts.items()]
