"""The details of an XLSX workbook's sheets."""

import re
from collections.abc import Iterator
from copy import copy
from xml.etree.ElementTree import Element, iterparse

from youju_ingest.readers.documents.office import drawings
from youju_ingest.readers.documents.office.package import Package, attribute, child, is_on, outermost, setting, tag
from youju_ingest.readers.documents.sheets.details import (
    BUILT_IN_FORMATS,
    Details,
    Font,
    Place,
    RichText,
    Style,
    place_of,
)

_SHIFTS = {"superscript": 1, "subscript": -1}
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*(?:,\s*"([^"]*)"\s*\)|[,)])', re.IGNORECASE)


def of_sheets(package: Package) -> dict[str, Details]:
    related = package.related_xml(package.main_part, "styles")
    styles = {str(index): style for part in related for index, style in enumerate(_styles(part))}
    rich_texts = {}
    for part in package.related(package.main_part, "sharedStrings").values():
        rich_texts = {str(at): rich for at, one in enumerate(_stream(package, part, "si")) if (rich := _rich(one))}
    parts = package.related(package.main_part, "worksheet")
    found = {}
    for sheet in outermost(package.xml(package.main_part), "sheet"):
        if (link := attribute(sheet, "id")) in parts and sheet.get("state", "visible") == "visible":
            name = sheet.get("name", "")
            found[name] = _Scan(name, styles, rich_texts).run(package, parts[link])
    return found


class _Scan:
    def __init__(self, sheet: str, styles: dict[str, Style | None], rich_texts: dict[str, RichText]) -> None:
        self._styles, self._rich_texts = styles, rich_texts
        self._found = Details(sheet)
        self._row = -1

    def run(self, package: Package, part: str) -> Details:
        found, addresses = self._found, package.addresses(part)
        filters: list[Element] = []
        for element in _stream(package, part, "row", "col", "autoFilter", "customSheetView", "hyperlink"):
            match tag(element):
                case "row":
                    self._read_row(element)
                case "col" if _is_hidden(element, "width"):
                    found.hide_columns(int(element.get("min", 1)) - 1, int(element.get("max", 1)) - 1)
                case "autoFilter":
                    filters.append(element)
                case "customSheetView" if child(element, "autoFilter") is not None:
                    filters.pop()  # A saved view's filter hides nothing now.
                case "hyperlink" if (place := place_of(element.get("ref"))) and attribute(element, "id") in addresses:
                    found.links[place] = "#".join(
                        filter(None, [addresses[attribute(element, "id")], element.get("location")])
                    )
        for table in package.related_xml(part, "table"):
            filters += table.findall("{*}autoFilter")
            if table.get("totalsRowCount") == "1" and (area := _area(table.get("ref", ""))):
                (top, left), (bottom, _) = area
                found.totals[bottom, left] = "SUBTOTAL", range(top + 1, bottom)
        for auto_filter in filters:
            if (area := _area(auto_filter.get("ref", ""))) and any(map(len, outermost(auto_filter, "filterColumn"))):
                found.keep_filtered(area[0][0], area[1][0])
        found.notes = _notes(package, part)
        for drawing in package.related(part, "drawing").values():
            shapes = (
                shape for anchor in sorted(package.xml(drawing), key=_corner) for shape in outermost(anchor, "sp")
            )
            found.boxes += (drawings.text(shape, package.addresses(drawing)) for shape in shapes)
        return found

    def _read_row(self, row: Element) -> None:
        self._row, column = int(row.get("r", self._row + 2)) - 1, -1
        for cell in row:
            self._row, column = place_of(cell.get("r")) or (self._row, column + 1)
            if len(cell):
                self._read_cell(cell, (self._row, column))
        if _is_hidden(row, "ht"):
            self._found.hidden_rows.add(self._row)

    def _read_cell(self, cell: Element, place: Place) -> None:
        self._found.add_cell(place, self._styles.get(cell.get("s", "0")))
        first = cell[0]
        if tag(first) == "f":
            if link := _LINK_FORMULA.match(first.text or ""):
                self._found.links[place] = link[1]
                self._found.link_words[place] = link[2] or link[1]
            else:
                self._found.uncalculated += cell.get("t") != "str" and not cell.findtext("{*}v")
            self._found.add_formula(place, first.text or "")
        elif rich := self._rich_texts.get(first.text or "") if cell.get("t") == "s" else _rich(first):
            self._found.rich_texts[place] = rich


def _stream(package: Package, part: str, *tags: str) -> Iterator[Element]:
    with package.open(part) as stream:
        for _, element in iterparse(stream):
            if tag(element) in tags:
                yield copy(element)
                element.clear()


def _styles(part: Element) -> Iterator[Style | None]:
    codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()}
    codes |= {one.get("numFmtId", ""): one.get("formatCode", "") for one in part.iterfind("{*}numFmts/*")}
    fonts = {str(index): font for index, font in enumerate(part.iterfind("{*}fonts/*"))}
    for style in part.iterfind("{*}cellXfs/{*}xf"):
        yield Style.of(codes.get(style.get("numFmtId", ""), ""), _font(fonts.get(style.get("fontId", "0"))))


def _font(font: Element | None) -> Font:
    shift, name = _SHIFTS.get(setting(font, "vertAlign") or "", 0), setting(font, "rFont") or setting(font, "name")
    return Font(is_on(setting(font, "b")), shift, is_on(setting(font, "strike")), name)


def _rich(text: Element) -> RichText:
    runs = ((run.findtext("{*}t", ""), child(run, "rPr")) for run in text if tag(run) == "r")
    return [(words, None if font is None else _font(font)) for words, font in runs]


def _is_hidden(line: Element, size: str) -> bool:
    return is_on(line.get("hidden")) or line.get(size) in ("0", "0.0")


def _area(reference: str) -> tuple[Place, Place] | None:
    first, last = place_of(reference), place_of(reference.rpartition(":")[2])
    return (first, last) if first and last else None


def _corner(anchor: Element) -> list[int]:
    return [int(anchor.findtext(f".//{{*}}from/{{*}}{name}") or 0) for name in ("row", "col")]


def _notes(package: Package, part: str) -> dict[Place, str]:
    """Beside a thread of comments, Excel saves a note for old versions, which the thread replaces."""
    notes: dict[Place, str] = {}
    for kind, name in (("comments", "comment"), ("threadedComment", "threadedComment")):
        texts: dict[Place, str] = {}
        for note in (note for listing in package.related_xml(part, kind) for note in outermost(listing, name)):
            if (place := place_of(note.get("ref"))) and (text := child(note, "text")) is not None:
                texts[place] = " ".join(f"{texts.get(place, '')} {''.join(text.itertext())}".split())
        notes |= texts
    return {place: text for place, text in notes.items() if text}
