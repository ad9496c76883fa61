"""Raised, lowered, struck and linked text, written so that it cannot run into the figures beside it."""

import re

_PLAIN = "0123456789+-−–=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_NEEDS_NO_MARK = re.compile(r"st|nd|rd|th|TM|\[.*\]|[\W①-⑳]*")
_SENTENCE = re.compile(r"\S.*?(?:[。！？]|[.!?](?=\s)|(?<=\S)(?=[^\S\n]*+(?:\n|\Z)))")
_ADDRESS = re.compile(r"(?:https?|ftp|mailto|tel):", re.IGNORECASE)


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
