"""The parts of a DOCX, PPTX or XLSX file.

The XML is read directly: python-docx and python-pptx leave out text boxes, content controls, tracked insertions,
footnotes and SmartArt. Tags are matched in any namespace, which also covers Strict Open XML.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from youju_ingest.readers.limits import MAX_DOCUMENT_BYTES, MAX_TEXT_BYTES, check_size


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._entries = {entry.filename.lower(): entry for entry in archive.infolist()}

    @cached_property
    def main_part(self) -> str:
        return next(iter(self.related("", "officeDocument").values()), "")

    def open(self, part: str, limit: int = MAX_DOCUMENT_BYTES) -> IO[bytes]:
        entry = self._entries[part.lower()]
        check_size(entry.file_size, limit, "The document's content")
        return self._archive.open(entry)

    def content(self, part: str) -> bytes:
        with self.open(part, MAX_TEXT_BYTES) as stream:
            return stream.read()

    def xml(self, part: str) -> Element:
        return fromstring(self.content(part))

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by the id that it uses for them."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing.lower() not in self._entries:
            return {}
        return {
            link.get("Id", ""): posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            for link in self.xml(listing)
            if link.get("Type", "").endswith(f"/{kind}") and link.get("TargetMode") != "External"
        }

    def related_xml(self, part: str, kind: str) -> list[Element]:
        return [self.xml(other) for other in self.related(part, kind).values()]


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """The value of a namespaced attribute, such as w:val or r:id."""
    attributes = element.attrib if element is not None else {}
    return next((value for key, value in attributes.items() if key.endswith(f"}}{name}")), None)


def outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Descendants with these tags, not looking inside them, nor at deleted text or the copies kept for old programs."""
    for child in parent:
        if tag(child) in tags:
            yield child
        elif tag(child) not in ("Fallback", "del", "moveFrom", "pPr", "rt"):
            yield from outermost(child, *tags)
