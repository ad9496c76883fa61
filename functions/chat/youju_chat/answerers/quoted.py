"""Without an LLM: the passages that pass the gate, in their own words."""

from collections.abc import Generator
from dataclasses import replace

from youju.db.insights.curated import CuratedQuestions
from youju.runtime import Runtime
from youju_chat import pipeline
from youju_chat.answer import references, replies
from youju_chat.answer.quoting.selection import select
from youju_chat.answer.quoting.synthesizer import dated_list, synthesize
from youju_chat.answerers import overview
from youju_chat.answerers.events import Done, Event, at_once
from youju_chat.gate import verdict as gate
from youju_chat.gate.scoring import QUOTING_THRESHOLD
from youju_chat.inquiry import Language, Question
from youju_chat.pipeline import Ranking
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

_CONTEXT_TOKENS = 6000


def answer(
    runtime: Runtime, question: Question, query: Query, language: Language, *, has_curated: bool = True
) -> Generator[Event]:
    threshold = QUOTING_THRESHOLD if question.gate_threshold is None else question.gate_threshold
    ranking = pipeline.rank(runtime, question, query)
    if has_curated or any("product_id" in hit.metadata for hit in ranking.hits):
        ranking = _without_curated(runtime, ranking)
    ranking = pipeline.gated(ranking, threshold, runtime)
    quoted: list[Hit] = []
    text = ""
    if listing := overview.find(runtime, question, ranking):
        quoted, ranking = listing.hits, listing.applied_to(ranking)
        text = dated_list(quoted, question.zone)
    elif ranking.verdict and ranking.verdict.status == "answered":
        weighed = [hit for hit in ranking.hits if "evidence" in hit.scores and not hit.off_target]
        if passages := pipeline.passages(runtime, replace(ranking, hits=weighed), _CONTEXT_TOKENS, len(weighed)):
            quotations = select(passages, query, threshold)
            quoted, text = [one.hit for one in quotations], synthesize(quotations, query, language, question.zone)
    preface = overview.preface(ranking.date_range, quoted, listing, language)
    if quoted:
        return at_once(Done("answered", _after(preface, text), ranking, references.cited(quoted, text)))
    return at_once(Done("refused", preface, ranking) if listing and preface else declined(ranking, language, preface))


def declined(ranking: Ranking, language: Language, preface: str = "") -> Done:
    """The gate's refusal or question back, with the nearest passages."""
    verdict = ranking.verdict
    assert verdict is not None
    related = [references.related(hit) for hit in gate.near(ranking.hits, verdict)]
    if verdict.status == "clarify":
        return Done("clarify", _after(preface, replies.clarification(language, verdict)), ranking, related=related)
    return Done("refused", _after(preface, replies.refusal(language)), ranking, related=related)


def _without_curated(runtime: Runtime, ranking: Ranking) -> Ranking:
    """A curated answer that did not match is for another question, so it is only offered."""
    curated = CuratedQuestions(runtime.database).among({hit.source for hit in ranking.hits})
    return replace(ranking, hits=[hit.noted(off_target=True) if hit.source in curated else hit for hit in ranking.hits])


def _after(preface: str, text: str) -> str:
    return f"{preface}\n\n{text}" if preface else text
