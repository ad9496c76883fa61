"""Web pages: their main content, without scripts and navigation."""

import re

from youju import isolation
from youju.sources import Document
from youju_ingest.readers.documents.fields import described
from youju_ingest.readers.files import File

_SUFFIXES = {".html", ".htm", ".xhtml", ".xht"}
_OPENING = re.compile(
    r"\s*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+<(?:!doctype\s+html|html|head|body|table)\b", re.I | re.S
)


def recognises(file: File, head: str) -> bool:
    return file.suffix in _SUFFIXES or (file.suffix not in (".md", ".mdx") and bool(_OPENING.match(head)))


def read(file: File) -> Document:
    return read_page(file.text(), file.id, name=file.name.stem)


def read_page(markup: str, id: str, url: str | None = None, name: str = "") -> Document:
    """`url` and `name` stand in where the page states no address or title."""
    text, fields = isolation.call(_page, markup, url)
    heading = re.search(r"^# (.+)", text, re.MULTILINE)
    return described(Document(id, text, heading[1] if heading else name), fields)


def to_markdown(fragment: str) -> str:
    """For HTML inside another format, where all that shows is content."""
    return isolation.call(_fragment, fragment)


def _page(markup: str, url: str | None) -> tuple[str, dict[str, str | None]]:
    from youju_ingest.readers.documents.html import blocks, content

    page = content.parse(markup)
    fields = content.description(page)
    fields["url"] = fields["url"] or url
    return blocks.Converter(fields["url"]).text(content.main(page)), fields


def _fragment(markup: str) -> str:
    from youju_ingest.readers.documents.html import blocks, content

    return blocks.Converter().text(content.shown(content.parse(markup)))
