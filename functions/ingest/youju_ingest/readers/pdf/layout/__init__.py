"""Words and drawn lines in, lines of text and tables out, in reading order. Typed and scanned pages share it."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from youju_ingest.readers.pdf.layout import aligned, columns, margins, ruled
from youju_ingest.readers.pdf.layout.phrases import Phrase, Row, phrases_of, rows_of, spell, with_markers
from youju_ingest.readers.pdf.layout.shapes import Block, Line, PageTable, Sheet

# Enough to show what repeats on them, and few enough to bound a worker's memory and time.
_BATCH_PAGES = 40


def batches(pages: int) -> list[range]:
    """Indexes in runs of equal length, so that no page is left without neighbours."""
    count = -(-pages // _BATCH_PAGES)
    return [range(*ends) for ends in pairwise(pages * at // max(1, count) for at in range(count + 1))]


def lay_out(sheets: Sequence[Sheet], are_pages: bool = True) -> dict[int, list[Block]]:
    """The blocks of each page, by its number. Neighbouring pages come together, to show what runs across them."""
    if are_pages:
        margins.remove_running_text(sheets)
    return {sheet.number: list(_blocks(sheet)) for sheet in sheets}


def _blocks(sheet: Sheet) -> Iterator[Block]:
    # A drawn table takes its place in the order as a phrase without words.
    drawn = [(Phrase([], one.box.left, one.box.right, one.box.top + 1, 1), one) for one in ruled.take_tables(sheet)]
    tables = {id(phrase): table for phrase, table in drawn}
    rows = margins.without_line_numbers(rows_of(phrases_of(sheet.words)))
    phrases = [phrase for row in rows for phrase in with_markers(row)] + [phrase for phrase, _ in drawn]
    rules = ruled.merged(sheet.horizontals)
    for region in columns.regions(rows_of(phrases)):
        text: list[Row] = []
        for row in region:
            if words := [phrase for phrase in row if phrase.words]:
                text.append(words)
            if len(words) < len(row):
                yield from _with_lines(aligned.with_tables(text, rules))
                yield from (tables[id(phrase)] for phrase in row if not phrase.words)
                text = []
        yield from _with_lines(aligned.with_tables(text, rules))
    for words_aside in dict.fromkeys(word.text for word in sheet.turned):
        yield Line(words_aside, 0, 0, 0, 1)


def _with_lines(parts: Iterator[Row | PageTable]) -> Iterator[Block]:
    for _, run in groupby(parts, type):
        found = list(run)
        yield from (part for part in found if isinstance(part, PageTable))
        rows = [part for part in found if not isinstance(part, PageTable)]
        ends = sorted(row[-1].right for row in rows)
        yield from (_line(rows, at, ends) for at in range(len(rows)))


def _line(rows: list[Row], at: int, ends: list[float]) -> Line:
    row = rows[at]
    words = [word for phrase in row for word in phrase.words]
    main = max(row, key=lambda phrase: phrase.right - phrase.left)
    edge = max(near[-1].right for near in rows[max(0, at - 2) : at + 3])
    # The longest of a few short lines marks no edge: one is far from the start, or many lines end at it.
    is_edge = edge - row[0].left > 22 * main.size or bisect(ends, edge + 1) - bisect(ends, edge - 2 * main.size) > 2
    lead = rows[at + 1][0].lead if at + 1 < len(rows) else 3 * main.size
    return Line(
        spell(words),
        row[0].left,
        row[-1].right,
        main.baseline,
        main.size,
        bold=all(word.bold for word in words),
        monospaced=all(word.monospaced for word in words),
        is_full=is_edge and row[-1].right + lead + 1.5 * main.size > edge,
        has_gaps=any(row[index].left - row[index - 1].right > 2.5 * main.size for index in range(1, len(row))),
    )
