"""Makes whole passages of the leading hits: neighbours merge, and each grows towards its section within a budget."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import InstanceOf

from youju.db.index.candidates import Match
from youju.db.index.chunks import ChunkStore
from youju.logs import stage
from youju.text.joining import continues_block, joined
from youju.text.passages import chunk_id
from youju.usage import estimate_tokens
from youju_chat.retrieval.shortlist import take_in_turn
from youju_chat.types.hits import Hit, Place, Stage, place
from youju_chat.types.query import Query

# In chunks to either side, for each share of the budget. The first passage may be a long table that is asked for whole.
_FIRST_REACH, _REACH = 24, 5
_TOKENS_PER_REACH = 3500
_LABEL_TOKENS = 25
_ANY_GAP, _SECTION_GAP = 2, 6
_PROBE_CHARS = 100


@dataclass(eq=False)
class _Span:
    """Chunks `first` to `last` of a source, or one turn. The best of its `hits` comes first."""

    hits: list[Hit]
    first: int
    last: int
    source: tuple[str, str]
    page: object

    def at(self, position: int) -> Place:
        return (*self.source, position)


@dataclass
class _Passages:
    chunks: dict[Place, Match]
    room: int
    reaches: int
    spans: list[_Span] = field(default_factory=list)
    taken: set[Place] = field(default_factory=set)

    def merge(self, hit: Hit) -> bool:
        """Add a hit to the span that it lies in or beside, or not far off in the same section."""
        if hit.place not in self.chunks:
            return False
        position, home = hit.place[2], (hit.source, _page(hit))
        for span in self.spans:
            if (span.source, span.page) == home:
                first, last = min(span.first, position), max(span.last, position)
                gap = _SECTION_GAP if span.hits[0].section == hit.section else _ANY_GAP
                if (last - first) - (span.last - span.first) <= gap and self._stretch(span, first, last):
                    span.hits.append(hit)
                    return True
        return False

    def open(self, hit: Hit, turn_tokens: int) -> None:
        """The first passage is shown whatever it costs."""
        whole_turn = min(turn_tokens, sum(estimate_tokens(message.content) for message in hit.messages))
        cost = max(whole_turn, estimate_tokens(hit.text))
        if cost + _LABEL_TOKENS <= self.room or not self.spans:
            self.room -= cost + _LABEL_TOKENS
            self.taken.add(hit.place)
            self.spans.append(_Span([hit.noted(tokens=cost)], hit.place[2], hit.place[2], hit.source, _page(hit)))

    def widen(self, span: _Span) -> bool:
        """By a chunk of the same section on either side. Return whether it grew."""
        after = self._follows(span, span.last) and self._stretch(span, span.first, span.last + 1)
        before = self._follows(span, span.first - 1) and self._stretch(span, span.first - 1, span.last)
        return after or before

    def join(self) -> None:
        """Make one of any two spans that have grown up to each other."""
        starts = {(span.at(span.first), span.page): span for span in self.spans}
        for span in self.spans:
            if (other := starts.get((span.at(span.last + 1), span.page))) and span.at(span.last) in self.chunks:
                kept, gone = sorted((span, other), key=self.spans.index)
                kept.first, kept.last, kept.hits = span.first, other.last, kept.hits + gone.hits
                self.spans.remove(gone)
                return self.join()
        return None

    def is_cut(self, span: _Span) -> bool:
        """Whether a table or a list runs on beyond an end of the span."""
        pairs = ((self.chunks.get(span.at(at)), self.chunks.get(span.at(at + 1))) for at in (span.first - 1, span.last))
        return any(a and b and _section(a) == _section(b) and continues_block(a.text, b.text) for a, b in pairs)

    def _follows(self, span: _Span, position: int) -> bool:
        """Whether the chunks at this position and the next are of one section and one page.

        Both must have a neighbour that was fetched, or else be at an end of the source, so that `is_cut` can tell.
        """
        one, other = self.chunks.get(span.at(position)), self.chunks.get(span.at(position + 1))
        reach = self.reaches * (_FIRST_REACH if span is self.spans[0] else _REACH)
        near = abs(position + 0.5 - span.hits[0].place[2]) < reach - 1
        return bool(near and one and other and (_section(one), _page(one)) == (_section(other), _page(other)))

    def _stretch(self, span: _Span, first: int, last: int) -> bool:
        added = [span.at(at) for at in range(first, last + 1) if not span.first <= at <= span.last]
        if any(at in self.taken or at not in self.chunks for at in added):
            return False
        cost = sum(estimate_tokens(self.chunks[at].text) for at in added)
        if added and cost > self.room:
            return False
        self.room -= cost
        self.taken.update(added)
        span.first, span.last = first, last
        return True


class Neighbours(Stage):
    """At most `top_k` passages. Each notes its `matches`, the hits in it, and whether it is `partial`.

    A document's also notes the `date` that it bears. `is_shown` tells, by its source and text, what to leave out.
    Where it `fills`, further hits take the room that those passages leave.
    """

    store: InstanceOf[ChunkStore]
    tokens: int
    fills: bool = False
    is_shown: Callable[[tuple[str, str], str], object] | None = None

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        hits = take_in_turn([hit for hit in hits if self._is_new(hit.source, hit.text)], query)
        with stage("neighbours"):
            reaches = max(self.tokens // _TOKENS_PER_REACH, 1)
            passages = _Passages(self._chunks(hits, query.top_k, reaches), self.tokens, reaches)
            for hit in hits:
                if not passages.merge(hit) and len(passages.spans) < query.top_k:
                    passages.open(hit, self.tokens // min(query.top_k, len(hits)))
            for span in passages.spans:
                passages.widen(span)
            for span in passages.spans:
                while passages.widen(span):
                    pass
            for hit in hits if self.fills else ():
                if hit.place not in passages.taken:
                    passages.open(hit, self.tokens // len(hits))
            passages.join()
            # The source's text is needed only for the white space between chunks.
            excerpts = self.store.excerpts(
                [(*s.source, s.hits[0].text[-_PROBE_CHARS:] if s.first < s.last else "") for s in passages.spans]
            )
        return [_as_hit(span, passages, *excerpt) for span, excerpt in zip(passages.spans, excerpts, strict=True)]

    def _is_new(self, source: tuple[str, str], text: str) -> bool:
        return not (self.is_shown and self.is_shown(source, text))

    def _chunks(self, hits: list[Hit], top_k: int, reaches: int) -> dict[Place, Match]:
        """Around the hits of the leading sources. Each of those takes a place, so no other source gets one."""
        leading = list(dict.fromkeys(hit.source for hit in hits))[:top_k]
        places: set[Place] = set()
        for rank, hit in enumerate(hits):
            if hit.source in leading and hit.kind == "chunk" and "position" in hit.metadata:
                (knowledge, source, at), reach = hit.place, reaches * (_REACH if rank else _FIRST_REACH)
                places.update((knowledge, source, near) for near in range(max(0, at - reach), at + reach + 1))
        found = self.store.nodes([chunk_id(*at) for at in places]) if places else []
        chunks = {place(chunk.metadata): chunk for chunk in found}
        return {at: chunk for at, chunk in chunks.items() if self._is_new(at[:2], chunk.text)}


def _as_hit(span: _Span, passages: _Passages, excerpt: str, date: datetime | None) -> Hit:
    best = span.hits[0]
    if best.place not in passages.chunks:
        return best.noted(date=date)
    text, offsets = joined([passages.chunks[span.at(at)].text for at in range(span.first, span.last + 1)], excerpt)
    matches = [hit.noted(extent=offsets[hit.place[2] - span.first]) for hit in span.hits]
    return best.noted(text=text, matches=matches, partial=passages.is_cut(span), date=date)


def _section(chunk: Match) -> object:
    return chunk.metadata.get("section")


def _page(chunk: Match | Hit) -> object:
    return chunk.metadata.get("page")
