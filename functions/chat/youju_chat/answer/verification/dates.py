"""Dates and times of day, in the forms that English and Chinese write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from youju_chat.answer.verification.numbers import value_of

Day = tuple[int | None, int, int | None]
"""A year, a month and a day, of which a text may leave out the first or the last."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"\b(?P<m>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_DAY = r"\b(?P<d>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?<![\w.])(?P<y>(?:1[5-9]|2[01])\d\d)(?!\d)"
_SMALL = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3})"
_DATES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"{_YEAR}(?P<mark>[-/.])(?P<m>[01]?\d)(?P=mark)(?P<d>[0-3]?\d)(?!\d)T?",
        r"(?<![\w.])(?P<m>[0-3]?\d)(?P<either>[-/.])(?P<d>[0-3]?\d)(?P=either)(?P<y>(?:19|20)\d\d)\b",
        rf"(?<!-){_YEAR}-(?P<m>[01]\d)(?![\w-])",
        rf"{_DAY}(?: of)?[ -]{_MONTH}(?:,?[ -]{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
        rf"{_MONTH},?(?: of)? {_YEAR}",
        rf"(?:(?P<y>\d{{4}}|[〇零一二三四五六七八九]{{4}}) ?年 ?)?"
        rf"(?<!\d)(?P<m>{_SMALL}) ?月(?: ?(?P<d>{_SMALL}) ?[日号])?",
    )
]
_TIMES = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        r"(?<![\w:.])(?P<h>[012]?\d)(?:[:.](?P<min>[0-5]\d))? ?(?P<half_day>[ap])\.?m\b",
        rf"(?P<half_day>[上下中]午|[早晚]上|凌晨|傍晚) ?(?P<h>{_SMALL}) ?[点时:]钟?(?: ?(?P<min>半|{_SMALL}) ?分?)?",
        r"(?<![\w:.])(?P<h>[012]?\d):(?P<min>[0-5]\d)(?::[0-5]\d)?(?![\d:])",
        r"(?<![\d.])(?P<h>[012]?\d) ?点 ?(?P<min>半|[0-5]?\d(?= ?分))",
    )
]
_MONTH_ALONE = re.compile(_MONTH, re.ASCII)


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
        if not (readings := tuple(_days(match.groupdict()))):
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
    return {(None, _month(name), None) for name in _MONTH_ALONE.findall(text)}


def _days(parts: dict[str, str]) -> Iterator[Day]:
    year, month, day = _whole(parts.get("y")), _month(parts["m"]), _whole(parts.get("d"))
    if 1 <= month <= 12:
        yield year, month, day
    if parts.get("either") and day and day <= 12:
        yield year, day, month


def _minutes(parts: dict[str, str]) -> tuple[int, ...]:
    hour, half_day = _whole(parts["h"]) or 0, (parts.get("half_day") or "").lower()
    minute = 30 if parts["min"] == "半" else _whole(parts["min"]) or 0
    if hour > 12 or parts["h"].startswith("0"):
        return (hour % 24 * 60 + minute,)
    morning = hour % 12 * 60 + minute
    if half_day in ("a", "上午", "早上", "凌晨"):
        return (morning,)
    return (morning + 720,) if half_day in ("p", "下午", "傍晚") else (morning, morning + 720)


def _month(name: str) -> int:
    return _MONTHS.index(name[:3].lower()) + 1 if name[:3].lower() in _MONTHS else _whole(name) or 0


def _whole(number: str | None) -> int | None:
    value = value_of(number) if number else None
    return None if value is None else int(value)
