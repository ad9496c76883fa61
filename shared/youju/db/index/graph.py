"""The HNSW graph over the vectors: what it indexes, and how hard an insertion looks for its neighbours."""

from youju.db.connection import Connection

_MOST_DIMENSIONS = 4_000
_EFFORTS = {0: 64, 50_000: 128, 200_000: 200}
"""`ef_construction` from each number of nodes on.

An insertion that lands in a foreign cluster must search its way out, or no later search finds it. Clusters grow with
the index, and so must that search. In a small index the higher effort would only halve the speed of writing.
"""


def key(vector: str, dimension: int) -> str:
    """The SQL expression that the graph indexes. Beyond HNSW's limit, the leading dimensions stand for the whole."""
    if dimension > _MOST_DIMENSIONS:
        return f"subvector({vector}, 1, {_MOST_DIMENSIONS})::halfvec({_MOST_DIMENSIONS})"
    return f"{vector}::halfvec({dimension:d})"


def build(connection: Connection, dimension: int) -> None:
    """The predicate keeps out an earlier model's deleted rows, which an index build may still see.

    A parallel build needs more shared memory than a container has by default.
    """
    connection.execute("""
        SELECT set_config('max_parallel_maintenance_workers', '0', true), set_config('statement_timeout', '0', true),
               set_config('maintenance_work_mem', greatest(
                   pg_size_bytes(current_setting('maintenance_work_mem')),
                   pg_size_bytes(current_setting('effective_cache_size')) / 4
               ) / 1024 || 'kB', true)
    """)
    connection.execute(
        f"CREATE INDEX nodes_graph ON nodes USING hnsw (({key('embedding', dimension)}) halfvec_ip_ops) "
        f"WITH (m = 16, ef_construction = {_due_effort(connection):d}) WHERE vector_dims(embedding) = {dimension:d}"
    )


def is_outgrown(connection: Connection) -> bool:
    """Whether insertions should try harder than they do, and this user may make them."""
    query = """
        SELECT FROM pg_class, pg_options_to_table(reloptions)
        WHERE oid = to_regclass('nodes_graph') AND pg_has_role(relowner, 'USAGE')
            AND option_name = 'ef_construction' AND option_value::int < %s
    """
    return bool(connection.execute(query, (_due_effort(connection),)).rowcount)


def raise_effort(connection: Connection) -> None:
    """Rebuilds nothing, but needs the index alone for a moment. Searches queue behind the wait, so it is short."""
    connection.execute("SET LOCAL lock_timeout = '200ms'")
    connection.execute(f"ALTER INDEX IF EXISTS nodes_graph SET (ef_construction = {_due_effort(connection):d})")


def _due_effort(connection: Connection) -> int:
    [(nodes,)] = connection.execute("SELECT coalesce(sum(nodes), 0) FROM knowledge")
    return max(effort for least, effort in _EFFORTS.items() if nodes >= least)
