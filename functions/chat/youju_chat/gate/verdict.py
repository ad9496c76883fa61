"""The gate's decision: answer, ask which topic was meant, or refuse."""

from collections.abc import Sequence
from typing import Literal

from youju_chat.gate.scoring import QUOTING_THRESHOLD
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query
from youju_chat.types.verdict import Verdict

_CLARIFY_SHARE = 0.5
ON_TOPIC = 0.3
# From this closeness on, a message that no passage answers is taken for a greeting, or for one with no subject.
_SMALL_TALK = 0.6
_LOOK_ALIKE_MARGIN = 2.0
_LOOK_ALIKE_PRODUCTS = 3
_MAX_TOPICS = 3
_TOPIC_CHARS = 40
_MAX_RELATED = 3


def decide(query: Query, hits: Sequence[Hit], threshold: float) -> Verdict:
    """`hits` come from the Gate, so those that pass are first."""
    own = [hit for hit in hits if not hit.off_target and "evidence" in hit.scores]
    score = max((hit.evidence for hit in own), default=0.0)
    sufficient = [hit for hit in own if hit.evidence >= threshold]
    talk = query.small_talk

    def verdict(status: Literal["answered", "clarify", "refused"], reason: str, greeting: bool = False) -> Verdict:
        return Verdict(status, score, threshold, reason, _topics(hits) if status == "clarify" else (), greeting)

    if not hits:
        return verdict("refused", "The selected knowledge bases hold nothing to search.")
    if score < QUOTING_THRESHOLD and talk.greeting >= max(_SMALL_TALK, talk.vague):
        return verdict("clarify", "The message is only a greeting or thanks.", greeting=True)
    if sufficient and _is_ambiguous(sufficient):
        return verdict("clarify", "Several products fit equally well, and the question does not say which it means.")
    if sufficient:
        return verdict("answered", "The evidence reaches the threshold.")
    if any(hit.evidence >= threshold for hit in hits):
        return verdict("clarify", "The passages that fit are about another product, code or question.")
    if talk.vague >= _SMALL_TALK:
        return verdict("clarify", "The question names nothing to look for.")
    if score >= threshold * _CLARIFY_SHARE:
        return verdict("clarify", "The evidence is close to the threshold, but below it.")
    return verdict("refused", "The evidence is far below the threshold.")


def near(hits: Sequence[Hit], verdict: Verdict) -> list[Hit]:
    """The passages to offer in place of an answer. None for a greeting, or a question that is off the topic."""
    if verdict.only_courtesy or all(hit.scores.get("topic", 0) < ON_TOPIC for hit in hits):
        return []
    # Another product's passage is offered only where it might have answered.
    fitting = [hit for hit in hits if not hit.off_target or hit.evidence >= verdict.threshold * _CLARIFY_SHARE]
    fitting.sort(key=lambda hit: hit.evidence < verdict.threshold)
    by_section = {(hit.source, hit.section): hit for hit in reversed(fitting)}
    return [hit for hit in fitting if by_section[hit.source, hit.section] is hit][:_MAX_RELATED]


def _is_ambiguous(sufficient: Sequence[Hit]) -> bool:
    first = sufficient[0]
    tied = (hit for hit in sufficient if first.raw_score - hit.raw_score < _LOOK_ALIKE_MARGIN)
    products = {hit.metadata.get("product_id") for hit in tied} - {None}
    return first.scores.get("focus", 0) <= 0 and len(products) >= _LOOK_ALIKE_PRODUCTS


def _topics(hits: Sequence[Hit]) -> tuple[str, ...]:
    """The nearest titles, or the nearest sections where all is from one source."""
    one_source = len({hit.source for hit in hits}) == 1
    names = ((one_source and hit.section) or hit.title or hit.source[1] for hit in hits)
    return tuple(dict.fromkeys(" ".join(name.split())[:_TOPIC_CHARS] for name in names))[:_MAX_TOPICS]
