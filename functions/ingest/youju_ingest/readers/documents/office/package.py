"""The parts of a DOCX, PPTX or XLSX file.

The XML is read directly, since the libraries for these formats drop raised text and symbols, which makes false
figures, and show what is hidden. Tags are matched in any namespace, which also covers Strict Open XML.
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
        self._listings: dict[str, list[Element]] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._entries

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
        folder = posixpath.dirname(part)
        parts = {
            link.get("Id", ""): posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            for link in self._links(part, kind)
            if link.get("TargetMode") != "External"
        }
        # Some programs list a drawing that they never write.
        return {id: name for id, name in parts.items() if name in self or kind in ("officeDocument", "slide")}

    def addresses(self, part: str) -> dict[str | None, str]:
        """Where a part's hyperlinks lead, by id."""
        return {link.get("Id"): link.get("Target", "") for link in self._links(part, "hyperlink")}

    def _links(self, part: str, kind: str) -> list[Element]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels").lower()
        if listing not in self._listings:
            self._listings[listing] = list(self.xml(listing)) if listing in self._entries else []
        return [link for link in self._listings[listing] if link.get("Type", "").endswith(f"/{kind}")]

    def related_xml(self, part: str, kind: str) -> list[Element]:
        return [self.xml(other) for other in self.related(part, kind).values()]


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """The value of a namespaced attribute, such as w:val or r:id."""
    attributes = element.attrib if element is not None else {}
    return next((value for key, value in attributes.items() if key.endswith(f"}}{name}")), None)


def child(element: Element | None, path: str) -> Element | None:
    """The first element at a path such as `pPr/numPr`."""
    for step in path.split("/"):
        element = None if element is None else next((one for one in element if tag(one) == step), None)
    return element


def setting(element: Element | None, path: str) -> str | None:
    """The `val` of the element at a path. One that is there without it is switched on."""
    found = child(element, path)
    return None if found is None else attribute(found, "val") or found.get("val", "1")


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Descendants with these tags, not looking inside them, nor at deleted text or the copies kept for old programs."""
    for element in parent:
        if tag(element) in tags:
            yield element
        elif tag(element) not in ("Fallback", "del", "moveFrom", "pPr", "rt"):
            yield from outermost(element, *tags)
