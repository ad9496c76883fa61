"""Finding words of Youju's text among the characters of a page, which may come in another order and without markup."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from youju.originals.addresses import Span

# In bytes, by which a Chinese character counts for three. A shorter match counts only right after the one before.
_TELLING_BYTES = 10
_UNIQUE_BYTES = 4
_NEAR_LETTERS = 3
_WORD = re.compile(r"[^\W\u2e80-\U0010ffff]+|\w")


class PageCharacters:
    def __init__(self, characters: str) -> None:
        self._characters = characters
        folded = list(map(_letters, characters))
        self._letters = "".join(folded)
        self._ends = list(accumulate(map(len, folded)))

    def find(self, text: str, span: Span) -> Iterator[Span]:
        """The runs of characters that show `text[start:end]`, where `text` is Youju's text of the whole page."""
        words = [letters for word in _WORD.findall(text[slice(*span)]) if (letters := "".join(map(_letters, word)))]
        expected = sum(map(len, map(_letters, text[: span[0]])))
        at, has_match = 0, False
        while at < len(words):
            count = self._longest(words, at)
            piece = "".join(words[at : at + count])
            found = self._nearest(piece, expected)
            is_unique = len(piece.encode()) >= _UNIQUE_BYTES and self._letters.count(piece) == 1
            is_telling = is_unique or len(piece.encode()) >= _TELLING_BYTES or count == len(words)
            if is_telling or (has_match and count and 0 <= found - expected <= _NEAR_LETTERS):
                at, expected, has_match = at + count, found + len(piece), True
                yield self._with_punctuation(bisect_right(self._ends, found), bisect_left(self._ends, expected) + 1)
            else:
                at += 1

    def _longest(self, words: list[str], at: int) -> int:
        """How many words from `at` on stand on the page in one piece."""
        counts = range(1, len(words) - at + 1)
        return bisect_left(counts, True, key=lambda count: "".join(words[at : at + count]) not in self._letters)

    def _nearest(self, piece: str, expected: int) -> int:
        around = (self._letters.find(piece, expected), self._letters.rfind(piece, 0, expected + len(piece)))
        return min((at for at in around if at >= 0), key=lambda at: abs(at - expected))

    def _with_punctuation(self, start: int, end: int) -> Span:
        def is_attached(at: int) -> bool:
            return 0 <= at < len(self._characters) and unicodedata.category(self._characters[at])[0] in "PS"

        return start - is_attached(start - 1), end + is_attached(end)


@lru_cache(maxsize=2**14)
def _letters(character: str) -> str:
    """A ligature gives several, and a space, an accent or a mark none."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))
