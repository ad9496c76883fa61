"""The index as a whole: the model that its vectors come from, the HNSW graph over them, and its upkeep."""

import contextlib
from dataclasses import dataclass

import psycopg

from youju.db.connection import Connection, Database, long_statements
from youju.db.index import graph
from youju.errors import EmbeddingMismatchError, SetupError

_MOST_DIMENSIONS = 16_000
_WAIT_FOR_WRITERS = "5s"


@dataclass(frozen=True, slots=True)
class IndexState:
    model: str | None
    dimension: int | None
    generation: int
    complete: bool

    def holds(self, model: str, dimension: int) -> bool:
        return (self.model, self.dimension) == (model, dimension)

    def require(self, model: str, dimension: int | None = None) -> None:
        """Vectors of two models cannot be compared, even where their dimensions agree."""
        if self.model != model or dimension not in (None, self.dimension):
            size = f" ({dimension} dimensions)" if dimension else ""
            raise EmbeddingMismatchError(
                f'The stored vectors come from the embedding model "{self.model}" ({self.dimension} dimensions), but '
                f'"{model}"{size} is configured. Configure the former again, or run `youju knowledge reindex`.'
            )

    def require_searchable(self, model: str, dimension: int) -> None:
        self.require(model, dimension)
        if not self.complete:
            raise EmbeddingMismatchError(
                f'The move to the embedding model "{self.model}" is not finished. Wait for it, or, if it was '
                "interrupted, run `youju knowledge reindex` again."
            )


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._database = database

    def check(self, model: str) -> None:
        """Refuse another model before any work is spent on it. An index without nodes takes any."""
        with self._database.connection() as connection:
            state = _state(connection)
            if state.model != model and _has_nodes(connection):
                state.require(model)

    def require_searchable(self, model: str, dimension: int) -> None:
        """Raise what a search with this model would."""
        with self._database.connection() as connection:
            if _has_nodes(connection):
                _state(connection).require_searchable(model, dimension)

    def adopt(self, model: str, dimension: int, *, replace: bool = False) -> IndexState:
        """Make this the index's model. Over another's nodes that takes `replace`, and searches wait for `complete`."""
        with self._database.connection() as connection:
            if (state := _state(connection)).holds(model, dimension):
                return state
        if not 0 < dimension <= _MOST_DIMENSIONS:
            raise SetupError(f'"{model}" gives {dimension} dimensions. pgvector stores 1 to {_MOST_DIMENSIONS}.')
        with long_statements(), self._database.transaction() as connection:
            if (state := _exclude_writers(connection)).holds(model, dimension):
                return state
            if (occupied := _has_nodes(connection)) and not replace:
                state.require(model, dimension)
            connection.execute("DROP INDEX IF EXISTS nodes_graph")
            connection.execute(
                "UPDATE search_index SET model = %s, dimension = %s, generation = generation + 1, complete = %s",
                (model, dimension, not occupied),
            )
            if not occupied:
                graph.build(connection, dimension)
            return _state(connection)

    def complete(self) -> bool:
        """End a change of model, unless a source has yet to follow. One build of the graph beats many insertions."""
        with long_statements(), self._database.transaction() as connection:
            state = _exclude_writers(connection)
            if state.complete or state.dimension is None:
                return True
            behind = "SELECT FROM sources WHERE nodes > 0 AND generation <> %s LIMIT 1"
            if connection.execute(behind, (state.generation,)).rowcount:
                return False
            graph.build(connection, state.dimension)
            connection.execute("UPDATE search_index SET complete = true")
            return True

    def tidy(self) -> None:
        """Do after a write what autovacuum would do too late, or never on a server that stops with its last client.

        Every search reads the whole of the inverted index's pending list. Statistics are renewed when the table has
        doubled. Both are the owner's privilege, and a user without it leaves them to autovacuum.
        """
        with (
            long_statements(),
            self._database.connection() as connection,
            contextlib.suppress(psycopg.errors.InsufficientPrivilege),
        ):
            _keep_graph_apace(connection)
            [(_, outgrown)] = connection.execute("""
                SELECT gin_clean_pending_list('nodes_lexemes'),
                       pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages + 100
                FROM pg_class WHERE oid = 'nodes'::regclass
            """)
            if outgrown:
                connection.execute("ANALYZE (SKIP_LOCKED) knowledge, sources, source_messages, nodes, frequencies")


def join_writers(connection: Connection) -> IndexState:
    """The state, which then holds until the transaction ends."""
    connection.execute("SELECT pg_advisory_xact_lock_shared(hashtext('youju index'))")
    return _state(connection)


def _keep_graph_apace(connection: Connection) -> None:
    """Writers leave no gap unless they are made to queue. If the graph stays busy, a later write tries again."""
    if graph.is_outgrown(connection):
        with contextlib.suppress(psycopg.errors.LockNotAvailable), connection.transaction():
            connection.execute("SELECT set_config('lock_timeout', %s, true)", (_WAIT_FOR_WRITERS,))
            _exclude_writers(connection)
            graph.raise_effort(connection)


def _exclude_writers(connection: Connection) -> IndexState:
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('youju index'))")
    return _state(connection)


def _state(connection: Connection) -> IndexState:
    [row] = connection.execute("SELECT model, dimension, generation, complete FROM search_index")
    return IndexState(*row)


def _has_nodes(connection: Connection) -> bool:
    return bool(connection.execute("SELECT FROM knowledge WHERE nodes > 0 LIMIT 1").rowcount)
