"""Markdown to HTML that is safe to put into a page.

An answer may repeat anything that a source holds. So raw HTML stays text, links are http(s) only, and an image
becomes a link, because loading it would tell its host what was asked.
"""

import re
from functools import cache

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from youju_chat.answer import formulas

_CITATION = re.compile(r"\[([1-9][0-9]?)\]")
_FORMULA = re.compile(formulas.FORMULA, re.DOTALL)
_CJK = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_MOST_FORMULA_LINES = 40
_BLOCK_TAGS = {"blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "ul"}
_TABLE_TAGS = {"table", "tbody", "td", "th", "thead", "tr"}
_INLINE_TAGS = {"a", "br", "button", "code", "em", "s", "strong"}


def render(markdown: str) -> str:
    """Each citation marker outside code becomes `<button data-cite="n">`, and each formula MathML."""
    return _cleaner().clean(_parser().render(markdown))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return _WEB_ADDRESS.match(url) is not None


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    # A line such as "[1]: https://..." would vanish, and turn every [1] into a link.
    parser.disable("reference")
    parser.inline.ruler.after("link", "citation", _citation)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.block.ruler.before("lheading", "formula", _formula_block, {"alt": ["paragraph"]})
    parser.add_render_rule("formula", lambda _, tokens, at, *__: formulas.mathml(tokens[at].content))
    parser.core.ruler.push("images_as_links", _images_as_links)
    return parser


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=_BLOCK_TAGS | _TABLE_TAGS | _INLINE_TAGS | formulas.TAGS,
        attributes={"a": {"href", "title"}, "button": {"data-cite"}, "code": {"class"}, "ol": {"start"}}
        | {tag: set(formulas.ATTRIBUTES) for tag in formulas.TAGS},
        set_tag_attribute_values={"a": {"target": "_blank"}},
        link_rel="noopener noreferrer nofollow",
        url_schemes={"http", "https"},
        url_relative="deny",
    )


def _citation(state: StateInline, silent: bool) -> bool:
    marker = _CITATION.match(state.src, state.pos, state.posMax)
    # The parser is silent while it measures a link's label, and a label cannot hold a button.
    if not marker or silent or state.linkLevel:
        return False
    state.push("citation_open", "button", 1).attrSet("data-cite", marker[1])
    state.push("text", "", 0).content = marker[0]
    state.push("citation_close", "button", -1)
    state.pos = marker.end()
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    if not (formula := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "math", 0).content = formula[0]
    state.pos = formula.end()
    return True


def _formula_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a formula's lines together, even one that begins with a minus sign."""
    if not (closer := formulas.block_closer(state.getLines(start, start + 1, state.blkIndent, False))):
        return False
    for last in range(start + 1, min(end, start + _MOST_FORMULA_LINES)):
        if state.isEmpty(last):
            break
        if closer in state.getLines(last, last + 1, 0, False):
            if not silent:
                inline = state.push("inline", "", 0)
                inline.content, inline.children = state.getLines(start, last + 1, state.blkIndent, False).strip(), []
                state.line = last + 1
            return True
    return False


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after `**注意：**`, which Chinese never has."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.pos - start == 1 and before.isalnum() and after.isalnum():  # A product, such as 10*20*30.
        state.delimiters[-1].open = state.delimiters[-1].close = False
    if state.src.startswith("**", start) and _CJK.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _images_as_links(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = [part for token in block.children for part in _without_image(token)]


def _without_image(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    address = str(token.attrs["src"])
    return [
        Token("link_open", "a", 1, attrs={"href": address}),
        Token("text", "", 0, content=token.content or address),
        Token("link_close", "a", -1),
    ]
