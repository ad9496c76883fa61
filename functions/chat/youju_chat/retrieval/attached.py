"""A conversation's attachments as the retriever and the neighbours see the index. They are few, so all is in memory."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from llama_index.core.vector_stores.types import VectorStoreQuery

from youju.db.attachments import NO_BASE, Attachment
from youju.db.connection import Database
from youju.db.index import bm25, wire
from youju.db.index.candidates import Candidates, HybridResult, Match
from youju.db.index.chunks import ChunkStore
from youju.text.passages import chunk_id
from youju.text.terms import index_terms


class AttachedStore:
    """It takes no filters: what was attached to a conversation is always in its scope."""

    def __init__(self, attachments: Sequence[Attachment], model: str) -> None:
        self._chunks = _chunks(attachments)
        # After a change of embedder, keywords alone find an older attachment.
        self._vectors = [vector if one.model == model else None for one in attachments for vector in one.vectors]
        texts = (f"{chunk.metadata['title']} {chunk.metadata['section']} {chunk.text}" for chunk in self._chunks)
        self._terms = [Counter(index_terms(text)) for text in texts]

    def query(self, query: VectorStoreQuery, *, terms: Mapping[str, float]) -> HybridResult:
        frequencies = {term: sum(term in counts for counts in self._terms) for term in terms}
        idf = {term: bm25.idf(found, len(self._chunks)) for term, found in frequencies.items()}
        weights = np.array([weight * idf[term] for term, weight in terms.items()])
        usual_length = max(sum(counts.total() for counts in self._terms) / len(self._chunks), 1)
        matches = []
        for chunk, vector, counts in zip(self._chunks, self._vectors, self._terms, strict=True):
            found = np.array([counts[term] for term in terms], np.float32)
            cosine = float(np.dot(wire.floats(vector), query.query_embedding or [])) if vector else 0.0
            score = float(weights @ bm25.saturated(found, counts.total() / usual_length))
            matches.append(replace(chunk, cosine=cosine, bm25=score))
        mean = float(np.mean([match.cosine for match in matches]))
        return HybridResult(Candidates(matches, idf, frequencies, len(matches), mean))


class AttachedChunks(ChunkStore):
    """Those of the index, and of the attachments too."""

    def __init__(self, database: Database, attachments: Sequence[Attachment]) -> None:
        super().__init__(database)
        self._attachments = attachments

    def nodes(self, ids: Sequence[str]) -> list[Match]:
        wanted = set(ids)
        return [*super().nodes(ids), *(chunk for chunk in _chunks(self._attachments) if chunk.id in wanted)]

    def excerpts(self, places: Sequence[tuple[str, str, str]]) -> list[tuple[str, datetime | None]]:
        own = {(NO_BASE, one.source_id): (one.text, one.created_at) for one in self._attachments}
        return [own.get(place[:2], stored) for place, stored in zip(places, super().excerpts(places), strict=True)]


def _chunks(attachments: Sequence[Attachment]) -> list[Match]:
    return [
        Match(chunk_id(NO_BASE, one.source_id, position), chunk["text"], _metadata(one, position), "{}")
        for one in attachments
        for position, chunk in enumerate(one.chunks)
    ]


def _metadata(attachment: Attachment, position: int) -> str:
    chunk = attachment.chunks[position]
    source = {"kind": "chunk", "knowledge": NO_BASE, "source_id": attachment.source_id, "title": attachment.name}
    return json.dumps(source | {"section": chunk["section"] or "", "page": chunk["page"], "position": position})
