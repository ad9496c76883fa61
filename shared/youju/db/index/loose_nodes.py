"""Nodes that are added, read and deleted one by one, as LlamaIndex's interface does, rather than as a whole source.

They are still filed under a base and a source, so that they are listed, counted, searched and moved to a new model.
"""

from collections.abc import Mapping, Sequence

from llama_index.core.schema import BaseNode

from youju.db.connection import Database, long_statements
from youju.db.index import node_rows, wire
from youju.db.index.candidates import Match
from youju.db.index.locked_base import LockedBase
from youju.db.index.node_rows import NodeRow
from youju.db.index.search_index import SearchIndex, join_writers
from youju.db.index.selection import METADATA


class LooseNodes:
    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model

    def add(self, knowledge: str, rows: Sequence[tuple[str, NodeRow]]) -> None:
        """Each row comes with its source's id, and replaces any node of the base that has its own id."""
        dimensions = {wire.dimension(row.embedding) for _, row in rows}
        index = SearchIndex(self._database)
        index.adopt(self._model, min(dimensions))
        with long_statements(), self._database.transaction() as connection:
            state = join_writers(connection)
            for dimension in dimensions:
                state.require_searchable(self._model, dimension)
            base = LockedBase.find_or_create(connection, knowledge)
            ids = list({source_id for source_id, _ in rows})
            created = connection.execute(
                "INSERT INTO sources (knowledge, id, kind) SELECT %s, unnest(%b::text[]), 'document' "
                "ON CONFLICT DO NOTHING",
                (base.key, ids),
            )
            base.count_sources(created.rowcount)
            keys: dict[str, int] = dict(
                connection.execute(
                    "UPDATE sources SET generation = %s WHERE knowledge = %s AND id = ANY(%b) RETURNING id, key",
                    (state.generation, base.key, ids),
                ).fetchall()
            )
            touched = node_rows.delete(base, [row.id for _, row in rows])
            node_rows.insert(base, [(keys[source_id], row) for source_id, row in rows])
            _recount(base, touched | set(keys.values()))
        index.tidy()

    def get(self, condition: str, parameters: Mapping[str, object]) -> list[BaseNode]:
        """With their vectors."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"SELECT halfvec_send(embedding), id, text, {METADATA}, attributes::text FROM nodes "
                f"WHERE {condition} ORDER BY source, ctid",
                parameters,
                binary=True,
            ).fetchall()
        return [Match(*fields).node.model_copy(update={"embedding": wire.floats(vector)}) for vector, *fields in rows]

    def of_source(self, key: int) -> list[BaseNode]:
        return self.get("source = %(key)s", {"key": key})

    def delete(self, condition: str, parameters: Mapping[str, object]) -> None:
        with self._database.connection() as connection:
            query = f"SELECT name FROM knowledge WHERE key IN (SELECT knowledge FROM nodes WHERE {condition})"
            names = [name for (name,) in connection.execute(query, parameters)]
        for name in names:
            with long_statements(), self._database.transaction() as connection:
                if base := LockedBase.find(connection, name):
                    inside = f"knowledge = %(base)s AND {condition}"
                    _recount(base, base.delete_nodes(inside, {**parameters, "base": base.key}))


def _recount(base: LockedBase, keys: set[int]) -> None:
    """These sources' nodes no longer follow from a stored text, so the next write of each must not be passed over."""
    parameters = {"keys": list(keys)}
    base.connection.execute(
        """
        UPDATE sources SET nodes = (SELECT count(*) FROM nodes WHERE source = key), fingerprint = NULL,
                           updated_at = clock_timestamp()
        WHERE key = ANY(%(keys)s::bigint[])
        """,
        parameters,
    )
    base.delete_sources("key = ANY(%(keys)s::bigint[]) AND nodes = 0", parameters)
    base.save()
