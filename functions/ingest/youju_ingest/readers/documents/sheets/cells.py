"""A cell's value as its reader means it: 15% and 00123, where the workbook stores 0.15 and 123."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

_LITERAL = re.compile(r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|\\(.)|([$¥￥€£₩₹])')


def shown(value: object, number_format: str) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime():
            return f"{value.date()} {shown(value.time(), '')}".removesuffix(" 00:00")
        case time():
            return value.isoformat("seconds").removesuffix(":00")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case date():
            return value.isoformat()
    return str(value)


def _number(value: float, number_format: str) -> str:
    """Keep every digit that Excel does, and of the format only what changes the meaning: percent, zeros and units."""
    section = number_format.partition(";")[0]
    # Literals are blanked in place, so that the digits can be found and the literals on either side of them.
    bare = _LITERAL.sub(lambda literal: " " * len(literal[0]), section)
    number = Decimal(f"{value:.15g}") if abs(value) < 1e15 else Decimal(repr(value))
    digits = f"{(number * 100 if '%' in bare else number).normalize():f}"
    if not (pattern := re.search(r"[#0?][#0?,.]*|General", bare)):
        return digits
    if re.fullmatch("0{2,}", pattern[0]) and digits.isdigit():
        digits = digits.zfill(len(pattern[0]))
    if re.search("[#0]", bare[pattern.end() :]) or pattern[0].endswith(",") or re.search(r"0[!\\]\.", section):
        return digits  # The format scales or splits the number, so its unit does not fit the stored value.
    before, after = (
        "".join(map("".join, _LITERAL.findall(side))) for side in (section[: pattern.start()], section[pattern.end() :])
    )
    return f"{before}{digits}{'%' * ('%' in bare)}{after}".strip()


def is_date(number_format: str) -> bool:
    return bool(re.search("[ydh]|m{2}", _LITERAL.sub("", number_format), re.IGNORECASE))
