"""How much of what a question asks about a text mentions."""

import math
import re
from collections.abc import Mapping
from itertools import pairwise

from youju.text.terms import index_terms, is_character, subject_matter, words

_FUNCTION_CHARACTERS = re.compile(
    "[的地得了着过是有在和与及或把被给对从为之其这那我你您他她它们个请吧啊呀么也都还就要会能可以想]"
)
_CHINESE = re.compile("[\u4e00-\u9fff]+")
_LIGHT_VERBS = re.compile(r"\b(?:takes?|get|want|need|know|happens?|like)\b", re.IGNORECASE)
# A character outside the word it had in the question is often a coincidence.
_LONE_CHARACTER = 0.4
# Chinese words average two characters.
_CHARACTER_SHARE = 0.6
# Rarity is judged as if the base held this many more passages, since a few passages say little about a language.
_UNSEEN_PASSAGES = 30


class Coverage:
    """Weighs a question's words and characters by rarity, from the `frequencies` of its terms among `rows` passages."""

    def __init__(self, question: str, frequencies: Mapping[str, int] | None = None, rows: int = 0) -> None:
        matter = _LIGHT_VERBS.sub(" ", subject_matter(question))
        self._frequencies = frequencies or {}
        self.rows = rows
        self._words = {terms[0]: terms for word in words(matter) if (terms := index_terms(word))}
        self._pairs: dict[str, set[str]] = {
            term: set() for term in index_terms(_FUNCTION_CHARACTERS.sub(" ", matter)) if is_character(term)
        }
        for first, second in pairwise(matter):
            if is_character(first) and is_character(second):
                for character in {first, second} & self._pairs.keys():
                    self._pairs[character].add(first + second)
        weights = {word: self._rarity(word) for word in self._words}
        for character, pairs in self._pairs.items():
            # A pair that the base never has is most likely two halves of neighbouring words.
            known = [pair for pair in pairs if self._frequencies.get(pair)]
            weights[character] = _CHARACTER_SHARE * max(map(self._rarity, [character, *known]))
        total = sum(weights.values())
        self._weights = {unit: weight / total for unit, weight in weights.items()}

    def __bool__(self) -> bool:
        return bool(self._weights)

    @property
    def length(self) -> float:
        """In words that say something."""
        return len(self._words) + len(self._pairs) / 2

    def is_foreign_to(self, text: str) -> bool:
        """Whether the question is in Chinese and the text has none, or the other way round."""
        chinese = sum(map(len, _CHINESE.findall(text)))
        return not chinese if self._pairs else chinese > len(words(text)) * 2

    def of(self, text: str) -> float:
        """From 0 to 1."""
        return sum(self.parts(text).values())

    def parts(self, text: str) -> dict[str, float]:
        """What each word or character that the text mentions adds to its coverage."""
        present = set(index_terms(text))
        found = {
            word: 1.0 if word in present else len(present.intersection(terms)) / len(terms)
            for word, terms in self._words.items()
        }
        for character in present & self._pairs.keys():
            pairs = self._pairs[character]
            is_a_word = not any(pair[0] in self._pairs and pair[1] in self._pairs for pair in pairs)
            found[character] = 1.0 if is_a_word or not present.isdisjoint(pairs) else _LONE_CHARACTER
        return {unit: share * self._weights[unit] for unit, share in found.items() if share}

    def _rarity(self, term: str) -> float:
        frequency = self._frequencies.get(term, 0)
        return math.log(1 + (max(self.rows, frequency) + _UNSEEN_PASSAGES) / (frequency + 3))
