"""How a spelling is tied to its terms, and the rules for dates in digits."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from youju.text.dates import DAY, MONTH, read_day, spellings
from youju_chat.query.dates.periods import DateTerm, days, months, year

YEAR = r"(?:19[7-9]\d|20\d\d)"
"""A year that may stand without its month."""

_MONTH_FIRST_ZONES = ("America/", "US/", "Canada/", "Asia/", "UTC", "PRC")


@dataclass(frozen=True, slots=True)
class DateRule:
    """Words that are a date only at times have `needs`: a pattern for what stands before them, or `company`, which
    takes a neighbouring term.
    """

    pattern: str
    terms: Callable[[re.Match[str]], list[DateTerm]]
    needs: str = ""


def apart(pattern: str) -> str:
    """Not a piece of a word, a version, a path or an identifier such as gpt-4o-2024-08-06."""
    return rf"(?<![a-z0-9_=@#$])(?<![a-z0-9][-./:])(?:{pattern})(?![a-z0-9_%]|[-./:][a-z0-9])"


def calendar_terms(match: re.Match[str], *, day_first: bool = False) -> list[DateTerm]:
    """Of one of the shared spellings. `day_first` decides 3/4, where the numbers leave it open."""
    readings = [read_day(match.groupdict(), day_first=order) for order in (day_first, not day_first)]
    in_year, month, day = min(readings, key=lambda reading: reading[1] > 12)
    return [*([year(in_year)] if in_year else []), months(month), *([days(day)] if day else [])]


def numeric_rules(now: datetime) -> list[DateRule]:
    """Whether 3/4 is in March follows the custom of the asker's zone."""

    def terms(match: re.Match[str]) -> list[DateTerm]:
        has_points = match.groupdict().get("either") == "."
        return calendar_terms(match, day_first=has_points or not str(now.tzinfo).startswith(_MONTH_FIRST_ZONES))

    unversioned = r"(?<!version )(?<!release )(?<!版本)(?<!版本 )"
    return [
        *(DateRule(unversioned + apart(rf"{each}(?:t[\d:.]+z?)?") + "(?! ?版)", terms) for each in spellings().numeric),
        DateRule(
            apart(f"(?P<m>{DAY})(?P<either>/)(?P<d>{DAY})") + "(?<!24/7)(?! of )",
            terms,
            r"\b(?:on|since|from|between|before|after) ",
        ),
        DateRule(apart(f"(?P<m>{MONTH})[-/.](?P<d>{DAY})") + " ?(?:[号日]|那天|当天)", terms),
    ]
