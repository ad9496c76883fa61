"""Hybrid search in two round trips: first the statistics, then the plan that they call for.

A small selection is scanned whole, which is exact. A larger one takes its keyword matches from a shortlist of the
inverted index, and its nearest vectors from the HNSW graph or, while that is cheaper, from a sweep over all of them.
Each statement leaves the planner one sensible plan, so speed does not hang on fresh statistics:
`knowledge + 0` and `ts_match_vq` are the forms of a test that no index serves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from numpy.typing import ArrayLike

from youju.db.connection import Connection, Database
from youju.db.index import bm25, graph, lexemes, wire
from youju.db.index.candidates import Candidates, Match
from youju.db.index.search_index import IndexState
from youju.db.index.selection import METADATA, Selection

_ALWAYS_SCANNED_ROWS = 2_500
_ROWS_PER_GRAPH_RESULT = 12
"""How many rows a scan reads in the time that the graph takes to offer one, selected or not."""
_BREADTH, _MOST_BREADTH = 150, 1_000
_MOST_RESCUED_ROWS = 250_000
_SHORTLIST_ROWS = 600
_SHORTLIST_CAP = 4_000
_MOST_POSTINGS = 20_000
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
    SELECT id, text, {METADATA}, attributes::text, -({_DISTANCE}), -({_PENALTY}), found, mean, missed
    FROM summary, nodes WHERE ctid = ANY(ARRAY(SELECT ctid FROM nearest UNION SELECT ctid FROM strongest))
"""
_SCAN = f"""
    WITH scored AS MATERIALIZED (
        SELECT ctid, {_DISTANCE} AS distance, {_PENALTY} AS penalty FROM nodes WHERE {{selected}}
    ),
    nearest AS (SELECT ctid FROM scored ORDER BY distance, ctid LIMIT %(by_vector)s),
    strongest AS (SELECT ctid FROM scored WHERE penalty < 0 ORDER BY penalty, ctid LIMIT %(by_terms)s),
    summary AS (SELECT count(*) AS found, -avg(distance) AS mean, false AS missed FROM scored)
    {_RESULT}
"""
# Terms that go together, as the bigrams of a Chinese word do, overfill a shortlist. A stricter one then makes sure
# that the cap has not cut off the best nodes. Ids are hashes, so the first few of them are a random sample.
# The shortlist and the sample also test the graph: if it missed a node nearer than its own average, it got lost.
_PROBE = f"""
    WITH reached AS MATERIALIZED (
        SELECT ctid, {_DISTANCE} AS distance FROM nodes WHERE {{nearest}} LIMIT %(by_vector)s
    ),
    listed AS MATERIALIZED (
        SELECT ctid, {_DISTANCE} AS distance, {_PENALTY} AS penalty FROM nodes
        WHERE lexemes @@ ANY(%(shortlist)s::tsquery[]) AND {{within}} AND {{selected}} LIMIT {_SHORTLIST_CAP}
    ),
    strongest AS (
        SELECT ctid FROM (
            SELECT ctid, penalty FROM listed
            UNION ALL
            (
                SELECT ctid, {_PENALTY} FROM nodes
                WHERE (SELECT count(*) FROM listed) = {_SHORTLIST_CAP} AND ctid NOT IN (SELECT ctid FROM listed)
                    AND lexemes @@ ANY(%(strict_shortlist)s::tsquery[]) AND {{within}} AND {{selected}}
                LIMIT {_SHORTLIST_CAP}
            )
        ) shortlisted ORDER BY penalty, ctid LIMIT %(by_terms)s
    ),
    nearest AS (
        SELECT ctid FROM (
            SELECT * FROM reached
            UNION SELECT ctid, distance FROM listed WHERE distance < (SELECT max(distance) FROM reached)
        ) known ORDER BY distance, ctid LIMIT %(by_vector)s
    ),
    sample AS MATERIALIZED (
        SELECT ctid, {_DISTANCE} AS distance, {{selected}} AS is_selected FROM nodes
        WHERE knowledge = ANY(%(bases)s::int[]) ORDER BY id LIMIT {_SAMPLE_ROWS}
    ),
    summary AS (
        SELECT (SELECT count(*) FROM reached) AS found, -avg(distance) AS mean,
               EXISTS (
                   SELECT FROM (
                       SELECT ctid, distance FROM listed UNION ALL SELECT ctid, distance FROM sample WHERE is_selected
                   ) known
                   WHERE distance < (SELECT avg(distance) FROM reached) AND ctid NOT IN (SELECT ctid FROM reached)
               ) AS missed
        FROM sample
    )
    {_RESULT}
"""


@dataclass(frozen=True, slots=True)
class _Reply:
    """`found` counts the nodes whose vectors were scanned, or those that the graph reached."""

    matches: list[Match]
    found: int = 0
    mean_cosine: float = 0.0
    missed: bool = False

    @classmethod
    def of(cls, rows: list[tuple[Any, ...]]) -> Self:
        return cls([Match(*row[:-3]) for row in rows], *(rows[0][-3:] if rows else ()))


@dataclass(frozen=True, slots=True)
class IndexQuery:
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


def search(database: Database, model: str, query: IndexQuery) -> Candidates:
    with database.connection() as connection:
        return _Search(connection, replace(query, selection=query.selection.narrowed(connection))).run(model)


class _Search:
    def __init__(self, connection: Connection, query: IndexQuery) -> None:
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
            return self._candidates(_Reply([]), 0)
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
        if self._rows <= _ALWAYS_SCANNED_ROWS:
            scanned = _Reply.of(self._execute(_SCAN.format(selected=self._indexed()), parameters))
            return self._candidates(scanned, scanned.found)
        probed = None if self._sweep_is_cheaper() else self._by_graph(parameters, wire.dimension(vector))
        return self._candidates(
            probed or self._probe(f"{self._indexed()} ORDER BY {_DISTANCE}, ctid", parameters), self._rows
        )

    def _sweep_is_cheaper(self) -> bool:
        offers = self._query.by_vector * self._statistics.all_nodes / self._rows
        return self._rows <= offers * _ROWS_PER_GRAPH_RESULT

    def _by_graph(self, parameters: Mapping[str, object], dimension: int) -> _Reply | None:
        """None where a sweep must take over: the graph ran short, or it got lost even at its widest."""
        distance = f"{graph.key('embedding', dimension)} <#> {graph.key('%(vector)s::halfvec', dimension)}"
        nearest = f"vector_dims(embedding) = {dimension:d} AND {self._selected()} ORDER BY {distance}"
        reply = self._probe(nearest, parameters)
        if reply.missed:
            reply = self._probe(nearest, parameters, _MOST_BREADTH)
        if reply.found < self._query.by_vector or (reply.missed and self._rows <= _MOST_RESCUED_ROWS):
            return None
        return reply

    def _probe(self, nearest: str, parameters: Mapping[str, object], breadth: int = _BREADTH) -> _Reply:
        """The filter is a scan key of its own, so that the inverted index skips what lies outside it unexamined."""
        statistics = self._statistics
        partial = statistics.nodes < statistics.all_nodes * 0.8
        bases = lexemes.any_of(lexemes.quoted(lexemes.of_base(key)) for key in statistics.bases) if partial else ""
        within = lexemes.all_of([bases, self._query.selection.facet_query])
        share = max(_SHORTLIST_ROWS, 4 * self._query.by_terms) / self._rows
        rows = self._execute(
            _PROBE.format(
                nearest=nearest,
                selected=self._selected(),
                within="lexemes @@ %(within)s::tsquery" if within else "true",
            ),
            {
                **parameters,
                "within": within,
                "shortlist": self._shortlist(share),
                "strict_shortlist": self._shortlist(share / 1000),
            },
            min(max(breadth, self._query.by_vector), _MOST_BREADTH),
        )
        return _Reply.of(rows)

    def _shortlist(self, share: float) -> list[str]:
        return bm25.shortlist(self._terms, share, _MOST_POSTINGS / self._rows)

    def _indexed(self) -> str:
        """The selection, in the form that the narrowest index serves."""
        if self._rows >= self._statistics.nodes / 2:
            return self._selected("knowledge")
        if self._rows == self._query.selection.listed:
            return f"source = ANY(%(sources)s::bigint[]) AND {self._selected()}"
        return f"lexemes @@ %(facets)s::tsquery AND {self._selected()}"

    def _selected(self, base: str = "knowledge + 0") -> str:
        selection = self._query.selection
        facets = "ts_match_vq(lexemes, %(facets)s::tsquery)" if selection.facets else "true"
        return f"{base} = ANY(%(bases)s::int[]) AND {facets} AND {selection.condition}"

    def _candidates(self, reply: _Reply, selected: int) -> Candidates:
        return Candidates(reply.matches, self._idf, self._frequencies, selected, reply.mean_cosine)

    def _read_statistics(self) -> _Statistics:
        selection = self._query.selection
        asked = [*self._query.terms, *(lexeme for group in selection.facets for lexeme in group)]
        [row] = self._execute(_STATISTICS, (selection.knowledge is None, selection.knowledge or [], asked))
        bases, nodes, all_nodes, frequencies = row[4:]
        return _Statistics(IndexState(*row[:4]), bases, nodes, all_nodes, dict(zip(asked, frequencies, strict=True)))

    def _execute(self, statement: str, parameters: Any, breadth: int = _BREADTH) -> list[tuple[Any, ...]]:
        """A pipeline is one round trip and one implicit transaction, with which the settings end."""
        cursor = self._connection.cursor(binary=True)
        cursor.adapters.register_dumper(bytes, wire.PackedDumper)
        with self._connection.pipeline():
            self._connection.execute(_SETTINGS, (str(breadth),), prepare=True)
            cursor.execute(statement, parameters, prepare=True)
        return cursor.fetchall()
