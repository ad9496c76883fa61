"""Words into phrases, which no wide gap divides, and phrases into rows across the page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from youju_ingest.readers.documents import inline
from youju_ingest.readers.pdf.layout.shapes import STRUCK, Word

CHINESE = "\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e"
BULLETS = "•●○■□◆◇▪▫◦‣·➢►▶✓❖"
ENUMERATOR = (
    r"\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)](?!\S)|\d{1,3}[、．](?!\d)|[（(]\d{1,3}[）)](?![^\s\w])"
    r"|[（(]?[一二三四五六七八九十]+[、）)]|\[\d{1,3}\] |[①-⑳]"
)
is_chinese = re.compile(f"[{CHINESE}]").search
is_figure = re.compile(r"[^\w]*\d[\W\d⁰¹²³-⁹]*(?:\^?[^\W\d]{1,2})?\W*|[-–—†‡#*]+").fullmatch
_is_marker = re.compile(rf"[^\w$€£¥<>]|o|{ENUMERATOR}").fullmatch
_is_right_to_left = re.compile("[\u0590-\u08ff]").search

# In ems. A space is about a quarter, and the gutter between columns seldom less than one.
_PHRASE_GAP = 0.75
_CELL_GAP = 0.52
_FIGURE_GAP = 0.42
_BAND = 8.0


@dataclass(slots=True)
class Phrase:
    """`size` and `baseline` are those of its main text, not of raised figures. `space` is its widest gap."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    space: float = 0

    @classmethod
    def of(cls, words: list[Word]) -> "Phrase":
        main = max(words, key=lambda word: (word.right - word.left) * word.size**2)
        return cls(words, words[0].left, max(word.right for word in words), main.baseline, main.size)

    @property
    def text(self) -> str:
        return spell(self.words)

    @property
    def ems(self) -> float:
        return (self.right - self.left) / self.size

    @property
    def lead(self) -> float:
        """The room that its start would have needed at the end of the line before."""
        first = self.words[0]
        return 2 * self.size if is_chinese(first.text) else first.right - first.left + 0.3 * self.size


Row = list[Phrase]


def phrases_of(words: Iterable[Word]) -> list[Phrase]:
    """By position alone, since a file may draw its words in any order."""
    phrases: list[Phrase] = []
    bands: dict[int, list[Phrase]] = defaultdict(list)
    for word in sorted(words, key=lambda word: word.left):
        middle = word.baseline - 0.3 * word.size
        band, reach = int(middle // _BAND), 1 + int(min(word.size, 100) // 12)
        near = [one for at in range(band - reach, band + reach + 1) for one in bands[at][-4:] if _follows(one, word)]
        if not near:
            phrases.append(phrase := Phrase([word], word.left, word.right, word.baseline, word.size))
            bands[band].append(phrase)
            continue
        phrase = near[0] if len(near) == 1 else min(near, key=lambda one: abs(one.baseline - word.baseline))
        _append(phrase, word)
    return phrases


def _follows(phrase: Phrase, word: Word) -> bool:
    size, gap = max(phrase.size, word.size), word.left - phrase.right
    if not -1.5 * size < gap <= _PHRASE_GAP * size or size > 2.4 * min(phrase.size, word.size):
        return False
    shift = abs(phrase.baseline - 0.3 * phrase.size - word.baseline + 0.3 * word.size)
    if shift > (0.62 if -0.6 * size < gap < 0.3 * size else 0.3) * size:
        return False
    if gap > max(_CELL_GAP * size, 1.9 * phrase.space) and (phrase.space > 0.1 * size or _is_chinese_run(phrase)):
        return False
    return gap < _FIGURE_GAP * size or not (is_figure(word.text) and is_figure(phrase.words[-1].text))


def _is_chinese_run(phrase: Phrase) -> bool:
    return len(last := phrase.words[-1].text) > 1 and bool(is_chinese(last[-1]))


def _append(phrase: Phrase, word: Word) -> None:
    """Raised and lowered text is rewritten here, so that 10 and a raised 6 never make 106."""
    rise = (phrase.baseline - word.baseline) / max(phrase.size, word.size)
    is_smaller = word.size < 0.9 * phrase.size
    if word.size > 1.1 * phrase.size and rise < -0.18 and phrase.ems < 3:
        phrase.words = [one._replace(text=inline.raised(one.text)) for one in phrase.words]
        phrase.baseline, phrase.size = word.baseline, word.size
    elif rise > 0.18 and (is_smaller or (rise > 0.27 and word.left - phrase.right < 0.15 * word.size)):
        word = word._replace(text=inline.raised(word.text), spaced=False)
    elif rise < -0.08 and is_smaller and word.left - phrase.right < 0.2 * phrase.size:
        word = word._replace(text=inline.lowered(word.text), spaced=False)
    elif word.size > phrase.size or word.right - word.left > phrase.right - phrase.left:
        phrase.baseline, phrase.size = word.baseline, word.size
    phrase.words.append(word)
    phrase.space = max(phrase.space, word.left - phrase.right)
    phrase.right = max(phrase.right, word.right)


def rows_of(phrases: Iterable[Phrase]) -> list[Row]:
    """Top to bottom, and each from left to right."""
    rows: list[Row] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        first = rows[-1][0] if rows else None
        if first and phrase.baseline - first.baseline < 0.42 * min(first.size, phrase.size):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def with_markers(row: Row) -> Row:
    """A bullet or an item's number belongs to the words after it, and is no column."""
    joined = row[:1]
    for phrase in row[1:]:
        last = joined[-1]
        is_near = phrase.left - last.right < 3 * phrase.size and len(last.words) == 1 and phrase.words
        if is_near and _is_marker(last.words[0].text) and sum(map(str.isalpha, phrase.text)) > 1:
            joined[-1] = Phrase(last.words + phrase.words, last.left, phrase.right, phrase.baseline, phrase.size)
        else:
            joined.append(phrase)
    return joined


def spell(words: Sequence[Word]) -> str:
    """The text of words that stand on one line."""
    if not words:
        return ""
    spaces = [_space(before, word) for before, word in pairwise(words)]
    if 2 * sum(bool(_is_right_to_left(word.text)) for word in words) > len(words):
        words, spaces = words[::-1], spaces[::-1]
    pieces = []
    for mark, run in groupby(zip(["", *spaces], words, strict=True), lambda pair: pair[1].mark):
        text = "".join(space + word.text for space, word in run)
        pieces.append(inline.struck(text) if mark == STRUCK else inline.linked(text, mark) if mark else text)
    return "".join(pieces)


def _space(before: Word, word: Word) -> str:
    gap = (word.left - before.right) / max(word.size, before.size)
    if gap < -1.5:  # One lies over the other.
        return " "
    left, right = is_chinese(before.text[-1]), is_chinese(word.text[0])
    if left and right:
        is_letter_spaced = len(before.text) == len(word.text) == 1
        return " " if not is_letter_spaced and gap > 0.4 else ""
    if left or right:
        return " " if gap > 0.4 or (word.spaced and gap > 0.1) else ""
    return " " if gap > 0.17 or (word.spaced and (gap > 0.03 or not word.order)) else ""
