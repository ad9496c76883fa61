"""Any grid of cells as a Markdown pipe table under its real header, which the chunker repeats in every chunk."""

from collections import Counter
from collections.abc import Iterable, Sequence


class Spanned(str):
    """A merged cell's text, in a place other than its first. Repeating it lets each row stand alone."""

    __slots__ = ()


def render(grid: Iterable[Sequence[str]]) -> str:
    rows = [row for row in ([_tidy(cell) for cell in row] for row in grid) if _own(row)]
    start = _header_index(rows)
    above = [" ".join(_own(row)) for row in rows[:start]]
    rows = _without_empty_columns(rows[start:])
    if len(rows) < 2:
        return "\n\n".join(above + [" ".join(_own(row)) for row in rows])
    header, *body = rows
    while len(body) > 1 and _is_grouping(header, body[0]):
        header = [_under(group, name) for group, name in zip(header, body.pop(0), strict=True)]
    lines = [_line(header), _line(["---"] * len(header)), *(_line(_once_if_full_width(row)) for row in body)]
    return "\n\n".join([*above, "\n".join(lines)])


def _tidy(cell: str) -> str:
    return type(cell)(" ".join(cell.split()))


def _own(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell and not isinstance(cell, Spanned)]


def _header_index(rows: list[list[str]]) -> int:
    """Titles and notes above a table fill far fewer cells than its rows do."""
    widths = Counter(sum(map(bool, row)) for row in rows[:200] if len(_own(row)) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    for index, row in enumerate(rows[:-1][:20]):
        filled = sum(map(bool, row))
        lacks_only_corner = filled == usual - 1 and not row[0] and bool(rows[index + 1][0])
        is_labelled_value = filled == 2 < usual and bool(row[0] and row[1]) and _names_follow(rows[index + 1 :], usual)
        if usual == 1 or lacks_only_corner or (len(_own(row)) > 1 and filled > usual / 2 and not is_labelled_value):
            return index
    return 0


def _names_follow(rows: list[list[str]], width: int) -> bool:
    """Whether the next full row has no figures, and so is more likely the header than `Exported | today` is."""
    full = next((row for row in rows if sum(map(bool, row)) >= width), [])
    return not any(cell[:1].isdigit() for cell in full)


def _without_empty_columns(rows: list[list[str]]) -> list[list[str]]:
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell and not isinstance(cell, Spanned)})
    return [[row[at] if at < len(row) else "" for at in used] for row in rows]


def _is_grouping(header: list[str], below: list[str]) -> bool:
    """Whether a header cell spans columns that the next row names one by one, rather than fills with figures."""
    names = [name for group, name in zip(header, below, strict=True) if group and isinstance(group, Spanned)]
    continues = any(isinstance(name, Spanned) or not name for name in below)
    return bool(_own(names)) and (continues or not any(character.isdigit() for character in "".join(below)))


def _under(group: str, name: str) -> str:
    return type(name)(f"{group} {name}".strip()) if name and name != group else str(group)


def _once_if_full_width(row: list[str]) -> list[str]:
    return (
        [row[0], *[""] * (len(row) - 1)]
        if all(isinstance(cell, Spanned) and cell == row[0] for cell in row[1:])
        else row
    )


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
