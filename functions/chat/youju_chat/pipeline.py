"""The stages from a question to passages. None reads LlamaIndex's global Settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from llama_index.core.postprocessor.types import BaseNodePostprocessor

from youju.db.attachments import Attachment
from youju.db.catalog import Catalog
from youju.db.insights.curated import CuratedQuestions
from youju.db.sources.conversations import Conversations
from youju.runtime import Runtime
from youju_chat.answer import references
from youju_chat.answer.passages import Passages
from youju_chat.answer.tables import with_tables
from youju_chat.gate import verdict as gate
from youju_chat.gate.scoring import Gate
from youju_chat.inquiry import Question
from youju_chat.query.builder import build_query
from youju_chat.query.subject import subjectless
from youju_chat.retrieval.attached import AttachedChunks, AttachedStore
from youju_chat.retrieval.copies import Copies
from youju_chat.retrieval.hybrid import HybridRetriever
from youju_chat.retrieval.neighbours import Neighbours
from youju_chat.retrieval.page_boost import PageBoost
from youju_chat.retrieval.period_boost import PeriodBoost
from youju_chat.retrieval.product_answers import ProductAnswers
from youju_chat.retrieval.reranker import Rerank
from youju_chat.retrieval.shortlist import Shortlist
from youju_chat.schemas import DateRange, Explanation
from youju_chat.types.hits import Hit, by_score
from youju_chat.types.query import Query
from youju_chat.types.verdict import Verdict

_TOKENS_PER_PASSAGE = 300


@dataclass(frozen=True, slots=True)
class Ranking:
    """`hits` are all that were weighed, the best first. It has a `verdict` once the gate has seen it."""

    query: Query
    hits: Sequence[Hit] = ()
    date_range: DateRange | None = None
    verdict: Verdict | None = None
    attachments: Sequence[Attachment] = ()

    @property
    def leaders(self) -> Sequence[Hit]:
        return self.hits[: self.query.top_k]

    def explanation(self) -> Explanation:
        return Explanation(
            query=self.query.query_str,
            candidates=[references.candidate(hit) for hit in self.hits],
            gate=self.verdict,
            notes=list({warning: None for hit in self.hits if (warning := hit.note("warning"))}),
        )


def query(runtime: Runtime, question: Question) -> Query:
    return build_query(question, runtime.embedder, Conversations(runtime.database))


def rank(runtime: Runtime, question: Question, asked: Query, after: Sequence[BaseNodePostprocessor] = ()) -> Ranking:
    """Any LlamaIndex postprocessors can run `after` the reranker."""
    stages: list[BaseNodePostprocessor] = [
        ProductAnswers(curated=CuratedQuestions(runtime.database)),
        PageBoost(),
        PeriodBoost(subjectless=partial(subjectless, runtime.embedder)),
        Copies(),
        Shortlist(catalog=Catalog(runtime.database)),
    ]
    if runtime.reranker:
        stages.append(Rerank(reranker=runtime.reranker))
    nodes = HybridRetriever(runtime.store, runtime.embedder).retrieve(asked)
    if question.attachments:
        store = AttachedStore(question.attachments, runtime.embedder.model_name)
        attached = HybridRetriever(store, runtime.embedder).retrieve(replace(asked, recalled=None))
        nodes = [*by_score(Hit.all([*nodes, *attached]))]
    for stage in (*stages, *after):
        nodes = stage.postprocess_nodes(nodes, asked)
    hits = Hit.all(nodes)
    return Ranking(asked, hits, _date_range(runtime, question, asked, hits), attachments=question.attachments)


def gated(ranking: Ranking, threshold: float, runtime: Runtime | None = None) -> Ranking:
    """With the gate's verdict, and the hits that pass it first. Only with a `runtime` does it call any model."""
    stage = Gate(threshold=threshold, embedder=runtime and runtime.embedder, reranker=runtime and runtime.reranker)
    hits = Hit.all(stage.postprocess_nodes([*ranking.hits], ranking.query))
    return replace(ranking, hits=hits, verdict=gate.decide(ranking.query, hits, threshold))


def passage_count(tokens: int) -> int:
    return max(tokens // _TOKENS_PER_PASSAGE, 1)


def passages(
    runtime: Runtime, ranking: Ranking, tokens: int, count: int, shown: Passages | None = None, *, fills: bool = False
) -> list[Hit]:
    """Up to `count` whole passages in `tokens`, without what has been `shown`. More where it `fills` them."""
    is_shown = shown.holding if shown and shown.hits else None
    neighbours = Neighbours(
        store=AttachedChunks(runtime.database, ranking.attachments),
        tokens=tokens,
        fills=fills,
        is_shown=is_shown,
    )
    return with_tables(runtime.database, neighbours.process([*ranking.hits], replace(ranking.query, top_k=count)))


def _date_range(runtime: Runtime, question: Question, asked: Query, hits: Sequence[Hit]) -> DateRange | None:
    """None where the time is one that a document speaks of, as in "the 2026 travel policy"."""
    period = asked.period
    if period is None or (hits and hits[0].kind == "chunk" and hits[0].coverage(period.words).of(hits[0].wording)):
        return None
    held, _ = Conversations(runtime.database).list(
        question.knowledge, project=question.project, after=period.start, before=period.end, limit=1
    )
    return DateRange(after=period.start, before=period.end, text=period.words, empty=not held)
