"""Splitting a Markdown chat at the lines that name a speaker."""

import re
from collections.abc import Iterator

from youju.text.outline import Fence, fences

_QUOTING_LANGUAGES = ("markdown", "md", "text", "txt")


def split(marker: re.Pattern[str], text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return what stands above the first marker, and each marker's first group with the text under it."""
    markers = list(_unquoted(list(marker.finditer(text)), text))
    starts = [*(match.start() for match in markers), len(text)]
    return text[: starts[0]], [
        (match[1], text[match.end() : end]) for match, end in zip(markers, starts[1:], strict=True)
    ]


def _unquoted(markers: list[re.Match[str]], text: str) -> Iterator[re.Match[str]]:
    """Fences in these files are often left open, so each message is parsed apart, and only plain quoting counts."""
    in_doubt: list[re.Match[str]] = []
    opening, start = "", 0
    for match in [*markers, None]:
        body = text[start : (start := match.start() if match else len(text))]
        if found := fences(body):
            if in_doubt and not found[0].language:
                found = fences(f"{opening}\n{body}")
            else:
                yield from in_doubt
            in_doubt, opening = [], found[-1].marker if _is_open_quotation(found[-1]) else ""
        if match and opening:
            in_doubt.append(match)
        elif match:
            yield match
    yield from in_doubt


def _is_open_quotation(fence: Fence) -> bool:
    return not fence.is_closed and (fence.language in _QUOTING_LANGUAGES or bool(fence.language and not fence.code))
