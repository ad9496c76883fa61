"""Differences between two questions that embedders and rerankers overlook: a figure, a negation, a direction."""

import re

from youju.text.terms import index_terms, is_character, normalise
from youju_chat.answer.verification.literals import Literals
from youju_chat.answer.verification.negation import negations

_GOAL = re.compile(r"\b(?:to|into)\b|[到成至往为](?!什么)", re.IGNORECASE | re.ASCII)
_ORIGIN = re.compile(r"\bfrom\b|从", re.IGNORECASE | re.ASCII)


def conflict(one: str, other: str) -> bool:
    first, second = Literals(one), Literals(other)
    return (
        bool(first.missing_from([second]) or second.missing_from([first]))
        or negations(one) % 2 != negations(other) % 2
        or _reversed(normalise(one), normalise(other))
    )


def _reversed(one: str, other: str) -> bool:
    """Whether one asks for the way from A to B and the other from B to A, or one "to A" and the other "from A"."""
    (origin, goal), (other_origin, other_goal) = _ends(one), _ends(other)
    forth, back = origin & other_goal, goal & other_origin
    return bool(
        (forth and back)
        or (forth and not goal and _ORIGIN.search(one))
        or (back and not other_goal and _ORIGIN.search(other))
    )


def _ends(question: str) -> tuple[set[str], set[str]]:
    """The terms after "from", or else before "to", and those after the last "to"."""
    *before, last = parts = _GOAL.split(question)
    origins = [pieces[-1] for part in parts if len(pieces := _ORIGIN.split(part)) > 1] or before
    origin, goal = (
        {term for term in index_terms(text) if not is_character(term)}
        for text in (origins[-1] if origins else "", _ORIGIN.split(last)[0] if before else "")
    )
    return origin - goal, goal - origin
