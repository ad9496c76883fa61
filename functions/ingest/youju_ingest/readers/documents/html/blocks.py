"""HTML elements as Markdown."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

from selectolax.lexbor import LexborNode

from youju.text.outline import fenced
from youju_ingest.readers.documents import equations, tables
from youju_ingest.readers.documents.inline import Run, numeral, written
from youju_ingest.readers.figures.marks import Marks, Slot
from youju_ingest.readers.limits import MAX_HTML_DEPTH

_BLOCK_SELECTOR = (
    "address, article, aside, blockquote, caption, center, dd, details, div, dl, dt, fieldset, figcaption, figure, "
    "footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, ol, option, p, pre, section, summary, "
    "table, tbody, td, tfoot, th, thead, tr, ul"
)
_BLOCKS = frozenset(_BLOCK_SELECTOR.split(", "))
_TICK = re.compile(r"(?:^|[\s_-])(?:check|checkmark|tick)(?:$|[\s_-])")
_CROSS = re.compile(r"(?:^|[\s_-])(?:times|xmark|cross|close|x)(?:$|[\s_-])")
_HOST = re.compile(r"\w+://([^/?#]*)")
# A line break in the source is a space, except between Chinese characters.
_CHINESE_WRAP = re.compile(r"(?<=[、-鿿！-～])[ \t]*\n\s*(?=[、-鿿！-～])")
_PLAIN = Run("")


class Converter:
    """Links within the site at `url` lose their address: they are its navigation, and would crowd out the text."""

    def __init__(self, url: str | None = None, marks: Marks | None = None) -> None:
        self._marks = marks
        self._host = _HOST.findall(url or "")[:1]
        self._in_cell = False

    def text(self, nodes: Iterable[LexborNode]) -> str:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_HTML_DEPTH * 5))
        return "\n\n".join(self._blocks(nodes, _PLAIN))

    def _blocks(self, nodes: Iterable[LexborNode], look: Run) -> list[str]:
        blocks: list[str] = []
        runs: list[Run] = []
        for node in nodes:
            if node.is_element_node and (node.tag in _BLOCKS or node.css_first(_BLOCK_SELECTOR)):
                blocks += [_paragraph(runs), *self._block(node, self._look(node, look))]
                runs = []
            else:
                self._add_runs(node, look, runs)
        return list(filter(None, [*blocks, _paragraph(runs)]))

    def _block(self, node: LexborNode, look: Run) -> list[str]:
        tag = node.tag or ""
        if tag == "pre":
            return [_code(node)]
        if tag in ("ul", "ol"):
            return [self._list(node, look)]
        if tag == "table" and _holds_data(node):
            return self._table(node, look)
        blocks = self._blocks(node.iter(include_text=True), look)
        if blocks and re.fullmatch("h[1-6]", tag):
            return [f"{'#' * int(tag[1])} {' '.join(' '.join(blocks).split())}"]
        return blocks

    def _look(self, node: LexborNode, outer: Run) -> Run:
        attributes = node.attributes
        style = (attributes.get("style") or "").replace(" ", "").lower()
        if node.tag in ("del", "s", "strike") or "line-through" in style + (attributes.get("class") or ""):
            outer = replace(outer, struck=True)
        if node.tag == "sup" or "vertical-align:super" in style:
            outer = replace(outer, shift=1)
        elif node.tag == "sub" or "vertical-align:sub" in style:
            outer = replace(outer, shift=-1)
        address = attributes.get("href") if node.tag == "a" else None
        return replace(outer, link=address) if address and _HOST.findall(address)[:1] != self._host else outer

    def _add_runs(self, node: LexborNode, look: Run, runs: list[Run]) -> None:
        if node.is_text_node:
            text = re.sub(r"\s+", " ", _CHINESE_WRAP.sub("", node.text_content or ""))
            runs.append(Run(text, look.shift, look.struck, look.link))
        elif node.is_element_node:
            look = self._look(node, look)
            if (whole := self._whole(node)) is not None:
                runs.append(replace(look, text=whole))
                if self._marks and node.tag == "img" and (source := node.attributes.get("src")):
                    runs.append(Run(self._marks.mark(Slot(source.strip(), node.attributes.get("alt") or ""))))
            else:
                for child in node.iter(include_text=True):
                    self._add_runs(child, look, runs)

    def _whole(self, node: LexborNode) -> str | None:
        """The text of an element whose children are not read one by one."""
        attributes = node.attributes
        match node.tag:
            case "br":
                return "\n"
            case "code" if not node.css_first("sup, sub, del, s, br") and (code := " ".join(node.text().split())):
                return f"`{code}`"
            case "math":
                return _math(node)
            case "input" if attributes.get("type") in ("checkbox", "radio") and not _is_switch(node):
                return "☑ " if "checked" in attributes else "☐ "
            case "img" | "svg":
                return _icon(node) if self._in_cell or _is_amid_text(node) else ""
            case "i" | "span" if self._in_cell and not node.text(strip=True):
                return _icon(node) or None
        return None

    def _list(self, node: LexborNode, look: Run) -> str:
        items = [item for item in node.iter() if item.is_element_node]
        step = -1 if "reversed" in node.attributes else 1
        number = _number(node, "start", len(items) if step < 0 else 1) - step
        lines = []
        for item in items:
            mark = "  "  # A list directly inside a list belongs to the item before it.
            if item.tag not in ("ul", "ol"):
                number = _number(item, "value", number + step)
                mark = f"{numeral(number, node.attributes.get('type') or '1')}. " if node.tag == "ol" else "- "
            if text := "\n".join(self._blocks([item], look)):
                lines.append(mark + text.replace("\n", "\n" + " " * len(mark)))
        return "\n".join(lines) or node.text().strip()

    def _table(self, table: LexborNode, look: Run) -> list[str]:
        captions = self._blocks((child for child in table.iter() if child.tag == "caption"), look)
        outer, self._in_cell = self._in_cell, True
        rows = [list(self._cells(row, self._look(row, look))) for row in _rows(table)]
        self._in_cell = outer
        return [*captions, tables.render(tables.with_spans(rows))]

    def _cells(self, row: LexborNode, look: Run) -> Iterator[tuple[str, int, int]]:
        for cell in row.iter():
            if cell.tag in ("td", "th"):
                text = tables.flattened(self._blocks([cell], look))
                bold = cell.css_first("b, strong")
                if cell.tag == "th" or (bold and bold.text(strip=True) == cell.text(strip=True)):
                    text = tables.Label(text)
                yield text, max(1, _number(cell, "rowspan", 1)), max(1, _number(cell, "colspan", 1))


def _paragraph(runs: list[Run]) -> str:
    return "\n".join(" ".join(line.split()) for line in written(runs).split("\n")).strip()


def _code(node: LexborNode) -> str:
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    code = (node.css_first("div > code") or node).text().strip("\n")
    return fenced(code) if code.strip() else ""


def _rows(table: LexborNode) -> list[LexborNode]:
    groups = sorted(table.iter(), key=lambda group: group.tag == "tfoot")
    return [row for group in groups for row in group.iter() if row.tag == "tr"]


def _holds_data(table: LexborNode) -> bool:
    """Rather than lays out a page, as e-mails' tables do."""
    rows = _rows(table)
    if table.attributes.get("role") == "presentation" or len(rows) < 2:
        return False
    if any(cell.tag == "th" for cell in rows[0].iter()):
        return True
    return not table.css_first(":is(td, th) :is(h1, h2, h3)") and len(table.css("table")) <= 1


def _is_switch(box: LexborNode) -> bool:
    """Tabs and menus are often driven by a box that is named in a label and never shown."""
    return "id" in box.attributes and "disabled" not in box.attributes and box.attributes.get("type") == "radio"


def _is_amid_text(node: LexborNode) -> bool:
    return any(other and other.is_text_node and other.text(strip=True) for other in (node.prev, node.next))


def _icon(node: LexborNode) -> str:
    attributes = node.attributes
    title = node.css_first("title")
    words = attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or (title and title.text())
    names = attributes.get("class") or ""
    sign = words or ("✓" if _TICK.search(names) else "✗" if _CROSS.search(names) else "")
    return sign and f" {sign} "


def _math(node: LexborNode) -> str:
    if node.tag in ("annotation", "annotation-xml"):
        return ""
    parts = [_math(child) for child in node.iter() if child.is_element_node]
    match node.tag, parts:
        case "mfrac", [top, bottom]:
            return equations.fraction(top, bottom)
        case "msup", [base, power]:
            return equations.scripts(base, "", power)
        case "msub" | "munder", [base, index]:
            return equations.scripts(base, index, "")
        case "msubsup" | "munderover", [base, index, power]:
            return equations.scripts(base, index, power) + " "
        case "mroot", [base, degree]:
            return equations.root(base, degree)
        case "msqrt", _:
            return equations.root("".join(parts), "")
        case "mtable" | "mtr", _:
            return ("; " if node.tag == "mtable" else ", ").join(parts)
    return "".join(parts) if parts else node.text().strip()


def _number(node: LexborNode, attribute: str, default: int) -> int:
    stated = (node.attributes.get(attribute) or "").strip()
    return int(stated) if re.fullmatch(r"-?[0-9]{1,9}", stated) else default
