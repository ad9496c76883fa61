"""Which sources support a text. This rescues an answer whose model wrote no usable marker."""

import re
from collections.abc import Sequence

from youju.text.sentences import sentences
from youju.text.terms import index_terms, is_character
from youju_chat.inquiry import Hit

_SUPPORTED_SHARE = 0.7
_SNIPPET_CHARS = 1200
_CLOSING = re.compile(r"(?<![.!?。！？])[.!?。！？]*\Z")

# English words stand here as their stems.
_FILLERS = frozenset("的了是为在和与及或有个这那其该之也都就可以会将于对从把被它根据")
_NUMERALS = frozenset("零一二两三四五六七八九十百千万半") | frozenset(
    "zero one two three four five six seven eight nine ten eleven twelv twenti thirti hundr thousand".split()  # noqa: SIM905
)
_NEGATIONS = frozenset("不无没未非") | frozenset(
    ("no", "not", "never", "cannot", "cant", "dont", "doesnt", "isnt", "arent", "wont", "without")
)


def _units(text: str) -> set[str]:
    """Words, and single Chinese characters: unlike pairs, these survive a paraphrase."""
    return {term for term in index_terms(text) if term.isascii() or is_character(term) or len(term) > 2} - _FILLERS


def _support(claim: set[str], source: set[str]) -> float:
    """The share of the claim that the source holds. None of it, if the claim brings its own number or negation."""
    missing = claim - source
    if any(unit in _NUMERALS or unit[0].isdigit() for unit in missing):
        return 0
    if claim & _NEGATIONS and not source & _NEGATIONS:
        return 0
    return 1 - len(missing) / len(claim)


def supporters(answer: str, question: str, hits: Sequence[Hit]) -> list[tuple[int, int]]:
    """Where in `answer` to cite which hit. Empty unless the sources support most of what the answer says.

    Only what a sentence adds to the question counts. Otherwise "the manual does not give the X200's warranty" would
    be supported by the X200's manual.
    """
    asked = _units(question)
    sources = [_units(f"{hit.title} {hit.section} {hit.text}") for hit in hits]
    places, position, claimed, supported = [], 0, 0, 0
    for sentence in filter(None, map(str.strip, sentences(answer))):
        position = answer.find(sentence, position) + len(sentence)
        if not (claim := _units(sentence) - asked):
            continue
        claimed += len(claim)
        shares = [_support(claim, source) for source in sources]
        if max(shares) >= _SUPPORTED_SHARE:
            supported += len(claim)
            closing = _CLOSING.search(sentence)
            places.append((position - len(closing[0] if closing else ""), shares.index(max(shares))))
    return places if 2 * supported > claimed else []


def snippet(hit: Hit, answer: str) -> str:
    """The part of a hit to show with its reference: the sentences around the one closest to the answer."""
    if hit.kind == "chunk" and len(hit.text) <= _SNIPPET_CHARS:
        return hit.text
    said = _units(answer)
    text = max(
        filter(None, (hit.ai_message, hit.user_message)), key=lambda side: len(_units(side) & said), default=hit.text
    )
    if len(text) <= _SNIPPET_CHARS:
        return text
    closest = max(sentences(text), key=lambda sentence: len(_units(sentence) & said), default=text)
    start = max(0, text.find(closest.strip()))
    return text[start : start + _SNIPPET_CHARS]
