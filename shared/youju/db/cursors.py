"""Where a listing goes on: the sort keys of its last row, as an opaque text."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode

from youju.errors import InvalidRequestError
from youju.text.names import storable


def cursor_at(number: int, text: str, source_id: str) -> str:
    return urlsafe_b64encode(json.dumps([number, text, source_id], ensure_ascii=False).encode()).decode().rstrip("=")


def position_of(cursor: str) -> tuple[int, str, str]:
    try:
        match json.loads(urlsafe_b64decode(cursor + "==")):
            case [int(number), str(text), str(source_id)] if abs(number) < 2**63:
                return int(number), storable(text), storable(source_id)
    except (ValueError, RecursionError):
        pass
    raise InvalidRequestError("That cursor is not one of ours. Pass `next_cursor` as it came.")


def latest_first(column: str) -> str:
    """SQL for a number that rises as the time in a column falls, and is highest where there is none."""
    return f"coalesce(-(extract(epoch FROM {column}) * 1e6)::bigint, {2**62})"
