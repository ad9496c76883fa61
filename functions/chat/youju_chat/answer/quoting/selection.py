"""Which passages are quoted: one section for each part of the question."""

from collections.abc import Sequence
from dataclasses import dataclass

from youju.text.coverage import Coverage
from youju.text.outline import fenced
from youju.text.sentences import sentences
from youju_chat.answer.quoting.excerpt import Excerpt, Extent
from youju_chat.answer.turns import quotable
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

# What is not essential is added only while the answer stays within about a screen of a phone.
_ANSWER_BYTES = 1400
_CONTEXT_BYTES = 1000
_MARKER_BYTES = 12
LABEL_CHARS = 60
# As a share of the gate's threshold, for any chunk after the first.
_LEAST_EVIDENCE = 0.3
_WHOLE = 0.99
# A chunk within this margin of its part's best is as likely to hold the answer.
_TIE_MARGIN, _PARTS_TIE_MARGIN = 2.0, 5.0
_MANY_TIED = 2
# How far another turn may be behind the best, in evidence and in score.
_PEER_EVIDENCE, _PEER_MARGIN = 0.7, 6.0
_CONCLUSION_CHARS = 200
_SHARED_CONCLUSION = 0.1


@dataclass(frozen=True, slots=True)
class Quotation:
    hit: Hit
    excerpt: Excerpt


def select(passages: Sequence[Hit], query: Query, threshold: float) -> list[Quotation]:
    """Each part's best chunk, then the other matches of its section, then the text around them.

    Where the ranking cannot tell sections apart, each is quoted. Where it cannot tell many, each is quoted briefly.
    """
    quotations = [_quotation(passage, query) for passage in passages]
    (best, first), *others = [(match, one) for one in quotations for match in one.hit.matches]
    others = [(match, one) for match, one in others if match.evidence >= threshold * _LEAST_EVIDENCE]
    others.sort(key=lambda pair: (pair[0].evidence < threshold, -pair[0].raw_score))
    leaders = {hit.asked(query): hit for hit in reversed([best, *(match for match, _ in others)])}
    parts = {part.query_str for part in query.parts}

    def leader(match: Hit) -> Hit:
        return leaders[match.asked(query)] if match.asked(query) in parts else best

    def is_tied(match: Hit) -> bool:
        is_close = leader(match).raw_score - match.raw_score < (_PARTS_TIE_MARGIN if parts else _TIE_MARGIN)
        # A product's boost says nothing of which passage answers.
        is_comparable = match.kind == "chunk" and not (match.note("product") or leader(match).note("product"))
        return is_close and is_comparable and match.evidence >= threshold

    brief = len({match.source for match, _ in others if is_tied(match)} - {best.source}) >= _MANY_TIED
    first.excerpt.take(_extent(best, first), brief=brief)
    chosen = [first]
    for match, one in sorted(others, key=lambda pair: pair[0] is not leader(pair[0])):
        new = [] if any(one is other for other in chosen) else [one]
        if len(chosen) + len(new) > query.top_k or _repeats(match, one, chosen):
            continue
        is_settled = first.excerpt.is_sure and not (brief or parts)
        is_needed = match is leader(match) and match.evidence >= threshold / 2 and not _is_said(match, chosen, query)
        is_beside = match.kind == "chunk" and (match.source, match.section) == (best.source, best.section)
        is_wanted = (is_tied(match) or is_beside) and not is_settled
        if is_needed or is_wanted or _is_same_matter(match, best, query, threshold):
            # Room is always made for a part that is not covered yet, and for a later turn, which may reverse the first.
            is_later = match.kind != "chunk" and len(chosen) == 1 and _date(match) > _date(best)
            room = (
                None
                if is_later or (is_needed and _covers_more(match, chosen, query))
                else _ANSWER_BYTES - _size([*chosen, *new])
            )
            chosen += new * one.excerpt.take(_extent(match, one), room, brief=brief)
    while not first.excerpt.is_sure and first.excerpt.widen(_ANSWER_BYTES - _size(chosen)):
        pass
    return _latest_first(chosen)


def _size(chosen: Sequence[Quotation]) -> int:
    """In bytes. Each of several quotations is labelled."""
    labels = [len((one.hit.title or one.hit.section)[:LABEL_CHARS].encode()) + _MARKER_BYTES for one in chosen]
    return sum(one.excerpt.size for one in chosen) + sum(labels) * (len(chosen) > 1)


def _is_said(match: Hit, chosen: Sequence[Quotation], query: Query) -> bool:
    """Whether one sentence that is quoted already covers this part of the question whole."""
    coverage = match.coverage(match.asked(query))
    said = (f"{one.excerpt.about} {sentence}" for one in chosen for sentence in sentences(str(one.excerpt)))
    return any(coverage.of(sentence) > _WHOLE for sentence in said)


def _covers_more(match: Hit, chosen: Sequence[Quotation], query: Query) -> bool:
    coverage = match.coverage(match.asked(query))
    quoted = max(coverage.of(f"{one.excerpt.about}\n{one.excerpt}") for one in chosen)
    return coverage.is_foreign_to(match.text) or coverage.of(match.wording) > quoted


def _quotation(passage: Hit, query: Query) -> Quotation:
    coverage = passage.coverage(passage.asked(query))
    if passage.kind != "chunk":
        return Quotation(passage, Excerpt(quotable(passage, coverage), passage.title, coverage))
    text = fenced(passage.matches[0].text) if passage.metadata.get("syntax") == "code" else passage.text
    return Quotation(passage, Excerpt(text, f"{passage.identity}\n{passage.section}", coverage))


def _extent(match: Hit, quotation: Quotation) -> Extent:
    text = quotation.excerpt.text
    if text is quotation.hit.text and (extent := match.note("extent")):
        return extent  # type: ignore[no-any-return]
    # Of a turn, the lines that matched, or else its start.
    found = [
        (at, at + len(line)) for line in match.text.splitlines() if len(line) > 20 and (at := text.find(line)) >= 0
    ]
    start = min(found)[0] if found and len(text.encode()) > _CONTEXT_BYTES else 0
    return start, start + max(len(match.text), _CONTEXT_BYTES // 3)


def _is_same_matter(match: Hit, best: Hit, query: Query, threshold: float) -> bool:
    """Whether a turn of another day, or of the time that was asked for, may confirm or reverse the best.

    It must answer the question about as well, or else name what the earlier of the two concluded.
    """
    if "chunk" in (match.kind, best.kind) or _date(match)[:10] == _date(best)[:10] or not _date(match):
        return False
    earlier, later = sorted((match, best), key=_date)
    asked = best.coverage(query.query_str)
    concluded = Coverage(quotable(earlier, asked)[:_CONCLUSION_CHARS])
    shared = concluded.parts(" ".join(message.content for message in later.messages))
    names_it = sum(share for unit, share in shared.items() if unit not in asked.weights) >= _SHARED_CONCLUSION
    is_wanted_time = match.scores.get("period", 0) > 0 and "period" not in best.scores
    if names_it:
        return match.evidence >= threshold or is_wanted_time
    behind = best.raw_score - best.scores.get("period", 0) - match.raw_score + match.scores.get("period", 0)
    return match.evidence >= max(threshold, best.evidence * _PEER_EVIDENCE) and behind < _PEER_MARGIN


def _repeats(match: Hit, own: Quotation, chosen: Sequence[Quotation]) -> bool:
    """The same words under another title are about another thing."""
    return any(one is not own and match.text in one.hit.text and match.title == one.hit.title for one in chosen)


def _latest_first(chosen: list[Quotation]) -> list[Quotation]:
    """Among conversations, those of the time that was asked for lead, and then the later, which may reverse others."""
    if any(one.hit.kind == "chunk" for one in chosen):
        return chosen
    return sorted(chosen, key=lambda one: (one.hit.scores.get("period", 0) > 0, _date(one.hit)), reverse=True)


def _date(hit: Hit) -> str:
    return str(hit.metadata.get("created_at", ""))
