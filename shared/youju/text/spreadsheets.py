"""Keeping a CSV cell's text from being read as a formula, a number or a date."""

import re

_NOT_TEXT = re.compile(r"\s*['=+\-@＝＋－＠]|[\t\r]|[\d\s.,:/%$eE+-]*+\Z")
# A spreadsheet that splits at semicolons or tabs misses the quotation marks, and starts cells inside this one.
_INNER_FORMULA = re.compile(r"""(?<=[;\t\r\n])(?=[ "]*+['=+\-@＝＋－＠])""")
_INNER_MARK = re.compile(r"""(?<=[;\t\r\n])'(?=[ "]*+['=+\-@＝＋－＠])""")


def as_text(cell: str) -> str:
    marked = _INNER_FORMULA.sub("'", cell)
    return f"'{marked}" if cell and _NOT_TEXT.match(cell) else marked


def as_typed(cell: str) -> str:
    """Undoes `as_text`."""
    plain = _INNER_MARK.sub("", cell)
    return next((typed for typed in (plain[1:], plain) if as_text(typed) == cell), cell)
