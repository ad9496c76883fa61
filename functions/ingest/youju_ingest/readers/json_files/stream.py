"""The records of a JSON or JSON Lines file of any size, one at a time.

This streams through the standard parser. The C parsers made for streaming give up on a whole export at one NaN
or half of an emoji, both of which real exports hold.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from youju_ingest.readers.files import File
from youju_ingest.readers.limits import MAX_TEXT_BYTES, MIB

_BLOCK_CHARS = 2**20
_TOO_LARGE = f"starts a record larger than the limit of {MAX_TEXT_BYTES // MIB} MiB"
_VALUE = re.compile(r"[^\s\ufeff\x00\x1a]")
_NEXT_LINE = re.compile(r"\n")
_WRAPPED_EXPORT = re.compile(
    r'\{[^\[]{0,4000}?"conversations"\s*:\s*(?=\[.{0,4000}?"(?:mapping|chat_messages)"\s*:)', re.DOTALL
)
_COMMENT_OR_LAST_COMMA = re.compile(
    r'("(?:[^"\\]|\\.)*+")|^[ \t]*#[^\n]*|//[^\n]*|/\*.*?\*/|,(?=\s*[\]}])', re.DOTALL | re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Broken:
    """Stands for a record that could not be parsed."""

    line: int
    cause: str


def records(file: File) -> Iterator[Any]:
    """Yield the items of a top-level array, or else the top-level values. In an array, a Broken is the last."""
    with file.open_text() as stream:
        text = _Text(stream)
        if text.peek() == "{" and text.take(_WRAPPED_EXPORT):
            yield from _array(text)
            return
        while opening := text.peek():
            if opening == ",":
                text.step()
            elif opening in "#/`":  # A comment, or the fence around JSON copied from a chat.
                text.skip_line()
            else:
                for record in _array(text) if opening == "[" else [text.value()]:
                    yield record
                    if isinstance(record, Broken) and (opening == "[" or not text.skip_line()):
                        return


def hand_written(file: File) -> list[Any] | None:
    """The records of a small file that is JSON but for comments, last commas, or line breaks in strings."""
    if file.size > MIB:
        return None
    with file.open_text() as stream:
        text = stream.read()
    for _ in ("comments", "the commas before them"):
        text = _COMMENT_OR_LAST_COMMA.sub(lambda match: match[1] or "", text)
    try:
        value = json.loads(text, strict=False)
    except ValueError:
        return None
    return value if isinstance(value, list) else [value]


def _array(text: "_Text") -> Iterator[Any]:
    text.step()
    while text.peek() != "]":
        yield (record := text.value())
        if isinstance(record, Broken):
            return
        if text.peek() == ",":
            text.step()
    text.step()


class _Text:
    """A window that moves over a text."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._window = ""
        self._at = 0
        self._lines_before = 0
        self._decoder = json.JSONDecoder()

    def peek(self) -> str:
        """Move to the next character that is not blank, and return it."""
        return self._window[self._at] if self._find(_VALUE) else ""

    def step(self) -> None:
        self._at += 1

    def skip_line(self) -> bool:
        return self._find(_NEXT_LINE)

    def take(self, pattern: re.Pattern[str]) -> bool:
        if match := pattern.match(self._window, self._at):
            self._at = match.end()
        return bool(match)

    def value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                unterminated = error.msg.startswith("Unterminated")
                if not unterminated and error.pos < len(self._window) - 12:
                    return self._broken(error.pos, f"is not valid JSON ({error.msg.removesuffix(' at')})")
                if self._is_too_large(len(self._window)):
                    return self._broken(self._at, _TOO_LARGE)
                if not self._extend():
                    return self._broken(error.pos, "is truncated or not valid JSON")
            else:
                if self._is_too_large(end):
                    return self._broken(self._at, _TOO_LARGE)
                # A number at the window's edge may go on.
                if end < len(self._window) - 2 or not isinstance(value, int | float) or not self._extend():
                    self._at = end
                    return value

    def _is_too_large(self, end: int) -> bool:
        """The limit is in bytes, of which a character takes up to four."""
        return (
            4 * (end - self._at) > MAX_TEXT_BYTES
            and len(self._window[self._at : end].encode(errors="replace")) > MAX_TEXT_BYTES
        )

    def _broken(self, position: int, cause: str) -> Broken:
        return Broken(self._lines_before + self._window.count("\n", 0, position) + 1, cause)

    def _find(self, pattern: re.Pattern[str]) -> bool:
        while not (match := pattern.search(self._window, self._at)):
            self._at = len(self._window)
            if not self._extend():
                return False
        self._at = match.start()
        return True

    def _extend(self) -> bool:
        """Read on, doubling the window while one record fills it, but not far past the limit."""
        held = len(self._window) - self._at
        more = self._stream.read(max(_BLOCK_CHARS, min(held, MAX_TEXT_BYTES - held)))
        if more:
            self._lines_before += self._window.count("\n", 0, self._at)
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)
