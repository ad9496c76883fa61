"""LaTeX in an answer: where a formula is, and its MathML."""

import html
import re
from xml.etree.ElementTree import tostring

# A lone dollar is mostly a price or a shell's variable: it opens a formula only before what no price is.
_DOLLAR = r"(?<![$\\A-Za-z0-9])\$(?![\s$])(?!\d[\d.,]*+(?![\\^_a-z$]| ?[\\=+]))"
OPENING = rf"\$\$|\\[(\[]|{_DOLLAR}"
FORMULA = (
    r"\$\$[^$]++\$\$|\\\((?:(?!\\[()]).)++\\\)|\\\[(?!\d+\\\])(?:(?!\\[\[\]]).)++\\\]"
    rf"|{_DOLLAR}[^$`\n，。]++(?<![\s\\])\$(?![A-Za-z0-9$({{])"
)
"""A pattern for one formula with its delimiters."""

TAGS = frozenset(
    """math menclose merror mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup
    mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
)
# Nothing that links, colours, sizes or moves: a formula must not cover the page.
ATTRIBUTES = frozenset(
    {"accent", "columnalign", "display", "displaystyle", "fence", "form", "linethickness", "mathvariant", "stretchy"}
)

_BLOCK = re.compile(r"[ \t>]*+(?:(\$\$)(?! \w)(?!.*\$\$)|\\\[(?!.*\\\]))")
_LONGEST_CHARS = 2000
# Macros can grow without end.
_MACRO = re.compile(r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator)")


def block_closer(line: str) -> str | None:
    """The delimiter that will end a formula of several lines, if this line begins one."""
    opening = _BLOCK.match(line)
    return (opening[1] or r"\]") if opening else None


def mathml(formula: str) -> str:
    """A formula with its delimiters as MathML, or as code if it cannot be read."""
    from latex2mathml.converter import convert_to_element

    as_code = f"<code>{html.escape(formula)}</code>"
    if len(formula) > _LONGEST_CHARS or _MACRO.search(formula):
        return as_code
    latex = formula.strip("$") if formula[0] == "$" else formula[2:-2]
    display = "block" if formula.startswith(("$$", r"\[")) else "inline"
    try:
        math = convert_to_element(latex.replace("{aligned}", "{split}"), display=display)
    except Exception:  # noqa: BLE001 (the converter's errors share no base)
        return as_code
    # The converter's own serialiser would let `\text{<b>}` through as a tag.
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
    return tostring(math, encoding="unicode")
