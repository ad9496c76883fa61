"""Which part of a page is its content."""

import re
from collections.abc import Callable
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.limits import MAX_HTML_DEPTH

_NEVER_TEXT = (
    "script, style, noscript, template, canvas, iframe, object, nav, dialog, rt, rp, .headerlink, .hash-link, "
    ".mw-editsection, [role=navigation], [role=search], [role=banner], [role=contentinfo]"
)
_HIDDEN = '[hidden], [aria-hidden=true], [style*="display:none" i], [style*="display: none" i]'
_OPENS_ON_CLICK = re.compile("tab[^l]|panel|collaps|accordion|answer|faq", re.I)
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:aside|nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|header|toc|skip)(?:$|[\s_-])", re.I
)
_SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|input|link|meta|col)\b)([a-z][\w:]*+)([^<>]*)/>", re.I)
_CONTAINER = re.compile(r"<(/?)(?:div|ul|ol|dl|section|article|blockquote|center)\b", re.I)
_CLASS_RULE = re.compile(r"(?<![^{},;\s])\w*+\.([\w-]++)\s*+\{([^{}]*+)\}")
_TELLING_STYLE = re.compile(r"line-through|vertical-align:\s*(?:super|sub)\b")
_TOO_DEEP = f"The HTML is nested too deeply: the limit is {MAX_HTML_DEPTH} levels. Close its tags, or save it as PDF."


def parse(markup: str) -> LexborHTMLParser:
    # The parser's time grows with the square of the depth. This count is rough, so it only stops the hopeless.
    depths = accumulate(-1 if closing else 1 for closing in _CONTAINER.findall(markup))
    if max(depths, default=0) > MAX_HTML_DEPTH * 20:
        raise UnreadableError(_TOO_DEEP, "too_large")
    if re.search(r"<\?xml|xmlns=", markup[:2000]):
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup)  # To an HTML parser, <script/> is never closed.
    page = LexborHTMLParser(markup)
    level = [page.body] if page.body else []
    for _ in range(MAX_HTML_DEPTH + 1):
        level = [child for node in level for child in node.iter() if child.is_element_node]
    if level:
        raise UnreadableError(_TOO_DEEP, "too_large")
    _apply_styles(page)
    return page


def description(page: LexborHTMLParser) -> dict[str, str | None]:
    def stated(selector: str) -> str | None:
        node = page.css_first(selector)
        return (node.attributes.get("href") or node.attributes.get("content") or node.text()) if node else None

    return {
        "title": stated("head > title"),
        "url": stated('link[rel=canonical][href^=http], meta[property="og:url"][content^=http]'),
        "date": stated('meta[property="article:published_time"]'),
    }


def shown(page: LexborHTMLParser) -> list[LexborNode]:
    _remove(page, _NEVER_TEXT, lambda _: True)
    _remove(page, _HIDDEN, _is_hidden)
    return [page.body] if page.body else []


def main(page: LexborHTMLParser) -> list[LexborNode]:
    body = shown(page)
    _remove(page, ":is(header, footer):not(:is(main, article, section) *)", lambda node: not node.css_first("h1"))
    _remove(page, "aside, header, footer, [class], [id]", _is_navigation)
    marked = page.css(":is(main, [role=main]):not(:is(main, [role=main]) *)")
    is_headed = any(node.css_first("h1") for node in marked)
    if not is_headed and sum(map(_length, marked)) <= sum(map(_length, body)) / 5:
        return body  # Some sites mark only a banner as `main`.
    return marked if is_headed else [*page.css("h1")[:1], *marked]


def _apply_styles(page: LexborHTMLParser) -> None:
    """Shops strike prices, and Google Docs raises figures, by a class."""
    rules = (rule for sheet in page.css("style") for rule in _CLASS_RULE.findall(sheet.text()))
    styles = {name: found[0] for name, declarations in rules if (found := _TELLING_STYLE.search(declarations))}
    for node in page.css("[class]") if styles else []:
        if added := [styles[name] for name in (node.attributes["class"] or "").split() if name in styles]:
            node.attrs["style"] = ";".join([*added, node.attributes.get("style") or ""])


def _remove(page: LexborHTMLParser, selector: str, unwanted: Callable[[LexborNode], bool]) -> None:
    # Innermost first, so that no node is visited after its parent is gone.
    for node in reversed(page.css(f"body :is({selector})")):
        if unwanted(node):
            node.decompose()


def _is_hidden(node: LexborNode) -> bool:
    is_icon = node.tag in ("i", "svg", "span") and "aria-hidden" in node.attributes and not _length(node)
    return not is_icon and not _OPENS_ON_CLICK.search(_names(node)) and not node.css_first("math")


def _names(node: LexborNode) -> str:
    return " ".join([node.tag or "", *(node.attributes.get(name) or "" for name in ("class", "id", "role"))])


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _is_navigation(node: LexborNode) -> bool:
    """A name is not enough, since a restaurant's `menu` is content: it must also be mostly links."""
    if not _FURNITURE.search(_names(node)) or node.css_first("h1, main") or re.fullmatch("h[1-6]", node.tag or ""):
        return False
    return sum(map(_length, node.css("a[href]:not(:is(h2, h3, h4) *)"))) > _length(node) / 2
