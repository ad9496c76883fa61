"""An answer while it is being written, and the check that it must pass at the end."""

import re
from collections.abc import Iterable, Iterator, Sequence

from youju.errors import ProviderUnavailableError
from youju_chat.answer import prompts, references, replies
from youju_chat.answer.citations import Citations, cited_at
from youju_chat.answer.prompts import NO_ANSWER
from youju_chat.answer.reasoning import Restart, undecided_length
from youju_chat.answer.verification import Source, lend_citations
from youju_chat.schemas import Claim, Reference, Status
from youju_chat.types.hits import Hit
from youju_chat.types.question import Language
from youju_chat.types.verdict import Verdict

_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)
# Small models sometimes repeat the prompt, whose numbered quotations would pass for cited statements.
_ECHOED_SOURCE = re.compile(r"<source[^<>]*>\s*\[\d+\]")
_MORE_THAN_MARKERS = re.compile(r"[^\W\d]|\d(?![\d\]])")


class EmptyReplyError(ProviderUnavailableError):
    """The model ended its reply without a word."""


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

    @property
    def cited(self) -> list[Hit]:
        return [self._hits[position] for position in self._citations.cited]

    def decline(self, verdict: Verdict, preface: str = "") -> Iterator[str]:
        self._begin((), preface)
        if verdict.status == "clarify":
            self.status = "clarify"
            yield from self._append(replies.clarification(self.language, verdict))
        else:
            yield from self._append(replies.refusal(self.language))

    def refuse(self, reason: str) -> Iterator[str]:
        self._begin(())
        yield from self._append(reason)

    def quote(self, text: str, hits: Sequence[Hit], preface: str = "") -> Iterator[str]:
        """A finished text that cites all of these hits, in their order."""
        self._begin(hits, preface)
        self._citations.cited += range(len(hits))
        self.status = "answered"
        yield from self._append(text)

    def write(self, pieces: Iterable[str], hits: Sequence[Hit], preface: str = "") -> Iterator[str]:
        """A model's answer from `hits`, with its markers checked and renumbered on the way."""
        self._begin(hits, preface)
        signal = _DeclineSignal()
        for piece in pieces:
            if isinstance(piece, Restart):
                self._begin(hits, preface)
                signal = _DeclineSignal()
            else:
                yield from self._append(self._citations.scanner.feed(signal.feed(piece)))
        _require(signal.heard_anything)
        if not signal.declined:
            yield from self._append(self._citations.scanner.feed(signal.feed("", final=True), final=True))
            if not self._citations.cited:
                self._add_missing_citations()
        yield from self._conclude()

    def chat(self, pieces: Iterable[str]) -> Iterator[str]:
        """A model's answer from no sources."""
        for piece in pieces:
            if isinstance(piece, Restart):
                self._begin(())
            else:
                yield from self._append(piece)
        _require(bool(self.body))
        self.status = "ungrounded"

    @property
    def text(self) -> str:
        """The `body`, after what Youju says before it in its own voice."""
        return self._preface + self.body if self.body else ""

    def references(self, claims: Sequence[Claim] = ()) -> list[Reference]:
        return [
            references.reference(
                index, hit, self.body, [claim.quote for claim in claims if claim.quote and index in claim.citations]
            )
            for index, hit in enumerate(self.cited, 1)
        ]

    def _begin(self, hits: Sequence[Hit], preface: str = "") -> None:
        self.body = self._space = ""
        self._preface = preface and f"{preface}\n\n"
        self._hits = hits
        self._texts = [prompts.source_text(hit) for hit in hits]
        self._citations = Citations(self._texts)

    def _append(self, text: str) -> Iterator[str]:
        """White space waits for the text after it, so an answer neither starts nor ends with any."""
        text = self._space + text if self.body else text.lstrip()
        visible = text.rstrip()
        self._space = text[len(visible) :]
        if visible:
            added = visible if self.body else self._preface + visible
            self.body += visible
            yield added

    def _add_missing_citations(self) -> None:
        sources = [Source(text, hit.title, hit.section) for text, hit in zip(self._texts, self._hits, strict=True)]
        places = lend_citations(self.body, self.question, sources)
        markers = [(_outside_code(self.body, place), self._citations.marker(position)) for place, position in places]
        for place, marker in reversed(dict.fromkeys(markers)):
            self.body = cited_at(self.body, place, marker)

    def _conclude(self) -> Iterator[str]:
        if self._citations.cited and _MORE_THAN_MARKERS.search(self.body) and not _ECHOED_SOURCE.search(self.body):
            self.status = "answered"
            return
        withdrawn = bool(self.body)
        self._begin(())
        refusal = list(self._append(replies.refusal(self.language)))
        if not withdrawn:
            yield from refusal


def _require(spoke: bool) -> None:
    if not spoke:
        raise EmptyReplyError(
            "The model's reply held no answer. If it spent its tokens on reasoning, raise YOUJU_LLM_MAX_TOKENS."
        )


def _outside_code(text: str, place: int) -> int:
    return len(text) if len(_FENCE.findall(text, 0, place)) % 2 else place
