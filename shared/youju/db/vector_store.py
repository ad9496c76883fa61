"""LlamaIndex's PGVectorStore on Youju's schema: every value bound, Chinese searchable, full recall under any filter.

The stock class's query modes, MMR and result handling are kept. Its statements and its two connection pools are not.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.schema import BaseNode, TextNode
from llama_index.core.vector_stores.types import MetadataFilters, VectorStoreQuery, VectorStoreQueryResult
from llama_index.core.vector_stores.utils import node_to_metadata_dict
from llama_index.vector_stores.postgres import PGVectorStore
from llama_index.vector_stores.postgres.base import DBEmbeddingRow
from numpy.typing import ArrayLike
from pydantic import PrivateAttr

from youju.db.catalog import Catalog
from youju.db.cleaning import storable_json
from youju.db.connection import Database
from youju.db.index import wire
from youju.db.index.candidates import Candidates, HybridResult, Match
from youju.db.index.loose_nodes import LooseNodes
from youju.db.index.node_rows import NodeRow
from youju.db.index.search import IndexQuery, search
from youju.db.index.selection import Selection
from youju.errors import InvalidRequestError
from youju.text.names import identifier, knowledge_name, storable
from youju.text.terms import query_terms

DEFAULT_KNOWLEDGE = "default"
"""The base of a node whose metadata names none."""


class YoujuVectorStore(PGVectorStore):
    _database: Database = PrivateAttr()
    _model: str = PrivateAttr()

    def __init__(self, database: Database, embedding_model_name: str) -> None:
        super().__init__(table_name="nodes", hybrid_search=True, use_halfvec=True, perform_setup=False)
        self._database = database
        self._model = embedding_model_name

    @classmethod
    def class_name(cls) -> str:
        return "YoujuVectorStore"

    @property
    def client(self) -> Database:
        return self._database

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        """Given weighted `terms`, the best nodes by vector and the best by BM25 come as a HybridResult, in no order."""
        if (terms := kwargs.pop("terms", None)) is None:
            return super().query(query, **kwargs)
        return HybridResult(self.candidates(query.filters, query.query_embedding, terms, query.similarity_top_k))

    def candidates(
        self, filters: MetadataFilters | None, embedding: ArrayLike | None, terms: Mapping[str, float], limit: int
    ) -> Candidates:
        return search(self._database, self._model, IndexQuery(Selection.of(filters), embedding, terms, limit, limit))

    def add(self, nodes: Sequence[BaseNode], **add_kwargs: Any) -> list[str]:
        """A node is filed under its metadata's `knowledge` and `source_id`, and replaces the node with its id."""
        bases: dict[str, dict[str, tuple[str, NodeRow]]] = defaultdict(dict)
        for given in nodes:
            node = TextNode.model_validate(storable_json(given.model_dump(mode="json", exclude={"embedding"})))
            node.set_content(storable(given.get_content()))
            source_id = identifier(str(node.metadata.get("source_id") or node.ref_doc_id or node.node_id))
            row = NodeRow.whole(node, wire.halfvec(given.get_embedding()))
            knowledge = knowledge_name(str(node.metadata.get("knowledge", DEFAULT_KNOWLEDGE)))
            bases[knowledge][identifier(given.node_id)] = (source_id, row)
        for knowledge, rows in bases.items():
            self._loose.add(knowledge, list(rows.values()))
        return [node.node_id for node in nodes]

    def get_nodes(self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None) -> list[BaseNode]:
        if node_ids is None and filters is None:
            raise InvalidRequestError("Give node_ids or filters.")
        return self._loose.get(*_condition(node_ids, filters))

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        """Delete the source with this id from every base."""
        condition = "source IN (SELECT key FROM sources WHERE id = %(id)s)"
        self._loose.delete(condition, {"id": identifier(ref_doc_id)})

    def delete_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None, **delete_kwargs: Any
    ) -> None:
        if node_ids or (filters and filters.filters):
            self._loose.delete(*_condition(node_ids or None, filters))

    def clear(self) -> None:
        catalog = Catalog(self._database)
        for base in catalog.knowledge():
            catalog.delete(base.name)

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await asyncio.to_thread(self.query, query, **kwargs)

    async def async_add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return await asyncio.to_thread(self.add, nodes)

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return await asyncio.to_thread(self.get_nodes, node_ids, filters)

    async def adelete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        await asyncio.to_thread(self.delete, ref_doc_id)

    async def adelete_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None, **delete_kwargs: Any
    ) -> None:
        await asyncio.to_thread(self.delete_nodes, node_ids, filters)

    async def aclear(self) -> None:
        await asyncio.to_thread(self.clear)

    @property
    def _loose(self) -> LooseNodes:
        return LooseNodes(self._database, self._model)

    def _initialize(self) -> None:
        """Alembic owns the schema, and the Database owns the connections."""

    def _query_with_score(
        self, embedding: list[float] | None, limit: int = 10, metadata_filters: MetadataFilters | None = None, **_: Any
    ) -> list[DBEmbeddingRow]:
        if embedding is None:
            raise InvalidRequestError("A vector query needs query_embedding.")
        found = search(self._database, self._model, IndexQuery(Selection.of(metadata_filters), embedding, {}, limit, 0))
        return _ranked({match: match.cosine for match in found.matches})

    def _sparse_query_with_rank(
        self, query_str: str | None = None, limit: int = 10, metadata_filters: MetadataFilters | None = None
    ) -> list[DBEmbeddingRow]:
        if query_str is None:
            raise InvalidRequestError("A keyword query needs query_str.")
        query = IndexQuery(Selection.of(metadata_filters), None, query_terms(query_str), 0, limit)
        return _ranked({match: match.bm25 for match in search(self._database, self._model, query).matches})

    def _query_with_embedding(
        self, embedding: list[float] | None, limit: int = 10, metadata_filters: MetadataFilters | None = None, **_: Any
    ) -> list[tuple[DBEmbeddingRow, list[float]]]:
        rows = self._query_with_score(embedding, limit, metadata_filters)
        nodes = self.get_nodes([row.node_id for row in rows], metadata_filters)
        vectors = {node.node_id: node.get_embedding() for node in nodes}
        return [(row, vectors.get(row.node_id, [])) for row in rows]


def _condition(node_ids: list[str] | None, filters: MetadataFilters | None) -> tuple[str, dict[str, object]]:
    condition, parameters = Selection.of(filters).as_sql()
    if node_ids is None:
        return condition, parameters
    return f"{condition} AND id = ANY(%(ids)s::text[])", {**parameters, "ids": list(map(storable, node_ids))}


def _ranked(scores: Mapping[Match, float]) -> list[DBEmbeddingRow]:
    return [
        DBEmbeddingRow(match.id, match.text, node_to_metadata_dict(match.node, remove_text=True), {}, score)
        for match, score in sorted(scores.items(), key=lambda scored: -scored[1])
    ]
