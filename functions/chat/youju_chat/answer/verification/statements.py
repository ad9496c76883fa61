"""An answer as its statements, each with the numbers of the sources that it cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from youju.text.outline import fences
from youju.text.sentences import sentence_ends
from youju_chat.answer.citations import MarkerScanner

# While a text is split, each marker is one private-use character, which no rule for sentences can take for text.
_FIRST_MARK = 0xF0000
_MARK = "[\U000f0000-\U000f03e7]"
_MARKS = re.compile(rf"(?<![ \t])[ \t]*+{_MARK}+")
_AFTER_THE_STOP = re.compile(rf"(?<![.!?。！？])([.!?。！？]++[\"'”’」)）*]*+)((?:[ \t]*+{_MARK})+)")
_BULLET = re.compile(r"(?:[-*+•>]\s+|#{1,6}\s+|\d{1,3}(?:[.)]\s+|、))+")
_WORDS_FOLLOW = re.compile(r"[ \t]*+\S")
_LEADING = re.compile(rf"(?:^[ \t]*+(?:{_BULLET.pattern})?|[:：] ?){_MARK}++[ \t]*+[\w*]")


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, a list item, a table row or a block of `code`."""

    text: str
    citations: tuple[int, ...]
    code: str | None = None
    is_heading: bool = False


def statements(answer: str, sources: int) -> list[Statement]:
    """A marker on a line of its own belongs to the statement before it, or else to the first.

    One on a heading counts for the statement under it too.
    """
    scanner = MarkerScanner(
        lambda numbers: "".join(chr(_FIRST_MARK + number) for number in numbers),
        lambda code, numbers, following: not all(1 <= number <= sources for number in numbers),
    )
    marked = "\n".join(map(_within_sentences, scanner.feed(re.sub(_MARK, "", answer), final=True).split("\n")))
    found: list[Statement] = []
    waiting: tuple[int, ...] = ()
    for start, end, code in _spans(marked):
        numbers = (ord(mark) - _FIRST_MARK for mark in re.findall(_MARK, marked[start:end]))
        cited, waiting = tuple(dict.fromkeys((*waiting, *numbers))), ()
        text = _MARKS.sub("", marked[start:end]).strip()
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :]
        if any(map(str.isalnum, text)):
            is_heading = bool(bullet and "#" in bullet[0])
            found.append(Statement(text, cited, code, is_heading))
            waiting = cited if is_heading else ()
        elif found:
            found[-1] = replace(found[-1], citations=tuple(dict.fromkeys(found[-1].citations + cited)))
        else:
            waiting = cited
    return found


def _within_sentences(line: str) -> str:
    """A marker between two sentences belongs to the first, unless the line puts its markers before sentences."""
    leads = bool(_LEADING.search(line))

    def moved(stop: re.Match[str]) -> str:
        return f"{stop[1]} {stop[2].strip()}" if leads and _WORDS_FOLLOW.match(line, stop.end()) else stop[2] + stop[1]

    return _AFTER_THE_STOP.sub(moved, line)


def _spans(text: str) -> Iterator[tuple[int, int, str | None]]:
    """Where each sentence or block of code starts and ends, and the code of a block."""
    position = 0
    for fence in [*fences(text), None]:
        prose = text[position : fence.start if fence else None]
        for start, end in pairwise([0, *sentence_ends(prose)]):
            yield position + start, position + end, None
        if fence:
            yield fence.start, fence.end, fence.code
            position = fence.end
