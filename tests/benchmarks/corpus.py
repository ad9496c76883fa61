"""Seeded data of any size: real sentences recombined into chunks, real questions, and clustered vectors."""

import gzip
import json
import random
import re
import zlib
from functools import cache

import numpy as np

from tests.benchmarks import SHARED
from youju.providers.base import Embedder
from youju.sources import PAGE_BREAK, Document

DIMENSION = 384
_SETS = SHARED / "data" / "retrieval"
_CHUNK_CHARS = 480
_CLUSTERS = 256


@cache
def _scifact():
    [group] = json.loads(gzip.decompress((_SETS / "scifact.json.gz").read_bytes()))["groups"]
    return group


@cache
def _sentences():
    texts = (" ".join(document["text"].split()) for document in _scifact()["documents"])
    return [sentence for text in texts for sentence in re.split(r"(?<=\.) ", text) if 30 < len(sentence) < 300]


def questions():
    return list(dict.fromkeys(query["query"] for query in _scifact()["queries"]))


def documents(seed, count, chunks_each):
    """Each page is one chunk. A term is as common in a million chunks as in a thousand, which is BM25's worst case."""
    chance = random.Random(seed)
    for number in range(count):
        text = PAGE_BREAK.join(_chunk(chance) for _ in range(chunks_each))
        yield Document(f"document-{number}", text, syntax="plain", paged=True)


def _chunk(chance):
    text = chance.choice(_sentences())
    for sentence in chance.choices(_sentences(), k=4):
        if len(text) + len(sentence) < _CHUNK_CHARS:
            text += f" {sentence}"
    return text


@cache
def _space():
    """Cluster centres, and the spread around them. As with real embeddings, a few directions carry most of it."""
    chance = np.random.default_rng(0)
    centres = chance.standard_normal((_CLUSTERS, DIMENSION), np.float32) / DIMENSION**0.5
    spread = 1 / np.sqrt(np.arange(1, DIMENSION + 1, dtype=np.float32))
    return centres, np.array([chance.permutation(spread) for _ in centres]) / np.linalg.norm(spread)


class InstantEmbedder(Embedder):
    """A text's vector is drawn around one of the centres, seeded by the text."""

    model_name: str = "clustered"
    max_tokens: int = 126

    def count_tokens(self, texts):
        return [len(text) // 4 for text in texts]

    def embed_passages(self, texts):
        centres, spreads = _space()
        seeds = [zlib.crc32(text.encode()) for text in texts]
        noise = np.array([np.random.default_rng(seed).standard_normal(DIMENSION, np.float32) for seed in seeds])
        clusters = np.array(seeds) % _CLUSTERS
        vectors = centres[clusters] + noise * spreads[clusters]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
