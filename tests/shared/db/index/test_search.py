"""Scores, and recall under both plans: the exact scan, and the graph with a keyword shortlist."""

import math
import random
from collections import Counter

import numpy as np
import psycopg
import pytest
from llama_index.core.vector_stores.types import MetadataFilter, MetadataFilters

from tests.support.index import candidates, in_bases, write
from tests.support.models import StandInEmbedder
from youju.db.index import graph, search
from youju.db.index.search_index import join_writers
from youju.sources import PAGE_BREAK, Document
from youju.text.terms import index_terms
from youju_ingest.service import IngestService

WORDS = [f"word{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(300)]


def prose(chance, words):
    return " ".join(chance.choices(WORDS, [1 / rank for rank in range(1, 301)], k=words))


def book(seed, source_id, pages, **metadata):
    chance = random.Random(seed)
    text = PAGE_BREAK.join(prose(chance, chance.randint(10, 20)) for _ in range(pages))
    return Document(source_id, text, metadata=metadata, paged=True)


def use_the_graph(monkeypatch):
    monkeypatch.setattr(search, "_ALWAYS_SCANNED_ROWS", 0)
    monkeypatch.setattr(search, "_ROWS_PER_GRAPH_RESULT", 0)


def graph_scans(database):
    with database.connection() as connection:
        connection.execute("SELECT pg_stat_force_next_flush()")
        return connection.execute("SELECT pg_stat_get_numscans('nodes_graph'::regclass)").fetchone()[0]


def test_bm25_is_the_textbooks_over_the_selected_bases_alone(runtime):
    pages = ["red fox red den", "red hen", "blue whale song", "fox"]
    write(runtime, Document("a", PAGE_BREAK.join(pages), paged=True))
    write(runtime, Document("b", "red red red"), knowledge="elsewhere")
    found = candidates(runtime, "red fox unicorn", in_bases("docs"))

    def expected(page):
        counts, idf = Counter(index_terms(page)), math.log(1 + 2.5 / 2.5)
        norm = 1.2 * (0.25 + 0.75 * counts.total() / 2.5)
        return sum(idf * counts[term] * 2.2 / (counts[term] + norm) for term in ("red", "fox"))

    scores = {page: expected(page) for page in pages}
    assert {match.text: match.bm25 for match in found.matches} == pytest.approx(scores)
    assert (found.selected, found.frequencies) == (4, {"red": 2, "fox": 2, "unicorn": 0})
    assert found.mean_cosine == pytest.approx(np.mean([match.cosine for match in found.matches]))


def test_the_graph_and_the_shortlist_find_what_the_scan_finds_after_a_third_is_replaced(make_runtime, monkeypatch):
    runtime = make_runtime(StandInEmbedder(dimension=32))
    write(runtime, book(1, "a", 500), book(2, "b", 500), knowledge="large")
    write(runtime, book(3, "c", 150, product_id="x1"), book(4, "d", 150), knowledge="small")
    write(runtime, book(5, "a", 500), knowledge="large")
    chance = random.Random(0)
    queries = [prose(chance, 6) for _ in range(15)]
    product = MetadataFilters(filters=[MetadataFilter(key="product_id", value="x1")])

    def best(filters, score):
        found = [candidates(runtime, query, filters, limit=10).matches for query in queries]
        return np.array([sorted(getattr(match, score) for match in matches)[-5:] for matches in found])

    cases = [(filters, score) for filters in (None, in_bases("small"), product) for score in ("cosine", "bm25")]
    exact = [best(*case) for case in cases]
    use_the_graph(monkeypatch)
    monkeypatch.setattr(search, "_SHORTLIST_ROWS", 150)
    for case, scanned in zip(cases, exact, strict=True):
        assert (best(*case) >= scanned[:, :1] - 1e-6).mean() >= 0.98, case
    assert graph_scans(runtime.database) == len(cases) * len(queries)


@pytest.mark.parametrize("dimension", [3072, 4096])
def test_wide_vectors_are_searched_through_the_graph(make_runtime, monkeypatch, dimension):
    runtime = make_runtime(StandInEmbedder(dimension=dimension))
    write(runtime, document := book(1, "a", 30))
    use_the_graph(monkeypatch)
    page = document.text.split(PAGE_BREAK)[7]
    [match] = runtime.store.candidates(None, runtime.embedder.embed_query(page), {}, 1).matches
    assert (match.text, graph_scans(runtime.database)) == (page, 1)


def test_the_scan_takes_over_where_the_graph_runs_short(runtime, monkeypatch):
    write(runtime, book(1, "a", 8))
    use_the_graph(monkeypatch)
    assert len(candidates(runtime, "nothing like it", limit=20).matches) == 8


def test_a_graph_that_goes_astray_is_found_out_and_overruled(runtime, monkeypatch):
    write(runtime, document := book(1, "a", 200))
    page = document.text.split(PAGE_BREAK)[7]
    exact = candidates(runtime, page, limit=10).matches
    use_the_graph(monkeypatch)
    # Stands in for a graph whose links lead only to the far side of the space.
    monkeypatch.setattr(
        graph, "key", lambda vector, _: f"({vector} - {vector} - {vector})" if "%" in vector else vector
    )
    monkeypatch.setattr(search, "_SHORTLIST_ROWS", 1)
    found = candidates(runtime, page, limit=10).matches
    assert sorted(match.cosine for match in found)[-10:] == sorted(match.cosine for match in exact)[-10:]


def test_a_search_leaves_no_setting_on_its_connection(runtime):
    write(runtime, book(1, "a", 3))
    candidates(runtime, "wordaa")
    with runtime.database.connection() as connection:
        assert connection.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall() == []


def test_a_bulk_load_leaves_no_maintenance_to_do(runtime):
    write(runtime, book(1, "a", 700))
    with runtime.database.connection() as connection:
        query = "SELECT reltuples, gin_clean_pending_list('nodes_lexemes') FROM pg_class WHERE relname = 'nodes'"
        assert connection.execute(query).fetchone() == (700, 0)


def effort(database):
    with database.connection() as connection:
        query = "SELECT reloptions FROM pg_class WHERE relname = 'nodes_graph'"
        return int(dict(option.split("=") for option in connection.execute(query).fetchone()[0])["ef_construction"])


def pages_read_by_insertions(database, seed):
    """The vectors are new, since the graph files a repeated one under its twin and links nothing."""
    count = "SELECT pg_stat_get_xact_blocks_fetched('nodes_graph'::regclass)"
    insert = """
        INSERT INTO nodes SELECT source, knowledge, length, l2_normalize(%s::halfvec), weights, lexemes, %s, digest,
            passage_digest, text, metadata, attributes FROM nodes LIMIT 1
    """
    with database.connection() as connection, connection.transaction(force_rollback=True):
        [(before,)] = connection.execute(count)
        for number, vector in enumerate(np.random.default_rng(seed).standard_normal((20, 384))):
            connection.execute(insert, (str(vector.tolist()), str(number)))
        return connection.execute(count).fetchone()[0] - before


def test_insertions_look_further_once_the_index_has_grown(runtime, monkeypatch):
    monkeypatch.setattr(graph, "_EFFORTS", {0: 32, 801: 1000})
    write(runtime, book(1, "a", 800))
    assert effort(runtime.database) == 32
    few = pages_read_by_insertions(runtime.database, seed=1)
    write(runtime, book(2, "b", 1))
    assert effort(runtime.database) == 1000
    assert pages_read_by_insertions(runtime.database, seed=2) > 1.3 * few


def test_a_reindex_builds_the_graph_with_the_effort_for_its_size(runtime, make_runtime, monkeypatch):
    write(runtime, book(1, "a", 20))
    monkeypatch.setattr(graph, "_EFFORTS", {0: 64, 20: 100, 21: 200})
    monkeypatch.setattr(graph, "raise_effort", None)
    IngestService(make_runtime(StandInEmbedder(model_name="another"))).reindex()
    assert effort(runtime.database) == 100


@pytest.mark.parametrize("hold", [join_writers, lambda reader: reader.execute("EXPLAIN SELECT FROM nodes")])
def test_a_busy_graph_fails_no_write_and_catches_up_later(runtime, database_url, monkeypatch, hold):
    monkeypatch.setattr(graph, "_EFFORTS", {0: 64, 2: 100})
    monkeypatch.setattr("youju.db.index.search_index._WAIT_FOR_WRITERS", "100ms")
    write(runtime, book(1, "a", 1))
    with psycopg.connect(database_url) as other:
        hold(other)
        assert write(runtime, book(2, "b", 1))[0].status == "added"
        assert effort(runtime.database) == 64
    monkeypatch.setattr("youju.db.index.search_index._WAIT_FOR_WRITERS", "60s")
    write(runtime, book(3, "c", 1))
    assert effort(runtime.database) == 100
