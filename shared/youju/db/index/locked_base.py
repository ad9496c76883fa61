"""A knowledge base while a transaction changes it.

A transaction touches one base and takes its locks in one order, so none can deadlock: the base, then the rows of its
sources by id, then the base's counts and with them its term frequencies, which are therefore always exact.
Changes to whole sources share the base, and so go on side by side. Every other change has it alone.
Models do their work before any lock is taken, and searches never wait for one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

from youju.db.connection import Connection
from youju.db.index.lexemes import of_base


class LockedBase:
    def __init__(self, connection: Connection, key: int, nodes: int, length: int) -> None:
        self.connection = connection
        self.key = key
        self._nodes_before, self._length_before = nodes, length
        self._sources_added = self._nodes_added = self._length_added = 0
        self._frequency_changes: Counter[bytes] = Counter()

    @classmethod
    def find(cls, connection: Connection, name: str, *, shared: bool = False) -> Self | None:
        # The first setting frees the locks of a client that has vanished. The others keep the plans that were cached
        # while the tables were small from scanning them when they are large.
        connection.execute(
            f"""
            SELECT set_config('idle_in_transaction_session_timeout', '5min', true),
                   set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
                   pg_advisory_xact_lock{"_shared" if shared else ""}(hashtext('youju base'), hashtext(%s))
            """,
            (name,),
        )
        row = connection.execute("SELECT key, nodes, length FROM knowledge WHERE name = %s", (name,)).fetchone()
        return cls(connection, *row) if row else None

    @classmethod
    def find_or_create(cls, connection: Connection, name: str, *, shared: bool = False) -> Self:
        while (base := cls.find(connection, name, shared=shared)) is None:
            connection.execute("INSERT INTO knowledge (name) VALUES (%s) ON CONFLICT DO NOTHING", (name,))
        return base

    @property
    def average_length(self) -> float:
        """In terms per node, with this transaction's changes."""
        return max(1.0, (self._length_before + self._length_added) / max(1, self._nodes_before + self._nodes_added))

    def count_sources(self, added: int) -> None:
        self._sources_added += added

    def count_node(self, lexemes: Sequence[bytes], length: int) -> None:
        self._frequency_changes.update(lexemes)
        self._nodes_added += 1
        self._length_added += length

    def delete_nodes(self, condition: str, parameters: Mapping[str, object]) -> set[int]:
        """Return the sources that lost any."""
        rows = self.connection.execute(
            f"""
            WITH gone AS (DELETE FROM nodes WHERE {condition} RETURNING source, length, lexemes)
            SELECT count(*), coalesce(sum(length), 0), array_agg(DISTINCT source), NULL FROM gone
            UNION ALL
            SELECT count(*), NULL, NULL, lexeme FROM gone, unnest(tsvector_to_array(lexemes)) lexeme
            WHERE lexeme <> %(own)s GROUP BY lexeme
            """,
            {**parameters, "own": of_base(self.key)},
        )
        touched: set[int] = set()
        for nodes, length, sources, lexeme in rows:
            if lexeme is None:
                self._nodes_added -= nodes
                self._length_added -= length
                touched.update(sources or ())
            else:
                self._frequency_changes[lexeme.encode()] -= nodes
        return touched

    def lock_sources(self, condition: str, parameters: Mapping[str, object]) -> list[int]:
        """Return their keys."""
        rows = self.connection.execute(
            f"SELECT key FROM sources WHERE knowledge = %(base)s AND {condition} ORDER BY id FOR UPDATE",
            {**parameters, "base": self.key},
        )
        return [key for (key,) in rows]

    def delete_sources(self, condition: str, parameters: Mapping[str, object]) -> int:
        if keys := self.lock_sources(condition, parameters):
            self.delete_nodes("source = ANY(%(keys)s::bigint[])", {"keys": keys})
            self.connection.execute("DELETE FROM sources WHERE key = ANY(%s::bigint[])", (keys,))
            self.count_sources(-len(keys))
        return len(keys)

    def delete(self) -> None:
        self.connection.execute("SET LOCAL enable_seqscan = on")
        self.connection.execute("DELETE FROM frequencies WHERE knowledge = %s", (self.key,))
        self.connection.execute("SET LOCAL enable_seqscan = off")
        self.connection.execute("DELETE FROM knowledge WHERE key = %s", (self.key,))

    def save(self) -> None:
        """Write the counts. The last step before the commit."""
        changes = sorted(change for change in self._frequency_changes.items() if change[1])
        self.connection.execute(
            "UPDATE knowledge SET sources = sources + %s, nodes = nodes + %s, length = length + %s WHERE key = %s",
            (self._sources_added, self._nodes_added, self._length_added, self.key),
        )
        unused = self.connection.execute(
            """
            WITH changed AS (
                INSERT INTO frequencies (knowledge, lexeme, nodes)
                SELECT %(base)s, * FROM unnest(string_to_array(%(lexemes)s, E'\\n'), %(changes)s::int[])
                ON CONFLICT (lexeme, knowledge) DO UPDATE SET nodes = frequencies.nodes + excluded.nodes
                RETURNING lexeme, nodes
            )
            SELECT lexeme FROM changed WHERE nodes = 0
            """,
            {
                "base": self.key,
                # Joined here because the driver adapts a list of many thousand items slowly.
                "lexemes": b"\n".join(lexeme for lexeme, _ in changes).decode(),
                "changes": "{" + ",".join(str(change) for _, change in changes) + "}",
            },
        ).fetchall()
        if unused:
            self.connection.execute(
                "DELETE FROM frequencies WHERE knowledge = %s AND lexeme = ANY(%b)",
                (self.key, [lexeme for (lexeme,) in unused]),
            )
