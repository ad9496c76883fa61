"""Reading order: a page is cut at its gutters into regions, each of which reads from top to bottom."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from youju_ingest.readers.pdf.layout.phrases import Phrase, Row, is_chinese, rows_of

_LONG_EMS = 9
_GUTTERS_TRIED = 10
_DEPTH = 12


def regions(rows: list[Row], depth: int = 0) -> Iterator[list[Row]]:
    cuts = (
        (weight, x, start, end)
        for x in (_gutters(rows) if depth < _DEPTH else [])
        for start, end in _clear_runs(rows, x)
        if (weight := _weight(*_sides(rows[start:end], x)))
    )
    if not (best := max(cuts, default=None)):
        if rows:
            yield rows
        return
    _, x, start, end = best
    for part in (rows[:start], *_sides(rows[start:end], x), rows[end:]):
        yield from regions(part, depth + 1)


def _gutters(rows: list[Row]) -> list[int]:
    """Just outside the edges that long lines share."""
    phrases = [phrase for row in rows for phrase in row]
    if not phrases:
        return []
    first_end, last_start = min(one.right for one in phrases), max(one.left for one in phrases)
    edges = Counter(x for one in phrases if one.ems >= _LONG_EMS for x in (round(one.left) - 3, round(one.right) + 3))
    return [x for x, count in edges.most_common() if count > 1 and first_end < x < last_start][:_GUTTERS_TRIED]


def _clear_runs(rows: list[Row], x: float) -> Iterator[tuple[int, int]]:
    for is_crossed, run in groupby(range(len(rows)), lambda at: _crosses(rows[at], x)):
        start, *others = run
        if is_crossed or not others:
            continue
        end = others[-1] + 1
        # What the file draws after both columns follows both, even if it is short enough to fit under the first.
        drawn = [one.words[0].order for row in rows[start:end] for one in row if one.words and one.left >= x]
        while drawn and end - start > 2 and _order(rows[start]) < max(drawn) < _order(rows[end - 1]):
            end -= 1
        # A short heading under the columns belongs to the wide text that follows it.
        above, last = rows[end - 2][0].baseline, rows[end - 1][0].baseline
        is_heading = end < len(rows) and len(rows[end - 1]) == 1 and last - above > 1.2 * (rows[end][0].baseline - last)
        yield start, end - is_heading


def _order(row: Row) -> int:
    return min((phrase.words[0].order for phrase in row if phrase.words), default=0)


def _crosses(row: Row, x: float) -> bool:
    """A row of a wide table crosses a gutter even where one of its gaps lies in it."""
    if any(phrase.left < x < phrase.right for phrase in row):
        return True
    is_cells = len(row) > 3 and all(phrase.ems < _LONG_EMS for phrase in row)
    return is_cells and row[1].right < x < row[-2].left and abs(row[0].baseline - row[-1].baseline) < 0.5


def _sides(rows: list[Row], x: float) -> tuple[list[Row], list[Row]]:
    phrases = [phrase for row in rows for phrase in row]
    return rows_of(one for one in phrases if one.left < x), rows_of(one for one in phrases if one.left >= x)


def _weight(left: list[Row], right: list[Row]) -> int:
    """How much speaks for two columns of text, and not for two of a table. Zero if too little does."""
    if not left or not right:
        return 0
    fewer, more = sorted((_running_lines(left), _running_lines(right)))
    if more and _is_drawn_apart(left, right):
        return 2 * fewer + more
    if more < 2:
        return 0
    starts = _paragraph_starts(left), _paragraph_starts(right)
    together = _level_with(*starts)
    if together >= 2 and together > 0.7 * max(map(len, starts)):
        return 0
    if fewer >= 2:
        return 2 * fewer + more
    # Text beside a figure, a table or a sidebar keeps to baselines of its own.
    short, long = sorted(([row[0] for row in side] for side in (left, right)), key=len)
    beside = [one for one in short if long[0].baseline - one.size <= one.baseline <= long[-1].baseline]
    is_by_table = any(not one.words for one in beside)
    is_apart = len(beside) > 2 and _level_with(beside, long) < len(beside) / 2
    return more if more >= 4 and (is_by_table or (is_apart and more > len(long) / 3)) else 0


def _is_drawn_apart(left: list[Row], right: list[Row]) -> bool:
    """Whether both sides are mostly long lines, and the file finishes one first. Tables are drawn row by row."""
    phrases = [[phrase for row in side for phrase in row if phrase.words] for side in (left, right)]
    if any(2 * sum(phrase.ems >= _LONG_EMS for phrase in side) <= len(side) for side in phrases):
        return False
    return max(phrase.words[0].order for phrase in phrases[0]) < min(phrase.words[0].order for phrase in phrases[1])


def _running_lines(rows: list[Row]) -> int:
    """How many lines break off in the middle of a sentence that the next line takes up."""
    count = 0
    for above, below in pairwise(rows):
        line, following = above[0], below[0]
        if not (line.words and following.words) or any(phrase.ems < _LONG_EMS for phrase in above):
            continue
        if following.baseline - line.baseline < 2.5 * line.size and abs(following.left - line.left) < 3 * line.size:
            first = following.words[0].text[0]
            is_filled = line.right > following.right - 1.5 * line.size and line.ems > 11
            count += first.islower() or bool(is_filled and is_chinese(first) and line.words[-1].text[-1] not in "。？")
    return count


def _paragraph_starts(rows: list[Row]) -> list[Phrase]:
    pitches = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    usual = sorted(pitches)[len(pitches) // 4] if pitches else 0
    return [row[0] for row, pitch in zip(rows[1:], pitches, strict=True) if pitch > 1.25 * usual]


def _level_with(phrases: list[Phrase], others: list[Phrase]) -> int:
    levels = {round(other.baseline) + near for other in others for near in (-1, 0, 1)}
    return sum(round(phrase.baseline) in levels for phrase in phrases)
