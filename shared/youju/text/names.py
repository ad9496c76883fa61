"""What counts as a knowledge base name, an id, and text that PostgreSQL can store."""

import re
import unicodedata

from youju.errors import InvalidRequestError
from youju.limits import MAX_ID_CHARS, MAX_NAME_CHARS

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_NAMES = re.compile("[,/\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def knowledge_name(raw: str) -> str:
    """Return the name as it is stored and compared: trimmed, in NFC."""
    name = unicodedata.normalize("NFC", raw.strip())
    if not 1 <= len(name) <= MAX_NAME_CHARS:
        raise InvalidRequestError(f"A knowledge base name has 1 to {MAX_NAME_CHARS} characters, not {len(name)}.")
    if illegal := _NOT_IN_NAMES.search(name):
        raise InvalidRequestError(
            f"The knowledge base name {name!r} holds {illegal[0]!r}. Leave out commas, slashes and control characters."
        )
    return name


def identifier(raw: str) -> str:
    """Check the id of a source or a message. Ids are never altered, since callers look things up by them."""
    if not raw.strip() or len(raw) > MAX_ID_CHARS:
        raise InvalidRequestError(f"An id has 1 to {MAX_ID_CHARS} characters and is not blank.")
    if "\x00" in raw or _SURROGATE.search(raw):
        raise InvalidRequestError(f"The id {raw!r} holds a NUL character or a lone surrogate. Remove it.")
    return raw


def storable(text: str) -> str:
    """Drop NULs and replace lone surrogates, neither of which PostgreSQL accepts."""
    return _SURROGATE.sub("\ufffd", text.replace("\x00", ""))
