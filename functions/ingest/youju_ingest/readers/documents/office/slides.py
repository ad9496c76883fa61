"""PPTX: each slide is a page, read as it is laid out, with its speaker's notes. What the show hides is left out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

from youju.sources import PAGE_BREAK, Document
from youju_ingest.readers import figures
from youju_ingest.readers.documents.inline import linked
from youju_ingest.readers.documents.office import drawings
from youju_ingest.readers.documents.office.layout import TextBox, reading_order
from youju_ingest.readers.documents.office.package import Package, attribute, child, is_on, outermost, tag
from youju_ingest.readers.figures.marks import Area, Marks
from youju_ingest.readers.files import File

_TITLES = ("title", "ctrTitle")
_MARGINS = ("sldNum", "dt", "ftr", "hdr")


def read(file: File, package: Package) -> Document:
    return figures.read(partial(_document, file, package), package.content)


def _document(file: File, package: Package, marks: Marks) -> Document:
    parts = package.related(package.main_part, "slide")
    order = outermost(package.xml(package.main_part), "sldId")
    deck = _Deck(package, marks)
    pages = [deck.page(parts[link]) for slide in order if (link := attribute(slide, "id")) in parts]
    opening = pages[0].partition("\n")[0] if pages else ""
    title = opening[2:] if opening.startswith("# ") else file.name.stem
    return Document(file.id, PAGE_BREAK.join(pages), title, paged=True, has_hidden=deck.has_hidden)


class _Deck:
    def __init__(self, package: Package, marks: Marks) -> None:
        self._package, self._marks = package, marks
        self.has_hidden = False
        self._templates: dict[str, list[Element]] = {}

    def page(self, part: str) -> str:
        slide = self._package.xml(part)
        self.has_hidden |= bool(self._package.related(part, "comments"))
        if not is_on(slide.get("show", "1")):
            self.has_hidden = True
            return ""
        titles: list[str] = []
        blocks = reading_order(list(self._boxes(part, slide, titles)))
        for notes in self._package.related(part, "notesSlide").values():
            blocks += (box.text for box in self._boxes(notes, self._package.xml(notes), []))
        return "\n\n".join(filter(None, titles + blocks))

    def _boxes(self, part: str, parent: Element, titles: list[str]) -> Iterator[TextBox]:
        addresses = self._package.addresses(part)
        shapes = list(outermost(parent, "sp", "graphicFrame", "grpSp", "pic"))
        for at, shape in enumerate(shapes):
            kind = _placeholder(shape).get("type")
            is_hidden = any(is_on(name.get("hidden")) for name in shape.iterfind("*/{*}cNvPr"))
            self.has_hidden |= is_hidden
            if kind in _MARGINS or is_hidden:
                continue
            if tag(shape) == "pic":
                yield from self._picture(part, shape, shapes[at + 1 :])
            elif tag(shape) == "grpSp":
                yield from (_placed(box, shape) for box in self._boxes(part, shape, titles))
            elif tag(shape) == "graphicFrame":
                yield self._box(part, shape, "\n\n".join(filter(None, drawings.graphics(self._package, part, shape))))
            elif kind in _TITLES:
                title = " ".join(drawings.text(shape, addresses).split())
                titles.append(title and f"# {title}")
            else:
                address = addresses.get(attribute(child(shape, "nvSpPr/cNvPr/hlinkClick"), "id"), "")
                yield self._box(part, shape, linked(drawings.text(shape, addresses), address))

    def _picture(self, part: str, shape: Element, above: list[Element]) -> Iterator[TextBox]:
        box = self._box(part, shape, "")
        if (slot := drawings.picture(self._package, part, shape)) and box.width and box.height:
            covers = (_within(box, self._box(part, other, "")) for other in above if drawings.is_cover(other))
            covered = tuple(area for area in covers if max(area[:2]) < 1 and min(area[2:]) > 0)
            # As a point, since a picture that lies behind several texts would join them into one column.
            yield TextBox(self._marks.mark(slot._replace(covered=covered)), box.left, box.top, 0, 0)

    def _box(self, part: str, shape: Element, text: str) -> TextBox:
        """A placeholder that was never moved stands where its layout, or else the master, puts it."""
        own = _placeholder(shape)
        inherited = (
            other
            for key in ("idx", "type")
            for other in (self._inherited(part) if own else [])
            if _placeholder(other).get(key, "") == own.get(key)
        )
        for candidates in ([shape], inherited):
            for frame in (one for other in candidates for one in (child(other, "spPr/xfrm"), child(other, "xfrm"))):
                if frame is not None:
                    return TextBox(text, *_pair(frame, "off"), *_pair(frame, "ext"))
        return TextBox(text, 0, 0, 0, 0)

    def _inherited(self, part: str) -> list[Element]:
        layout = next(iter(self._package.related(part, "slideLayout").values()), "")
        if layout and layout not in self._templates:
            templates = [self._package.xml(layout), *self._package.related_xml(layout, "slideMaster")]
            self._templates[layout] = [shape for one in templates for shape in outermost(one, "sp")]
        return self._templates.get(layout, [])


def _within(outer: TextBox, box: TextBox) -> Area:
    left, top = (box.left - outer.left) / outer.width, (box.top - outer.top) / outer.height
    return left, top, left + box.width / outer.width, top + box.height / outer.height


def _placeholder(shape: Element) -> dict[str, str]:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return {} if placeholder is None else {"type": "body"} | placeholder.attrib


def _pair(frame: Element | None, name: str) -> tuple[float, float]:
    found = child(frame, name)
    stated = found.attrib if found is not None else {}
    return float(stated.get("x") or stated.get("cx") or 0), float(stated.get("y") or stated.get("cy") or 0)


def _placed(box: TextBox, group: Element) -> TextBox:
    """From a group's own coordinates to those around it."""
    frame = child(group, "grpSpPr/xfrm")
    (left, top), (inner_left, inner_top) = _pair(frame, "off"), _pair(frame, "chOff")
    x, y = (
        outer / inner if inner else 1 for outer, inner in zip(_pair(frame, "ext"), _pair(frame, "chExt"), strict=True)
    )
    moved = replace(box, left=left + (box.left - inner_left) * x, top=top + (box.top - inner_top) * y)
    return replace(moved, width=box.width * x, height=box.height * y)
