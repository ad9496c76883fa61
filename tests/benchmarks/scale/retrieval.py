"""Search: its speed beside the stock retriever, its recall, and how it grows with the data."""

import random

import numpy as np

from tests.benchmarks import corpus
from tests.benchmarks.scale.library import BASES
from tests.benchmarks.scale.stock import in_bases
from tests.benchmarks.timing import race, report, report_race
from youju.db.index import wire
from youju.text.terms import query_terms
from youju_chat import pipeline
from youju_chat.inquiry import Question

PERCENTS = (1, 10, 100)
TOP_K = 5
CANDIDATES = 32


def cases(percent):
    """Every question, each with its own choice of bases."""
    chance = random.Random(percent)
    return [
        (question, tuple(chance.sample(BASES, percent)) if percent < 100 else None) for question in corpus.questions()
    ]


def searcher(runtime):
    """The whole of a search: the query engine, candidates, fusion and results."""

    def search(text, bases):
        question = Question(text, bases, TOP_K)
        return pipeline.rank(runtime, question, pipeline.query(runtime, question)).leaders

    return search


def stock_options(bases, mode="hybrid"):
    return {"vector_store_query_mode": mode, "similarity_top_k": TOP_K, "filters": in_bases(bases)}


def compare_speed(runtime, stock):
    def stock_search(question, bases):
        return stock.as_retriever(**stock_options(bases)).retrieve(question)

    for percent in PERCENTS:
        ours, theirs = race(cases(percent), searcher(runtime), stock_search)
        report_race(f"Hybrid retrieval, {percent}% selected, median", ours.median, theirs.median)
        report_race(f"Hybrid retrieval, {percent}% selected, p95", ours.p95, theirs.p95)


def compare_sizes(runtimes):
    """`runtimes` maps a number of chunks to the library of that size."""
    for percent in PERCENTS:
        medians = [latency.median for latency in race(cases(percent), *map(searcher, runtimes.values()))]
        steps = ", ".join(f"{step:.2f}x" for step in np.divide(medians[1:], medians[:-1]))
        sizes = ", ".join(f"{median:.1f} ms at {size:,}" for size, median in zip(runtimes, medians, strict=True))
        report(f"Median search, {percent}% selected", f"{sizes}: {steps}")


def measure_recall(runtime, label="", stock=None, questions=None):
    """The share of an exact scan's top five that the search's own top five holds."""
    for percent in PERCENTS:
        shares = [_recall(runtime, stock, *case) for case in cases(percent)[:questions]]
        by_vector, by_bm25, stock_by_vector = np.mean(shares, axis=0)
        beside = f", stock {stock_by_vector:.3f}" if stock else ""
        report(f"Recall@5{label}, {percent}% selected", f"vector {by_vector:.3f}{beside}; BM25 {by_bm25:.3f}")


def _recall(runtime, stock, question, bases):
    vector, terms = runtime.embedder.embed_query(question), query_terms(question)
    found = runtime.store.candidates(in_bases(bases), vector, terms, CANDIDATES)
    weights = wire.sparsevec(wire.slots(map(str.encode, terms)), [terms[term] * found.idf[term] for term in terms])
    nearest = _exact(runtime, bases, "embedding <#> %b::halfvec", wire.halfvec(vector))
    strongest = _exact(runtime, bases, "weights <#> %b::sparsevec", weights)
    theirs = stock.as_retriever(**stock_options(bases, "default")).retrieve(question) if stock else []
    return (
        _share([match.cosine for match in found.matches], nearest),
        _share([match.bm25 for match in found.matches], strongest),
        len({node.node_id for node in theirs} & nearest.keys()) / TOP_K,
    )


def _share(scores, exact):
    """By score, so that either of two tied nodes counts."""
    wanted = [score for score in exact.values() if score > 0]
    return min(1, sum(score >= min(wanted) - 1e-6 for score in scores) / len(wanted)) if wanted else 1


def _exact(runtime, bases, distance, value):
    with runtime.database.connection() as connection:
        cursor = connection.cursor()
        cursor.adapters.register_dumper(bytes, wire.PackedDumper)
        rows = cursor.execute(
            f"SELECT id, -({distance}) AS score FROM nodes "
            "WHERE %s OR knowledge = ANY(ARRAY(SELECT key FROM knowledge WHERE name = ANY(%s))) "
            f"ORDER BY score DESC LIMIT {TOP_K}",
            (value, bases is None, list(bases or ())),
            prepare=False,
        )
        return dict(rows.fetchall())
