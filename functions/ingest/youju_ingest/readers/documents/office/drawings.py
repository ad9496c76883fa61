"""DrawingML, which slides, sheets and Word files share: text bodies, tables, charts and SmartArt."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.inline import Run, numeral, written
from youju_ingest.readers.documents.office import omml, symbols
from youju_ingest.readers.documents.office.package import Package, attribute, child, is_on, outermost, tag
from youju_ingest.readers.documents.sheets import cells
from youju_ingest.readers.figures.marks import Slot

EMU_PER_POINT = 12_700

_SIDES = ("left", "top", "right", "bottom")
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def text(parent: Element | None, addresses: Mapping[str | None, str]) -> str:
    lines = []
    counts: Counter[int] = Counter()
    for paragraph in outermost(parent, "p") if parent is not None else []:
        if line := written(_runs(paragraph, addresses)).strip():
            lines.append(_number(child(paragraph, "pPr"), counts) + line)
    return "\n".join(lines)


def graphics(package: Package, part: str, frame: Element) -> Iterator[str]:
    """The tables, charts and SmartArt in a frame."""
    for element in outermost(frame, "tbl", "chart", "relIds", "txbxContent"):
        if tag(element) == "tbl":
            yield tables.render(_grid(element, package.addresses(part)))
        elif chart := package.related(part, "chart").get(attribute(element, "id") or ""):
            yield from _chart(package.xml(chart))
        elif diagram := package.related(part, "diagramData").get(attribute(element, "dm") or ""):
            yield text(package.xml(diagram), {})


def _runs(paragraph: Element, addresses: Mapping[str | None, str]) -> Iterator[Run]:
    for piece in outermost(paragraph, "r", "fld", "br", "oMath"):
        if tag(piece) in ("br", "oMath"):
            yield Run("\n" if tag(piece) == "br" else omml.linear(piece))
            continue
        look = child(piece, "rPr")
        stated = look.attrib if look is not None else {}
        fonts = {tag(font): font.get("typeface") for font in piece.iterfind("{*}rPr/*")}
        words = piece.findtext("{*}t", "")
        is_symbolic = symbols.is_symbolic(fonts.get("latin"))
        yield Run(
            symbols.shown(words, fonts["latin"])
            if is_symbolic
            else words.translate(symbols.private_signs(fonts.get("sym"))),
            _sign(stated.get("baseline", "0")),
            stated.get("strike", "noStrike") != "noStrike",
            addresses.get(attribute(child(look, "hlinkClick"), "id"), ""),
        )


def _sign(baseline: str) -> int:
    shift = float(baseline.rstrip("%"))
    return (shift > 0) - (shift < 0)


def _number(look: Element | None, counts: Counter[int]) -> str:
    level = int(look.get("lvl", 0)) if look is not None else 0
    numbering = child(look, "buAutoNum")
    for ended in [other for other in counts if other > level or (other == level and numbering is None)]:
        del counts[ended]
    if numbering is None:
        return ""
    counts[level] += 1
    number = int(numbering.get("startAt", 1)) + counts[level] - 1
    return f"{numeral(number, _NUMERALS.get(numbering.get('type', '')[:7], '1'))}. "


def _grid(table: Element, addresses: Mapping[str | None, str]) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in outermost(table, "tr"):
        line: list[str] = []
        for cell in outermost(row, "tc"):
            if is_on(cell.get("hMerge")) and line:
                line.append(tables.Spanned(line[-1]))
            elif is_on(cell.get("vMerge")) and grid and len(line) < len(grid[-1]):
                line.append(tables.Spanned(grid[-1][len(line)]))
            else:
                is_bold = all(run.find("{*}rPr[@b='1']") is not None for run in outermost(cell, "r"))
                line.append((tables.Label if is_bold else str)(text(cell, addresses)))
        grid.append(line)
    return grid


def _chart(chart: Element) -> Iterator[str]:
    """Its titles, and a table of the figures that it shows. Series over the same categories share one."""
    yield " / ".join(filter(None, (text(title, {}) or _name(title) for title in outermost(chart, "title"))))
    groups: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in outermost(chart, "ser"):
        categories = _points(child(series, "cat")) or _points(child(series, "xVal"))
        values = _points(child(series, "val")) or _points(child(series, "yVal"))
        groups.setdefault(tuple(categories.items()), []).append((_name(series), values))
    for names, columns in groups.items():
        labels = dict(names)
        places = sorted({at for _, values in columns for at in values})
        rows = [[labels.get(at, ""), *(values.get(at, "") for _, values in columns)] for at in places]
        yield tables.plain([["", *(name for name, _ in columns)], *rows])


def _name(element: Element) -> str:
    return " ".join(value.text or "" for value in element.iterfind("{*}tx//{*}v"))


def _points(data: Element | None) -> dict[int, str]:
    if data is None:
        return {}
    number_format = data.findtext(".//{*}formatCode")
    points: dict[int, str] = {}
    for level in list(outermost(data, "lvl")) or [data]:
        found = {int(point.get("idx", 0)): _value(point, number_format) for point in outermost(level, "pt")}
        group = ""
        for at in points:  # An outer level names only the first category of each group.
            points[at] = f"{(group := found.get(at, group))} {points[at]}".strip()
        points = points or found
    return points


def _value(point: Element, number_format: str | None) -> str:
    value = point.findtext("{*}v", "")
    with suppress(ValueError, ArithmeticError):
        if number_format and cells.is_date(number_format):
            return cells.shown(datetime(1899, 12, 30) + timedelta(float(value)), "")
        if number_format:
            return cells.shown(float(value), number_format)
    return value


def picture(package: Package, part: str, element: Element, alt: str = "") -> Slot | None:
    """A `pic`, or VML's `imagedata`. None if it is only linked to."""
    stored = attribute(child(element, "blipFill/blip"), "embed") or attribute(element, "id")
    if not (source := package.related(part, "image").get(stored or "")):
        return None
    name, extent, cut = element.find("*/{*}cNvPr"), child(element, "spPr/xfrm/ext"), child(element, "blipFill/srcRect")
    if cut is None:
        left, top, right, bottom = (_share(element.get(f"crop{side}"), 65_536) for side in _SIDES)
    else:
        left, top, right, bottom = (_share(cut.get(side[0]), 100_000) for side in _SIDES)
    width, height = (float(extent.get(key, 0)) / EMU_PER_POINT if extent is not None else 0 for key in ("cx", "cy"))
    alt = alt or (name.get("descr", "") if name is not None else "")
    return Slot(source, alt, (width, height) if width else None, (left, top, 1 - right, 1 - bottom))


def is_cover(shape: Element) -> bool:
    """Whether it is an opaque rectangle, such as people lay over a secret in a screenshot."""
    outline, fill = child(shape, "spPr/prstGeom"), child(shape, "spPr/solidFill")
    if outline is None or outline.get("prst") not in ("rect", "roundRect") or child(shape, "spPr/noFill") is not None:
        return False
    return child(shape, "style/fillRef") is not None if fill is None else fill.find("*/{*}alpha") is None


def _share(value: str | None, whole: int) -> float:
    """As `25000` or `25%`, and in VML as `16384f` or `.25`."""
    value = value or "0"
    share = float(value.rstrip("%f")) / (100 if value.endswith("%") else 1 if "." in value else whole)
    return max(0, share)
