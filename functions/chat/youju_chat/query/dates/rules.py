"""How a spelling is tied to its terms, and the spellings in digits that all languages share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from youju_chat.query.dates.periods import DateTerm, days, months, year

YEAR = r"(?:19[7-9]\d|20\d\d)"
MONTH = r"(?:1[0-2]|0?[1-9])"
DAY = r"(?:3[01]|[12]\d|0?[1-9])"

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


def numeric_rules(now: datetime) -> list[DateRule]:
    """Whether 3/4 is in March follows the custom of the asker's zone, where the numbers leave it open."""

    def either_way(first: str, mark: str, second: str) -> list[DateTerm]:
        month, day = int(first), int(second)
        if month > 12 or (day <= 12 and (mark == "." or not str(now.tzinfo).startswith(_MONTH_FIRST_ZONES))):
            month, day = day, month
        return [months(month), days(day)]

    unversioned = r"(?<!version )(?<!release )(?<!版本)(?<!版本 )"
    return [
        DateRule(
            unversioned + apart(rf"({YEAR})([-/.])({MONTH})\2({DAY})(?:t[\d:.]+z?)?") + "(?! ?版)",
            lambda m: [year(int(m[1])), months(int(m[3])), days(int(m[4]))],
        ),
        DateRule(unversioned + apart(rf"({YEAR})[-/](1[0-2]|0[1-9])"), lambda m: [year(int(m[1])), months(int(m[2]))]),
        DateRule(
            unversioned + apart(rf"({DAY})([-/.])({DAY})\2({YEAR})"),
            lambda m: [year(int(m[4])), *either_way(m[1], m[2], m[3])],
        ),
        DateRule(
            apart(rf"({DAY})/({DAY})") + "(?<!24/7)(?! of )",
            lambda m: either_way(m[1], "/", m[2]),
            r"\b(?:on|since|from|between|before|after) ",
        ),
        DateRule(
            apart(rf"({MONTH})[-/.]({DAY})") + " ?(?:[号日]|那天|当天)", lambda m: [months(int(m[1])), days(int(m[2]))]
        ),
    ]
