"""Joining wrapped lines. A hyphen at a line's end may be the word's own (re-sign) or the typesetter's (resign)."""

import re
from collections.abc import Sequence
from itertools import pairwise

from youju_ingest.readers.pdf.layout.phrases import is_chinese

_BROKEN = re.compile(r"\b([^\W\d_]+)-\n([^\W\d_]+)")
_CUT_LINK = re.compile(r"\]\(([^()\s]+)\)\n\[(?=[^\]\n]*\]\(\1\))")
_is_amount = re.compile(r"[-−]?\d{1,3}(?:,\d{3})+(?:\.\d\d)?").fullmatch
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_is_suffix = re.compile(
    r"(?:[a-z]?[ts]ion(?:al)?|ment|[a-z]?ing|[ae]nce|it(?:y|ie)|ture|tive|ous|ly|ed|ness)s?"
).fullmatch


class LineJoiner:
    """Decides by how the document spells the word elsewhere, or else by whether it is hyphenated by machine."""

    def __init__(self, text: str) -> None:
        text = text.lower()
        self._words = {word[0] for word in _WORD.finditer(_BROKEN.sub(" ", text))}
        self._words |= {"-".join(pair) for word in self._words for pair in pairwise(word.split("-"))}
        verdicts = [self._spelling(head, tail) for head, tail in _BROKEN.findall(text)]
        self._is_hyphenated = verdicts.count("") > verdicts.count("-")

    def join(self, lines: Sequence[str]) -> str:
        lines = _CUT_LINK.sub("\n", "\n".join(filter(None, lines))).split("\n")
        return "".join([*(self._ending(line, following) for line, following in pairwise(lines)), lines[-1]])

    def _ending(self, line: str, following: str) -> str:
        if broken := line[-1] == "-" and _BROKEN.search(f"{line[-40:]}\n{following[:40]}"):
            head, tail = broken.groups()
            if tail in ("and", "or"):  # As in "pre- and post-war".
                return f"{line} "
            return line[:-1] + self._hyphen(head, tail)
        if "," in line and _is_amount(line + following):  # A narrow cell breaks a long amount anywhere.
            return line
        is_tight = is_chinese(line[-1] + following[0]) or re.search(r"\S[-–—/]$|(?<!\S)−$", line[-2:])
        return line if is_tight else f"{line} "

    def _hyphen(self, head: str, tail: str) -> str:
        if (known := self._spelling(head.lower(), tail.lower())) is not None:
            return known
        is_compound = min(len(head), len(tail)) > 2 and {head.lower(), tail} <= self._words
        return "" if self._is_hyphenated and tail.islower() and not head.isupper() and not is_compound else "-"

    def _spelling(self, head: str, tail: str) -> str | None:
        if f"{head}-{tail}" in self._words:
            return "-"
        return "" if head + tail in self._words or _is_suffix(tail) else None
