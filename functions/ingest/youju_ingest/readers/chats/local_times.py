"""Times that a browser wrote in its user's locale, as the headers of Markdown chats hold them."""

import re
from datetime import datetime, timedelta, timezone

_DATE = re.compile(r"(\d{1,4})([-/.年]) ?(\d{1,2})[-/.月] ?(\d{1,4})")
_CLOCK = re.compile(r"(\d{1,2})[:.시] ?(\d\d?)(?:[:.분] ?(\d\d?))?")
_OFFSET = re.compile(r"(?:GMT|UTC)([+-])(\d{1,2})(?::(\d\d))?")
_AFTERNOON, _MORNING = re.compile(r"\bPM\b|下午|오후", re.IGNORECASE), re.compile(r"\bAM\b|上午|오전", re.IGNORECASE)
# Only the American locale names these zones, and it puts the month first.
_AMERICAN_ZONES = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}


def local_time(text: str) -> datetime | None:
    """In UTC where no zone is named. None where day and month cannot be told apart."""
    if not (date := _DATE.search(text)):
        return None
    rest = text[date.end() :]
    american = next((hours for name, hours in _AMERICAN_ZONES.items() if name in rest), None)
    first, second, last = int(date[1]), int(date[3]), int(date[4])
    if first > 31:
        year, month, day = first, second, last
    elif first > 12 or first == second or (date[2] == "." and second <= 12):
        year, month, day = last, second, first
    elif second > 12 or american is not None or re.search(r"\b[AP]M\b", rest):
        year, month, day = last, first, second
    else:
        return None
    offset = timedelta(hours=american or 0)
    if named := _OFFSET.search(rest):
        offset = timedelta(hours=int(named[2]), minutes=int(named[3] or 0)) * (-1 if named[1] == "-" else 1)
    clock = _CLOCK.search(_OFFSET.sub("", rest))
    hour, minute, seconds = map(int, clock.groups("0")) if clock else (12, 0, 0)
    if _AFTERNOON.search(rest) or _MORNING.search(rest):
        hour = hour % 12 + 12 * bool(_AFTERNOON.search(rest))
    try:
        return datetime(year, month, day, hour, minute, seconds, tzinfo=timezone(offset)) if year > 2000 else None
    except ValueError:
        return None
