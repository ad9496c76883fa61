"""Identifiers such as `X200`, `ERR_4471` and `getUserById`. Models confuse them, so they must match exactly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from youju.text.terms import normalise, words

_MAX_IDENTIFIERS = 8
_FORM = re.compile(r"(?=.{2,64}$)(?:[A-Za-z][A-Za-z._-]*\d.*|[A-Za-z]+_.+|[a-z]{2,}[A-Z][a-z].*|\d{5,}.*)", re.ASCII)
_RUN = re.compile(r"[^\W\d_]+|\d+")


# Every candidate of a search is looked through several times.
@lru_cache(maxsize=256)
def _normalised(text: str) -> str:
    return normalise(text).lower()


@dataclass(frozen=True)
class Identifier:
    """Matches whatever the letter case, width and separators."""

    text: str

    def is_in(self, text: str) -> bool:
        text = _normalised(text)
        return bool(self._opening in text and self._exact and self._exact.search(text))

    def has_kin_in(self, text: str) -> bool:
        """Whether the text holds an identifier of the same family: X300 for X200, ERR_1000 for ERR_4471."""
        text = _normalised(text)
        return bool(self._opening in text and self._family and self._family.search(text))

    def taken_from(self, text: str) -> str:
        return re.sub(f"(?ai){self._exact.pattern} ?", "", text) if self._exact else text

    @cached_property
    def _opening(self) -> str:
        """What every match starts with. Looking for it is far quicker than a pattern."""
        return next(iter(_RUN.findall(self.text.lower())), "")

    @cached_property
    def _exact(self) -> re.Pattern[str] | None:
        exact = "[-_. ]?".join(_RUN.findall(self.text.lower()))
        return re.compile(rf"(?<![a-z\d]){exact}(?![a-z\d]|\.\d)", re.ASCII) if exact else None

    @cached_property
    def _family(self) -> re.Pattern[str] | None:
        runs = _RUN.findall(self.text.lower())
        if not any(map(str.isdigit, runs)) or runs[0].isdigit():
            return None
        family = "[-_.]?".join(r"\d++" if run.isdigit() else run for run in runs)
        return re.compile(rf"(?<![a-z\d]){family}", re.ASCII)


@lru_cache(maxsize=64)
def identifiers(text: str) -> tuple[Identifier, ...]:
    """The identifiers in a text, in order. A variant such as X200-BLK is followed by its model, X200."""
    found: dict[str, Identifier] = {}
    for word in words(text):
        name = re.sub(r"['’].*", "", word)
        for candidate in (name, re.sub(r"(?<=\d)-[A-Za-z].*", "", name)):
            if _FORM.fullmatch(candidate):
                found.setdefault(candidate.casefold(), Identifier(candidate))
    return tuple(found.values())[:_MAX_IDENTIFIERS]


def without(named: Sequence[Identifier], text: str) -> str:
    for code in named:
        text = text.replace(code.text, " ")
    return text
