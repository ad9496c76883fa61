"""Where sentences end, in Chinese and English, and which lines form a table."""

import re

_CLOSERS = "\"'”’」』）)\\]*_"
_END = re.compile(
    rf"[。！？]+[{_CLOSERS}]*\s*"
    rf"|(?<![.!?])[.!?]++[{_CLOSERS}]*+(?:\s+|(?<=[!?])(?=[\u4e00-\u9fff]))"
    r"|\n\s*"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|Co|No|Figs?|Rev|Gen|vs|al|approx|cf|ca)|(?:^|\n)[ \t]*\d{1,3})$"
)
_LINE_ITEM = re.compile(r"[-*+•>#|`]|\d{1,3}[.)、]|[^\s:：]{1,20}(?: [^\s:：]{1,20}){0,2}[:：]")
# A line this long that stops without punctuation was wrapped by an editor or a page's edge.
_WRAPPED_LINE_BYTES = 60

TABLE_RULE = re.compile(r"^ {0,3}\|?(?: *+:?-++:? *+\|)++(?: *+:?-++:?)?[ \r]*+$", re.MULTILINE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def sentence_ends(text: str) -> list[int]:
    """Offsets that cut a text into sentences, each with the white space after it. The last is the text's length."""
    ends = [end.end() for end in _END.finditer(text) if end.end() < len(text) and _ends_sentence(text, end)]
    return [*ends, len(text)]


def sentences(text: str) -> list[str]:
    ends = sentence_ends(text)
    return [sentence for start, end in zip([0, *ends], ends, strict=False) if (sentence := text[start:end].strip())]


def cells(row: str) -> list[str]:
    """The cells of one row of a Markdown table."""
    found = [cell.strip() for cell in _CELL_EDGE.split(row.strip().removeprefix("|"))]
    return found[:-1] if len(found) > 1 and not found[-1] else found


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    mark, following = end[0], text[end.end()]
    if mark[0] == "\n":
        return mark.count("\n") > 1 or not _is_wrapped(text, end)
    if mark[0] != "." or "\n" in mark:
        return True
    return not following.islower() and not _ABBREVIATION.search(text, max(0, end.start() - 8), end.start())


def _is_wrapped(text: str, end: re.Match[str]) -> bool:
    line = text[max(0, end.start() - 200) : end.start()].rpartition("\n")[2].rstrip()
    if line.startswith(("#", "|")) or line.endswith((":", "：", "|")) or _LINE_ITEM.match(text, end.end()):
        return False
    return len(line.encode(errors="replace")) >= _WRAPPED_LINE_BYTES
