"""Hybrid retrieval under one OR over the knowledge bases, and again within the current page and site."""

from dataclasses import replace
from functools import cached_property

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.vector_stores.types import FilterCondition, MetadataFilter, MetadataFilters

from youju.db.index.candidates import Candidates
from youju.db.index.vector_store import YoujuVectorStore
from youju.logs import stage
from youju.providers.base import Embedder, Vectors
from youju_chat import ranking
from youju_chat.codes import Code, without
from youju_chat.coverage import Coverage
from youju_chat.findings import Finding, as_nodes, place
from youju_chat.focus import Page, named_products, refocus
from youju_chat.inquiry import Inquiry
from youju_chat.question import interpret
from youju_chat.yardstick import unrelated_cosine

_CANDIDATES = 32
_CANDIDATES_PER_RESULT = 6
_PAGE_CANDIDATES = 12
_MAX_CANDIDATES = 4000
_SHORTLIST = 12


class HybridRetriever(BaseRetriever):
    """Serves one inquiry. A search completes `question`, since only the page's passages can name "this one"."""

    def __init__(self, store: YoujuVectorStore, embedder: Embedder, inquiry: Inquiry) -> None:
        super().__init__()
        self._store = store
        self._embedder = embedder
        self._inquiry = inquiry
        self._page = Page(inquiry.context)
        self._embedding: Vectors | None = None
        self._candidates = Candidates([], {}, {})
        self.products: list[Code] = []
        self.question = interpret(inquiry)

    def coverage(self, finding: Finding) -> Coverage:
        return self._coverages[self.asked_of(finding)]

    def asked_of(self, finding: Finding) -> str:
        """The question, or the part of it that the finding covers better than the whole."""
        whole, *parts = self._coverages
        return max(self._coverages, key=lambda text: self._coverages[text].of(finding.wording)) if parts else whole

    @cached_property
    def _coverages(self) -> dict[str, Coverage]:
        """After a search. A product's name is left out: all of its manual would cover that."""
        question, frequencies, rows = self.question, self._candidates.frequencies, self._candidates.selected
        return {
            text: Coverage(without(self.products, asked), frequencies, rows) or Coverage(asked, frequencies, rows)
            for text, asked in [(question.text, question.asked), *((part, part) for part in question.parts)]
        }

    def closeness(self, cosine: float) -> float:
        """How far a cosine with the question has come from that of unrelated text towards 1."""
        return (cosine - self._unrelated_cosine) / max(1 - self._unrelated_cosine, 1e-6)

    @cached_property
    def _unrelated_cosine(self) -> float:
        assert self._embedding is not None
        with stage("embed"):
            return unrelated_cosine(self._embedder, self._embedding)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        inquiry, question, page = self._inquiry, self.question, self._page
        terms = page.terms | question.terms
        with stage("embed"):
            # Until it has a name, "this one" only draws the vector towards other pointing words.
            unnamed = question.points and not question.subject and page.keys
            self._embedding = self._embedder.embed_query((unnamed and question.asked.strip()) or question.text)
        with stage("retrieve"):
            self._candidates = self._recall(self._embedding, terms)
            scored = ranking.fuse(self._candidates, terms)
            findings = ranking.group(scored, inquiry.strategy)
            self.question = page.resolve(question, findings)
            self.products = named_products(self.question, findings)
            findings = refocus(findings, self.question, page, self.products)
            return as_nodes(self._with_turns(findings[: max(inquiry.top_k, _SHORTLIST)]))

    def _recall(self, embedding: Vectors, terms: dict[str, float]) -> Candidates:
        top_k, selection = self._inquiry.top_k, self._selection()
        limit = max(_CANDIDATES, _CANDIDATES_PER_RESULT * top_k)
        found = self._store.candidates(_all_of(selection), embedding, terms, limit)
        # The many nodes of one long turn make one result, and can crowd out the others.
        while limit <= len(found.matches) < _MAX_CANDIDATES and len(set(map(place, found.matches))) < top_k:
            limit *= 4
            found = self._store.candidates(_all_of(selection), embedding, terms, limit)
        if len(found.matches) < limit or not self._page.keys:
            return found
        matches = {match.id: match for match in found.matches}
        for key, value in self._page.keys.items():
            narrowed = _all_of([*selection, _any_of(key, value)])
            for match in self._store.candidates(narrowed, embedding, terms, _PAGE_CANDIDATES).matches:
                matches.setdefault(match.id, match)
        return replace(found, matches=list(matches.values()))

    def _selection(self) -> list[MetadataFilters]:
        inquiry, conditions = self._inquiry, []
        if inquiry.knowledge is not None:
            # No base has the empty name, whereas an empty OR would select them all.
            conditions.append(_any_of("knowledge", *inquiry.knowledge or [""]))
        if inquiry.strategy != "hybrid":
            conditions.append(_any_of("kind", "chunk", inquiry.strategy))
        if inquiry.project is not None:
            conditions.append(_any_of("project", inquiry.project))
        return conditions

    def _with_turns(self, findings: list[Finding]) -> list[Finding]:
        spoken = [finding.place for finding in findings if finding.match.metadata["kind"] != "chunk"]
        if not spoken:
            return findings
        turns = self._store.turn_messages(spoken)
        return [replace(found, turn=turns.get(found.place, ())) for found in findings]


def _any_of(key: str, *values: str) -> MetadataFilters:
    equalities = [MetadataFilter(key=key, value=value) for value in values]
    return MetadataFilters(filters=[*equalities], condition=FilterCondition.OR)


def _all_of(conditions: list[MetadataFilters]) -> MetadataFilters | None:
    if len(conditions) > 1:
        return MetadataFilters(filters=[*conditions], condition=FilterCondition.AND)
    return conditions[0] if conditions else None
