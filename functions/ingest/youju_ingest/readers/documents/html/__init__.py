"""Web pages: their main content, without scripts and navigation."""

import re
from functools import partial

from youju import isolation
from youju.sources import Document
from youju.text import outline
from youju_ingest.readers import figures
from youju_ingest.readers.documents.fields import described
from youju_ingest.readers.figures import relative
from youju_ingest.readers.figures.marks import Marks, Slot
from youju_ingest.readers.files import File

_SUFFIXES = {".html", ".htm", ".xhtml", ".xht"}
_OPENING = re.compile(
    r"\s*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+<(?:!doctype\s+html|html|head|body|table)\b", re.I | re.S
)
_HIDING = re.compile(r"<!--\s*+[^\[<-]|<\w[^<>]*?(?:\shidden[\s>=/]|display:\s*none)", re.I)


def recognises(file: File, head: str) -> bool:
    return file.suffix in _SUFFIXES or (file.suffix not in (".md", ".mdx") and bool(_OPENING.match(head)))


def read(file: File) -> Document:
    page = partial(read_page, file.text(), file.id, None, file.name.stem)
    return figures.read(page, partial(relative.content, file))


def read_page(markup: str, id: str, url: str | None = None, name: str = "", marks: Marks | None = None) -> Document:
    """`url` and `name` stand in where the page states no address or title."""
    marks = marks or Marks()
    text, fields, marks.met[:] = isolation.call(_page, markup, url, marks)
    if not fields["title"]:
        headings = (block.text for block in outline.blocks(text) if block.kind == "heading")
        name = next((heading[2:] for heading in headings if heading.startswith("# ")), name)
    return described(Document(id, text, name, has_hidden=hides(markup)), fields)


def hides(markup: str) -> bool:
    """Whether it has a comment or a hidden element. It errs towards yes, as for a tab that is only closed."""
    return bool(_HIDING.search(markup))


def to_markdown(fragment: str) -> str:
    """For HTML inside another format, where all that shows is content."""
    return isolation.call(_fragment, fragment)


def _page(markup: str, url: str | None, marks: Marks) -> tuple[str, dict[str, str | None], list[Slot]]:
    from youju_ingest.readers.documents.html import blocks, content

    page = content.parse(markup)
    fields = content.description(page)
    fields["url"] = fields["url"] or url
    return blocks.Converter(fields["url"], marks).text(content.main(page)), fields, marks.met


def _fragment(markup: str) -> str:
    from youju_ingest.readers.documents.html import blocks, content

    return blocks.Converter().text(content.shown(content.parse(markup)))
