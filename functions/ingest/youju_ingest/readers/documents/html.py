"""Web pages, without their scripts and navigation."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from youju.sources import Document
from youju_ingest.readers.documents import tables
from youju_ingest.readers.files import File

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_SUFFIXES = {".html", ".htm", ".xhtml"}
_OPENING = re.compile(
    r"\s*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+<(?:!doctype\s+html|html|head|body|table)\b", re.I | re.S
)
_NEVER_TEXT = (
    "script, style, noscript, template, svg, canvas, iframe, object, nav, dialog, rt, rp, .headerlink, .hash-link, "
    "[role=navigation], [role=search], [role=banner], [role=contentinfo]"
)
_HIDDEN = '[hidden], [aria-hidden=true], [style*="display:none" i], [style*="display: none" i]'
_OPENS_ON_CLICK = re.compile("tab[^l]|panel|collaps|accordion|answer|faq", re.I)
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:aside|nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|header|toc|skip)(?:$|[\s_-])", re.I
)
_BLOCK_SELECTOR = (
    "address, article, aside, blockquote, caption, center, dd, details, div, dl, dt, fieldset, figcaption, figure, "
    "footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, ol, option, p, pre, section, summary, "
    "table, tbody, td, tfoot, th, thead, tr, ul"
)
_BLOCKS = frozenset(_BLOCK_SELECTOR.split(", "))
_MAX_SPAN = 200


def recognises(file: File, head: str) -> bool:
    return file.suffix in _SUFFIXES or (file.suffix != ".md" and bool(_OPENING.match(head)))


def read(file: File) -> Document:
    page = _parse(file.text())
    title = page.css_first("head > title")
    link = page.css_first('link[rel=canonical][href^=http], meta[property="og:url"][content^=http]')
    url = link and (link.attributes.get("href") or link.attributes.get("content"))
    stated = " ".join(title.text().split()) if title else ""
    text = _text(page)
    heading = re.search(r"^# (.+)", text, re.MULTILINE)
    return Document(file.id, text, stated or (heading[1] if heading else file.name.stem), url or None)


def to_markdown(fragment: str) -> str:
    return _text(_parse(fragment))


def _parse(text: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(text)


def _text(page: "LexborHTMLParser") -> str:
    if page.body is None:
        return ""
    _remove(page, _NEVER_TEXT, lambda _: True)
    _remove(page, _HIDDEN, lambda node: not _OPENS_ON_CLICK.search(_names(node)))
    _remove(page, ":is(header, footer):not(:is(main, article, section) *)", lambda node: not node.css_first("h1"))
    _remove(page, "aside, header, footer, [class], [id]", _is_navigation)
    return "\n\n".join(_blocks(page.body))


def _remove(page: "LexborHTMLParser", selector: str, unwanted: Callable[["LexborNode"], bool]) -> None:
    # Innermost first, so that no node is visited after its parent is gone.
    for node in reversed(page.css(f"body :is({selector})")):
        if unwanted(node):
            node.decompose()


def _names(node: "LexborNode") -> str:
    return " ".join([node.tag or "", *(node.attributes.get(name) or "" for name in ("class", "id", "role"))])


def _is_navigation(node: "LexborNode") -> bool:
    """A name is not enough, since a restaurant's `menu` is content: it must also be mostly links."""
    if not _FURNITURE.search(_names(node)) or node.css_first("h1, main") or re.fullmatch("h[1-6]", node.tag or ""):
        return False
    linked = sum(len(link.text(strip=True)) for link in node.css("a[href]:not(:is(h2, h3, h4) *)"))
    return linked > len(node.text(strip=True)) / 2


def _blocks(parent: "LexborNode") -> Iterator[str]:
    inline: list[str] = []
    for node in parent.iter(include_text=True):
        if node.is_element_node and (node.tag in _BLOCKS or node.css_first(_BLOCK_SELECTOR)):
            yield from _paragraph(inline)
            inline = []
            yield from filter(None, _block(node))
        else:
            inline.append(_inline(node))
    yield from _paragraph(inline)


def _paragraph(pieces: list[str]) -> Iterator[str]:
    if text := "\n".join(" ".join(line.split()) for line in "".join(pieces).split("\n")).strip():
        yield text


def _inline(node: "LexborNode") -> str:
    if node.is_text_node:
        # A line break in the source is a space, except between Chinese characters.
        return re.sub(r"\s+", " ", re.sub(r"(?<=[、-鿿！-～])[ \t]*\n\s*(?=[、-鿿！-～])", "", node.text_content or ""))
    if node.tag == "br":
        return "\n"
    text = "".join(map(_inline, node.iter(include_text=True))) if node.is_element_node else ""
    return f"`{text}`" if node.tag == "code" and text.strip() else text


def _block(node: "LexborNode") -> Iterator[str]:
    tag = node.tag or ""
    if re.fullmatch("h[1-6]", tag):
        if text := " ".join(" ".join(_blocks(node)).split()):
            yield f"{'#' * int(tag[1])} {text}"
    elif tag == "pre":
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        code = (node.css_first("div > code") or node).text().strip("\n")
        yield f"```\n{code}\n```" if code.strip() else ""
    elif tag in ("ul", "ol"):
        items = filter(None, ("\n".join(_blocks(item)) for item in node.iter() if item.is_element_node))
        marked = ((f"{number}. " if tag == "ol" else "- ", item) for number, item in enumerate(items, 1))
        yield (
            "\n".join(mark + item.replace("\n", "\n" + " " * len(mark)) for mark, item in marked) or node.text().strip()
        )
    elif tag == "table" and not node.css_first(":is(td, th) :is(h1, h2, h3)") and len(node.css("table")) <= 1:
        yield from (" ".join(_blocks(caption)) for caption in node.css("caption"))
        yield tables.render(_grid(node))
    else:
        yield from _blocks(node)


def _grid(table: "LexborNode") -> list[list[str]]:
    rows = table.css("tr")
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in (child for child in row.iter() if child.tag in ("td", "th")):
            while left in grid[top]:
                left += 1
            text = " ".join(_blocks(cell))
            for covered in grid[top : top + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(range(left, left + _span(cell, "colspan")), tables.Spanned(text)))
            grid[top][left] = text
    return [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in grid]


def _span(cell: "LexborNode", attribute: str) -> int:
    stated = (cell.attributes.get(attribute) or "").strip()
    return max(1, min(int(stated), _MAX_SPAN)) if stated.isdecimal() else 1
