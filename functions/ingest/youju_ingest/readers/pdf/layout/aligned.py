"""Tables that only the alignment of their text makes."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from youju_ingest.readers.pdf.layout import cells
from youju_ingest.readers.pdf.layout.cells import Cells
from youju_ingest.readers.pdf.layout.phrases import Phrase, Row, is_figure
from youju_ingest.readers.pdf.layout.shapes import Box, PageTable, Rule, Word

_MAX_HEADER_LINES = 7
# Words or a year, as a header may hold among figures.
_is_name = re.compile(r"\b(?:19|20)\d\d\b|[^\W\d]{3}").search


def with_tables(rows: list[Row], rules: list[Rule]) -> Iterator[Row | PageTable]:
    """A region's rows, with a table in place of those that make one."""
    done = at = 0
    while at < len(rows):
        run_end = _run_end(rows, at)
        for start, end, borders in _fitted(rows, at, run_end):
            if end > max(start, done) + 1:
                start, end = _widened(rows, done, max(start, done), end, borders, rules)
                yield from rows[done:start]
                yield _table(rows[start:end], borders, rules)
                done = end
        at = max(run_end, done, at + 1)
    yield from rows[done:]


def _fitted(rows: list[Row], start: int, end: int) -> list[tuple[int, int, list[float]]]:
    """The tables in a run of rows. It is cut at its widest gap if that gives two that fit their columns better."""
    divided = [at for at in range(start, end) if len(rows[at]) > 1]
    if len(divided) < 2:
        return []
    start, end = divided[0], divided[-1] + 1
    borders = _borders(rows[start:end])
    whole = [(start, end, borders)] if borders and _is_table(rows[start:end], borders) else []
    misfits = _misfits(rows[start:end], borders)
    gap, _, cut = max(
        (round(rows[at][0].baseline - rows[at - 1][0].baseline), -abs(2 * at - start - end), at)
        for at in range(start + 1, end)
    )
    if gap < 1.8 * rows[cut][0].size or (
        whole and (misfits < 2 or not 2 < bisect(divided, cut - 1) < len(divided) - 2)
    ):
        return whole
    parts = _fitted(rows, start, cut) + _fitted(rows, cut, end)
    is_better = len(parts) > 1 and sum(_misfits(rows[first:last], own) for first, last, own in parts) < misfits - 1
    return parts if is_better or not whole else whole


def _misfits(rows: list[Row], borders: list[float]) -> int:
    """The phrases that cross a border, and those that share a cell."""
    crossing = sum(bisect(borders, one.left) != bisect(borders, one.right) for row in rows for one in row)
    return crossing + sum(len(row) - len({bisect(borders, one.left) for one in row}) for row in rows)


def _run_end(rows: list[Row], start: int) -> int:
    """Where the rows of several phrases end. Between them may stand wrapped cells and the headings of groups."""
    if len(rows[start]) < 2 or _is_caption(rows, start):
        return start
    last, widest = start, 0.0
    for at in range(start + 1, len(rows)):
        row, model = rows[at], rows[last]
        pitch = (row[0].baseline - rows[at - 1][0].baseline) / row[0].size
        is_alike = len(row) == len(model) and _agree(row, model)
        if pitch > (5 if is_alike else max(3, 1.2 * widest)) or at - last > (4 if row[0].left < model[0].right else 16):
            break
        if len(row) > 1:
            if not _agree(row, model) and (pitch > 2 or not _agree(row, rows[start])) and last - start > 2:
                break
            last, widest = at, max(widest, pitch)
        elif _is_across(row[0], model) or row[0].size > 1.2 * model[0].size:
            break
    return last + 1


def _is_caption(rows: list[Row], at: int) -> bool:
    """A number, and a title that runs across the columns below."""
    title = rows[at][-1]
    below = max(sum(one.left > title.left and one.right < title.right for one in row) for row in rows[at : at + 6])
    return len(rows[at]) == 2 and title.ems > 20 and below > 1


def _agree(row: Row, other: Row) -> bool:
    """Whether the gaps of the row with fewer phrases are mostly gaps of the other as well."""
    few, many = sorted((row, other), key=len)
    shared = sum(
        not any(phrase.left < before.right + 1 and after.left - 1 < phrase.right for phrase in many)
        for before, after in pairwise(few)
    )
    return 2 * shared >= len(few) - 1


def _is_across(phrase: Phrase, row: Row) -> bool:
    starts_left = phrase.left < row[0].right and row[0].left < phrase.left + 3 * phrase.size
    return sum(one.left < phrase.right and phrase.left < one.right for one in row) > 1 and (
        starts_left or phrase.ems > 20
    )


def _borders(rows: list[Row]) -> list[float]:
    """Where columns part: at the places that the fewest phrases cross, if far more rows have a gap there."""
    crossing, gaps = Counter[float](), Counter[float]()
    for row in rows:
        for phrase in row:
            crossing.update({phrase.left: 1, phrase.right: -1} if len(row) > 1 else {})
        for before, after in pairwise(row):
            gaps[before.right] += 1
            gaps[after.left] -= 1
    stretches, crossed, parted = [], 0, 0
    for start, end in pairwise(sorted(crossing)):
        crossed, parted = crossed + crossing[start], parted + gaps[start]
        if end - start > 0.2:
            stretches.append((crossed, parted, start, end))
    levels = [list(level) for _, level in groupby(stretches, lambda stretch: stretch[0])]
    borders = []
    for left, level, right in zip(levels, levels[1:], levels[2:], strict=False):
        crossed, parted = level[0][0], max(stretch[1] for stretch in level)
        if left[0][0] > crossed < right[0][0] and parted > max(1, 1.5 * crossed) and level[-1][3] - level[0][2] > 1:
            borders.append(level[-1][3] - min(2, (level[-1][3] - level[0][2]) / 2))
    return _without_strays(borders, rows)


def _without_strays(borders: list[float], rows: list[Row]) -> list[float]:
    """A heading that is not right above its figures, or a currency sign before them, is no column of its own."""
    at = 0
    while at < len(borders):
        start, middle, end = ([-1e9, *borders, 1e9])[at : at + 3]
        left, right = (
            {index: one for index, row in enumerate(rows) for one in row if low <= one.left and one.right <= high}
            for low, high in ((start, middle), (middle, end))
        )
        is_heading = not left.keys() & right.keys() and min(max(left, default=0), max(right, default=0)) < 3
        is_sign = all(one.text in "$€£¥" for one in left.values())
        if not right:  # Of two borders with nothing between them, the one that only the topmost headings cross stays.
            crossed = {
                x: [any(one.left < x < one.right for one in row) for row in rows[::-1]] for x in borders[at : at + 2]
            }
            borders.remove(max(crossed, key=crossed.__getitem__))
        elif (is_heading and len(rows) > 4) or is_sign:
            del borders[at]
        else:
            at += 1
    return borders


def _is_table(rows: list[Row], borders: list[float]) -> bool:
    """Not the wide spaces of justified text, nor labels with their values, which read better as lines."""
    divided = [row for row in rows if len(row) > 1]
    if len(divided) < (3 if len(borders) == 1 else 2):
        return False
    if sum(row[0].text.endswith((":", "：")) for row in divided) > len(divided) / 2 and len(borders) in (1, 3):
        return False
    phrases = [phrase for row in divided for phrase in row]
    if _misfits(rows, borders) > len(phrases) / 3:
        return False
    figures = sum(bool(is_figure(one.text)) for one in phrases) / len(phrases)
    if figures < 0.5 and all(one.words[0].monospaced for one in phrases):  # Code.
        return False
    gap = median(max((after.left - before.right) / after.size for before, after in pairwise(row)) for row in divided)
    return gap > 1.5 or len(divided) > 4 or figures > 1 / 3


def _widened(
    rows: list[Row], floor: int, start: int, end: int, borders: list[float], rules: list[Rule]
) -> tuple[int, int]:
    """Take in the upper lines of the header, and the lower lines of the last row."""
    left = min(row[0].left for row in rows[start:end])

    def is_part(at: int, neighbour: int) -> bool:
        phrase, other = rows[at][0], rows[neighbour][0]
        column = bisect(borders, phrase.left)
        top, bottom = sorted((phrase.baseline, other.baseline))
        is_ruled_off = any(top < rule.at < bottom and rule.start < left + phrase.size < rule.end for rule in rules)
        if is_ruled_off or bottom - top > 1.65 * phrase.size or column != bisect(borders, rows[at][-1].right):
            return False
        return column > 0 or bottom - top < phrase.size or (at > neighbour and phrase.text[0].islower())

    while start > floor and is_part(start - 1, start):
        start -= 1
    while end < len(rows) and is_part(end, end - 1):
        end += 1
    return start, end


def _table(rows: list[Row], borders: list[float], rules: list[Rule]) -> PageTable:
    box = Box(
        min(row[0].left for row in rows),
        rows[0][0].baseline - rows[0][0].size,
        max(row[-1].right for row in rows),
        rows[-1][0].baseline,
    )
    rules = [
        rule for rule in rules if box.top < rule.at < box.bottom and rule.start < box.right and box.left < rule.end
    ]
    across = [rule.at for rule in rules if rule.end - rule.start > 0.85 * (box.right - box.left)]
    lines = [_cells(row, borders) for row in rows]
    count = _header_lines(lines, across)
    header = [_header(lines[:count], borders, rules, lines[count:])] if count else []
    return PageTable(header + [cells.texts(row, len(borders) + 1) for row in cells.group(lines[count:], across)], box)


def _cells(row: Row, borders: list[float]) -> Cells:
    """A phrase is cut at a border only where its words stand further apart than a space."""
    words: dict[int, list[Word]] = {}
    for phrase in row:
        column = bisect(borders, phrase.left + min(phrase.size, (phrase.right - phrase.left) / 2))
        for before, word in zip([None, *phrase.words], phrase.words, strict=False):
            gap = (word.left - before.right) / word.size if before else 0
            if before and (
                gap > 0.36 or ((word.spaced or gap > 0.1) and is_figure(before.text) and is_figure(word.text))
            ):
                column = max(column, bisect(borders, word.centre[0]))
            words.setdefault(column, []).append(word)
    return {column: Phrase.of(found) for column, found in words.items()}


def _header_lines(lines: list[Cells], across: list[float]) -> int:
    """Those above the first line drawn across, or else above the first labelled figures. Zero if neither tells."""
    lines = lines[: _MAX_HEADER_LINES + 2]
    labels = [line[0] for line in lines if 0 in line]
    is_data = [
        len(cells.figures(line)) >= max(1, (len(line) - 1) / 2)
        and any(abs(label.baseline - cells.baseline(line)) < 0.85 * label.size for label in labels)
        for line in lines
    ]
    for at in range(1, min(len(lines), _MAX_HEADER_LINES + 1)):
        named = [bool(_is_name(phrase.text)) for column, phrase in lines[at - 1].items() if column]
        if at > 1 and is_data[at - 1] and not any(named):
            break
        if any(cells.baseline(lines[at - 1]) < rule < cells.baseline(lines[at]) for rule in across):
            return at
    first = is_data.index(True) if True in is_data and len(lines[0]) < max(map(len, lines)) else 0
    # Under a line that names every column, figures are data without a label too, as beside a merged cell.
    width = max(map(len, lines))
    full = next((at + 1 for at, line in enumerate(lines[:first]) if len(line) == width), first)
    while first > 1 and (set(lines[first - 1]) == {0} or (first > full and _has_amounts(lines[first - 1]))):
        first -= 1
    return first if first <= _MAX_HEADER_LINES and sum(0 in line for line in lines[:first]) < 3 else 0


def _has_amounts(line: Cells) -> bool:
    return sum(not _is_name(line[column].text) for column in cells.figures(line)) > len(line) / 2


def _header(lines: list[Cells], borders: list[float], rules: list[Rule], body: list[Cells]) -> list[str]:
    """A heading over several columns, as wide as they are or as the line under it, is given to each."""
    middles = {column: (phrase.left + phrase.right) / 2 for line in body[::-1] for column, phrase in line.items()}
    names: list[list[str]] = [[] for _ in range(len(borders) + 1)]
    for line in lines:
        for column, phrase in line.items():
            left, right = phrase.left - phrase.size, phrase.right + phrase.size
            for rule in rules if line is not lines[-1] else []:
                over = [one for one in line.values() if rule.start < (one.left + one.right) / 2 < rule.end]
                if 0 < rule.at - phrase.baseline < phrase.size and over == [phrase]:
                    left, right = min(left, rule.start), max(right, rule.end)
            covered = [at for at, middle in middles.items() if at and left < middle < right and at not in line]
            for at in {column, *covered} if line is not lines[-1] else {column}:
                names[at].append(phrase.text)
    return ["\n".join(name) for name in names]
