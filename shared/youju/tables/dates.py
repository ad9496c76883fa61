"""A column of dates, in any common spelling, as ISO text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import chain

from youju.text.dates import MONTH_NAME, read_day, spellings

_TIME = (
    r"(?:(?:t|,? |(?<=日))(?P<early>[上下]午)? ?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<late>[ap]m)?(?P<zone>z|utc|[-+]\d\d:?\d\d)?)?"
)
_SPELLINGS = [
    re.compile(
        rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{spelling}(?: ?(?:星期|周).)?{_TIME}", re.IGNORECASE | re.ASCII
    )
    for spelling in chain(*spellings(alone=True))
]
_MONTH_NAME = re.compile(rf"{MONTH_NAME}\.*", re.IGNORECASE)


def names_a_month(word: str) -> bool:
    return bool(_MONTH_NAME.fullmatch(word))


def iso(cells: Iterable[str], day_first: bool) -> dict[str, str]:
    """Those that are dates. `day_first` decides 01/02/2026; with points between, the day always comes first."""
    found = {}
    for cell in cells:
        lowered = cell.lower()
        for spelling in _SPELLINGS:
            if (match := spelling.fullmatch(lowered)) and match["y"]:
                with suppress(ValueError):
                    found[cell] = _written(match.groupdict(), day_first)
                break
    return found


def _written(parts: dict[str, str], day_first: bool) -> str:
    year, month, day = read_day(parts, day_first=day_first or parts.get("either") == ".")
    hour, minute, second = int(parts["hour"] or 0), int(parts["minute"] or 0), int(parts["second"] or 0)
    if half := parts["early"] or parts["late"]:
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    moment = datetime(year or 0, month, 1 if day is None else day, hour, minute, second).isoformat(" ")
    if parts["hour"]:
        return moment + (parts["zone"] or "").strip("zutc")
    return moment[: 10 if day else 7]
