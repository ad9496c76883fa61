"""Tables whose cells are drawn."""

from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

from youju_ingest.readers.pdf.layout import cells
from youju_ingest.readers.pdf.layout.phrases import (
    Phrase,
    is_chinese,
    is_figure,
    phrases_of,
    rows_of,
    spell,
    with_markers,
)
from youju_ingest.readers.pdf.layout.shapes import Box, PageTable, Rule, Sheet, Word

# Lines this near each other, in points, are one border.
_NEAR = 3.0
_MAX_CELLS = 20_000


@dataclass(slots=True)
class _Cell:
    rows: range
    columns: range
    right: float
    words: list[Word]


def take_tables(sheet: Sheet) -> list[PageTable]:
    """Find the tables, and remove their words from the sheet."""
    tables = []
    for horizontals, verticals in _frames(merged(sheet.horizontals), merged(sheet.verticals)):
        # The ends of the lines close a table that is open at its sides.
        xs = _positions(verticals, min(rule.start for rule in horizontals), max(rule.end for rule in horizontals))
        ys = _positions(horizontals, min(rule.start for rule in verticals), max(rule.end for rule in verticals))
        if len(xs) < 3 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        words = [word for word in sheet.words + sheet.turned if box.holds(*word.centre)]
        found = _cells(xs, ys, horizontals, verticals, words) if words else []
        if not _is_table(found):
            continue
        bands = _without_captions(found, len(xs) - 1, len(ys) - 1)
        found = [cell for cell in found if cell.rows[0] in bands]
        box = box._replace(top=ys[bands.start], bottom=ys[bands.stop])
        tables.append(PageTable(_rows(found, bands), box))
        taken = {id(word) for cell in found for word in cell.words}
        sheet.words = [word for word in sheet.words if id(word) not in taken]
        sheet.turned = [word for word in sheet.turned if id(word) not in taken]
    return tables


def merged(rules: list[Rule]) -> list[Rule]:
    """Borders are often drawn cell by cell, doubled or dashed."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > _NEAR:
            levels.append([])
        levels[-1].append(rule)
    whole: list[Rule] = []
    for level in levels:
        at = level[len(level) // 2].at
        for _, start, end in sorted(level, key=lambda rule: rule.start):
            if whole and whole[-1].at == at and start <= whole[-1].end + _NEAR:
                whole[-1] = Rule(at, whole[-1].start, max(end, whole[-1].end))
            else:
                whole.append(Rule(at, start, end))
    return [rule for rule in whole if rule.end - rule.start > 2 * _NEAR]


def _frames(horizontals: list[Rule], verticals: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The sets of lines that touch, the smallest first, so that a table is found before a border around it."""
    frames: list[tuple[set[Rule], list[Rule]]] = []
    heights = [rule.at for rule in horizontals]
    for vertical in verticals:
        passed = horizontals[bisect_left(heights, vertical.start - _NEAR) : bisect(heights, vertical.end + _NEAR)]
        if met := {rule for rule in passed if rule.start - _NEAR <= vertical.at <= rule.end + _NEAR}:
            touched = [frame for frame in frames if not met.isdisjoint(frame[0])]
            frames = [frame for frame in frames if met.isdisjoint(frame[0])]
            frames.append((met.union(*(one for one, _ in touched)), sum((one for _, one in touched), [vertical])))
    return sorted(((sorted(one), other) for one, other in frames), key=lambda frame: frame[0][-1].at - frame[0][0].at)


def _positions(rules: list[Rule], first: float, last: float) -> list[float]:
    inner = sorted({rule.at for rule in rules})
    return [first] * (first < inner[0] - 2 * _NEAR) + inner + [last] * (last > inner[-1] + 2 * _NEAR)


def _borders(rules: list[Rule], levels: list[float], stops: list[float]) -> set[tuple[int, int]]:
    """Each (level, stretch between two stops) along which a line is drawn."""
    middles = [(start + end) / 2 for start, end in pairwise(stops)]
    return {
        (bisect_left(levels, rule.at), stretch)
        for rule in rules
        for stretch in range(bisect(middles, rule.start), bisect(middles, rule.end))
    }


def _cells(
    xs: list[float], ys: list[float], horizontals: list[Rule], verticals: list[Rule], words: list[Word]
) -> list[_Cell]:
    width, height = len(xs) - 1, len(ys) - 1
    tops, lefts = _borders(horizontals, ys, xs), _borders(verticals, xs, ys)
    placed: dict[tuple[int, int], list[Word]] = defaultdict(list)
    for word in words:
        x, y = word.centre
        placed[bisect(ys, y, 1, height) - 1, bisect(xs, x, 1, width) - 1].append(word)
    for row in range(height):
        band = [word for column in range(width) for word in placed[row, column]]
        lefts |= {
            (column, row) for column in range(1, width) if (column, row) not in lefts and _parts(band, xs, column)
        }
    found, used = [], set[tuple[int, int]]()
    for row, column in product(range(height), range(width)):
        if (row, column) in used:
            continue
        ends = (at for at in range(column + 1, width) if (at, row) in lefts or (row, at) in used)
        columns = range(column, next(ends, width))
        ends = (at for at in range(row + 1, height) if _is_closed(at, columns, tops, lefts))
        rows = range(row, next(ends, height))
        used.update(product(rows, columns))
        found += _unmerged(
            _Cell(rows, columns, xs[columns.stop], [word for at in product(rows, columns) for word in placed[at]]),
            placed,
        )
    return found


def _is_closed(row: int, columns: range, tops: set[tuple[int, int]], lefts: set[tuple[int, int]]) -> bool:
    return any((row, at) in tops for at in columns) or any((at, row) in lefts for at in columns[1:])


def _parts(band: list[Word], xs: list[float], column: int) -> bool:
    """Whether the text keeps to a column's border where that is not drawn, as under a ruled header."""
    x = xs[column]
    if any(word.left - 0.3 * word.size < x < word.right + 0.1 * word.size for word in band):
        return False
    before = [word for word in band if xs[column - 1] < word.right <= x]
    after = [word for word in band if x <= word.left < xs[column + 1]]
    if not before or not after or _is_spread_out(before + after):
        return False
    return min(word.left - word.size for word in after) > max(word.right for word in before)


def _is_spread_out(words: list[Word]) -> bool:
    """A Chinese label may fill its cell one character at a time, across or down."""
    return all(len(word.text) == 1 and is_chinese(word.text) for word in words)


def _unmerged(cell: _Cell, placed: dict[tuple[int, int], list[Word]]) -> list[_Cell]:
    """A column without inner borders is no merged cell if it has a figure, or a label, of its own in each row."""
    parts = [
        replace(cell, rows=range(row, row + 1), words=[word for at in cell.columns for word in placed[row, at]])
        for row in cell.rows
    ]
    filled = [part.words for part in parts if part.words]
    if len(filled) < 2 or _is_spread_out(cell.words):
        return [cell]
    gaps = [
        (min(word.baseline for word in below) - max(word.baseline for word in above)) / below[0].size
        for above, below in pairwise(filled)
    ]
    is_own = min(gaps) > 2.1 or len(filled) == len(parts) > 3 or all(is_figure(_text(one)) for one in filled)
    return parts if is_own else [cell]


def _text(words: list[Word]) -> str:
    return "\n".join(spell([word for phrase in row for word in phrase.words]) for row in rows_of(phrases_of(words)))


def _is_table(found: list[_Cell]) -> bool:
    """Not a chart's grid, nor a frame whose boxes hold columns that only their alignment divides."""
    filled = [cell for cell in found if cell.words]
    starts = [cell.rows[0] for cell in filled]
    if len(set(starts)) == len(starts) or len(filled) < len(found) / 5:
        return False
    lines = [with_markers(row) for cell in filled for row in rows_of(phrases_of(cell.words))]
    # A currency sign at the far side of its cell does not count, nor do the uneven spaces of justified text.
    apart = [
        (at, after)
        for at, row in enumerate(lines)
        for before, after in pairwise(row)
        if before.ems > 1.1 and after.left - before.right > before.size
    ]
    edges = Counter(round(phrase.left) for _, phrase in apart)
    divided = {at for at, phrase in apart if is_figure(phrase.text) or edges[round(phrase.left)] > 3}
    if len(divided) > max(1, len(lines) / 8):
        return False
    return len(set(starts)) > 1 or max(len(cell.words) for cell in filled) < 40


def _without_captions(found: list[_Cell], width: int, height: int) -> range:
    """A title or notes inside the frame are text, so that the header comes first."""
    shared = [row for cell in found if cell.words and len(cell.columns) < width for row in cell.rows]
    first, last = min(shared), max(shared)
    notes = [word for cell in found if cell.rows[0] > last for word in cell.words]
    return range(first, last + 1 if len(notes) > 12 else height)


def _rows(found: list[_Cell], bands: range) -> list[list[str]]:
    """A merged cell's text stands in each row and column that it covers, so that every row can be read alone."""
    columns = {at: index for index, at in enumerate(sorted({cell.columns[0] for cell in found if cell.words}))}
    by_band: dict[int, list[_Cell]] = defaultdict(list)
    for cell in found:
        for band in cell.rows if cell.words else ():
            by_band[band].append(cell)
    rows: list[list[str]] = []
    header_end = _header_end(by_band, bands)
    for band in bands:
        own = [cell for cell in by_band[band] if cell.rows[0] == band]
        row = [""] * len(columns)
        for cell in own if band < header_end else by_band[band]:
            covered = [columns[at] for at in cell.columns if at in columns]
            for at in covered[:1] if covered[0] == 0 and band >= header_end else covered:
                row[at] = _text(cell.words)
        if band < header_end and rows:
            rows[0] = [f"{group} {name}".strip() for group, name in zip(rows[0], row, strict=True)]
        elif own:
            single = {columns[cell.columns[0]]: cell for cell in own if len(cell.rows) == 1}
            rows += _unruled_rows(row, single, len(bands) < 8) if rows or len(bands) == 1 else [row]
    return rows


def _header_end(by_band: dict[int, list[_Cell]], bands: range) -> int:
    """A header goes on while one of its cells spans columns that the next row names one by one."""
    end = bands.start + 1
    while end < min(bands.stop - 1, bands.start + 4):
        groups = [cell for cell in by_band[end - 1] if len(cell.columns) > 1 and cell.rows[-1] == end - 1]
        below = [cell for cell in by_band[end] if cell.rows[0] == end]
        is_divided = any(sum(cell.columns[0] in group.columns for cell in below) > 1 for group in groups)
        has_label = any(cell.columns[0] == 0 for cell in below)
        if not is_divided or (has_label and any(is_figure(_text(cell.words)) for cell in below)):
            break
        end += 1
    return end


def _unruled_rows(row: list[str], own: dict[int, _Cell], has_few_bands: bool) -> Iterator[list[str]]:
    """Several rows may share one box: each has its figures, or a blank line sets it apart in every column."""
    if sum("\n" in row[column] for column in own) < 2:
        yield row
        return
    parts = [
        (Phrase.of([word for phrase in line for word in phrase.words]), column)
        for column, cell in own.items()
        for line in rows_of(phrases_of(cell.words))
    ]
    column_of = {id(phrase): column for phrase, column in parts}
    lines = [{column_of[id(one)]: one for one in line} for line in rows_of(phrase for phrase, _ in parts)]
    first = min(own)
    labels = [line[first] for line in lines if first in line and 2 * len(cells.figures(line) - {first}) >= len(own) - 1]
    is_listed = len(labels) > 2 or (len(labels) == 2 and labels[0].right + labels[1].lead < own[first].right - 5)
    pitches = [cells.baseline(below) - cells.baseline(above) for above, below in pairwise(lines)]
    usual = max(min(pitches, default=0), 1.25 * parts[0][0].size)
    blanks = sum(first in line and pitch > 1.5 * usual for line, pitch in zip(lines[1:], pitches, strict=True))
    if not is_listed and not (has_few_bands and 0 < blanks < sum(len(line) > 1 for line in lines)):
        yield row
        return
    for group in cells.group(lines):
        texts = cells.texts(group, len(row))
        yield [texts[column] if column in own else row[column] for column in range(len(row))]
