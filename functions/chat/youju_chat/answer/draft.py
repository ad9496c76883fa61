"""One reply of the model while it is being written."""

import re
from typing import Literal

from youju_chat.answer.citations import Citations, without_markers
from youju_chat.answer.passages import Passages
from youju_chat.answer.prompts import CLARIFY, NO_ANSWER
from youju_chat.answer.reasoning import undecided_length
from youju_chat.answer.verification import Source
from youju_chat.types.hits import Hit

# Models like to dress a signal in emphasis or quotation marks, and to put a colon after it.
_DRESS = " \n*`\"'"
_SIGNAL = re.compile(rf"[*`\"']*(?:{NO_ANSWER}|{CLARIFY})[*`\"']*[\s:：.。,，;；!！—–-]*")
# Small models sometimes repeat the prompt, whose numbered quotations would pass for cited statements.
_ECHOED_SOURCE = re.compile(r"<source[^<>]*>\s*\[\d+\]")
_MORE_THAN_MARKERS = re.compile(r"[^\W\d]|\d(?![\d\]])")


class Draft:
    """`text` is what may be shown so far: without signals, and with its markers checked and renumbered.

    NO_ANSWER declines wherever it stands, unless a cited statement came first: then it is a stray word.
    """

    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._citations = Citations(passages.texts)
        self._held = self._space = ""
        self.written = self.text = ""
        self.declined: Literal["refused", "clarify"] | None = None

    @property
    def cited(self) -> list[Hit]:
        return [self._passages.hits[position] for position in self._citations.cited]

    @property
    def sources(self) -> list[Source]:
        """The cited passages, for the claim check."""
        return [self._passages.source(hit) for hit in self.cited]

    @property
    def is_cited(self) -> bool:
        return bool(self._citations.cited and _MORE_THAN_MARKERS.search(self.text)) and not self._is_echo

    @property
    def own_words(self) -> str:
        """All that the model wrote besides signals and markers."""
        words = without_markers(_SIGNAL.sub("", self.written)).strip()
        return words if any(map(str.isalnum, words)) and not self._is_echo else ""

    def write(self, piece: str, *, final: bool = False) -> str:
        """Return what this adds to `text`. White space waits for what follows, so none starts or ends an answer."""
        self.written += piece
        released = self._without_signals(piece, final)
        if self.declined:
            return ""
        text = self._citations.scanner.feed(released, final=final)
        text = self._space + text if self.text else text.lstrip()
        visible = text.rstrip()
        self._space = text[len(visible) :]
        self.text += visible
        return visible

    @property
    def _is_echo(self) -> bool:
        return bool(_ECHOED_SOURCE.search(self.written))

    def _without_signals(self, piece: str, final: bool) -> str:
        text = self._held + piece
        if len(text) == len(self.written):
            opening = text.lstrip(_DRESS)
            if opening.startswith(CLARIFY):
                self.declined = "clarify"
            elif not final and (CLARIFY.startswith(opening) or NO_ANSWER.startswith(opening)):
                self._held = text
                return ""
        if NO_ANSWER in text and not any(bracket in self.written.partition(NO_ANSWER)[0] for bracket in "[【［"):
            self.declined = self.declined or "refused"
        text = text.replace(NO_ANSWER, "")
        cut = len(text) if final else len(text) - undecided_length(text, (NO_ANSWER,))
        self._held = text[cut:]
        return text[:cut]
