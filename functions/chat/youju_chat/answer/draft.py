"""An answer while it is being written, and the check that it must pass at the end."""

import re
from collections.abc import Iterable, Iterator, Sequence

from youju.errors import ProviderUnavailableError
from youju_chat.answer import grounding, replies
from youju_chat.answer.citations import Citations, defused
from youju_chat.answer.reasoning import Restart, undecided_length
from youju_chat.inquiry import Hit, Language, Verdict
from youju_chat.schemas import Reference, Status

NO_ANSWER = "NO_ANSWER"
"""What a model is told to reply when the sources do not hold the answer."""

_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)
_BLOCK_END = re.compile(r"(?:```|~~~|\|)\Z")
# Small models sometimes repeat the prompt, whose numbered quotations would pass for cited statements.
_ECHOED_SOURCE = re.compile(r"<source[^<>]*>\s*\[\d+\]")
_MORE_THAN_MARKERS = re.compile(r"[^\W\d]|\d(?![\d\]])")


class _DeclineSignal:
    """Takes NO_ANSWER out of a stream. It declines, unless a cited statement came first: then it is a stray word."""

    def __init__(self) -> None:
        self.heard_anything = self.declined = self._marked = self._started = False
        self._held = ""

    def feed(self, piece: str, *, final: bool = False) -> str:
        self.heard_anything = self.heard_anything or bool(piece.strip())
        before, signal, after = (self._held + piece).partition(NO_ANSWER)
        self._marked = self._marked or any(bracket in before for bracket in "[【［")
        self.declined = self.declined or bool(signal and not self._marked)
        text = before + after.replace(NO_ANSWER, "")
        cut = len(text) if final else len(text) - undecided_length(text, (NO_ANSWER,))
        # Models like to dress the word in emphasis, which must not leave ahead of it.
        self._started = self._started or final or bool(text[:cut].strip(" \n*`\"'"))
        if not self._started:
            cut = 0
        self._held = text[cut:]
        return "" if self.declined else text[:cut]


class Draft:
    """Each way of writing yields the text that it adds, so `text` is at all times the answer so far.

    Only the final check and a Restart change what was already yielded.
    """

    def __init__(self, question: str, language: Language) -> None:
        self.question = question
        self.language = language
        self.status: Status = "refused"
        self._begin(())

    def decline(self, verdict: Verdict) -> Iterator[str]:
        self._begin(())
        if verdict.status == "clarify":
            self.status = "clarify"
            yield from self._append(replies.clarification(self.language, verdict))
        else:
            yield from self._append(replies.refusal(self.language))

    def quote(self, quotations: Iterable[tuple[str, int]], hits: Sequence[Hit]) -> Iterator[str]:
        self._begin(hits)
        for quotation, position in quotations:
            text = defused(quotation.strip())
            if len(_FENCE.findall(text)) % 2:
                text += "\n```"
            cited = _cite(text, len(text), self._citations.marker(position))
            yield from self._append(f"\n\n{cited}")
        yield from self._conclude()

    def write(self, pieces: Iterable[str | Restart], hits: Sequence[Hit]) -> Iterator[str]:
        """A model's answer from `hits`, with its markers checked and renumbered on the way."""
        self._begin(hits)
        signal = _DeclineSignal()
        for piece in pieces:
            if isinstance(piece, Restart):
                self._begin(hits)
                signal = _DeclineSignal()
            else:
                yield from self._append(self._citations.scanner.feed(signal.feed(piece)))
        _require(signal.heard_anything)
        if not signal.declined:
            yield from self._append(self._citations.scanner.feed(signal.feed("", final=True), final=True))
            if not self._citations.cited:
                self._add_missing_citations()
        yield from self._conclude()

    def chat(self, pieces: Iterable[str | Restart]) -> Iterator[str]:
        """A model's answer from no sources."""
        for piece in pieces:
            if isinstance(piece, Restart):
                self._begin(())
            else:
                yield from self._append(piece)
        _require(bool(self.text))
        self.status = "ungrounded"

    def references(self) -> list[Reference]:
        cited = (self._hits[position] for position in self._citations.cited)
        fields = Reference.model_fields.keys() - {"index", "snippet"}
        return [
            Reference(
                index=index, snippet=grounding.snippet(hit, self.text), **{name: getattr(hit, name) for name in fields}
            )
            for index, hit in enumerate(cited, 1)
        ]

    def _begin(self, hits: Sequence[Hit]) -> None:
        self.text = self._space = ""
        self._hits = hits
        self._citations = Citations([hit.text for hit in hits])

    def _append(self, text: str) -> Iterator[str]:
        """White space waits for the text after it, so an answer neither starts nor ends with any."""
        text = self._space + text if self.text else text.lstrip()
        visible = text.rstrip()
        self._space = text[len(visible) :]
        if visible:
            self.text += visible
            yield visible

    def _add_missing_citations(self) -> None:
        places = grounding.supporters(self.text, self.question, self._hits)
        markers = [(_outside_code(self.text, place), self._citations.marker(position)) for place, position in places]
        for place, marker in reversed(dict.fromkeys(markers)):
            self.text = _cite(self.text, place, marker)

    def _conclude(self) -> Iterator[str]:
        if self._citations.cited and _MORE_THAN_MARKERS.search(self.text) and not _ECHOED_SOURCE.search(self.text):
            self.status = "answered"
            return
        withdrawn = bool(self.text)
        self._begin(())
        refusal = list(self._append(replies.refusal(self.language)))
        if not withdrawn:
            yield from refusal


def _require(spoke: bool) -> None:
    if not spoke:
        raise ProviderUnavailableError(
            "The model's reply held no answer. If it spent its tokens on reasoning, raise YOUJU_LLM_MAX_TOKENS."
        )


def _outside_code(text: str, place: int) -> int:
    return len(text) if len(_FENCE.findall(text, 0, place)) % 2 else place


def _cite(text: str, place: int, marker: str) -> str:
    gap = "\n\n" if _BLOCK_END.search(text, 0, place) else " "
    return f"{text[:place]}{gap}{marker}{text[place:]}"
