"""DOCX as Word shows it, with tracked changes taken as accepted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

from youju.sources import Document
from youju_ingest.readers import figures
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.inline import Run, written
from youju_ingest.readers.documents.office import drawings, omml, symbols
from youju_ingest.readers.documents.office.layout import TextBox, reading_order
from youju_ingest.readers.documents.office.numbering import Numbering
from youju_ingest.readers.documents.office.package import Package, attribute, child, is_on, outermost, setting, tag
from youju_ingest.readers.figures.marks import WHOLE, Marks
from youju_ingest.readers.files import File

OBJECTS_UNREAD = "Its embedded objects, such as sheets or MathType equations, were not read. A PDF of it shows them."

_SPACING = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SHIFTS = {"superscript": 1, "subscript": -1}
_DRAWINGS = ("drawing", "pict", "object")
_REMOVED = ("del", "moveFrom")
_PIECES = ("t", "sym", "symEx", "fldChar", "instrText", "footnoteReference", "endnoteReference")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"?([^"\s]+)"?(?:\s+\\l\s+"([^"]*)")?')
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{2,3})\s+\\f\s+"([^"]*)"')
_POINTS = {"pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "px": 0.75, "": 1}


def read(file: File, package: Package, embedded: Callable[[bytes, str], str]) -> Document:
    """`embedded` gives the text of a file that the document includes whole, as programs that write reports do."""
    return figures.read(partial(_document, file, package, embedded), package.content)


def _document(file: File, package: Package, embedded: Callable[[bytes, str], str], marks: Marks) -> Document:
    body = _Body(package, embedded, marks)
    root = package.xml(package.main_part)
    blocks = list(body.blocks(root))
    top = [block[2:] for block in blocks if block.startswith("# ")]
    title = body.title or (top[0] if len(top) == 1 and blocks[0].startswith("# ") else file.name.stem)
    warning = OBJECTS_UNREAD if root.find(".//{*}OLEObject") is not None else None
    has_comments = any(map(len, package.related_xml(package.main_part, "comments")))
    has_hidden = body.has_hidden or has_comments or any(root.find(f".//{{*}}{name}") is not None for name in _REMOVED)
    return Document(file.id, "\n\n".join(blocks), title, warning=warning, has_hidden=has_hidden)


class _Body:
    def __init__(self, package: Package, embedded: Callable[[bytes, str], str], marks: Marks) -> None:
        self._marks = marks
        self._package, self._embedded, self._part = package, embedded, package.main_part
        self._addresses = {self._part: package.addresses(self._part)}
        self._styles = {attribute(one, "styleId"): one for p in package.related_xml(self._part, "styles") for one in p}
        self._numbering = Numbering(package.related_xml(self._part, "numbering"), self._styles)
        self._notes: dict[tuple[str, str | None], tuple[str, Element]] = {}
        listings = package.related(self._part, "footnotes") | package.related(self._part, "endnotes")
        for part in listings.values():
            self._addresses[part] = package.addresses(part)
            self._notes |= {
                (f"{tag(note)}Reference", attribute(note, "id")): (part, note) for note in package.xml(part)
            }
        self._looks: dict[str | None, dict[str, Element]] = {}
        self._fields: list[str] = []
        self._plain_runs = 0
        self.title = ""
        self.has_hidden = False

    def blocks(self, parent: Element) -> Iterator[str]:
        for element in outermost(parent, "p", "tbl", "altChunk", "sdt"):
            if tag(element) == "p":
                yield from filter(None, self._paragraph(element))
            elif tag(element) == "tbl":
                yield from filter(None, self._table(element))
            elif tag(element) == "sdt":
                yield from () if _is_prompt(element) else self.blocks(element)
            elif part := self._package.related(self._part, "aFChunk").get(attribute(element, "id") or ""):
                yield from filter(None, [self._embedded(self._package.content(part), part)])

    def _paragraph(self, paragraph: Element) -> Iterator[str]:
        style_id = setting(paragraph, "pPr/pStyle")
        shapes: list[Element] = []
        text = written(self._runs(paragraph, self._look(style_id), shapes)).strip()
        label = "" if child(paragraph, "pPr/rPr/del") is not None and not text else self._label(paragraph, style_id)
        if text:
            yield self._styled(text, label, [paragraph, *self._lineage(style_id)])
        # Where a shape lies on a picture is known only to Word's layout, so all of the picture counts as covered.
        drawn = (one for shape in shapes for one in outermost(shape, "wsp"))
        is_covered = any(drawings.is_cover(one) and one.find(".//{*}t") is None for one in drawn)
        yield from reading_order([box for shape in shapes for box in self._boxes(shape, is_covered)])

    def _runs(self, parent: Element, look: dict[str, Element], shapes: list[Element]) -> Iterator[Run]:
        for element in outermost(parent, "r", "hyperlink", "fldSimple", "sdt", "oMath", "oMathPara"):
            if tag(element) == "r":
                yield from self._run(element, look, shapes)
            elif tag(element).startswith("oMath"):
                yield Run(omml.linear(element))
            elif not _is_prompt(element):
                address = self._addresses[self._part].get(attribute(element, "id"), "")
                anchor = attribute(element, "anchor")
                link = f"{address}#{anchor}" if address and anchor else address or _link(attribute(element, "instr"))
                yield from (replace(run, link=link or run.link) for run in self._runs(element, look, shapes))

    def _run(self, run: Element, inherited: dict[str, Element], shapes: list[Element]) -> Iterator[Run]:
        look = inherited | self._look(setting(run, "rPr/rStyle")) | _own_look(run)
        values = {name: attribute(element, "val") or "1" for name, element in look.items()}
        if is_on(values.get("vanish")):
            self.has_hidden |= next(outermost(run, "t", *_DRAWINGS), None) is not None
            return
        shift = _SHIFTS.get(values.get("vertAlign", ""), 0)
        is_struck = is_on(values.get("strike")) or is_on(values.get("dstrike"))
        for piece in outermost(run, *_PIECES, *_SPACING, *_DRAWINGS):
            if tag(piece) in _DRAWINGS:
                shapes.append(piece)
            elif tag(piece).endswith("Reference"):
                yield Run(self._note(piece))
            elif text := self._piece(piece, _font(look.get("rFonts"))):
                self._plain_runs += bool(text.strip()) and not is_on(values.get("b"))
                yield Run(text, shift, is_struck, next(filter(None, map(_link, self._fields[-4:])), ""))

    def _piece(self, piece: Element, font: str | None) -> str:
        match tag(piece), attribute(piece, "fldCharType"):
            case "t", _:
                return symbols.shown(piece.text or "", font)
            case "sym" | "symEx", _:
                return symbols.shown(chr(int(attribute(piece, "char") or "20", 16)), attribute(piece, "font"))
            case "instrText", _ if self._fields:
                self._fields[-1] += piece.text or ""
            case "fldChar", "begin":
                self._fields.append("")
                return _form_value(child(piece, "ffData"))
            case "fldChar", "end" if self._fields:
                sign = _SYMBOL.match(self._fields.pop())
                return symbols.shown(chr(int(sign[1])), sign[2]) if sign else ""
        return _SPACING.get(tag(piece), "")

    def _note(self, reference: Element) -> str:
        """In brackets where its mark stands, so that a chunk or a quotation keeps the two together."""
        if not (found := self._notes.pop((tag(reference), attribute(reference, "id")), None)):
            return ""
        outer, (self._part, note) = self._part, found
        text = tables.flattened(self.blocks(note))
        self._part = outer
        return text and f" ({text})"

    def _boxes(self, drawing: Element, is_covered: bool) -> Iterator[TextBox]:
        parents = {inner: outer for outer in drawing.iter() for inner in outer}
        for frame in outermost(drawing, "txbxContent"):
            yield _placed("\n\n".join(self.blocks(frame)), frame, parents)
        for graphic in drawings.graphics(self._package, self._part, drawing):
            yield _placed(graphic, next(iter(drawing), drawing), parents)
        if (described := drawing.find("*/{*}docPr")) is not None and is_on(described.get("hidden")):
            self.has_hidden = True
        elif tag(drawing) != "object":
            alt = "" if described is None else described.get("descr", "")
            for element in outermost(drawing, "pic", "imagedata", "txbxContent"):
                if slot := drawings.picture(self._package, self._part, element, alt):
                    yield _placed(self._marks.mark(slot._replace(covered=(WHOLE,) * is_covered)), element, parents)

    def _lineage(self, style_id: str | None) -> list[Element]:
        styles: list[Element] = []
        while style_id and (style := self._styles.get(style_id)) is not None and style not in styles:
            styles.append(style)
            style_id = setting(style, "basedOn")
        return styles

    def _look(self, style_id: str | None) -> dict[str, Element]:
        if style_id not in self._looks:
            lineage = reversed(self._lineage(style_id))
            self._looks[style_id] = {name: one for style in lineage for name, one in _own_look(style).items()}
        return self._looks[style_id]

    def _label(self, paragraph: Element, style_id: str | None) -> str:
        styles = self._lineage(style_id)
        list_id, depth = (
            next(filter(None, (setting(one, f"pPr/numPr/{name}") for one in [paragraph, *styles])), None)
            for name in ("numId", "ilvl")
        )
        return self._numbering.label(list_id, depth, [attribute(one, "styleId") for one in styles]) if list_id else ""

    def _styled(self, text: str, label: str, lineage: list[Element]) -> str:
        """Styles are known by name and outline level, since their ids differ from one language of Word to the next."""
        one_line = " ".join(f"{label.removeprefix('-')} {text}".split())
        for element in lineage:
            name = (setting(element, "name") or "").lower()
            if name == "title":
                self.title = self.title or one_line
                return f"# {one_line}"
            if re.fullmatch(r"toc \d", name):
                return ""
            outline = setting(element, "pPr/outlineLvl")
            named = re.fullmatch(r"(?:heading|标题|標題) ?(\d)", name)
            level = int(named[1]) if named else int(outline) + 1 if outline else None
            if level and level < 10 and len(one_line) < 200:
                return f"{'#' * min(level, 6)} {one_line}"
            if level:
                break
        return f"{label} {text}".lstrip()

    def _table(self, table: Element) -> Iterator[str]:
        cells = list(outermost(table, "tc"))
        if len(cells) == 1:  # A frame around ordinary text.
            yield from self.blocks(cells[0])
            return
        grid: list[list[str]] = []
        for row in outermost(table, "tr"):
            line = [""] * min(63, int(setting(row, "trPr/gridBefore") or 0))
            for cell in outermost(row, "tc"):
                before = self._plain_runs
                text = tables.flattened(self.blocks(cell))
                text = tables.Label(text) if self._plain_runs == before else text
                if (
                    setting(cell, "tcPr/vMerge") not in (None, "restart")
                    and not text
                    and grid
                    and len(line) < len(grid[-1])
                ):
                    text = tables.Spanned(grid[-1][len(line)])
                elif setting(cell, "tcPr/hMerge") not in (None, "restart") and not text and line:
                    text = tables.Spanned(line[-1])
                line += [text, *[tables.Spanned(text)] * min(62, int(setting(cell, "tcPr/gridSpan") or 1) - 1)]
            grid.append(line)
        yield tables.render(grid)


def _own_look(element: Element) -> dict[str, Element]:
    look = child(element, "rPr")
    return {} if look is None else {tag(one): one for one in look}


def _font(fonts: Element | None) -> str | None:
    return attribute(fonts, "ascii") or attribute(fonts, "hAnsi")


def _is_prompt(control: Element) -> bool:
    """Whether a content control still shows its `Click here to enter text`."""
    return is_on(setting(control, "sdtPr/showingPlcHdr"))


def _link(instruction: str | None) -> str:
    found = _HYPERLINK.match(instruction or "")
    return "#".join(filter(None, found.groups())) if found else ""


def _form_value(field: Element | None) -> str:
    if (box := child(field, "checkBox")) is not None:
        return "☑" if is_on(setting(box, "checked") or setting(box, "default")) else "☐"
    if (choices := child(field, "ddList")) is not None:
        entries = [attribute(entry, "val") or "" for entry in outermost(choices, "listEntry")]
        return "".join(entries[int(setting(choices, "result") or setting(choices, "default") or 0) :][:1])
    return ""


def _placed(text: str, element: Element | None, parents: dict[Element, Element]) -> TextBox:
    """A box's place is its own offset plus those of the groups and the anchor around it."""
    left = top = width = height = 0.0
    while element is not None:
        style = {
            name.removeprefix("margin-"): float(number) * _POINTS[unit] * drawings.EMU_PER_POINT
            for name, number, unit in re.findall(
                r"([\w-]+):\s*(-?\d*\.?\d+)(pt|in|cm|mm|px|)", element.get("style", "")
            )
        }
        for found in (child(element, "spPr/xfrm/off"), child(element, "spPr/xfrm/ext"), child(element, "extent")):
            names = {"x": "left", "y": "top", "cx": "width", "cy": "height"}
            style |= {
                name: float(found.get(key, 0))
                for key, name in names.items()
                if found is not None and key in found.attrib
            }
        left += style.get("left", 0) + float(element.findtext("{*}positionH/{*}posOffset") or 0)
        top += style.get("top", 0) + float(element.findtext("{*}positionV/{*}posOffset") or 0)
        width, height = width or style.get("width", 0), height or style.get("height", 0)
        element = parents.get(element)
    return TextBox(text, left, top, width, height)
