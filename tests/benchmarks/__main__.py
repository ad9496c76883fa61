"""Youju beside the stock LlamaIndex stack.

`make bench` runs every part, and `make bench ARGS="search chat"` only those named.
"""

import subprocess
import sys

from tests.benchmarks import corpus
from tests.benchmarks.scale import chat, ingest, retrieval, stock
from tests.benchmarks.scale.library import BASES, CHUNKS_PER_DOCUMENT, library, runtime_for, scratch_database
from tests.benchmarks.waiting import commands, documents
from youju_cli.postgres.cluster import DATABASE
from youju_ingest.service import IngestService

_CHUNKS = 100_000


def main(chosen):
    waiting = {
        "commands": commands.measure,
        "question": documents.compare_questions,
        "folder": documents.compare_ingest,
        "memory": lambda: _run("memory"),
        "embedding": lambda: _run("embedding"),
        "cold-start": lambda: _run("cold_start"),
    }
    # On one PostgreSQL with the same 100,000 chunks and vectors.
    at_scale = {
        "search": lambda: retrieval.compare_speed(runtime, index),
        "sizes": lambda: _compare_sizes(runtime),
        "chat": lambda: chat.compare_speed(runtime.database, index),
        "tools": lambda: chat.compare_agents(runtime.database, index),
        "writes": lambda: ingest.measure_growth(server),
        "ingest": lambda: ingest.compare_speed(server),
        "ingest-local": lambda: ingest.compare_with_model(server),
        "recall": lambda: retrieval.measure_recall(runtime, stock=index),
        "replaced": lambda: _recall_after_replacing(server, runtime, index),
    }
    names = [*waiting, *at_scale]
    if unknown := set(chosen) - {*names}:
        sys.exit(f"No part is named {', '.join(unknown)}. Choose from: {', '.join(names)}.")
    for name in filter(waiting.get, chosen or names):
        waiting[name]()
    if rest := list(filter(at_scale.get, chosen or names)):
        with library(_CHUNKS) as (server, runtime):
            index = stock.index_beside(server, runtime)
            for name in rest:
                at_scale[name]()


def _compare_sizes(runtime):
    with library(_CHUNKS // 10) as (_, smaller):
        retrieval.compare_sizes({_CHUNKS // 10: smaller, _CHUNKS: runtime})


def _recall_after_replacing(server, runtime, index):
    """On a copy, for which the original must have no connections."""
    runtime.database.release()
    if engine := index.vector_store.client:
        engine.dispose()
    with scratch_database(server, template=DATABASE) as url:
        copy = runtime_for(url)
        third = -(-_CHUNKS // len(BASES) // CHUNKS_PER_DOCUMENT // 3)
        for base in BASES:
            outcomes = IngestService(copy).write(base, corpus.documents(f"new {base}", third, CHUNKS_PER_DOCUMENT))
            assert {outcome.status for outcome in outcomes} == {"updated"}
        retrieval.measure_recall(copy, " with a third replaced")


def _run(module):
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.waiting.{module}"], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
