"""A column of figures as a person reads it: `($1,200.50)`, `4.350,37 €`, `15%`, `1.2万元`.

Cells are read by their shape, in which every digit is a 9. A column has few shapes, however long it is.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

_CURRENCY = r"(?:[A-Z]{1,2})?[$¥€£₩₹₽₺₫฿]|USD|EUR|GBP|CNY|RMB|JPY|CHF|HKD|CAD|AUD|INR|SGD"
_SHAPE = re.compile(
    rf"(?P<before>[-−–－+(（ ]*(?:{_CURRENCY}|[￥＄])?[-−–+( \xa0]*)"
    r"(?P<digits>[.,]?9(?:[9.,'’]|[ \xa0\u202f](?=999))*+)(?P<exponent>[eE][-+]?9{1,2}(?!9))?"
    r"(?P<after>[^9(（\[*†‡¹]{0,16}?)(?P<remark> ?[(（][^()（）]+[)）]|\[9+\]|[*†‡¹]+)?"
)
# With which decimal mark the digits can be read. Thousands are grouped in threes, or in India's way.
_WITH_MARK = {
    mark: re.compile(rf"(?:9*|9{{1,3}}(?:(?:{group}99)*{group}999|(?:{group}999)+))(?:[{mark}]9+)?")
    for mark, group in ((".", r"[,'’\s]"), (",", r"[.'’\s]"))
}
_SCALES = {"万亿": 12, "千万": 7, "百万": 6, "亿": 8, "億": 8, "万": 4, "萬": 4, "千": 3, "k": 3, "thousand": 3}
_SCALES |= {"million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12, "%": -2, "‰": -3}
_MONEY_SCALES = _SCALES | {"K": 3, "m": 6, "M": 6, "b": 9, "B": 9}
_AFTER = re.compile(rf"(?:({'|'.join(_MONEY_SCALES)})(?![A-Za-z克米瓦卡伏²³/]))? ?((?:[^\W\d_]|[$¥€£₩₹₽°/])[\w°/. ]*)?")
_SAME_UNITS = {"元": "¥", "RMB": "¥", "CNY": "¥", "USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
_MAX_DIGITS = 15


@dataclass(frozen=True, slots=True)
class Form:
    """How to read the cells of one shape. `marks` are the decimal marks with which its digits make sense."""

    start: int
    end: int
    marks: str
    sign: str
    exponent: int
    unit: str
    has_remark: bool


def form_of(shape: str) -> Form | None:
    # A minus may follow a figure, but 2013- is a span of years.
    if shape == "9999-" or not (found := _SHAPE.fullmatch(shape)):
        return None
    digits = found["digits"]
    before, after = (unicodedata.normalize("NFKC", found[side]).strip() for side in ("before", "after"))
    currency = before.strip("-−–+( ")
    marks = "".join(mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(digits))
    tail = _AFTER.fullmatch(after.replace(")", "").removesuffix("-").strip())
    if (
        not (tail and marks)
        or before.count("(") != after.count(")")
        or (len(digits) > _MAX_DIGITS and not digits.strip("9"))
    ):
        return None
    scale, unit = tail[1] or "", tail[2] or ""
    if not currency and scale not in _SCALES:
        scale, unit = "", tail[0]
    if scale in ("%", "‰"):
        unit = "%"
    unit = " ".join(dict.fromkeys(_SAME_UNITS.get(one, one) for one in (currency, unit) if one))
    is_negative = any(sign in before for sign in "-−–(") or after.endswith("-")
    exponent = _MONEY_SCALES.get(scale, 0)
    if found["exponent"] and exponent:
        return None
    end = found.end("exponent" if found["exponent"] else "digits")
    return Form(found.start("digits"), end, marks, "-" * is_negative, exponent, unit, bool(found["remark"]))


def of_one_unit(forms: Mapping[str, Form], counts: Mapping[str, int]) -> tuple[str, dict[str, Form]]:
    """The commonest unit, and the forms that have it.

    Bare figures go with any currency. A word that few figures have, as in "8.04 LTS", is no unit of the others.
    """
    letters = {form.unit for form in forms.values()} & _MONEY_SCALES.keys()
    # Beside other figures, M is a million. But m is one only beside k, since it may be metres.
    others = [form for form in forms.values() if form.unit not in letters]
    if len(letters) > 1 or any(form.exponent > 0 or "".join(letters).isupper() for form in others):
        forms = {
            shape: replace(form, unit="", exponent=_MONEY_SCALES[form.unit]) if form.unit in letters else form
            for shape, form in forms.items()
        }
    units = Counter[str]()
    for shape, form in forms.items():
        units[form.unit] += counts[shape]
    are_usual = units.total() >= 2 * units[""]
    fitting = {unit for unit in units if unit and (are_usual or re.match(_CURRENCY, unit))}
    unit = max(units, key=lambda unit: (unit in fitting, units[unit]))
    alike = {"%"} if unit == "%" else {"", unit.lower().removesuffix("s")} if unit.islower() else {"", unit}
    return unit, {
        shape: form
        for shape, form in forms.items()
        if (form.unit.removesuffix("s") if form.unit.islower() else form.unit) in alike
    }


def values(cells: list[str], form: Form, mark: str) -> list[float]:
    """The cells of one shape."""
    start, end = form.start, form.end
    text = "\n".join(cells if not start and end == len(cells[0]) else [cell[start:end] for cell in cells])
    for separator in ".,'’ \xa0\u202f".replace(mark, ""):
        text = text.replace(separator, "")
    # Scaled as text, so that 7% is 0.07 and not 0.07000000000000001.
    suffix = f"e{form.exponent}" if form.exponent else ""
    text = form.sign + text.replace(",", ".").replace("\n", f"{suffix}\n{form.sign}") + suffix
    return list(map(float, text.split("\n")))
