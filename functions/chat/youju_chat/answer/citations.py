"""Citation markers: finding them in Markdown as it streams, and numbering the sources in the order they are cited."""

import re
from collections.abc import Callable, Sequence

from youju.text.outline import fences
from youju_chat.answer import formulas

_LONGEST_MARKER = 40
_LOOKAHEAD = 3

_LABEL = r"(?:\^|(?i:sources?|refs?|doc) ?|来源 ?|资料 ?|文档 ?)?"
_NUMBERS = rf"{_LABEL}\d{{1,3}}(?: ?[-–~] ?\d{{1,3}})?"
_MARKER = (
    rf"[\[【［](?=[^\]】］]{{1,{_LONGEST_MARKER}}}[\]】］])"
    rf" ?{_NUMBERS}(?: ?[,，、;；] ?{_NUMBERS})*(?:†[^\[\]【】［］`]*)? ?[\]】］]"
)
_TOKEN = re.compile(
    r"(?P<ticks>`++)(?P<span>.*?(?<!`)(?P=ticks)(?!`))?"
    rf"|{formulas.FORMULA}|(?P<opening>{formulas.OPENING})"
    rf"|(?P<gap>(?<![ \t])[ \t]++)?(?P<markers>{_MARKER}(?:[ ,，、]{{0,2}}{_MARKER})*)"
)
_UNFINISHED_MARKER = re.compile(rf"[\[【［][^\]】］]{{0,{_LONGEST_MARKER}}}\Z")
_RANGE = re.compile(r"(\d+)(?: ?[-–~] ?(\d+))?|†[^\]】］]*")
_NAME_AT_END = re.compile(r"[A-Za-z_]\w*\Z", re.ASCII)
_USED_AS_CODE = re.compile(r"\.[a-z_]{2}| ?[-+*]?=")
_CLAUSE_END = re.compile(r"[.!?,;。！？，；]|\s*\Z")


class MarkerScanner:
    """Rewrites each run of markers outside code and formulas. Text is released once nothing that follows can change it.

    `rewrite` gets the run's numbers and returns its new spelling; an empty one takes the space before it along.
    `is_subscript` judges a run that touches a name outside backticks, such as rows[7], from the two together and
    the numbers.
    """

    def __init__(
        self,
        rewrite: Callable[[list[int]], str],
        is_subscript: Callable[[str, list[int], str], bool] = lambda code, numbers, following: False,
    ) -> None:
        self._rewrite = rewrite
        self._is_subscript = is_subscript
        self._line = ""
        self._released = 0
        self._fence: str | None = None
        self._formula_closer: str | None = None

    def feed(self, chunk: str, *, final: bool = False) -> str:
        *complete, self._line = (self._line + chunk).split("\n")
        text = "".join(f"{self._whole_line(line)}\n" for line in complete)
        rest = self._whole_line(self._line) if final else self._unfinished_line(self._line)
        fresh = (text + rest)[self._released :]
        self._released += len(fresh) - len(text)
        return fresh

    def _whole_line(self, line: str) -> str:
        if self._formula_closer:
            formula, closer, after = line.partition(self._formula_closer)
            if closer or not line.strip():
                self._formula_closer = None
            return formula + closer + self._prose(after, complete=True)
        if self._fence is None:
            if opened := fences(line):
                self._fence = opened[0].marker
                return line
            self._formula_closer = formulas.block_closer(line)
            return line if self._formula_closer else self._prose(line, complete=True)
        closing = re.fullmatch(rf"([ \t>]*{self._fence}{self._fence[0]}*+)([\s\[【［].*)?", line)
        if not closing:
            return line
        self._fence = None
        # Models put a marker after the closing fence, where it would keep the block from closing.
        after = self._prose(closing[2] or "", complete=True).strip()
        return f"{closing[1]}\n{after}" if after else closing[1]

    def _unfinished_line(self, line: str) -> str:
        if self._formula_closer:
            return ""
        if self._fence is not None:
            return "" if line.lstrip(" \t>")[:1] in ("", self._fence[0]) else line
        return "" if fences(line) else self._prose(line, complete=False)

    def _prose(self, line: str, *, complete: bool) -> str:
        if not complete:
            unfinished = _UNFINISHED_MARKER.search(line, max(0, len(line) - _LONGEST_MARKER - 1))
            line = line[: unfinished.start() if unfinished else None].rstrip(" \t")
        parts, position, undecided = [], 0, False
        for token in _TOKEN.finditer(line):
            parts.append(line[position : token.start()])
            position = token.end()
            # Until the line ends, a formula that has opened may still close around a marker.
            undecided = undecided or bool(token["opening"])
            waits = (token["ticks"] and not token["span"]) or (undecided and token["markers"])
            if not complete and (waits or len(line) - position < _LOOKAHEAD):
                return "".join(parts)
            parts.append(self._markers(token, line) if token["markers"] else token[0])
        return "".join(parts) + line[position:]

    def _markers(self, token: re.Match[str], line: str) -> str:
        numbers = [
            number
            for first, last in _RANGE.findall(token["markers"])
            if first
            for number in range(int(first), int(last or first) + 1)
        ]
        if 0 in numbers and len(numbers) > 1:  # An interval or an array, such as [0, 1].
            return token[0]
        name = _NAME_AT_END.search(line, max(0, token.start() - _LONGEST_MARKER), token.start())
        following = line[token.end() : token.end() + _LOOKAHEAD]
        if name and token[0].startswith("[") and self._is_subscript(name[0] + token[0], numbers, following):
            return token[0]
        spelling = self._rewrite(numbers)
        return (token["gap"] or "") + spelling if spelling else ""


class Citations:
    """The sources that one answer cites. `cited` holds their positions in `sources`, in the order of first use."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = sources
        self.cited: list[int] = []
        self.scanner = MarkerScanner(self._renumber, self._is_subscript)

    def marker(self, position: int) -> str:
        if position not in self.cited:
            self.cited.append(position)
        return f"[{self.cited.index(position) + 1}]"

    def _known(self, numbers: list[int]) -> list[int]:
        return [number for number in dict.fromkeys(numbers) if 1 <= number <= len(self._sources)]

    def _renumber(self, numbers: list[int]) -> str:
        return "".join(self.marker(number - 1) for number in self._known(numbers))

    def _is_subscript(self, code: str, numbers: list[int], following: str) -> bool:
        """Models also write "two years[1]", so a name before the bracket is not enough."""
        if _USED_AS_CODE.match(following) or any(code in source for source in self._sources):
            return True
        return not self._known(numbers) and (0 in numbers or not _CLAUSE_END.match(following))


def _touches_a_name(code: str, numbers: list[int], following: str) -> bool:
    return 0 in numbers or bool(_USED_AS_CODE.match(following)) or not _CLAUSE_END.match(following)


def without_markers(text: str) -> str:
    """An earlier answer without its numbers, which mean other sources now."""
    return MarkerScanner(lambda numbers: "", _touches_a_name).feed(text, final=True)


def defused(text: str) -> str:
    """A source's text with its own footnote numbers in parentheses, so that they cannot pass for citations."""
    if not any(bracket in text for bracket in "[【［"):
        return text
    scanner = MarkerScanner(lambda numbers: f"({', '.join(map(str, numbers))})", _touches_a_name)
    return scanner.feed(text, final=True)


def cited_at(text: str, place: int, marker: str) -> str:
    """The text with a marker at a place. After a table or a block of code it needs a paragraph of its own."""
    gap = "\n\n" if text.endswith(("```", "~~~", "|"), 0, place) else " "
    return f"{text[:place]}{gap}{marker}{text[place:]}"
