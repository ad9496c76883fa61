"""The dates and times of day that a text states."""

import re
from dataclasses import dataclass

from youju.text.dates import MONTH_NAME, Day, month_number, numeral, read_day, spellings

_SPELLINGS = spellings()
_DATES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        *(rf"(?<![\w.]){spelling}(?:T(?=\d)|\b)" for spelling in (*_SPELLINGS.numeric, *_SPELLINGS.english)),
        *_SPELLINGS.chinese,
    )
]
_SMALL = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3})"
_TIMES = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        r"(?<![\w:.])(?P<h>[012]?\d)(?:[:.](?P<min>[0-5]\d))? ?(?P<half_day>[ap])\.?m\b",
        rf"(?P<half_day>[上下中]午|[早晚]上|凌晨|傍晚) ?(?P<h>{_SMALL}) ?[点时:]钟?(?: ?(?P<min>半|{_SMALL}) ?分?)?",
        r"(?<![\w:.])(?P<h>[012]?\d):(?P<min>[0-5]\d)(?::[0-5]\d)?(?![\d:])",
        r"(?<![\d.])(?P<h>[012]?\d) ?点 ?(?P<min>半|[0-5]?\d(?= ?分))",
    )
]
_MONTH_ALONE = re.compile(rf"\b{MONTH_NAME}\b", re.ASCII)


@dataclass(frozen=True, slots=True)
class Date:
    """03/05/2026 has two readings."""

    text: str
    readings: tuple[Day, ...]


@dataclass(frozen=True, slots=True)
class Time:
    """`readings` are minutes since midnight. 3:30 has two."""

    text: str
    readings: tuple[int, ...]


def take_dates(text: str) -> tuple[list[Date], list[Time], str]:
    """The dates and times in a normalised text, and the text without them."""
    dates: list[Date] = []
    times: list[Time] = []

    def date(match: re.Match[str]) -> str:
        days = dict.fromkeys(read_day(match.groupdict(), day_first=order) for order in (False, True))
        if not (readings := tuple(day for day in days if day[1] <= 12)):
            return match[0]
        dates.append(Date(match[0], readings))
        return " ; "

    def time(match: re.Match[str]) -> str:
        times.append(Time(match[0], _minutes(match.groupdict())))
        return " ; "

    for pattern in _DATES:
        text = pattern.sub(date, text)
    for pattern in _TIMES:
        text = pattern.sub(time, text)
    return dates, times, text


def named_months(text: str) -> set[Day]:
    return {(None, month_number(name), None) for name in _MONTH_ALONE.findall(text)}


def _minutes(parts: dict[str, str]) -> tuple[int, ...]:
    hour, half_day = numeral(parts["h"]), (parts.get("half_day") or "").lower()
    minute = 30 if parts["min"] == "半" else numeral(parts["min"] or "0")
    if hour > 12 or parts["h"].startswith("0"):
        return (hour % 24 * 60 + minute,)
    morning = hour % 12 * 60 + minute
    if half_day in ("a", "上午", "早上", "凌晨"):
        return (morning,)
    return (morning + 720,) if half_day in ("p", "下午", "傍晚") else (morning, morning + 720)
