"""The form of a message: its width and case, and the questions that punctuation or a conjunction sets apart."""

import re
from functools import lru_cache

from youju.text.coverage import Coverage
from youju.text.identifiers import identifiers
from youju.text.sentences import sentences
from youju.text.terms import normalise

_MAX_CHARS = 1000
_MAX_PARTS = 3
_LEAST_PART_WORDS = 1.5
_CONJUNCTION = re.compile(r",? (?:and|vs\.?) | ?([和与]|以及) ?", re.IGNORECASE)
_LATIN_WORD = re.compile(r"[\w.'-]+年?", re.ASCII)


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
    found = _CONJUNCTION.finditer(message, max(message.rfind(". "), message.rfind("。"), 0))
    conjunction = next((one for one in found if not one[1] or one.span(1) in _words(message)), None)
    if not conjunction:
        return []
    words = _words(message)
    left = next((start for start, end in words if end == conjunction.start()), None)
    right = next((end for start, end in words if start == conjunction.end()), None)
    if left is None or right is None:
        return []
    before, after = message[: conjunction.start()], message[conjunction.end() :]
    if not Coverage(message[conjunction.end() : right]):
        say_enough = all(Coverage(clause).length >= 1 for clause in (before, after))
        return _with_identifiers([before, after], message) if say_enough else []
    return [before + message[right:], message[:left] + after] if Coverage(before[left:]) else []


@lru_cache(maxsize=1)
def _words(message: str) -> list[tuple[int, int]]:
    """Where each word starts and ends. Only a dictionary can tell the conjunction 和 from the 和 of 共和国."""
    spans = [word.span() for word in _LATIN_WORD.finditer(message)]
    if not message.isascii():
        import rjieba

        chinese = rjieba.tokenize(_LATIN_WORD.sub(lambda word: " " * len(word[0]), message))
        spans += [(start, end) for word, start, end in chinese if word.isalpha()]
    return spans
