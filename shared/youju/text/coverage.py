"""How much of what a question asks about a text mentions."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

from youju.text.sentences import sentences
from youju.text.terms import STOP_CHARACTERS, index_terms, is_character, subject_matter, words

_CHINESE = re.compile("[\u4e00-\u9fff]")
# A character outside the word it had in the question is often a coincidence.
_LONE_CHARACTER = 0.4
# Chinese words average two characters.
_CHARACTER_SHARE = 0.6
# Rarity is judged as if the base held this many more passages, since a few passages say little about a language.
_UNSEEN_PASSAGES = 30


def rarities(frequencies: Mapping[str, int], passages: int) -> dict[str, float]:
    """Each term's weight. One that no passage has is given as its negative."""
    return {
        term: math.log(1 + (max(passages, found) + _UNSEEN_PASSAGES) / (found + 3)) * (1 if found else -1)
        for term, found in frequencies.items()
    }


@lru_cache(maxsize=64)
def is_chinese(text: str) -> bool:
    return len(_CHINESE.findall(text)) > len(words(text))


class Coverage:
    """A question's words and Chinese characters, whose `weights` add up to 1. Without `rarity` all count alike."""

    def __init__(self, question: str, rarity: Mapping[str, float] | None = None) -> None:
        known = rarity or {}
        self._words, self._pairs = _units(question)
        weights = {word: abs(known.get(word, 1.0)) for word in self._words}
        for character, pairs in self._pairs.items():
            # A pair that the base never has is most likely two halves of neighbouring words.
            rarest = max([abs(known.get(character, 1.0)), *(known.get(pair, 0.0) for pair in pairs)])
            weights[character] = _CHARACTER_SHARE * rarest
        total = sum(weights.values())
        self.weights = {unit: weight / total for unit, weight in weights.items()}

    def __bool__(self) -> bool:
        return bool(self.weights)

    @property
    def length(self) -> float:
        """In words that say something."""
        return len(self._words) + len(self._pairs) / 2

    def is_foreign_to(self, text: str) -> bool:
        """Whether the question is in Chinese and the text has none, or the other way round."""
        return not _CHINESE.search(text) if self._pairs else is_chinese(text)

    def of(self, *texts: str) -> float:
        """From 0 to 1."""
        return sum(self.parts(*texts).values())

    def of_best_sentence(self, text: str, about: str) -> float:
        """Each sentence is read together with `about`, its title and section."""
        given = _term_set(about)
        return max(sum(self._parts(given | terms).values()) for terms in _sentence_terms(text))

    def parts(self, *texts: str) -> dict[str, float]:
        """What each word or character that the texts mention adds to their coverage."""
        return self._parts(_term_set(texts[0]) if len(texts) == 1 else frozenset().union(*map(_term_set, texts)))

    def _parts(self, present: frozenset[str]) -> dict[str, float]:
        found = {
            word: 1.0 if word in present else len(present.intersection(terms)) / len(terms)
            for word, terms in self._words.items()
        }
        for character, pairs in self._pairs.items():
            if character in present:
                is_a_word = not any(pair[0] in self._pairs and pair[1] in self._pairs for pair in pairs)
                found[character] = 1.0 if is_a_word or not present.isdisjoint(pairs) else _LONE_CHARACTER
        return {unit: share * self.weights[unit] for unit, share in found.items() if share}


# Several stages look through the same question and the same few dozen passages.
@lru_cache(maxsize=256)
def _term_set(text: str) -> frozenset[str]:
    return frozenset(index_terms(text))


@lru_cache(maxsize=64)
def _sentence_terms(text: str) -> list[frozenset[str]]:
    return [frozenset(index_terms(sentence)) for sentence in sentences(text) or [""]]


@lru_cache(maxsize=64)
def _units(question: str) -> tuple[dict[str, list[str]], dict[str, set[str]]]:
    """Each word with its terms, and each character with the pairs that it stands in."""
    matter = subject_matter(question)
    pairs: dict[str, set[str]] = {term: set() for term in matter if is_character(term) and term not in STOP_CHARACTERS}
    for first, second in pairwise(matter):
        if is_character(first) and is_character(second):
            for character in {first, second} & pairs.keys():
                pairs[character].add(first + second)
    return {terms[0]: terms for word in words(matter) if (terms := index_terms(word))}, pairs
