"""Lines of text in known columns into a table's rows, where no drawn line says which of them wrap."""

from collections.abc import Sequence
from itertools import pairwise

from youju_ingest.readers.pdf.layout.phrases import Phrase, is_chinese, is_figure

Cells = dict[int, Phrase]
"""One line of text across a table, by column."""


def baseline(line: Cells) -> float:
    return next(iter(line.values())).baseline


def figures(line: Cells) -> set[int]:
    """The columns after the first that hold a figure and no words."""
    return {column for column, phrase in line.items() if column and is_figure(phrase.text)}


def group(lines: Sequence[Cells], rules: Sequence[float] = ()) -> list[list[Cells]]:
    """The lines of each row. `rules` are the heights of lines drawn across the table."""
    edges: dict[int, float] = {}
    for line in lines:
        for column, phrase in line.items():
            edges[column] = max(edges.get(column, 0), phrase.right)
    steps = [(baseline(above), baseline(below)) for above, below in pairwise(lines)]
    ruled = [any(top < rule < bottom for rule in rules) for top, bottom in steps]
    is_every_row_ruled = sum(ruled) >= max(2, len(steps) / 4)
    pitches = sorted(bottom - top for top, bottom in steps)
    rows = [[line] for line in lines[:1]]
    for line, (top, bottom), is_ruled in zip(lines[1:], steps, ruled, strict=True):
        row = rows[-1]
        pitch = (bottom - top) / max(phrase.size for phrase in line.values())
        # Where many lines stand further apart than these two, rows are told by their spacing.
        is_close = pitches[len(pitches) * 3 // 4] > 1.25 * (bottom - top) and pitch < 1.7
        if is_ruled or any(figures(line) & figures(earlier) for earlier in row):
            rows.append([line])
        elif pitch < 0.85 or is_every_row_ruled or (pitch < 1.7 and _wraps(row, line, edges, is_close)):
            row.append(line)
        else:
            rows.append([line])
    return rows


def _wraps(row: list[Cells], line: Cells, edges: dict[int, float], is_close: bool) -> bool:
    above = {column: phrase for earlier in row for column, phrase in earlier.items()}
    under = [(above[column], phrase, edges[column]) for column, phrase in line.items() if column in above]
    if not under:
        return is_close
    runs_on = all(_runs_on(first.text, second.text) for first, second, _ in under)
    are_full = all(first.right + second.lead > edge and first.ems > 4 for first, second, edge in under)
    if set(above) == {0} and len(line) > 1:  # A long label with its figures on its last line, or a group's heading.
        return runs_on and (are_full or not figures(line) or above[0].ems > 8)
    if figures(line):
        return is_close and are_full
    if is_close:
        return are_full or runs_on or 0 not in line
    is_chinese_tail = are_full and all(is_chinese(first.text) and first.ems > 6 for first, _, _ in under)
    return len(line) < len(above) and (runs_on or (0 not in line and are_full) or is_chinese_tail)


def _runs_on(first: str, second: str) -> bool:
    return (second.lstrip("(")[:1].islower() and (" " in first or not first[0].islower())) or first[-1] in ",/&，、"


def texts(row: Sequence[Cells], width: int) -> list[str]:
    return ["\n".join(line[column].text for line in row if column in line) for column in range(width)]
