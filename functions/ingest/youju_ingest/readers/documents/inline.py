"""Raised, lowered, struck and linked text, written so that it cannot run into the figures beside it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

_PLAIN = "0123456789+-−–=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_NEEDS_NO_MARK = re.compile(r"st|nd|rd|th|TM|\[.*\]|[\W①-⑳]*")
_SENTENCE = re.compile(r"\S.*?(?:[。！？]|[.!?](?=\s)|(?<=\S)(?=[^\S\n]*+(?:\n|\Z)))")
_ROMAN_DIGITS = ("", "0", "00", "000", "01", "1", "10", "100", "1000", "02")
_ADDRESS = re.compile(r"(?:https?|ftp|mailto|tel):", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Run:
    """A stretch of text in one format. `shift` is positive if it is raised, and negative if lowered."""

    text: str
    shift: int = 0
    struck: bool = False
    link: str = ""


def written(runs: Iterable[Run]) -> str:
    """Editors cut runs anywhere, so neighbours of one format are marked as one."""
    parts = []
    for link, in_link in groupby((run for run in runs if run.text), lambda run: run.link):
        words = ""
        for is_struck, alike in groupby(in_link, lambda run: run.struck):
            text = ""
            for shift, level in groupby(alike, lambda run: run.shift):
                piece = "".join(run.text for run in level)
                text += raised(piece) if shift > 0 else lowered(piece) if shift else piece
            words += struck(text) if is_struck else text
        parts.append(linked(words, link) if link else words)
    return "".join(parts)


def numeral(number: int, kind: str) -> str:
    """A list item's number in the letters or Roman figures that `a`, `A`, `i` or `I` stands for."""
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    text = chr(97 + (number - 1) % 26) * ((number + 25) // 26)
    if kind in "iI":
        text = "m" * (number // 1000)
        for digit, letters in zip(f"{number % 1000:03}", ("cdm", "xlc", "ivx"), strict=True):
            text += "".join(letters[int(at)] for at in _ROMAN_DIGITS[int(digit)])
    return text.upper() if kind.isupper() else text


def raised(text: str) -> str:
    """`⁶`, or `^(n+1)` where Unicode has no such characters. Ordinals and signs such as ® stay as they are."""
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def struck(text: str) -> str:
    """Each sentence has its own marks, since a chunk may hold just one."""
    return _SENTENCE.sub(r"~~\g<0>~~", text)


def linked(text: str, address: str) -> str:
    """Only an address that leads somewhere from outside the file is kept."""
    words, address = " ".join(text.split()), address.strip()
    is_spelled_out = "." in words and address.rstrip("/").endswith(words.rstrip("/"))
    if not words or is_spelled_out or not _ADDRESS.match(address):
        return text
    target = address.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return text.replace(text.strip(), f"[{words}]({target})", 1)


def _shifted(text: str, characters: dict[int, int], sign: str) -> str:
    core = text.strip()
    if core and all(ord(character) in characters for character in core):
        return text.translate(characters)
    if _NEEDS_NO_MARK.fullmatch(core):
        return text
    return text.replace(core, f"{sign}{core}" if len(core) == 1 and core.isalpha() else f"{sign}({core})", 1)
