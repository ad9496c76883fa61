"""PPTX: each slide is a page, with its tables, grouped shapes, SmartArt and speaker's notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from youju.sources import PAGE_BREAK, Document
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.office import Package, attribute, outermost, tag
from youju_ingest.readers.files import File

_TITLES = ("title", "ctrTitle")
_MARGINS = ("sldNum", "dt", "ftr", "hdr")


def read(file: File, package: Package) -> Document:
    parts = package.related(package.main_part, "slide")
    order = outermost(package.xml(package.main_part), "sldId")
    pages = [_slide(package, parts[link]) for slide in order if (link := attribute(slide, "id")) in parts]
    opening = pages[0].partition("\n")[0] if pages else ""
    title = opening[2:] if opening.startswith("# ") else file.name.stem
    return Document(file.id, PAGE_BREAK.join(pages), title, paged=True)


def _slide(package: Package, part: str) -> str:
    blocks = list(_shapes(package.xml(part)))
    blocks += map(_text, package.related_xml(part, "diagramData"))
    blocks += (block for notes in package.related_xml(part, "notesSlide") for block in _shapes(notes))
    return "\n\n".join(filter(None, blocks))


def _shapes(slide: Element) -> Iterator[str]:
    for shape in sorted(outermost(slide, "sp", "tbl"), key=lambda shape: _placeholder(shape) not in _TITLES):
        if tag(shape) == "tbl":
            yield tables.render(_grid(shape))
        elif _placeholder(shape) in _TITLES:
            title = " ".join(_text(shape).split())
            yield title and f"# {title}"
        elif _placeholder(shape) not in _MARGINS:
            yield _text(shape)


def _placeholder(shape: Element) -> str | None:
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type")


def _text(parent: Element) -> str:
    paragraphs = (
        "".join("\n" if tag(piece) == "br" else piece.text or "" for piece in outermost(paragraph, "t", "br")).strip()
        for paragraph in outermost(parent, "p")
    )
    return "\n".join(filter(None, paragraphs))


def _grid(table: Element) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in outermost(table, "tr"):
        line: list[str] = []
        for cell in outermost(row, "tc"):
            if cell.get("hMerge") in ("1", "true") and line:
                line.append(tables.Spanned(line[-1]))
            elif cell.get("vMerge") in ("1", "true") and grid and len(line) < len(grid[-1]):
                line.append(tables.Spanned(grid[-1][len(line)]))
            else:
                line.append(_text(cell))
        grid.append(line)
    return grid
