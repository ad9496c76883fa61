"""The form of a message: its width and case, and the questions that punctuation or a conjunction sets apart."""

import re

from youju.text.coverage import Coverage
from youju.text.identifiers import identifiers
from youju.text.sentences import sentences
from youju.text.terms import normalise

_MAX_CHARS = 1000
_MAX_PARTS = 3
_LEAST_PART_WORDS = 1.5
_CONJUNCTION = re.compile(r",? (?:and|vs\.?) | ?(?:[和与]|以及) ?", re.IGNORECASE)
# Chinese has no spaces, and most of its words have two characters.
_WORD = r"[\w.'-]+年?|[\u4e00-\u9fff]{2}"
_FIRST_WORD, _LAST_WORD = re.compile(_WORD, re.ASCII), re.compile(rf"(?:{_WORD})\Z", re.ASCII)


def tidy(message: str) -> str:
    """Models read capitals as different words, so a question typed in capitals is lowered."""
    text = " ".join(normalise(message).split())
    if len(text) > _MAX_CHARS:
        # After a pasted log the question comes last, and before one first.
        text = f"{text[: _MAX_CHARS // 2]} {text[-_MAX_CHARS // 2 :]}"
    return text.lower() if text.isupper() and text.isascii() and re.search("[A-Z]{2} [A-Z]{2}", text) else text


def parts(message: str) -> list[str]:
    """The questions of a message that asks two or more. One that has no identifier gets those of the whole."""
    asked = [text for text in _marked_questions(message) if Coverage(text).length >= _LEAST_PART_WORDS]
    return _with_identifiers(asked[:_MAX_PARTS], message) if len(asked) > 1 else _coordinated(message)


def _with_identifiers(clauses: list[str], message: str) -> list[str]:
    names = [name.text for name in identifiers(message)]
    return [text if identifiers(text) else " ".join([*names, text]) for text in clauses]


def _marked_questions(message: str) -> list[str]:
    said = [part for sentence in sentences(message) for part in re.split(r"(?<=\?) ", sentence)]
    first = next((at for at, sentence in enumerate(said) if sentence.endswith("?")), len(said))
    # The last question is often typed without its mark.
    return [text for text in said[first:] if text.endswith("?") or (text is said[-1] and text[-1].isalnum())]


def _coordinated(message: str) -> list[str]:
    """The two readings of "A and B": its clauses, or the whole question once with each of the two words."""
    conjunction = _CONJUNCTION.search(message, max(message.rfind(". "), message.rfind("。"), 0))
    if not conjunction:
        return []
    before, after = message[: conjunction.start()], message[conjunction.end() :]
    left, right = _LAST_WORD.search(before), _FIRST_WORD.match(after)
    if not (left and right):
        return []
    if not Coverage(right[0]):
        say_enough = all(Coverage(clause).length >= 1 for clause in (before, after))
        return _with_identifiers([before, after], message) if say_enough else []
    return [before + after[right.end() :], before[: left.start()] + after] if Coverage(left[0]) else []
