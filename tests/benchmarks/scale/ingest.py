"""Writing: beside the stock stack with an instant embedder, and beside the local model's own speed."""

import os
from pathlib import Path

from llama_index.core import Document, StorageContext, VectorStoreIndex

from tests.benchmarks import corpus
from tests.benchmarks.scale import stock
from tests.benchmarks.scale.library import runtime_for, scratch_database
from tests.benchmarks.timing import report, seconds
from youju import providers
from youju.db.index.node_rows import passage
from youju.settings import Settings
from youju_ingest.indexing.nodes import build_nodes
from youju_ingest.service import IngestService

_SMALL_DOCUMENTS = 10_000
_ROUNDS = 10


def compare_speed(server):
    """Documents of one chunk each, in one call, into an empty database with all its indexes in place."""
    documents, embedder = list(corpus.documents("small", _SMALL_DOCUMENTS, 1)), corpus.InstantEmbedder()
    ours = len(documents) / _write_seconds(server, embedder, documents)
    with scratch_database(server) as url:
        storage = StorageContext.from_defaults(vector_store=stock.vector_store(url))
        plain = [
            Document(
                id_=each.id, text=each.text, metadata={"knowledge": "a"}, excluded_embed_metadata_keys=["knowledge"]
            )
            for each in documents
        ]
        theirs = len(plain) / seconds(lambda: VectorStoreIndex.from_documents(plain, storage, embed_model=embedder))
    report("Ingest, instant embedder", f"{ours:.0f} documents/s, stock {theirs:.0f}: {ours / theirs:.1f}x")


def compare_with_model(server):
    """Many rounds in turn, since a virtual machine's speed drifts by more than the difference."""
    embedder = providers.load_embedder(Settings())
    documents = list(corpus.documents("local", 100, 10))
    texts = [passage(node) for document in documents for node in build_nodes("a", document, embedder)]
    rounds = [
        (seconds(lambda: embedder.embed_passages(texts)), _write_seconds(server, embedder, documents))
        for _ in range(_ROUNDS)
    ]
    alone, whole = (len(texts) * _ROUNDS / sum(times) for times in zip(*rounds, strict=True))
    report("Ingest, local model", f"{whole:.0f} nodes/s, the model alone {alone:.0f}: {whole / alone:.0%}")


def measure_growth(server):
    """PostgreSQL's own processor time for ten times the files, and for one file ten times as long. Linux only."""
    for what, sizes in {"files": ((2_000, 1), (20_000, 1)), "chunks in one file": ((1, 500), (1, 5_000))}.items():
        small, large = (_backend_seconds(server, list(corpus.documents("growth", *size))) for size in sizes)
        report(f"PostgreSQL's time for ten times the {what}", f"{small:.1f} s, {large:.1f} s: {large / small:.1f}x")


def _backend_seconds(server, documents):
    with scratch_database(server) as url:
        runtime = runtime_for(url)
        before = _used_seconds(runtime)
        list(IngestService(runtime).write("a", documents))
        return _used_seconds(runtime) - before


def _used_seconds(runtime):
    with runtime.database.connection() as connection:
        rows = connection.execute("SELECT pid FROM pg_stat_activity WHERE datname = current_database()").fetchall()
    ticks = (Path(f"/proc/{pid}/stat").read_text().split()[13:15] for (pid,) in rows)
    return sum(int(user) + int(system) for user, system in ticks) / os.sysconf("SC_CLK_TCK")


def _write_seconds(server, embedder, documents):
    with scratch_database(server) as url:
        runtime = runtime_for(url, embedder)
        return seconds(lambda: list(IngestService(runtime).write("a", documents)))
