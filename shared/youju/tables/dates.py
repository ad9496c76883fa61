"""A column of dates, in any common spelling, as ISO text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}
_DAY, _NAME, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>[12]\d{3})"
_ANY_YEAR = r"(?P<y>[12]\d{3}|\d\d)"
_TIME = (
    r"(?:(?:t|,? |(?<=日))(?P<early>[上下]午)? ?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<late>[ap]m)?(?P<zone>z|utc|[-+]\d\d:?\d\d)?)?"
)
_SPELLINGS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{spelling}(?: ?(?:星期|周).)?{_TIME}")
    for spelling in (
        rf"{_YEAR} ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>\d\d?) ?[日号]?",
        rf"(?P<a>\d\d?)(?P<mark>[-/]|\.(?=\d\d\.|\d\.\d{{4}}))(?P<b>\d\d?)(?P=mark){_ANY_YEAR}",
        rf"{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_ANY_YEAR}",
        rf"{_NAME}[- ]{_DAY}[-, ]+{_YEAR}",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        rf"{_YEAR}(?:年 ?(?=.*月)|[-/](?=\d\d$))(?P<m>\d\d?) ?(?:月份?)?",
        rf"{_NAME}[-, ]+{_YEAR}",
    )
]


def names_a_month(word: str) -> bool:
    return word.lower().rstrip(".") in _MONTH_NUMBERS


def iso(cells: Iterable[str], day_first: bool) -> dict[str, str]:
    """Those that are dates. `day_first` decides 01/02/2026; with points between, the day always comes first."""
    found = {}
    for cell in cells:
        lowered = cell.lower()
        if match := next(filter(None, (spelling.fullmatch(lowered) for spelling in _SPELLINGS)), None):
            with suppress(ValueError):
                found[cell] = _written(match.groupdict(), day_first)
    return found


def _written(parts: dict[str, str], day_first: bool) -> str:
    if "a" in parts:
        parts["d"], parts["m"] = (parts[one] for one in ("ab" if day_first or parts["mark"] == "." else "ba"))
    year, hour = int(parts["y"]), int(parts["hour"] or 0)
    if year < 100:
        year += 2000 if year < 50 else 1900
    if half := parts["early"] or parts["late"]:
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    month, day = int(_MONTH_NUMBERS.get(parts["m"], parts["m"])), int(parts.get("d", 1))
    moment = datetime(year, month, day, hour, int(parts["minute"] or 0), int(parts["second"] or 0)).isoformat(" ")
    if parts["hour"]:
        return moment + (parts["zone"] or "").strip("zutc")
    return moment[: 10 if "d" in parts else 7]
