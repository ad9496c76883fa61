"""Which passages are quoted: the best, and another only for what it adds."""

from collections.abc import Sequence
from dataclasses import dataclass

from youju.text.coverage import Coverage
from youju.text.identifiers import identifiers, without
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
# By how many points a chunk may trail the best and still contend, and what all of the question's words are worth.
_PEER_SLACK, _PARTS_SLACK = 3.5, 7.0
_SETTLED_SLACK = 1.5
_PEER_EVIDENCE = 0.7
_COVERAGE_POINTS = 6.0
_CONTENDERS = 2
_WHOLE = 0.99
# How far behind the best a chunk may be that covers more of the question.
_COMPLEMENT_POINTS = 6.0
_NEW_COVERAGE = 0.15
_CONCLUSION_CHARS = 200
_SHARED_CONCLUSION = 0.1


@dataclass(frozen=True, slots=True)
class Quotation:
    hit: Hit
    excerpt: Excerpt


def select(passages: Sequence[Hit], query: Query, threshold: float) -> list[Quotation]:
    """Where several passages contend, each gives its key sentences. Otherwise the best is quoted with its context."""
    quotations = [_quotation(passage, query) for passage in passages]
    (best, first), *others = [(match, one) for one in quotations for match in one.hit.matches]
    others = [(match, one) for match, one in others if match.evidence >= threshold * _LEAST_EVIDENCE]
    ranked = [best, *sorted((match for match, _ in others), key=lambda hit: (hit.evidence < threshold, -hit.points))]

    def leader(match: Hit) -> Hit:
        """The best chunk for its part of the question."""
        return next(hit for hit in ranked if not query.parts or hit.asked(query) == match.asked(query))

    strength = {id(match): _strength(match, leader(match), query) for match, _ in others}

    def is_peer(match: Hit) -> bool:
        is_close = strength[id(match)] >= -(_PARTS_SLACK if query.parts else _PEER_SLACK)
        is_in_focus = match.scores.get("focus", 0) >= leader(match).scores.get("focus", 0)
        is_likely = match.evidence >= leader(match).evidence * _PEER_EVIDENCE
        return is_close and is_in_focus and is_likely and match.kind == "chunk"

    brief = len({id(one) for match, one in others if one is not first and is_peer(match)}) >= _CONTENDERS
    first.excerpt.take(_extent(best, first), brief=brief)
    chosen = [first]
    others.sort(key=lambda pair: (pair[0] is not leader(pair[0]), -strength[id(pair[0])]))
    for match, one in others:
        new = [] if any(one is other for other in chosen) else [one]
        if len(chosen) + len(new) > query.top_k or _repeats(match, one, chosen):
            continue
        is_needed = match is leader(match) and match.evidence >= threshold and not _is_said(match, chosen, query)
        # Once one block has all that was asked, only a near tie is worth a second quotation.
        is_settled = first.excerpt.is_sure and not (brief or query.parts) and strength[id(match)] < -_SETTLED_SLACK
        is_wanted = (is_peer(match) and not is_settled) or _adds(match, leader(match), chosen, query)
        if is_needed or is_wanted or _is_same_matter(match, best, query, threshold):
            # A later turn may reverse the first, so like a second part it is never left out for want of room.
            is_needed = is_needed or (match.kind != "chunk" and len(chosen) == 1 and _date(match) > _date(best))
            room = None if is_needed else _ANSWER_BYTES - _size([*chosen, *new])
            chosen += new * one.excerpt.take(_extent(match, one), room, brief=brief)
    while not first.excerpt.is_sure and first.excerpt.widen(_CONTEXT_BYTES - _size(chosen)):
        pass
    return _latest_first(chosen)


def _strength(match: Hit, leader: Hit, query: Query) -> float:
    """0 for the leader of a part. Another chunk falls behind it in points, and in what its best sentence covers."""
    coverage = match.coverage(match.asked(query))

    def best_sentence(hit: Hit) -> float:
        return coverage.of_best_sentence(hit.text, f"{hit.identity}\n{hit.section}")

    return min(0.0, best_sentence(match) - best_sentence(leader)) * _COVERAGE_POINTS - (leader.points - match.points)


def _size(chosen: Sequence[Quotation]) -> int:
    """In bytes. Each of several quotations is labelled."""
    labels = [len((one.hit.title or one.hit.section)[:LABEL_CHARS].encode()) + _MARKER_BYTES for one in chosen]
    return sum(one.excerpt.size for one in chosen) + sum(labels) * (len(chosen) > 1)


def _is_said(match: Hit, chosen: Sequence[Quotation], query: Query) -> bool:
    """Whether one sentence that is quoted already covers this part of the question whole."""
    coverage = match.coverage(match.asked(query))
    said = (f"{one.excerpt.about} {sentence}" for one in chosen for sentence in sentences(str(one.excerpt)))
    return any(coverage.of(sentence) > _WHOLE for sentence in said)


def _quotation(passage: Hit, query: Query) -> Quotation:
    coverage = passage.coverage(passage.asked(query))
    if passage.kind != "chunk":
        return Quotation(passage, Excerpt(quotable(passage, coverage), passage.title, coverage))
    text = passage.text
    if passage.metadata.get("syntax") == "code":
        text = passage.matches[0].text
        text = f"{_fence(text)}\n{text}\n{_fence(text)}"
    return Quotation(passage, Excerpt(text, f"{passage.identity}\n{passage.section}", coverage))


def _fence(code: str) -> str:
    return next(fence for length in range(3, len(code) + 5) if (fence := "`" * length) not in code)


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


def _adds(match: Hit, best: Hit, chosen: Sequence[Quotation], query: Query) -> bool:
    """Whether a chunk has words of the question that the answer lacks so far."""
    asked = match.asked(query)
    coverage = match.coverage(without([name for name in identifiers(asked) if name.is_in(match.identity)], asked))
    quoted = [coverage.parts(f"{one.excerpt.about}\n{one.excerpt}") for one in chosen]
    gain = sum(
        max(0.0, share - max(parts.get(unit, 0.0) for parts in quoted))
        for unit, share in coverage.parts(match.wording).items()
    )
    # Words say nothing about what a passage in another language lacks.
    is_comparable = not coverage.is_foreign_to(best.text)
    return is_comparable and gain >= _NEW_COVERAGE and best.points - match.points < _COMPLEMENT_POINTS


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
    behind = best.points - best.scores.get("period", 0) - match.points + match.scores.get("period", 0)
    return match.evidence >= max(threshold, best.evidence * _PEER_EVIDENCE) and behind < _COMPLEMENT_POINTS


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
