"""Stock LlamaIndex on sentence-transformers. It runs in an environment of its own: a line of JSON in, and one out."""

import json
import logging
import sys
import time
from contextlib import redirect_stdout
from functools import cache

import torch
from llama_index.core import QueryBundle, SimpleDirectoryReader, StorageContext, VectorStoreIndex
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.postprocessor import SentenceTransformerRerank
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.vector_stores.postgres import PGVectorStore
from sentence_transformers import CrossEncoder, SentenceTransformer

# The default embedder is stored as bfloat16, which is several times slower on most CPUs.
_FLOAT32 = {"device": "cpu", "model_kwargs": {"dtype": torch.float32}}
_indexes = {}


def embed(model, texts):
    """The fastest of the usual batch sizes."""
    embedder, seconds = SentenceTransformer(model, **_FLOAT32), []
    embedder.encode(texts[:8])
    for batch_size in (8, 32, 32, 8):
        started = time.perf_counter()
        vectors = embedder.encode(texts, batch_size=batch_size, normalize_embeddings=True)
        seconds.append(time.perf_counter() - started)
    return {"seconds": min(seconds), "vectors": vectors.tolist()}


def figures(embedder, reranker, query, passages):
    embedder = SentenceTransformer(embedder, **_FLOAT32)
    pairs = [(query, passage) for passage in passages]
    return {
        "query": embedder.encode_query(query, normalize_embeddings=True).tolist(),
        "passages": embedder.encode_document(passages, normalize_embeddings=True).tolist(),
        "logits": CrossEncoder(reranker, device="cpu").predict(pairs, activation_fn=torch.nn.Identity()).tolist(),
    }


def ingest(model, url, table, folder, chunk_tokens):
    """The seconds that it takes once the model is loaded."""
    embedder, address = _embedder(model), url.removeprefix("postgresql")
    started = time.perf_counter()
    store = PGVectorStore.from_params(
        connection_string=f"postgresql+psycopg2{address}",
        async_connection_string=f"postgresql+asyncpg{address}",
        table_name=table,
        embed_dim=384,
        hybrid_search=True,
        hnsw_kwargs={"hnsw_m": 16, "hnsw_ef_construction": 64, "hnsw_ef_search": 40},
    )
    documents = SimpleDirectoryReader(folder, recursive=True, file_metadata=lambda _: {}).load_data()
    _indexes[table] = VectorStoreIndex.from_documents(
        documents,
        StorageContext.from_defaults(vector_store=store),
        embed_model=embedder,
        transformations=[SentenceSplitter(chunk_size=chunk_tokens, chunk_overlap=0)],
    )
    return time.perf_counter() - started


def ask(model, table, question):
    """The best five of ten reranked passages, and the seconds that they took."""
    reranker = _reranker(model)
    started = time.perf_counter()
    found = _indexes[table].as_retriever(similarity_top_k=10).retrieve(question)
    best = reranker.postprocess_nodes(found, QueryBundle(question))
    return {"seconds": time.perf_counter() - started, "text": "\n".join(each.text for each in best)}


@cache
def _embedder(model):
    return HuggingFaceEmbedding(model, **_FLOAT32)


@cache
def _reranker(model):
    return SentenceTransformerRerank(model=model, top_n=5, device="cpu")


if __name__ == "__main__":
    logging.getLogger().setLevel(logging.WARNING)
    tasks = {task.__name__: task for task in (embed, figures, ingest, ask)}
    for name, arguments in map(json.loads, sys.stdin):
        with redirect_stdout(sys.stderr):
            result = tasks[name](**arguments)
        print(json.dumps(result), flush=True)
