"""The details of an OpenDocument workbook's sheets."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from xml.etree.ElementTree import Element, iterparse

from youju_ingest.readers.documents.office.package import Package, attribute, child, outermost, tag
from youju_ingest.readers.documents.sheets.details import MAX_COLUMNS, MAX_ROWS, Details, Font, Place, Style
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError


def of_sheets(package: Package) -> dict[str, Details]:
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.content("META-INF/manifest.xml"):
        raise UnreadableError(ENCRYPTED, "encrypted")
    styles, found = _Styles(), {}
    if "styles.xml" in package:
        for group in package.xml("styles.xml"):
            styles.add(group)
    sheet = _Sheet("", styles)
    with package.open("content.xml") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            match event, tag(element):
                case "start", "table":
                    sheet = _Sheet(attribute(element, "name") or "", styles)
                    found[sheet.found.name] = sheet.found
                case "end", "automatic-styles":
                    styles.add(element)
                case "end", "table-column":
                    sheet.add_columns(element)
                case "end", "table-row":
                    sheet.add_rows(element)
                    element.clear()
    return found


class _Styles:
    def __init__(self) -> None:
        self._named: dict[str | None, Element] = {}
        self.of_cell = cache(lambda name: Style.of(self._code(self._stated(name, "data-style-name")), self.font(name)))

    def add(self, group: Element) -> None:
        self._named |= {name: style for style in group if (name := attribute(style, "name"))}

    def font(self, name: str | None, outer: str | None = None) -> Font:
        def stated(quality: str) -> str:
            return self._stated(name, quality) or self._stated(outer, quality)

        position = stated("text-position").partition(" ")[0]
        shift = 0 if position.rstrip("%") in ("", "0") else -1 if position.startswith(("sub", "-")) else 1
        is_struck = (stated("text-line-through-type") or stated("text-line-through-style")) not in ("", "none")
        return Font(stated("font-weight") == "bold", shift, is_struck, stated("font-name") or None)

    def _stated(self, name: str | None, quality: str) -> str:
        for _ in range(10):
            if (style := self._named.get(name)) is None:
                break
            if value := attribute(style, quality) or attribute(child(style, "text-properties"), quality):
                return value
            name = attribute(style, "parent-style-name")
        return ""

    def _code(self, name: str) -> str:
        """A data style, or the one that it has for positive numbers, as Excel's format code."""
        style = self._named.get(name)
        style = self._named.get(attribute(child(style, "map"), "apply-style-name"), style)
        if style is None or tag(style) not in ("number-style", "currency-style", "percentage-style"):
            return ""
        code = ""
        for part in style:
            if tag(part) == "number":
                is_scaled = len(part) or attribute(part, "display-factor")
                code += "0" * min(int(attribute(part, "min-integer-digits") or 0) or 1, 30) + "," * bool(is_scaled)
            elif tag(part) in ("text", "currency-symbol"):
                words = part.text or ""
                code += "%" if "%" in words and tag(style) == "percentage-style" else f'"{words}"'
        return code


class _Sheet:
    def __init__(self, name: str, styles: _Styles) -> None:
        self.found, self._styles = Details(name), styles
        self._column_styles: list[str | None] = []
        self._row = 0

    def add_columns(self, columns: Element) -> None:
        first = len(self._column_styles)
        count = min(_count(columns, "columns-repeated"), MAX_COLUMNS - first)
        self._column_styles += [attribute(columns, "default-cell-style-name")] * count
        if attribute(columns, "visibility") == "collapse":
            self.found.hide_columns(first, first + count - 1)

    def add_rows(self, row: Element) -> None:
        rows, column = range(self._row, self._row + _count(row, "rows-repeated")), 0
        for cell in row:
            columns = range(column, column := column + _count(cell, "columns-repeated"))
            if len(cell) or attribute(cell, "value-type") or attribute(cell, "formula"):
                self.found.add_cell((rows[-1], columns[-1]), None)
                for place in product(rows, columns):
                    self._add_cell(cell, place)
        # A row that a filter hides says "filter".
        if attribute(row, "visibility") == "collapse":
            self.found.hidden_rows.update(range(rows.start, min(rows.stop, MAX_ROWS)))
        self._row = rows.stop

    def _add_cell(self, cell: Element, place: Place) -> None:
        found, (row, column) = self.found, place
        style = attribute(cell, "style-name") or next(iter(self._column_styles[column : column + 1]), None)
        is_percent = attribute(cell, "value-type") == "percentage"
        found.add_cell(place, self._styles.of_cell(style) or (Style("0%") if is_percent else None))
        paragraphs = [one for one in cell if tag(one) == "p"]
        if attribute(cell, "value-type") == "string" and any(map(len, paragraphs)):
            runs = (run for one in paragraphs for run in [*_runs(one, None), (" ", None)])
            found.rich_texts[place] = [(text, self._styles.font(name, style)) for text, name in runs]
            if (link := cell.find("{*}p//{*}a")) is not None:
                found.links[place] = attribute(link, "href") or ""
        if (note := child(cell, "annotation")) is not None:
            found.notes[place] = " ".join("".join(one.itertext()) for one in outermost(note, "p"))
        if (last := (row + _count(cell, "rows-spanned") - 1, column + _count(cell, "columns-spanned") - 1)) != place:
            found.merged.append((place, last))
        if formula := attribute(cell, "formula"):  # of:=SUM([.B2:.B9])
            found.add_formula(place, re.sub(r"^\w+:=|\[\.|(?<=:)\.|\]", "", formula).replace(";", ","))


def _runs(element: Element, style: str | None) -> Iterator[tuple[str, str | None]]:
    """The texts of a paragraph, each with the name of its style."""
    style = attribute(element, "style-name") if tag(element) == "span" else style
    yield " " if tag(element) in ("s", "tab", "line-break") else element.text or "", style
    for inner in element:
        yield from _runs(inner, style)
        yield inner.tail or "", style


def _count(element: Element, name: str) -> int:
    return max(1, int(attribute(element, f"number-{name}") or 1))
