"""The numbers that Word shows before clauses and headings, which the file does not hold but only describes."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from youju_ingest.readers.documents.inline import numeral
from youju_ingest.readers.documents.office import symbols
from youju_ingest.readers.documents.office.package import attribute, child, is_on, outermost, setting

_LETTERS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
}


class Numbering:
    """Counts as it is asked, so it must see the paragraphs in order."""

    def __init__(self, parts: list[Element], styles: Mapping[str | None, Element]) -> None:
        self._lists = {attribute(one, "numId"): one for part in parts for one in outermost(part, "num")}
        self._schemes = {attribute(one, "abstractNumId"): one for p in parts for one in outermost(p, "abstractNum")}
        self._styles = styles
        self._levels: dict[str, tuple[str | None, dict[int, Element]]] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._restarts: dict[str, dict[int, int]] = {}

    def label(self, list_id: str, depth: str | None, style_ids: list[str | None]) -> str:
        """`2.1`, `第三条`, or `-` for a bullet. Without a depth, the level is the one tied to the paragraph's style."""
        if list_id not in self._lists:
            return "" if list_id == "0" else "-"
        scheme, levels = self._levels.get(list_id) or self._resolve(list_id)
        tied = (at for style in style_ids for at, one in levels.items() if style and setting(one, "pStyle") == style)
        at = int(depth) if depth else next(tied, 0)
        level = levels.get(at)
        # Lists of one scheme count on from one another, unless one states a new start.
        counts = self._counts.setdefault(scheme, {})
        for outer in range(min(at, 9)):
            counts.setdefault(outer, _start(levels.get(outer)))
        counts[at] = self._restarts[list_id].pop(at, counts[at] + 1 if at in counts else _start(level))
        for inner in [inner for inner in counts if at < inner]:
            if at < int(setting(levels.get(inner), "lvlRestart") or inner):
                del counts[inner]
        pattern = attribute(child(level, "lvlText"), "val") or ""
        if level is None or _format(level) == "bullet":
            sign = symbols.shown(pattern, attribute(child(level, "rPr/rFonts"), "ascii"))
            return f"- {sign}" if sign in ("☐", "☑", "☒") else "-"

        def number(found: re.Match[str]) -> str:
            other = int(found[1]) - 1
            kind = "decimal" if is_on(setting(level, "isLgl")) else _format(levels.get(other))
            return _written(counts.get(other, _start(levels.get(other))), kind)

        return re.sub("%([1-9])", number, pattern).strip()

    def _resolve(self, list_id: str) -> tuple[str | None, dict[int, Element]]:
        own = self._lists[list_id]
        scheme = setting(own, "abstractNumId")
        if style := setting(self._schemes.get(scheme), "numStyleLink"):
            scheme = setting(self._lists.get(setting(self._styles.get(style), "pPr/numPr/numId")), "abstractNumId")
        levels = {
            _depth(one): one for owner in (self._schemes.get(scheme, own), own) for one in outermost(owner, "lvl")
        }
        starts = {_depth(one): setting(one, "startOverride") for one in outermost(own, "lvlOverride")}
        self._restarts[list_id] = {at: int(start) for at, start in starts.items() if start}
        self._levels[list_id] = scheme, levels
        return scheme, levels


def _depth(level: Element) -> int:
    return int(attribute(level, "ilvl") or 0)


def _start(level: Element | None) -> int:
    return int(setting(level, "start") or level is None)


def _format(level: Element | None) -> str:
    found = level.findall(".//{*}numFmt") if level is not None else []
    return (attribute(found[-1], "val") if found else None) or "decimal"


def _written(number: int, kind: str) -> str:
    series = _SERIES.get(kind.removesuffix("Chinese"), "")
    if 0 < number <= len(series):
        return series[number - 1]
    if re.match("chinese|taiwanese|japanese|ideographLegal|ideographDigital", kind) and 0 < number < 10_000:
        return _chinese(number, "Legal" in kind)
    return {"none": "", "decimalZero": f"{number:02}"}.get(kind, numeral(number, _LETTERS.get(kind, "1")))


def _chinese(number: int, is_formal: bool) -> str:
    digits, units = ("零壹贰叁肆伍陆柒捌玖", "仟佰拾 ") if is_formal else ("零一二三四五六七八九", "千百十 ")
    places = (digits[int(digit)] + unit * (digit != "0") for digit, unit in zip(f"{number:04}", units, strict=True))
    return re.sub("^一十", "十", re.sub("零+", "零", "".join(places)).strip("零 "))
