"""EPUB books: the chapters in their order, each read as the HTML that it is."""

import io
import posixpath
from urllib.parse import unquote

from youju.sources import Document
from youju_ingest.readers.documents import html
from youju_ingest.readers.documents.office.package import Package
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File
from youju_ingest.readers.limits import MAX_TEXT_BYTES, check_size


def read(file: File, package: Package) -> Document:
    listing = next(package.xml("META-INF/container.xml").iterfind(".//{*}rootfile")).get("full-path", "")
    book = package.xml(listing)
    parts = {
        item.get("id"): posixpath.normpath(posixpath.join(posixpath.dirname(listing), unquote(item.get("href", ""))))
        for item in book.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    order = dict.fromkeys(parts[name] for item in book.iterfind("{*}spine/*") if (name := item.get("idref")) in parts)
    locked = package.content("META-INF/encryption.xml").decode() if "META-INF/encryption.xml" in package else ""
    chapters, size, has_hidden = [], 0, False
    for part in order:
        if part in unquote(locked):
            raise UnreadableError("The book is encrypted against copying (DRM). Give a copy without it.", "encrypted")
        content = package.content(part)
        check_size(size := size + len(content), MAX_TEXT_BYTES, "The text")
        chapters.append(html.to_markdown(markup := File.from_stream(io.BytesIO(content), part).text()))
        has_hidden |= html.hides(markup)
    title = " ".join(book.findtext("{*}metadata//{*}title", "").split())
    return Document(file.id, "\n\n".join(filter(None, chapters)), title or file.name.stem, has_hidden=has_hidden)
