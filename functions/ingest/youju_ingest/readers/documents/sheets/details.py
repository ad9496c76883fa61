"""What calamine does not give of an XLSX sheet: number formats, bold, struck and raised text, links, notes, boxes."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, iterparse

from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.inline import Run, linked, written
from youju_ingest.readers.documents.office import drawings, symbols
from youju_ingest.readers.documents.office.package import Package, attribute, child, is_on, outermost, setting, tag
from youju_ingest.readers.documents.sheets.cells import shown
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.limits import MAX_SHEET_CELLS

Place = tuple[int, int]

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_SHIFTS = {"superscript": 1, "subscript": -1}
_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*(?:,\s*"([^"]*)"\s*\)|[,)])', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Style:
    number_format: str = ""
    is_bold: bool = False
    font: Element | None = None


_PLAIN = _Style()


@dataclass(slots=True)
class Details:
    """Of one sheet. `uncalculated` counts the formulas that were saved without a result."""

    styles: dict[Place, _Style] = field(default_factory=dict)
    rich_texts: dict[Place, Element] = field(default_factory=dict)
    links: dict[Place, str] = field(default_factory=dict)
    link_words: dict[Place, str] = field(default_factory=dict)
    notes: dict[Place, str] = field(default_factory=dict)
    boxes: list[str] = field(default_factory=list)
    uncalculated: int = 0

    def text(self, value: object, place: Place) -> str:
        style = self.styles.get(place, _PLAIN)
        text = shown(value, style.number_format)
        if text.startswith(("=DISPIMG(", "=_xlfn.DISPIMG(")):  # How WPS keeps a picture in a cell.
            text = ""
        if (rich := self.rich_texts.get(place)) is not None:
            runs = ((run.findtext("{*}t", ""), child(run, "rPr")) for run in outermost(rich, "r"))
            text = written(_run(words, style.font if font is None else font) for words, font in runs)
        elif style.font is not None:
            text = written([_run(text, style.font)])
        if place in self.links:
            text = linked(text or self.link_words.get(place, ""), self.links[place])
        if place in self.notes:
            text = f"{text} ({self.notes[place]})"
        return tables.Label(text) if style.is_bold else text


def of_sheets(package: Package) -> dict[str, Details]:
    """Refuses a sheet that is too large for calamine."""
    styles = [style for part in package.related_xml(package.main_part, "styles") for style in _styles(part)]
    rich_texts = {}
    for part in package.related(package.main_part, "sharedStrings").values():
        rich_texts = {str(at): one for at, one in enumerate(_stream(package, part, "si")) if _is_rich(one)}
    parts = package.related(package.main_part, "worksheet")
    found = {}
    for sheet in outermost(package.xml(package.main_part), "sheet"):
        if (link := attribute(sheet, "id")) in parts and sheet.get("state", "visible") == "visible":
            name = sheet.get("name", "")
            found[name] = _Scan(name, styles, rich_texts).run(package, parts[link])
    return found


class _Scan:
    def __init__(self, sheet: str, styles: list[_Style], rich_texts: dict[str, Element]) -> None:
        self._sheet, self._rich_texts = sheet, rich_texts
        self._styles = {str(index): style for index, style in enumerate(styles) if style != _PLAIN}
        self._found = Details()
        self._rows = self._columns = 0

    def run(self, package: Package, part: str) -> Details:
        addresses = package.addresses(part)
        row = -1
        for element in _stream(package, part, "row", "hyperlink"):
            if tag(element) == "row":
                row, column = int(element.get("r", row + 2)) - 1, -1
                for cell in element:
                    row, column = _place(cell.get("r")) or (row, column + 1)
                    if len(cell):
                        self._cell(cell, (row, column))
            elif (place := _place(element.get("ref"))) and (address := addresses.get(attribute(element, "id"))):
                self._found.links[place] = "#".join(filter(None, [address, element.get("location")]))
        self._found.notes = _notes(package, part)
        for drawing in package.related(part, "drawing").values():
            shapes = (
                shape for anchor in sorted(package.xml(drawing), key=_corner) for shape in outermost(anchor, "sp")
            )
            self._found.boxes += (drawings.text(shape, package.addresses(drawing)) for shape in shapes)
        return self._found

    def _cell(self, cell: Element, place: Place) -> None:
        self._rows, self._columns = max(self._rows, place[0] + 1), max(self._columns, place[1] + 1)
        # calamine allocates the whole rectangle, so one stray cell far away would exhaust the memory.
        if self._rows * self._columns > MAX_SHEET_CELLS:
            raise UnreadableError(
                f'The sheet "{self._sheet}" reaches {cell.get("r", f"row {self._rows}")}, past the limit of '
                f"{MAX_SHEET_CELLS:,} cells. Delete stray cells or split the sheet."
            )
        if style := self._styles.get(cell.get("s", "0")):
            self._found.styles[place] = style
        first = cell[0]
        if tag(first) == "f":
            if link := _LINK_FORMULA.match(first.text or ""):
                self._found.links[place] = link[1]
                self._found.link_words[place] = link[2] or link[1]
            else:
                self._found.uncalculated += cell.get("t") != "str" and not cell.findtext("{*}v")
        elif cell.get("t") == "s" and first.text in self._rich_texts:
            self._found.rich_texts[place] = self._rich_texts[first.text]
        elif _is_rich(first):
            self._found.rich_texts[place] = first


def _stream(package: Package, part: str, *tags: str) -> Iterator[Element]:
    with package.open(part) as stream:
        for _, element in iterparse(stream):
            if tag(element) in tags:
                yield copy(element)
                element.clear()


def _styles(part: Element) -> Iterator[_Style]:
    codes = _BUILT_IN_FORMATS | {
        one.get("numFmtId", ""): one.get("formatCode", "") for one in part.iterfind("{*}numFmts/*")
    }
    fonts = {str(index): font for index, font in enumerate(part.iterfind("{*}fonts/*"))}
    for style in part.iterfind("{*}cellXfs/{*}xf"):
        font = fonts.get(style.get("fontId", "0"))
        code = codes.get(style.get("numFmtId", ""), "")
        yield _Style(
            code * (code != "General"), is_on(setting(font, "b")), font if _run("m", font) != Run("m") else None
        )


def _run(text: str, font: Element | None) -> Run:
    words = symbols.shown(text, setting(font, "rFont") or setting(font, "name"))
    return Run(words, _SHIFTS.get(setting(font, "vertAlign") or "", 0), is_on(setting(font, "strike")))


def _is_rich(text: Element) -> bool:
    return any(tag(run) == "r" for run in text)


def _place(reference: str | None) -> Place | None:
    if not (found := _REFERENCE.match(reference or "")):
        return None
    column = 0
    for letter in found[1]:
        column = column * 26 + ord(letter) - 64
    return int(found[2]) - 1, column - 1


def _corner(anchor: Element) -> list[int]:
    return [int(anchor.findtext(f".//{{*}}from/{{*}}{name}") or 0) for name in ("row", "col")]


def _notes(package: Package, part: str) -> dict[Place, str]:
    """Beside a thread of comments, Excel saves a note for old versions, which the thread replaces."""
    notes: dict[Place, str] = {}
    for kind, name in (("comments", "comment"), ("threadedComment", "threadedComment")):
        texts: dict[Place, str] = {}
        for note in (note for listing in package.related_xml(part, kind) for note in outermost(listing, name)):
            if (place := _place(note.get("ref"))) and (text := child(note, "text")) is not None:
                texts[place] = " ".join(f"{texts.get(place, '')} {''.join(text.itertext())}".split())
        notes |= texts
    return {place: text for place, text in notes.items() if text}
