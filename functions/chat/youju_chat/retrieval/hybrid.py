"""Vectors and keywords under one OR over the knowledge bases, and again within the page and the time that are named."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.vector_stores.types import MetadataFilters, VectorStoreQuery, VectorStoreQueryMode

from youju.db.index.candidates import Candidates, HybridResult
from youju.db.vector_store import YoujuVectorStore
from youju.logs import stage
from youju.providers.base import Embedder
from youju.text.coverage import rarities
from youju.text.terms import query_terms
from youju_chat.retrieval.attached import AttachedStore
from youju_chat.retrieval.copies import passage_key, up_to_distinct
from youju_chat.retrieval.fusion import fuse
from youju_chat.retrieval.page_boost import page_keys
from youju_chat.types.filters import in_range
from youju_chat.types.hits import Hit, by_score, place
from youju_chat.types.query import Query, any_of

_CANDIDATES = 32
_CANDIDATES_PER_RESULT = 6
_NARROW_CANDIDATES = 12
_MAX_CANDIDATES = 4000
_WHOLE_TERMS, _OWN_TERMS = 0.3, 2.0


class _FilteredQuery(NamedTuple):
    asked: QueryBundle
    filters: list[MetadataFilters]
    narrowings: list[MetadataFilters]


class HybridRetriever(BaseRetriever):
    def __init__(self, store: YoujuVectorStore | AttachedStore, embedder: Embedder) -> None:
        super().__init__()
        self._store = store
        self._embedder = embedder

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        """A passage that several parts of a question find belongs to the part that ranks it highest."""
        query = Query.of(query_bundle)
        with stage("retrieve"):
            rankings = self._search_all(_searches(query), query)
        taken: dict[tuple[str, tuple[str, str]], Hit] = {}
        for hit in filter(None, chain.from_iterable(zip_longest(*rankings))):
            taken.setdefault((hit.node_id, hit.source), hit)
        return list(by_score(taken.values()))

    def _search_all(self, searches: Sequence[_FilteredQuery], query: Query) -> list[list[Hit]]:
        first, *others = searches
        with ThreadPoolExecutor() as pool:
            beside = [pool.submit(copy_context().run, self._search, search, query) for search in others]
            return [self._search(first, query), *(future.result() for future in beside)]

    def _search(self, search: _FilteredQuery, query: Query) -> list[Hit]:
        part, filters = search.asked, [*query.filters, *search.filters]
        embedding = part.embedding or self._embedder.get_query_embedding(part.query_str)
        terms = {**query.extra_terms, **_terms(part, query)}
        limit = max(_CANDIDATES, _CANDIDATES_PER_RESULT * query.top_k)
        found = self._query(embedding, terms, filters, limit)
        # The many nodes of one long turn, or the copies of a passage, make one result, and can crowd out the others.
        while limit <= len(found.matches) < _MAX_CANDIDATES and not _fills(found, query.top_k):
            limit *= 4
            found = self._query(embedding, terms, filters, limit)
        narrowings = [any_of(key, *values) for key, values in page_keys(query.page).items()] + search.narrowings
        narrowed = [
            self._query(embedding, terms, [*filters, narrowing], _NARROW_CANDIDATES)
            for narrowing in narrowings
            if len(found.matches) >= limit
        ]
        notes = {"rarity": rarities(found.frequencies, found.selected), "among": found.selected}
        hits = fuse([found, *narrowed], terms, query.strategy, asked=part.query_str, **notes)
        if query.parts and part is query:
            # The parts find most of what the whole does. Its remainder would take a third of the turns.
            return list(islice(hits, query.top_k))
        return list(hits if query.prefers_some else up_to_distinct(hits, query.shortlist))

    def _query(
        self, embedding: list[float], terms: Mapping[str, float], filters: Sequence[MetadataFilters], limit: int
    ) -> Candidates:
        asked = VectorStoreQuery(
            query_embedding=embedding,
            similarity_top_k=limit,
            mode=VectorStoreQueryMode.HYBRID,
            filters=MetadataFilters(filters=[*filters]) if filters else None,
        )
        result = self._store.query(asked, terms=terms)
        assert isinstance(result, HybridResult)
        return result.found


def _searches(query: Query) -> list[_FilteredQuery]:
    """Documents are asked the question as it stands, and conversations its subject, also within its time."""
    # A division into parts is a guess by form, so the whole is always searched too.
    wordings = [*query.parts, query]
    if query.recalled is None or (query.parts and not query.period):
        return [_FilteredQuery(wording, [], []) for wording in wordings]
    times = [in_range(query.period.start, query.period.end)] if query.period else []
    return [
        *(_FilteredQuery(wording, [any_of("kind", "chunk")], []) for wording in wordings),
        _FilteredQuery(query.recalled, [any_of("kind", "turn", "message")], times),
    ]


def _terms(part: QueryBundle, query: Query) -> dict[str, float]:
    """A part of a question stresses what sets it apart, and keeps the words of the whole lightly."""
    own = query_terms(part.query_str)
    if part not in query.parts:
        return own
    others = query_terms(" ".join(other.query_str for other in query.parts if other is not part))
    whole = {term: _WHOLE_TERMS * weight for term, weight in query_terms(query.query_str).items()}
    return whole | {term: weight * (1 if term in others else _OWN_TERMS) for term, weight in own.items()}


def _fills(found: Candidates, results: int) -> bool:
    places = set()
    for match in found.matches:
        metadata = match.metadata
        places.add(passage_key(match.text, metadata) or (place(metadata) if "position" in metadata else match.id))
        if len(places) >= results:
            return True
    return False
