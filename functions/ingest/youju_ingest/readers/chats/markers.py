"""Splitting a Markdown chat at the lines that name a speaker."""

import re
from bisect import bisect

_FENCE = re.compile(r"^`{3,}(.*)$", re.MULTILINE)
_QUOTING_LANGUAGES = ("markdown", "md", "text", "txt")


def split(marker: re.Pattern[str], text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return what stands above the first marker, and each marker's first group with the text under it."""
    fences = list(_FENCE.finditer(text))
    markers = [match for match in marker.finditer(text) if not _is_quoted(match.start(), fences)]
    starts = [*(match.start() for match in markers), len(text)]
    return text[: starts[0]], [
        (match[1], text[match.end() : end]) for match, end in zip(markers, starts[1:], strict=True)
    ]


def _is_quoted(position: int, fences: list[re.Match[str]]) -> bool:
    """Fences in these files are often nested or left open, so only a plain case of quoting counts."""
    index = bisect(fences, position, key=re.Match.start)
    if not 0 < index < len(fences):
        return False
    opening, closing = fences[index - 1], fences[index]
    language = opening[1].strip()
    return not closing[1].strip() and (
        language in _QUOTING_LANGUAGES or (bool(language) and opening.end() + 1 == position)
    )
