"""DOCX: headings, lists, tables, text boxes and footnotes, with tracked changes taken as accepted."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from youju.sources import Document
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.office import Package, attribute, outermost, tag
from youju_ingest.readers.files import File

_SPACING = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read(file: File, package: Package) -> Document:
    main = package.main_part
    styles = {attribute(style, "styleId"): style for part in package.related_xml(main, "styles") for style in part}
    notes = package.related_xml(main, "footnotes") + package.related_xml(main, "endnotes")
    body = _Body(styles)
    blocks = [block for part in [package.xml(main), *notes] for block in body.blocks(part)]
    top = [block[2:] for block in blocks if block.startswith("# ")]
    title = body.title or (top[0] if len(top) == 1 and blocks[0].startswith("# ") else file.name.stem)
    return Document(file.id, "\n\n".join(blocks), title)


def _setting(element: Element, path: str) -> str | None:
    return attribute(element.find("/".join(f"{{*}}{step}" for step in path.split("/"))), "val")


class _Body:
    def __init__(self, styles: dict[str | None, Element]) -> None:
        self._styles = styles
        self.title = ""

    def blocks(self, parent: Element) -> Iterator[str]:
        for element in outermost(parent, "p", "tbl"):
            yield from filter(None, self._paragraph(element) if tag(element) == "p" else self._table(element))

    def _paragraph(self, paragraph: Element) -> Iterator[str]:
        pieces = list(outermost(paragraph, "t", "txbxContent", *_SPACING))
        text = "".join(
            piece.text or "" if tag(piece) == "t" else _SPACING.get(tag(piece), "") for piece in pieces
        ).strip()
        if text:
            yield self._styled(text, paragraph)
        for piece in pieces:
            if tag(piece) == "txbxContent":
                yield from self.blocks(piece)

    def _styled(self, text: str, paragraph: Element) -> str:
        """Styles are known by name and outline level, since their ids differ from one language of Word to the next."""
        one_line = " ".join(text.split())
        listed = False
        for element in self._with_styles(paragraph):
            name = (_setting(element, "name") or "").lower()
            if name == "title":
                self.title = self.title or one_line
                return f"# {one_line}"
            if re.fullmatch(r"toc \d", name):
                return ""
            outline = _setting(element, "pPr/outlineLvl")
            named = re.fullmatch(r"(?:heading|标题|標題) ?(\d)", name)
            level = int(named[1]) if named else int(outline) + 1 if outline else None
            if level and level < 10 and len(one_line) < 200:
                return f"{'#' * min(level, 6)} {one_line}"
            listed = listed or _setting(element, "pPr/numPr/numId") not in (None, "0")
            if level:
                break
        return f"- {text}" if listed else text

    def _with_styles(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        style_id, seen = _setting(paragraph, "pPr/pStyle"), set()
        while style_id and style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = _setting(self._styles[style_id], "basedOn")

    def _table(self, table: Element) -> Iterator[str]:
        cells = list(outermost(table, "tc"))
        if len(cells) == 1:  # A frame around ordinary text.
            yield from self.blocks(cells[0])
            return
        grid: list[list[str]] = []
        for row in outermost(table, "tr"):
            line = [""] * min(63, int(_setting(row, "trPr/gridBefore") or 0))
            for cell in outermost(row, "tc"):
                text = " ".join(_unmarked(block) for block in self.blocks(cell))
                merged = cell.find("{*}tcPr/{*}vMerge") is not None and _setting(cell, "tcPr/vMerge") != "restart"
                if merged and not text and grid and len(line) < len(grid[-1]):
                    text = tables.Spanned(grid[-1][len(line)])
                line += [text, *[tables.Spanned(text)] * min(62, int(_setting(cell, "tcPr/gridSpan") or 1) - 1)]
            grid.append(line)
        yield tables.render(grid)


def _unmarked(block: str) -> str:
    """A heading or a table inside a cell, as the cell's plain text."""
    if block.startswith("| "):
        return "; ".join(
            line.strip("| ").replace(" | ", ", ") for line in block.split("\n") if not line.startswith("| ---")
        )
    return re.sub("^#+ ", "", block)
