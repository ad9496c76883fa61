"""What stands around the text and is no part of it: running headers and footers, page numbers, line numbers."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median

from youju_ingest.readers.pdf.layout.phrases import Phrase, Row, phrases_of, rows_of
from youju_ingest.readers.pdf.layout.shapes import Sheet

_MARGIN_SHARE = 0.14
_MARGIN_ROWS = 3
# Left and right pages may differ, and a chapter's first page may have no header.
_PAGES_COMPARED = 4
_is_page_number = re.compile(
    r"[-–—(\[ ]*(?:page|p\.|第)? ?(?:\d{1,3}|[ivx]{1,5}) ?页?(?:[ ,，]*(?:of|/|共) ?\d{1,4} ?页?)?[-–—)\] ]*",
    re.IGNORECASE,
).fullmatch


def remove_running_text(sheets: Sequence[Sheet]) -> None:
    margins = {sheet.number: list(_margins(sheet)) for sheet in sheets}
    for sheet in sheets:
        others = [
            (distance, phrase)
            for distance in range(-_PAGES_COMPARED, _PAGES_COMPARED + 1)
            for margin in (margins.get(sheet.number + distance, []) if distance else [])
            for row in margin
            for phrase in row
        ]
        running = {
            (word.left, word.baseline)
            for margin in margins[sheet.number]
            # From the page's edge inwards, and never past a row that is text.
            for row in takewhile(bool, (_running(row, others) for row in margin))
            for phrase in row
            for word in phrase.words
        }
        if len(running) < len(sheet.words):
            sheet.words = [word for word in sheet.words if (word.left, word.baseline) not in running]


def _running(row: Row, others: list[tuple[int, Phrase]]) -> Row:
    if len(row) == 1 and _is_page_number(row[0].text):
        return row
    return [phrase for phrase in row if any(_repeats(phrase, *other) for other in others)]


def _margins(sheet: Sheet) -> Iterator[list[Row]]:
    """The first rows and the last, if a gap sets them off from the text, as it does not a table's header."""
    if not sheet.words:
        return
    largest = max(12.5, 1.25 * median(word.size for word in sheet.words))
    _, top, _, bottom = sheet.frame
    depth = _MARGIN_SHARE * (bottom - top)
    rows = rows_of(phrases_of(word for word in sheet.words if not top + 2 * depth < word.baseline < bottom - 2 * depth))
    for inward, edge in ((rows, top), (rows[::-1], bottom)):
        pitches = [abs(one[0].baseline - other[0].baseline) for one, other in pairwise(inward)] + [depth, depth]
        count = 0
        for at, row in enumerate(inward[:_MARGIN_ROWS]):
            if abs(row[0].baseline - edge) > depth or _is_in_table(row, sheet):
                break
            is_like_next = len(row) > 2 and pitches[at] < 1.4 * min(pitches[at + 1], 3 * row[0].size)
            if pitches[at] > 1.7 * min(row[0].size, 12) and not is_like_next:
                count = at + 1
        yield [small for row in inward[:count] if (small := [phrase for phrase in row if phrase.size < largest])]


def _is_in_table(row: Row, sheet: Sheet) -> bool:
    first = row[0]
    walls = [rule for rule in sheet.verticals if rule.start < first.baseline < rule.end]
    return any(first.right < rule.at < row[-1].left for rule in walls)


def _repeats(phrase: Phrase, distance: int, other: Phrase) -> bool:
    """The same words at the same height, with no number changed but one that counts the pages."""
    if abs(phrase.baseline - other.baseline) > 0.7 * phrase.size:
        return False
    ours, theirs = (re.split(r"(\d{1,4})", one.text.replace(" ", "")) for one in (phrase, other))
    if ours[::2] != theirs[::2]:
        return False
    steps = [int(second) - int(first) for first, second in zip(ours[1::2], theirs[1::2], strict=True)]
    return [step for step in steps if step] in ([], [distance])


def without_line_numbers(rows: list[Row]) -> list[Row]:
    """Drop numbers beside the text that count its lines. Those of a table's rows or a list's items stay."""
    for side in (0, -1):
        numbers = (at for at, row in enumerate(rows) if row[side].ems < 3 and row[side].text.isdecimal())
        numbered = [at for at in numbers if _is_outside(rows, at, side)]
        if len(numbered) >= 3 and _count_lines(rows, numbered, side):
            for at in numbered:
                del rows[at][side]
            rows = [row for row in rows if row]
    return rows


def _is_outside(rows: list[Row], at: int, side: int) -> bool:
    number = rows[at][side]
    near = [phrase for row in rows[max(0, at - 2) : at + 3] for phrase in row if phrase.ems > 15]
    return all(one.left > number.right if side == 0 else one.right < number.left for one in near[1:])


def _count_lines(rows: list[Row], numbered: list[int], side: int) -> bool:
    values = [int(rows[at][side].text) for at in numbered]
    steps = {second - first for first, second in pairwise(values)}
    if len(steps) > 1 or min(steps) < 1:
        return False
    marked = set(numbered)
    lines = [
        [one for one in rows[at] if at not in marked or one is not rows[at][side]]
        for at in range(numbered[0], numbered[-1] + 1)
    ]
    # Lines of running text break inside sentences, at the same width. Items and cells end where they like.
    width = max((row[-1].right for row in lines if row), default=0)
    broken = sum(
        len(row) == 1
        and row[0].ems > 15
        and row[0].right > width - 8 * row[0].size
        and row[0].text[-1] not in ".。;；?？"
        for row in lines
    )
    is_every_line = (values[-1] - values[0] + 1) >= 0.8 * len(lines)
    return is_every_line and broken >= max(2, 0.4 * sum(map(bool, lines)))
