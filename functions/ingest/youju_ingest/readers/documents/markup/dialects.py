"""What editors and site generators add to Markdown, reduced to what their pages show. Code stays as it is written."""

import re
from collections.abc import Callable, Iterator
from html import unescape
from itertools import groupby, pairwise

from youju.text.outline import fences
from youju_ingest.readers.documents import html
from youju_ingest.readers.documents.inline import lowered, raised, struck
from youju_ingest.readers.figures.marks import Marks, Slot

_ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?) +([\w-]+)[\w -]*+(?:"(.*)")?|===[+!]? +"(.*)"()')
_COMPONENT_LINE = re.compile(r"<([A-Z][\w.]*|details|div)\b.*(?<!/)>")
_CODE_SPAN = r"(?P<code>(?<![`\\])(?P<ticks>`++)(?:[^\n]|\n(?!\s*\n)){1,1000}?(?<!`)(?P=ticks)(?!`))"
_ATTRIBUTES = r"""(?:\s(?:"[^"]{0,2000}+"|'[^'\n]{0,2000}+'|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}|[^<>{])*+)?/?"""
_INLINE_TAGS = "a|abbr|b|big|cite|code|em|font|i|img|ins|kbd|mark|small|span|strong|tt|u"
_BLOCK_TAGS = (
    "aside|blockquote|br|center|details|div|figcaption|figure|h[1-6]|hr|iframe|li|ol|p|picture|section|source|"
    "summary|ul|video"
)
_PICTURE = re.compile(
    r"!\[\[(?P<file>[^\[\]|\n]++)[^\[\]\n]*+\]\]|(?P<tag><img\s[^<>]*+>)"
    r"|!\[(?P<alt>[^\[\]]*+)\](?:\((?P<target>(?:[^()\n]|\([^()\n]*+\))*+)\)|\[(?P<label>[^\[\]]*+)\])?"
)
_DEFINITION = re.compile(r"(?m)^ {0,3}\[([^\[\]\n]++)\]: *(.+)")
_STAND_IN = re.compile("\ue0f1(\\d+)\ue0f2")

# A pattern that ends in `|\Z` gives up on an unclosed mark once, and not again at each later one.
_DROPPED = re.compile(
    rf"{_CODE_SPAN}|<!--.*?(?:(?P<comment>-->)|\Z)|\{{/\*.*?(?:(?P<script>\*/\}})|\Z)|<style\b.*?(?:(?P<style></style>)|\Z)"
    r"|(?P<private>^%%[ \t]*\n.*?%%|(?<![\w%\"'])%%[^%\n]++%%)|(?<![^\n])<table\b.*?(?:(?P<table></table>)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"!\[([^\[\]]*+)\]\(\s*<?data:[^)]*+\)?", r"\1"),
        (r"^\[[^\[\]]*+\]: *<?data:.*|\bdata:[\w/+.-]++(?:;[\w=-]+)*;base64,[\w+/=%]*+", ""),
        (r"(!\[[^\[\]]*+\]\([^\s()#]*+)#[^\s()]*+", r"\1"),
        (r"^import (?:(?:[\w$]+,? )?(?:\* as \w+ |\{[^{}]*+\} )?from )?['\"][^'\"\n]+['\"];?$", ""),
        (r"!\[\[[^\[\]\n]+\.(?i:png|jpe?g|gif|svg|webp|bmp|mp[34])(?:\\?\|[^\[\]\n]*)?\]\]", ""),
        (r"!?\[\[[^\[\]|\n]++\|([^\[\]\n]++)\]\](?!\()", r"\1"),
        (r"^\[\[_?(?i:toc)_?\]\]$|^\[TOC\]$| \^[a-z0-9-]{6}$", ""),
        (r"(?<![\w\]])!?\[\[(?![\s:\d,]+\]|\s)#?([^\[\]\n]++)\]\](?!\()|(?<=[一-鿿])\[\[([^\[\]\n]++)\]\]", r"\1\2"),
        (r"^((?:> ?)++)\[![\w-]+\][+-]? +(?=\S)", r"\1"),
        (r"^((?:> ?)++)\[!([\w-]+)\][+-]?", r"\1\2"),
        (r"^[ \t]*+(?::{3,}|/{3,}) ?(?:\{?[\w-]+\}?(?:\[(.*)\]|\{.*\}|[ |]+(.*))?)?[ \t]*$", r"\1\2"),
        (r"^(#{1,6} .*?) ?\{:? ?[#.][^{}\n]*\}[ \t]*$", r"\1"),
        (r"(?<=\))\{:? ?(?:[#.]|[\w-]+=)[^{}\n]*\}|^\{: [^{}\n]*\}$", ""),
        (r'^[ \t]*+\{(?:\{[<%]|%) *+/?[\w-]+(?:[^\n]*?\b(?:title|name)="([^"\n]*)")?[^\n]*[>%]\}\}?[ \t]*$', r"\1"),
        (r"(?<![\w=])==(?=[^\s=])([^=\n]{1,200})(?<=\S)==(?![\w=])", r"\1"),
        (r"""<a [^<>]*?href=["'](https?://[^"'\s]+)["'][^<>]*>([^<>\n]+)</a>""", r"[\2](\1)"),
        (r"<h([1-6])\b[^<>]*>\s*", lambda found: f"\n{'#' * int(found[1])} "),
        (
            r"<(sup|sub|del|s|strike)\b[^<>]*>((?:[^<]|<(?!/?\1\b)){0,1000}+)</\1>",
            lambda found: _marked(found[1], found[2]),
        ),
    ]
]


def plain(text: str, is_mdx: bool = False, marks: Marks | None = None) -> str:
    addresses = {label.casefold(): address for label, address in _DEFINITION.findall(text)}

    def marked(found: re.Match[str]) -> str:
        slot = _slot(found, addresses)
        return found[0] + (marks.mark(slot) if marks and slot.source else "")

    components = set(re.findall(r"</([A-Z][\w.]*+)>", text))
    parts = []
    for is_code, lines in groupby(_unnested(text), lambda line: line[0]):
        part = "\n".join(line for _, line in lines)
        parts.append(part if is_code else _prose(part, components, is_mdx, marked))
    return "\n".join(parts)


def _unnested(text: str) -> Iterator[tuple[bool, str]]:
    """Each line and whether it is code, without the indentation that admonitions, tabs and components give it."""
    code_ends = {fence.start: fence.end for fence in fences(text)}
    at, code_end, follows_blank, in_list = 0, 0, True, False
    indents: list[int] = []  # Of the open containers' content. Negative until its first line shows how far.
    for line, following in pairwise([*text.split("\n"), ""]):
        start, at = at, at + len(line) + 1
        words = line.strip()
        depth = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        if words and start >= code_end:
            if indents and indents[-1] < 0:
                indents[-1:] = [depth] if depth > ~indents[-1] else []
            while indents and depth < indents[-1]:
                indents.pop()
        if indents and indents[-1] > 0:
            line = " " * (depth - indents[-1]) + line.lstrip()
        if start < (code_end := code_ends.get(start, code_end)):
            yield True, line
        elif marker := _ADMONITION.fullmatch(words):
            indents.append(~depth)
            yield False, (marker[2] or marker[3] or (marker[1] or "").capitalize()) + "\n" * bool(following)
        else:
            is_indented = line.startswith(("    ", "\t"))
            indents += [~depth] if _COMPONENT_LINE.fullmatch(words) and not (is_indented and follows_blank) else []
            in_list = bool(re.match(r"\s*(?:[-*+]|\d+[.)]) ", line)) or (in_list and (depth > 0 or not words))
            is_code = is_indented and follows_blank and not in_list and not re.match("<[A-Zt/]", words)
            follows_blank = is_code or not words
            yield is_code, line


def _prose(text: str, components: set[str], is_mdx: bool, marked: Callable[[re.Match[str]], str]) -> str:
    kept: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["code"] or found["table"]:
            kept.append(found["code"] or f"\n{html.to_markdown(found[0])}\n")
            return f"\ue0f1{len(kept) - 1}\ue0f2"
        return "" if found.lastgroup else found[0]

    def untagged(found: re.Match[str]) -> str:
        name, line_start = found[1], text.rfind("\n", max(0, found.start() - 5000), found.start()) + 1
        is_component = name[0].isupper() and (is_mdx or name in components or found[0].endswith("/>"))
        if not is_component and not re.fullmatch(f"{_INLINE_TAGS}|{_BLOCK_TAGS}", name):
            return found[0]  # A placeholder such as <token>, or a type such as List<String>.
        label = re.search(r"""\s(?:label|title|alt|text|summary|header)=\{?(["'])(.*?)\1""", found[0])
        is_inline = re.fullmatch(_INLINE_TAGS, name) or (is_component and text[line_start : found.start()].strip())
        gap = "" if is_inline else " " if text.startswith("|", line_start) else "\n"
        return (label[2] if label and (is_component or name == "img") else "") + gap

    original, text = text, _DROPPED.sub(set_aside, text)
    text = _PICTURE.sub(marked, text)
    if is_mdx:
        text = re.sub(r"(?m)^export (?:const|default|function|\{)(?:.|\n(?!\n))*+", "", text)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)  # type: ignore[call-overload]
    text = re.sub(rf"(?<!\\)</?([A-Za-z][\w.]*+){_ATTRIBUTES}>", untagged, text)
    # Feishu escapes all punctuation, even the point in 1\.5.
    text = re.sub(r"(?<=[^\\\n])\\([-.+&;!=,:%/?@_]|(?<=&\\)#)", r"\1", text)
    text = re.sub(r"\\([()])", r"\1", text) if "\\." in original else text
    text = re.sub(r"&#?\w{2,8};", lambda entity: unescape(entity[0]).replace("|", "\\|"), text)
    text = _STAND_IN.sub(lambda found: "".join(kept[int(found[1]) : int(found[1]) + 1]), text)
    return text if text == original else re.sub(r"\n(?:[ \t]*+\n){2,}", "\n\n", text)


def _slot(picture: re.Match[str], addresses: dict[str, str]) -> Slot:
    if tag := picture["tag"]:
        source, alt = (re.search(rf"""\s{name}=["']([^"']*)""", tag) for name in ("src", "alt"))
        return Slot(unescape(source[1]) if source else "", unescape(alt[1]) if alt else "")
    words = picture["alt"] or ""
    target = picture["file"] or picture["target"] or addresses.get((picture["label"] or words).casefold(), "")
    return Slot(re.sub(r"""\s["'=].*""", "", target.strip()).strip("<> \\"), words)


def _marked(tag: str, text: str) -> str:
    return {"sup": raised, "sub": lowered}.get(tag, struck)(re.sub(r"</?\w[^<>]*>", "", text))
