"""Hybrid search in two round trips: first the statistics, then the plan that they call for.

A small selection is scanned whole, which is exact. A large one is reached through the HNSW graph and a shortlist from
the inverted index. Each statement leaves the planner one sensible plan, so speed does not hang on fresh statistics:
`knowledge + 0` and `ts_match_vq` are the forms of a test that no index serves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from youju.db import bm25, lexemes, wire
from youju.db.candidates import Candidates, Match
from youju.db.connection import Connection, Database
from youju.db.search_index import IndexState, graph_key
from youju.db.selection import Selection

_ALWAYS_SCANNED_ROWS = 2_500
_ROWS_PER_GRAPH_RESULT = 12
"""How many rows a scan reads in the time that the graph takes to offer one, selected or not."""
_SEARCH_BREADTH = 100
_SHORTLIST_ROWS = 600
_SHORTLIST_CAP = 4_000
_SAMPLE_ROWS = 48
_MOST_TERMS = 1_000

_SETTINGS = """
    SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true),
           set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
           set_config('plan_cache_mode', 'force_generic_plan', true), set_config('work_mem', '32MB', true),
           set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', %s, true),
           set_config('hnsw.max_scan_tuples', '100000', true)
"""
_STATISTICS = """
    WITH chosen AS (SELECT key, nodes FROM knowledge WHERE nodes > 0 AND (%s OR name = ANY(%b::text[])))
    SELECT model, dimension, generation, complete,
           ARRAY(SELECT key FROM chosen),
           (SELECT coalesce(sum(nodes), 0)::bigint FROM chosen),
           (SELECT coalesce(sum(nodes), 0)::bigint FROM knowledge),
           ARRAY(
               SELECT (
                   SELECT coalesce(sum(nodes), 0) FROM frequencies
                   WHERE lexeme = asked AND knowledge = ANY(ARRAY(SELECT key FROM chosen))
               ) FROM unnest(%b::text[]) asked
           )
    FROM search_index
"""
_DISTANCE = "embedding <#> %(vector)s::halfvec"
_PENALTY = "weights <#> %(terms)s::sparsevec"
_RESULT = f"""
    SELECT id, text, metadata::text, attributes::text, -({_DISTANCE}), -({_PENALTY}), found, mean
    FROM summary, nodes WHERE ctid = ANY(ARRAY(SELECT ctid FROM nearest UNION SELECT ctid FROM strongest))
"""
_SCAN = f"""
    WITH scored AS MATERIALIZED (
        SELECT ctid, {_DISTANCE} AS distance, {_PENALTY} AS penalty FROM nodes WHERE {{selected}}
    ),
    nearest AS (SELECT ctid FROM scored ORDER BY distance, ctid LIMIT %(by_vector)s),
    strongest AS (SELECT ctid FROM scored WHERE penalty < 0 ORDER BY penalty, ctid LIMIT %(by_terms)s),
    summary AS (SELECT count(*) AS found, -avg(distance) AS mean FROM scored)
    {_RESULT}
"""
# Terms that go together, as the bigrams of a Chinese word do, overfill a shortlist. A stricter one then makes sure
# that the cap has not cut off the best nodes. Ids are hashes, so the first few of them are a random sample.
_PROBE = f"""
    WITH nearest AS MATERIALIZED (
        SELECT ctid FROM nodes WHERE vector_dims(embedding) = {{dimension:d}} AND {{selected}}
        ORDER BY {{graph_distance}} LIMIT %(by_vector)s
    ),
    listed AS MATERIALIZED (
        SELECT ctid, {_PENALTY} AS penalty FROM nodes
        WHERE lexemes @@ %(shortlist)s::tsquery AND {{selected}} LIMIT {_SHORTLIST_CAP}
    ),
    strongest AS (
        SELECT ctid FROM (
            SELECT * FROM listed
            UNION ALL
            (
                SELECT ctid, {_PENALTY} FROM nodes
                WHERE (SELECT count(*) FROM listed) = {_SHORTLIST_CAP} AND ctid NOT IN (SELECT ctid FROM listed)
                    AND lexemes @@ %(strict_shortlist)s::tsquery AND {{selected}}
                LIMIT {_SHORTLIST_CAP}
            )
        ) shortlisted ORDER BY penalty, ctid LIMIT %(by_terms)s
    ),
    summary AS (
        SELECT (SELECT count(*) FROM nearest) AS found, -avg({_DISTANCE}) AS mean
        FROM (
            SELECT embedding FROM nodes WHERE knowledge = ANY(%(bases)s::int[]) ORDER BY id LIMIT {_SAMPLE_ROWS}
        ) sample
    )
    {_RESULT}
"""


@dataclass(frozen=True, slots=True)
class Query:
    """How many nodes to find by each score. Without an embedding, every cosine is zero."""

    selection: Selection
    embedding: ArrayLike | None
    terms: Mapping[str, float]
    by_vector: int
    by_terms: int


@dataclass(frozen=True, slots=True)
class _Statistics:
    state: IndexState
    bases: list[int]
    nodes: int
    all_nodes: int
    frequencies: dict[str, int]


def search(database: Database, model: str, query: Query) -> Candidates:
    with database.connection() as connection:
        return _Search(connection, query).run(model)


class _Search:
    def __init__(self, connection: Connection, query: Query) -> None:
        self._connection = connection
        self._query = query
        self._statistics = statistics = self._read_statistics()
        self._rows = query.selection.most_rows(statistics.nodes, statistics.frequencies)
        self._frequencies = {term: statistics.frequencies[term] for term in query.terms}
        self._idf = {term: bm25.idf(found, statistics.nodes) for term, found in self._frequencies.items()}
        terms = (
            bm25.Term(term, weight * self._idf[term], self._frequencies[term] / statistics.nodes)
            for term, weight in query.terms.items()
            if weight > 0 and self._frequencies[term]
        )
        self._terms = sorted(terms, key=lambda term: -term.weight)[:_MOST_TERMS]

    def run(self, model: str) -> Candidates:
        state, embedding = self._statistics.state, self._query.embedding
        vector = wire.halfvec([0.0] * (state.dimension or 1) if embedding is None else embedding)
        if self._statistics.all_nodes:
            state.require_searchable(model, wire.dimension(vector))
        if not self._rows:
            return self._candidates([], 0)
        parameters = {
            **self._query.selection.parameters,
            "vector": vector,
            "terms": wire.sparsevec(
                wire.slots(term.text.encode() for term in self._terms), [term.weight for term in self._terms]
            ),
            "bases": "{" + ",".join(map(str, self._statistics.bases)) + "}",
            "facets": self._query.selection.facet_query,
            "by_vector": self._query.by_vector,
            "by_terms": self._query.by_terms,
        }
        probed = None if self._scan_is_cheaper() else self._probe(parameters, wire.dimension(vector))
        return probed or self._scan(parameters)

    def _scan_is_cheaper(self) -> bool:
        offers = self._query.by_vector * self._statistics.all_nodes / self._rows
        return self._rows <= max(_ALWAYS_SCANNED_ROWS, offers * _ROWS_PER_GRAPH_RESULT)

    def _scan(self, parameters: Mapping[str, object]) -> Candidates:
        if self._rows < self._statistics.nodes / 2:
            selected = f"lexemes @@ %(facets)s::tsquery AND {self._selected()}"
        else:
            selected = self._selected("knowledge")
        rows = self._execute(_SCAN.format(selected=selected), parameters)
        return self._candidates(rows, rows[0][-2] if rows else 0)

    def _probe(self, parameters: Mapping[str, object], dimension: int) -> Candidates | None:
        """None if the graph gave up before it had reached enough of the selected nodes."""
        share = max(_SHORTLIST_ROWS, 4 * self._query.by_terms) / self._rows
        distance = f"{graph_key('embedding', dimension)} <#> {graph_key('%(vector)s::halfvec', dimension)}"
        rows = self._execute(
            _PROBE.format(selected=self._selected(), dimension=dimension, graph_distance=distance),
            {
                **parameters,
                "shortlist": self._shortlist(share),
                "strict_shortlist": self._shortlist(share / 1000),
            },
        )
        return self._candidates(rows, self._rows) if rows and rows[0][-2] == self._query.by_vector else None

    def _shortlist(self, share: float) -> str | None:
        if not self._terms:
            return None
        statistics = self._statistics
        partial = statistics.nodes < statistics.all_nodes * 0.8
        bases = lexemes.any_of(lexemes.quoted(lexemes.of_base(key)) for key in statistics.bases) if partial else ""
        return lexemes.all_of([bm25.shortlist(self._terms, share), bases, self._query.selection.facet_query])

    def _selected(self, base: str = "knowledge + 0") -> str:
        selection = self._query.selection
        facets = "ts_match_vq(lexemes, %(facets)s::tsquery)" if selection.facets else "true"
        return f"{base} = ANY(%(bases)s::int[]) AND {facets} AND {selection.condition}"

    def _candidates(self, rows: list[tuple[Any, ...]], selected: int) -> Candidates:
        matches = [Match(*row[:-2]) for row in rows]
        return Candidates(matches, self._idf, self._frequencies, selected, rows[0][-1] if rows else 0.0)

    def _read_statistics(self) -> _Statistics:
        selection = self._query.selection
        asked = [*self._query.terms, *(lexeme for group in selection.facets for lexeme in group)]
        [row] = self._execute(_STATISTICS, (selection.knowledge is None, selection.knowledge or [], asked))
        bases, nodes, all_nodes, frequencies = row[4:]
        return _Statistics(IndexState(*row[:4]), bases, nodes, all_nodes, dict(zip(asked, frequencies, strict=True)))

    def _execute(self, statement: str, parameters: Any) -> list[tuple[Any, ...]]:
        """A pipeline is one round trip and one implicit transaction, with which the settings end."""
        breadth = min(max(_SEARCH_BREADTH, self._query.by_vector), 1000)
        cursor = self._connection.cursor(binary=True)
        cursor.adapters.register_dumper(bytes, wire.PackedDumper)
        with self._connection.pipeline():
            self._connection.execute(_SETTINGS, (str(breadth),), prepare=True)
            cursor.execute(statement, parameters, prepare=True)
        return cursor.fetchall()
