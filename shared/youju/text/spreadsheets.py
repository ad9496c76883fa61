"""Keeping a CSV cell's text from being read as a formula, a number or a date."""

import re

_NOT_TEXT = re.compile(r"\s*['=+\-@＝＋－＠]|[\t\r]|[\d\s.,:/%$eE+-]*+\Z")


def as_text(cell: str) -> str:
    return f"'{cell}" if cell and _NOT_TEXT.match(cell) else cell


def as_typed(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if as_text(cell[1:]) == cell else cell
