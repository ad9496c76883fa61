"""The answer that an owner wrote for this question."""

from collections.abc import Generator

from llama_index.core.schema import TextNode

from youju.logs import stage
from youju.runtime import Runtime
from youju_chat.answer import references
from youju_chat.answer.citations import cited_at
from youju_chat.answerers.events import Done, Event, at_once
from youju_chat.inquiry import Question
from youju_chat.insights.curated import CuratedAnswer, CuratedAnswers, CuratedMatch
from youju_chat.pipeline import Ranking
from youju_chat.types.filters import Filter
from youju_chat.types.hits import CERTAIN_SCORE, Hit
from youju_chat.types.query import Query

CURATED = "curated"


def find(runtime: Runtime, question: Question, query: Query) -> CuratedMatch:
    """A follow-up is tried as it was typed and as it was completed."""
    if question.project or (question.filter and question.filter != Filter()):
        return CuratedMatch()
    answers = CuratedAnswers(runtime)
    with stage("curated"):
        for text in dict.fromkeys([question.text, query.query_str] if question.history else [question.text]):
            vector = runtime.embedder.embed_query(text) if question.history else query.embedding or []
            match = answers.match(text, vector, question.knowledge, question.page.product_id)
            if match.answer or not match.has_candidates:
                break
    return match


def answer(curated: CuratedAnswer, query: Query) -> Generator[Event]:
    text = cited_at(curated.text, len(curated.text), "[1]").strip()
    return at_once(Done("answered", text, Ranking(query), references.cited([as_hit(curated)], text), model=CURATED))


def as_hit(curated: CuratedAnswer) -> Hit:
    metadata = {key: getattr(curated, key) for key in ("knowledge", "source_id", "title", "url")}
    return Hit(node=TextNode(text=curated.text, metadata=metadata), score=CERTAIN_SCORE)
