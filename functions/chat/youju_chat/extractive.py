"""Answers without an LLM: the statements of the evidence that best cover the question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from youju_chat.codes import Code
from youju_chat.coverage import Coverage
from youju_chat.findings import Finding
from youju_chat.inquiry import Hit
from youju_chat.retrieval import Retrieval
from youju_chat.statements import Statement, statements

# With the citation markers and the separators, an answer stays within 600 bytes.
_ANSWER_BYTES = 590
_MARKER_BYTES = 8
_MAX_SOURCES = 3
# How much of a cue's coverage passes to the statement after it, and on from each statement to the next.
_CUE_SHARE, _CUE_DECAY = 0.9, 0.8
_RUNNER_UP_SHARE = 0.7
_NEW_COVERAGE = 0.12
_TELLING_COVERAGE = 0.4
_TITLE_SHARE = 0.3
# In a long turn, a statement of the part that matched is preferred.
_MATCHED_PART, _OPENING_CHARS = 0.15, 40
_NAMES_THE_PRODUCT = 0.5
_PEER_POINTS = 1.5
_ACKNOWLEDGEMENT_BYTES = 24
_CONTINUATION = re.compile(
    r"(?:It|Its|This|That|They|These|He|She|However|But|Otherwise|Then)\b|[它他她这该此其但否然]"
)
_REQUEST = re.compile(
    r"^\W*(?:please|can|could|how|what|why|which|help|fix|write|add|make|create|explain|show|tell|give|list|implement)\b"
    r"|请|帮|怎么|如何|什么|吗|哪",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Quote:
    statement: Statement
    position: int
    covered: dict[str, float]
    score: float


def quote(retrieval: Retrieval, hits: Sequence[Hit]) -> list[tuple[str, int]]:
    """Passages to show, each with the index of its hit. A further source must add something, or be just as good."""
    findings = retrieval.sufficient
    looks_back, products = retrieval.retriever.question.looks_back, retrieval.retriever.products
    chosen: list[tuple[int, list[_Quote], list[_Quote]]] = []
    covered: dict[str, float] = {}
    room = _ANSWER_BYTES
    for index, (finding, hit) in enumerate(zip(findings, hits, strict=False)):
        coverage = retrieval.retriever.coverage(finding)
        is_code = finding.match.metadata.get("syntax") == "code"
        said = [Statement("code", f"```\n{hit.text}\n```")] if is_code else _statements(hit, coverage)
        mentioned = [code for code in products if not code.is_in(finding.identity)]
        quotes = _quotes(said, hit, coverage, mentioned)
        best = max(quotes, key=lambda candidate: candidate.score)
        about = coverage.parts(f"{hit.title}\n{best.statement.text}") | best.covered
        if chosen:
            quoted = [findings[at] for at, _, _ in chosen]
            is_peer = _is_peer(finding, quoted, whole_source=looks_back)
            unquoted = [code for code in products if not any(code.is_in(other.wording) for other in quoted)]
            repeats = any(best.statement == earlier.statement for _, _, taken in chosen for earlier in taken)
            wanted = finding.focus >= findings[0].focus and (is_peer or _gain(about, covered) >= _NEW_COVERAGE)
            is_compared = any(code.is_in(finding.identity) for code in unquoted)
            if (not is_compared and (repeats or not wanted)) or _size(best) > room or len(chosen) == _MAX_SOURCES:
                continue
        chosen.append((index, quotes, [best]))
        covered = about | covered
        room -= _size(best)
    for _, quotes, taken in chosen:
        for extra in _companions(quotes, taken[0], all_that_fits=looks_back):
            if extra not in taken and _size(extra) <= room:
                taken.append(extra)
                room -= _size(extra)
    return [(_join(taken), index) for index, _, taken in chosen]


def _is_peer(finding: Finding, quoted: Sequence[Finding], *, whole_source: bool) -> bool:
    """Nearly as good as the first, and from another base, or from its own source where no word tells the two apart."""
    first = quoted[0]
    from_another_base = finding.place[0] not in {other.place[0] for other in quoted}
    undecided = finding.place[:2] == first.place[:2] and (whole_source or not first.stages["coverage"])
    return first.points - finding.points < _PEER_POINTS and (from_another_base or undecided)


def _quotes(said: Sequence[Statement], hit: Hit, coverage: Coverage, products: Sequence[Code]) -> list[_Quote]:
    """A hit's statements, each scored by what it covers and by what the cue before it does.

    `products` are named by the question and not by the source's title. In a price list, they pick the row.
    """
    cue = {} if said[0].kind == "cue" else coverage.parts(hit.section.rpartition(" > ")[2])
    # Every statement of a source is about its title, whether or not it repeats it.
    given = coverage.parts(hit.title)
    matched = " ".join(hit.passage.split()) if hit.kind != "chunk" else ""
    share, quotes, after_cue = _CUE_SHARE, [], False
    for position, statement in enumerate(said):
        own = coverage.parts(statement.text)
        if statement.kind == "cue":
            cue, share, after_cue = (cue | own if after_cue else own), _CUE_SHARE, True
            continue
        covered = {unit: max(own.get(unit, 0.0), share * cue.get(unit, 0.0)) for unit in own | cue}
        score = sum(weight * (_TITLE_SHARE if unit in given else 1.0) for unit, weight in covered.items())
        score += _MATCHED_PART * (statement.text[:_OPENING_CHARS] in matched)
        score += _NAMES_THE_PRODUCT * any(code.is_in(statement.text) for code in products)
        quotes.append(_Quote(statement, position, covered, score))
        share, after_cue = share * _CUE_DECAY, False
    return quotes or [_Quote(Statement("sentence", hit.passage or hit.text), 0, {}, 0.0)]


def _statements(hit: Hit, coverage: Coverage) -> list[Statement]:
    """In a turn the prompt is a cue to the reply, unless it states a fact that the reply does not repeat."""
    if not (hit.user_message and hit.ai_message):
        return statements(hit.text) or [Statement("sentence", hit.text)]
    prompt, reply = statements(hit.user_message), statements(hit.ai_message)
    told = " ".join(statement.text for statement in prompt if statement.kind != "cue")
    asks = any(statement.kind == "cue" for statement in prompt[-1:])
    if told and not asks and coverage.of(hit.ai_message) < coverage.of(told) / 3 and not _REQUEST.search(told):
        return prompt if len(hit.ai_message.encode()) < _ACKNOWLEDGEMENT_BYTES else [*prompt, *reply]
    return [Statement("cue", hit.user_message), *reply]


def _companions(quotes: Sequence[_Quote], best: _Quote, *, all_that_fits: bool) -> list[_Quote]:
    """What else a reader needs from the same passage, the most needed first."""
    at = quotes.index(best)
    following = []
    for previous, candidate in zip(quotes[at:], quotes[at + 1 :], strict=False):
        if candidate.position != previous.position + 1 or not _leads_to(previous, candidate):
            break
        following.append(candidate)
    rivals = sorted((other for other in quotes if other is not best), key=lambda other: -other.score)
    if best.statement.kind == "row":
        return [
            other
            for other in rivals
            if other.score >= best.score or _gain(other.covered, best.covered) >= 2 * _NEW_COVERAGE
        ]
    if all_that_fits or sum(best.covered.values()) < _TELLING_COVERAGE:
        # The words do not show which sentence answers.
        return [*following, *quotes[at:], *reversed(quotes[:at])]
    useful = [
        other
        for other in rivals
        if other.score >= _RUNNER_UP_SHARE * best.score or _gain(other.covered, best.covered) >= _NEW_COVERAGE
    ]
    before = quotes[at - 1 : at] if at and _CONTINUATION.match(best.statement.text) else []
    return [*useful[:1], *following, *before, *useful[1:]]


def _leads_to(previous: _Quote, following: _Quote) -> bool:
    text, kind = previous.statement.text, following.statement.kind
    return (
        text.rstrip("*").endswith((":", "："))
        or len(text.encode()) < _ACKNOWLEDGEMENT_BYTES
        or kind == "code"
        or (kind == "item" and following.score >= previous.score * _CUE_DECAY * 0.99)
        or _CONTINUATION.match(following.statement.text) is not None
    )


def _gain(covered: dict[str, float], already: dict[str, float]) -> float:
    return sum(max(0.0, weight - already.get(unit, 0.0)) for unit, weight in covered.items())


def _size(candidate: _Quote) -> int:
    return len(candidate.statement.text.encode()) + _MARKER_BYTES


def _join(quotes: Sequence[_Quote]) -> str:
    text, inline = "", True
    for statement in (said.statement for said in sorted(quotes, key=lambda said: said.position)):
        runs_on = inline and statement.kind == "sentence"
        text += ("" if text.endswith(("。", "！", "；")) else " ") if runs_on else "\n"
        text += statement.text
        inline = statement.kind == "sentence"
    return text.strip()
