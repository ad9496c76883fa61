"""One request's way from question to answer: query, ranking, gate, neighbours, synthesizer, citations, claims."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace

from llama_index.core.base.response.schema import StreamingResponse
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import TextNode

from youju.db.catalog import Catalog
from youju.db.index.surroundings import Surroundings
from youju.db.sources.conversations import Conversations
from youju.logs import stage
from youju.runtime import Runtime
from youju.usage import Usage
from youju_chat import recall
from youju_chat.answer import prompts, references
from youju_chat.answer.citations import cited_at
from youju_chat.answer.draft import Draft, EmptyReplyError
from youju_chat.answer.generation import Generation
from youju_chat.answer.quoting.synthesizer import QuotingSynthesizer
from youju_chat.answer.synthesizer import LlmSynthesizer
from youju_chat.answer.verification import Source, check_claims
from youju_chat.gate import verdict as gate
from youju_chat.gate.scoring import Gate, default_threshold
from youju_chat.insights.curated import CuratedAnswer, CuratedAnswers, Match
from youju_chat.pipeline import query_engine
from youju_chat.query.builder import build_query
from youju_chat.retrieval.neighbours import Neighbours
from youju_chat.schemas import Claim, DateRange, Explanation, FinishReason, Related
from youju_chat.types.filters import Filter
from youju_chat.types.hits import CERTAIN_POINTS, Hit
from youju_chat.types.query import Query
from youju_chat.types.question import Language, Question
from youju_chat.types.verdict import Verdict

_QUOTED_CONTEXT_TOKENS = 6000


@dataclass
class Report:
    """What a search or an answer came to, besides its text. `hits` are all that were weighed, the best first."""

    query: Query | None = None
    hits: list[Hit] = field(default_factory=list)
    verdict: Verdict | None = None
    date_range: DateRange | None = None
    related: list[Related] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    finish_reason: FinishReason = "stop"
    is_curated: bool = False

    def explanation(self) -> Explanation | None:
        if self.query is None:
            return None
        return Explanation(
            query=self.query.query_str,
            candidates=[references.candidate(hit) for hit in self.hits],
            gate=self.verdict,
            notes=list({warning: None for hit in self.hits if (warning := hit.note("warning"))}),
        )


class Engine:
    """Serves one request. `model` is None where answers are quoted.

    Any LlamaIndex `postprocessors` run between the reranker and the gate, and a `synthesizer` takes the LLM's place.
    """

    def __init__(
        self,
        runtime: Runtime,
        question: Question,
        model: str | None,
        postprocessors: Sequence[BaseNodePostprocessor] = (),
        synthesizer: BaseSynthesizer | None = None,
    ) -> None:
        self._runtime = runtime
        self._question = replace(question, history=prompts.recent(question.history, runtime.settings.history_tokens))
        self._generation = None if model is None else Generation(runtime.llm(model))
        self._postprocessors = postprocessors
        self._synthesizer = synthesizer
        self.report = Report()

    @property
    def usage(self) -> Usage:
        return self._generation.usage if self._generation else Usage()

    def search(self) -> list[Hit]:
        report = self.report
        report.query = query = self._query()
        engine = query_engine(self._runtime, self._choose_synthesizer("en", 0), self._postprocessors)
        report.hits = Hit.all(engine.retrieve(query))
        report.date_range = recall.date_range(self._runtime, self._question, query, report.hits)
        return report.hits[: query.top_k]

    def chat(self, draft: Draft) -> Generator[str]:
        """An answer without retrieval."""
        assert self._generation is not None
        yield from draft.chat(self._generation.stream(prompts.plain_prompt(self._question, draft.language)))
        self.report.finish_reason = self._generation.finish_reason

    def answer(self, draft: Draft) -> Generator[str]:
        question, report = self._question, self.report
        # A follow-up is tried as it was typed too, so that a curated answer costs no call to rewrite it.
        curated = self._curated(question.text) if question.history else Match()
        report.query = query = Query(question.text) if curated.answer else self._query()
        if not curated.answer and (query.query_str != question.text or not question.history):
            curated = self._curated(query.query_str, None if query.earlier else query.embedding)
        if curated.answer:
            report.is_curated = True
            yield from draft.quote(*_as_quotation(curated.answer))
        else:
            # An LLM can tell whether the answer to a question that looks alike fits. A quotation cannot.
            yield from self._answer(draft, query if self._generation else replace(query, excluded=curated.lookalikes))

    def _answer(self, draft: Draft, query: Query) -> Iterator[str]:
        runtime, question, report = self._runtime, self._question, self.report
        threshold = self._threshold()
        synthesizer = self._choose_synthesizer(draft.language, threshold)
        engine = query_engine(runtime, synthesizer, [*self._postprocessors, Gate(threshold=threshold)])
        report.hits = hits = Hit.all(engine.retrieve(query))
        report.verdict = verdict = gate.decide(query, hits, threshold)
        report.date_range = recall.date_range(runtime, question, query, hits)

        if overview := recall.overview(runtime, question, query, hits, verdict):
            query, passages = replace(query, overview=True), overview.hits
            report.verdict = verdict = overview.verdict
        elif verdict.status == "answered":
            passages = self._passages(hits, query, quoted=isinstance(synthesizer, QuotingSynthesizer))
        else:
            passages = []
        response = engine.synthesize(query, [*passages]) if passages else None
        sources = Hit.all(response.source_nodes) if response else []
        preface = recall.preface(report.date_range, sources, overview, draft.language)
        if response is None and overview and preface:
            yield from draft.refuse(preface)
        elif response is None:
            yield from draft.decline(verdict, preface)
        elif isinstance(synthesizer, QuotingSynthesizer):
            yield from draft.quote(str(response), sources, preface)
        else:
            pieces = response.response_gen if isinstance(response, StreamingResponse) else [str(response)]
            yield from self._write(draft, pieces, sources, preface)
        if draft.status != "answered":
            report.related = [references.related(hit) for hit in gate.near(hits, verdict) if not overview]

    def _write(self, draft: Draft, pieces: Iterator[str] | list[str], hits: list[Hit], preface: str) -> Iterator[str]:
        generation, report = self._generation, self.report
        try:
            yield from draft.write(pieces, hits, preface)
        except EmptyReplyError:
            if not (generation and generation.finish_reason == "content_filter" and report.verdict):
                raise
            yield from draft.decline(replace(report.verdict, status="refused"))
        report.finish_reason = generation.finish_reason if generation else "stop"
        mode = self._runtime.settings.verify
        if draft.status == "answered" and mode != "off":
            judge = generation.complete if generation and mode == "llm" else None
            with stage("verify"):
                sources = [self._source(hit) for hit in draft.cited]
                report.claims = check_claims(
                    draft.body, sources, question=draft.question, embedder=self._runtime.embedder, judge=judge
                )

    def _curated(self, text: str, embedding: list[float] | None = None) -> Match:
        """On a product's page, the question is also tried with that product's name."""
        question, embedder, answers = self._question, self._runtime.embedder, CuratedAnswers(self._runtime)
        if question.project or (question.filter and question.filter != Filter()):
            return Match()
        with stage("curated"):
            found = answers.match(text, embedding or embedder.embed_query(text), question.knowledge)
            if found.lookalikes and question.page.product_id:
                named = f"{question.page.product_id} {text}"
                again = answers.match(named, embedder.embed_query(named), question.knowledge)
                return again if again.answer else found
            return found

    def _source(self, hit: Hit) -> Source:
        labels = prompts.source_labels(hit, self._question.zone)
        return Source(prompts.source_text(hit), labels.pop("title", ""), "\n".join(labels.values()))

    def _query(self) -> Query:
        """An LLM rewrites a follow-up to stand alone. Failing that, the earlier questions lend it their subject."""
        question = self._question
        if self._generation and question.history and (text := self._generation.standalone_query(question)):
            question = replace(question, text=text, history=())
        return build_query(question, self._runtime.embedder, Conversations(self._runtime.database))

    def _choose_synthesizer(self, language: Language, threshold: float) -> BaseSynthesizer:
        if self._synthesizer:
            return self._synthesizer
        if self._generation:
            return LlmSynthesizer(self._generation, self._question, language)
        return QuotingSynthesizer(self._runtime.embedder, threshold, language, self._question.zone)

    def _threshold(self) -> float:
        threshold = self._runtime.settings.gate_threshold
        if threshold is None:
            threshold = Catalog(self._runtime.database).gate_threshold()
        return default_threshold(llm=bool(self._generation or self._synthesizer)) if threshold is None else threshold

    def _passages(self, hits: list[Hit], query: Query, *, quoted: bool) -> list[Hit]:
        """Quotations are chosen from all the passages that were weighed, however little an LLM would be shown."""
        tokens = _QUOTED_CONTEXT_TOKENS if quoted else self._runtime.settings.context_tokens
        neighbours = Neighbours(surroundings=Surroundings(self._runtime.database), tokens=tokens)
        if quoted:
            hits = [hit for hit in hits if "evidence" in hit.scores]
        return neighbours.process(hits, replace(query, top_k=len(hits)) if quoted else query)


def _as_quotation(curated: CuratedAnswer) -> tuple[str, list[Hit]]:
    metadata = {key: getattr(curated, key) for key in ("knowledge", "source_id", "title", "url")}
    hit = Hit(node=TextNode(text=curated.text, metadata=metadata), score=CERTAIN_POINTS)
    return cited_at(curated.text, len(curated.text), "[1]"), [hit]
