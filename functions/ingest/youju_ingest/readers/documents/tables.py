"""Any grid of cells as a Markdown pipe table under its real header, which the chunker repeats in every chunk."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from youju.text.outline import unwrapped

_FIGURE = re.compile(r"[-+−(<>≤≥~]?[$¥￥€£]? ?\d|\(=[A-Z]+\)")
_YEAR = re.compile(r"(?:19|20)\d\d(?:\D{0,2}|[-/ ]?[QH]\d)|\d\d?月")
_MAX_PADDING = 16
_MAX_SPAN_ROWS, _MAX_SPAN_COLUMNS = 1000, 200


class Spanned(str):
    """A merged cell's text, in a place other than its first. Repeating it lets each row stand alone."""

    __slots__ = ()


class Label(str):
    """A cell that its format sets off as a name: a bold one, or HTML's `th`."""

    __slots__ = ()


def render(grid: Iterable[Sequence[str]]) -> str:
    rows = [row for row in ([_tidy(cell) for cell in row] for row in grid) if own(row)]
    if _is_form(rows):
        return "\n".join(line for row in rows for line in _pairs(own(row))).strip()
    start = _header_index(rows)
    if start and _is_unmerged_grouping(rows[start - 1], rows[start]):
        start -= 1
    above = [" ".join(own(row)) for row in rows[:start]]
    rows = _without_empty_columns(rows[start:])
    if len(rows) < 2:
        return "\n\n".join(above + [" ".join(own(row)) for row in rows])
    header, *body = rows
    if len(body) > 1 and _is_unmerged_grouping(header, body[0]):
        header = _spread(header, body[0])
    while len(body) > 1 and len(header) == len(body[0]) and _continues_header(header, body[0], body[1]):
        header = [_under(group, name) for group, name in zip(header, body.pop(0), strict=True)]
    return "\n\n".join([*above, plain([header, *map(_once_if_full_width, body)])])


def plain(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is known to be its header."""
    return "\n".join(map(_line, [rows[0], ["---"] * len(rows[0]), *rows[1:]]))


def with_spans(rows: Sequence[Iterable[tuple[str, int, int]]]) -> list[list[str]]:
    """The grid of rows whose cells each give their text, and how many rows and columns they cover."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for text, height, width in row:
            while left in grid[top]:
                left += 1
            for covered in grid[top : top + min(height, _MAX_SPAN_ROWS)]:
                covered.update(dict.fromkeys(range(left, left + min(width, _MAX_SPAN_COLUMNS)), Spanned(text)))
            grid[top][left] = text
    return [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in grid]


def flattened(blocks: Iterable[str]) -> str:
    """Paragraphs, headings and tables inside a cell, as the cell's one line."""
    return " ".join(
        "; ".join(line.strip("| ").replace(" | ", ", ") for line in block.split("\n") if not line.startswith("| ---"))
        if block.startswith("| ")
        else re.sub("^#+ ", "", unwrapped(block))
        for block in blocks
    )


def own(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell and not isinstance(cell, Spanned)]


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.match(cell))


def is_labels(row: Sequence[str]) -> bool:
    return all(isinstance(cell, Label) for cell in own(row))


def has_values(row: Sequence[str]) -> bool:
    """Whether a row has figures other than the years and months that name columns."""
    return any(is_figure(cell) and not _YEAR.fullmatch(cell) for cell in own(row))


def runs(numbers: Iterable[int]) -> list[list[int]]:
    """Rising numbers, in groups of neighbours."""
    return [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]


def _tidy(cell: str) -> str:
    return type(cell)(" ".join(cell.split()))


def _is_form(rows: list[list[str]]) -> bool:
    """Whether the rows hold labels, each with its value beside it, so that none of them is a header."""
    full = [cells for row in rows if len(cells := own(row)) > 1]
    if len(full) < 2 or len(full[0]) % 2 or _is_label(full[0][1]):
        return False
    if all(_is_label(cells[0]) and all(map(_is_label, cells[2::2])) for cells in full):
        return all(len(cells) == 2 or not _is_label(cells[1]) for cells in full)
    if any(len(cells) > 2 or is_figure(cells[0]) for cells in full) or sum(map(bool, rows[0])) > 2:
        return False
    # With no format to go by: a header holds no figure, and the values under one are of one kind.
    first, *others = (cells[1] for cells in full)
    kinds = {re.sub(r"[\d.,\s]", "", value) if is_figure(value) else "word" for value in others}
    return bool(re.search(r"\d", first)) and len(kinds) > max(1, len(others) / 2)


def _is_label(cell: str) -> bool:
    return isinstance(cell, Label) or cell.endswith((":", "："))


def _pairs(cells: list[str]) -> Iterable[str]:
    if len(cells) == 1:
        return [f"\n{cells[0]}\n"]
    return (f"- {cells[at].rstrip(':： ')}: {''.join(cells[at + 1 : at + 2])}" for at in range(0, len(cells), 2))


def _header_index(rows: list[list[str]]) -> int:
    """Titles and notes above a table fill far fewer cells than its rows do."""
    widths = Counter(sum(map(bool, row)) for row in rows[:200] if len(own(row)) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    full = next((at for at, row in enumerate(rows[:-1][:20]) if len(own(row)) >= usual), 0)
    is_bold = full > 0 and is_labels(rows[full]) and not has_values(rows[full])
    if is_bold and not any(own(row)[1:] and (is_labels(row) or has_values(row)) for row in rows[:full]):
        return full
    for index, row in enumerate(rows[:-1][:20]):
        filled = sum(map(bool, row))
        lacks_only_corner = filled == usual - 1 and not row[0] and bool(rows[index + 1][0])
        is_labelled_value = filled == 2 < usual and bool(row[0] and row[1]) and _names_follow(rows[index + 1 :], usual)
        if usual == 1 or lacks_only_corner or (len(own(row)) > 1 and filled > usual / 2 and not is_labelled_value):
            return index
    return 0


def _names_follow(rows: list[list[str]], width: int) -> bool:
    """Whether the next full row has no figures, and so is more likely the header than `Exported | today` is."""
    full = next((row for row in rows if sum(map(bool, row)) >= width), [])
    return not any(cell[:1].isdigit() for cell in full)


def _without_empty_columns(rows: list[list[str]]) -> list[list[str]]:
    """Short rows are filled up to the header's width, but one very long row widens no other."""
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell and not isinstance(cell, Spanned)})
    rows = [[row[at] for at in used[: bisect_left(used, len(row))]] for row in rows]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    width = max((len(row) for row in rows if len(row) <= len(rows[0]) + _MAX_PADDING), default=0)
    return [row + [""] * (width - len(row)) if width - len(row) <= _MAX_PADDING else row for row in rows]


def _is_unmerged_grouping(upper: list[str], lower: list[str]) -> bool:
    """Whether two rows are a merged header as CSV saves it: each group's name, and then blanks over its columns."""
    if len(own(upper)) < 2 or has_values(upper) or has_values(lower) or any(isinstance(c, Spanned) for c in upper):
        return False
    upper, lower = upper + [""] * (len(lower) + 1 - len(upper)), lower + [""] * (len(upper) + 1 - len(lower))
    named = [at for at, cell in enumerate(upper) if cell and lower[at]]
    return bool(named) and all(lower[at + 1] and not "".join(upper[at + 1 : at + 2]) for at in named)


def _spread(upper: list[str], lower: list[str]) -> list[str]:
    spread = upper[:1]
    for cell, name in zip(upper[1:], lower[1:], strict=False):
        spread.append(cell if cell or not name else Spanned(spread[-1]))
    return spread


def _continues_header(header: list[str], below: list[str], next_row: list[str]) -> bool:
    """Whether the row below the header names its columns further, rather than fills them with values."""
    is_set_off = is_labels(below) and not is_labels(next_row) and (len(own(below)) > 1 or not below[0])
    names = [name for group, name in zip(header, below, strict=True) if group and isinstance(group, Spanned)]
    if not own(names):
        return is_set_off and is_labels(header) and not has_values(below)
    continues = any(isinstance(name, Spanned) or not name for name in below)
    has_digits = any(character.isdigit() for character in "".join(below))
    return is_set_off or continues or not has_digits or (has_values(next_row) and not has_values(below))


def _under(group: str, name: str) -> str:
    return type(name)(f"{group} {name}".strip()) if name and name != group else str(group)


def _once_if_full_width(row: list[str]) -> list[str]:
    return (
        [row[0], *[""] * (len(row) - 1)]
        if all(isinstance(cell, Spanned) and cell == row[0] for cell in row[1:])
        else row
    )


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").replace("\n", " ") for cell in cells) + " |"
