"""Splitting a Markdown chat at the lines that name a speaker."""

import re
from bisect import bisect

from youju.text.outline import fences

_QUOTING_LANGUAGES = ("markdown", "md", "text", "txt")


def split(marker: re.Pattern[str], text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return what stands above the first marker, and each marker's first group with the text under it."""
    # Fences in these files are often nested or left open, so each is parsed by itself.
    lines = [(line, fence.language) for line in re.finditer("(?m)^`.*", text) for fence in fences(line[0])]
    markers = [match for match in marker.finditer(text) if not _is_quoted(match.start(), lines)]
    starts = [*(match.start() for match in markers), len(text)]
    return text[: starts[0]], [
        (match[1], text[match.end() : end]) for match, end in zip(markers, starts[1:], strict=True)
    ]


def _is_quoted(position: int, lines: list[tuple[re.Match[str], str]]) -> bool:
    """Only a plain case of quoting counts. `lines` are the fences, each with its language."""
    index = bisect(lines, position, key=lambda line: line[0].start())
    if not 0 < index < len(lines):
        return False
    (opening, language), (_, next_language) = lines[index - 1 : index + 1]
    return not next_language and (language in _QUOTING_LANGUAGES or (bool(language) and opening.end() + 1 == position))
