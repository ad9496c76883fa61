"""How calendar dates are spelled, in digits, English and Chinese. Questions, claims and tables all read them by this.

The patterns have no edges and no flags, since what may stand beside a date differs between the three.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

Day = tuple[int | None, int, int | None]
"""A year, a month and a day, of which a text may leave out the first or the last."""

MONTH = r"(?:1[0-2]|0?[1-9])"
DAY = r"(?:3[01]|[12]\d|0?[1-9])"
ORDINAL_ENDING = "(?:st|nd|rd|th)"
MONTH_NAME = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember|t)?"
    "|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
CHINESE_MONTH = f"(?:{MONTH}|十[一二]?|[一二三四五六七八九])"
CHINESE_DAY = f"(?:{DAY}|三十一?|二?十[一二三四五六七八九]?|[一二三四五六七八九])"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "俩": 2}


class Spellings(NamedTuple):
    """Patterns whose groups `read_day` takes. In one with the group `either`, the day or the month may lead."""

    numeric: list[str]
    english: list[str]
    chinese: list[str]


def spellings(*, alone: bool = False) -> Spellings:
    """What stands `alone`, as in a table's cell, can be nothing but a date. So it may be shorter, and spaced freely."""
    years = r"[12]\d{3}" if alone else r"(?:1[5-9]|2[01])\d\d"
    year, month, day, name = f"(?P<y>{years})", f"(?P<m>{MONTH})", f"(?P<d>{DAY})", f"(?P<m>{MONTH_NAME})"
    closing_year = rf"(?P<y>{years}|\d\d)" if alone else year
    mark, gap, day_sign = (" ?[-/.] ?", r"\.?[-/ ]*", "[日号]?") if alone else ("[-/.]", "[ -]", "[日号]")
    return Spellings(
        [
            f"{year}(?P<mark>{mark}){month}(?P=mark){day}" + day_sign * alone,
            # 1.2.26 is a version.
            rf"(?P<m>{DAY})(?P<either>[-/]|\.(?=\d\d\.|\d\.\d{{4}})){day}(?P=either){closing_year}",
            f"(?<!-){year}[-/](?P<m>1[0-2]|0[1-9])(?!-)",
            *([r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)"] if alone else []),
        ],
        [
            rf"{day}{ORDINAL_ENDING}?(?: of)?{gap}{name}(?:\.?,?{gap}{closing_year})?",
            rf"{name}\.?{gap}(?:the )?{day}{ORDINAL_ENDING}?(?:,?{gap}{year})?",
            rf"{name}\.?,?(?: of)?{gap}{year}",
        ],
        [
            r"(?:(?P<y>[12]\d{3}|[一二][〇零一二三四五六七八九]{3}) ?年 ?|(?<![\d十]))"
            f"(?P<m>{CHINESE_MONTH}) ?月份?(?: ?(?P<d>{CHINESE_DAY}) ?{day_sign})?"
        ],
    )


def read_day(parts: Mapping[str, str | None], *, day_first: bool = False) -> Day:
    """`parts` are the groups of a spelling. Read the wrong way round, the month may be past 12."""
    year, month, day = parts.get("y"), parts["m"] or "", parts.get("d")
    if day_first and day and "either" in parts:
        month, day = day, month
    if year and len(year) == 2:
        year = ("20" if year < "50" else "19") + year
    return numeral(year) if year else None, month_number(month), numeral(day) if day else None


@lru_cache(maxsize=256)
def month_number(month: str) -> int:
    """From its name or its numeral."""
    return _MONTHS.index(month[:3].lower()) + 1 if month.isascii() and month.isalpha() else numeral(month)


@lru_cache(maxsize=1024)
def numeral(word: str) -> int:
    """Digits, a Chinese number below a hundred, or a Chinese year."""
    if word.isdigit():
        return int(word)
    tens, ten, ones = word.partition("十")
    if ten:
        return 10 * _DIGITS.get(tens, 1) + _DIGITS.get(ones, 0)
    return int("".join(str(_DIGITS[digit]) for digit in word))
