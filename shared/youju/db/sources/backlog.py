"""The sources that an earlier embedding model or chunker indexed, read back whole so that they can be indexed again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from psycopg import Connection
from psycopg.rows import namedtuple_row
from psycopg.types.json import Json

from youju.db.connection import Database, long_statements
from youju.db.index import node_rows, wire
from youju.db.index.locked_base import LockedBase
from youju.db.index.node_rows import NodeRow
from youju.db.index.search_index import join_writers
from youju.sources import Conversation, Document, Message, Pairing, Picture, Source, Strategy

_OUTDATED = "nodes > 0 AND (generation <> (SELECT generation FROM search_index) OR recipe <> %(chunker)s)"
_NEXT_BATCH = f"""
    SELECT *, (
        SELECT json_agg(json_build_array(id, role, content, m.created_at) ORDER BY position)
        FROM source_messages m WHERE source = key
    ) AS messages
    FROM (
        SELECT *, sum(nodes) OVER (ORDER BY id) - nodes AS nodes_before FROM sources
        WHERE knowledge = (SELECT key FROM knowledge WHERE name = %(name)s) AND id > %(after)s AND {_OUTDATED}
        ORDER BY id LIMIT %(nodes)s
    ) page
    WHERE nodes_before < %(nodes)s ORDER BY id
"""
_NEXT_DOCUMENTS = """
    SELECT * FROM sources WHERE key > %s AND kind = 'document' AND recipe IS NOT NULL AND nodes > 0
    ORDER BY key LIMIT 20
"""


@dataclass(frozen=True, slots=True)
class Outdated:
    """`source` is None where the nodes came ready-made."""

    key: int
    updated_at: datetime
    source: Source | None
    strategy: Strategy
    pairing: Pairing


@dataclass(frozen=True, slots=True)
class Renewal:
    """`redacted` is the document to store in place of one that held credentials."""

    outdated: Outdated
    fingerprint: bytes | None
    rows: Sequence[NodeRow]
    redacted: Document | None = None


class Backlog:
    def __init__(self, database: Database, model: str, chunker_version: int) -> None:
        self._database = database
        self._model = model
        self._chunker = chunker_version

    def count(self) -> int:
        with self._database.connection() as connection:
            [(count,)] = connection.execute(
                f"SELECT count(*) FROM sources WHERE {_OUTDATED}", {"chunker": self._chunker}
            )
        return int(count)

    def documents(self) -> Iterator[tuple[int, Document]]:
        """Every document whose text is stored, with its key."""
        after = 0
        while True:
            with self._database.connection() as connection:
                cursor = connection.cursor(row_factory=namedtuple_row)
                rows: list[Any] = cursor.execute(_NEXT_DOCUMENTS, (after,)).fetchall()
            if not rows:
                return
            yield from ((row.key, _document(row)) for row in rows)
            after = rows[-1].key

    def outdate(self, keys: Sequence[int]) -> None:
        for key in keys:
            with self._database.transaction() as connection:
                connection.execute("UPDATE sources SET recipe = 0 WHERE key = %s AND recipe IS NOT NULL", (key,))

    def batches(self, knowledge: str, nodes: int) -> Iterator[list[Outdated]]:
        """A base's outdated sources, as many at a time as have about that many nodes."""
        parameters = {"name": knowledge, "after": "", "chunker": self._chunker, "nodes": nodes}
        while True:
            with self._database.connection() as connection:
                cursor = connection.cursor(row_factory=namedtuple_row)
                rows: list[Any] = cursor.execute(_NEXT_BATCH, parameters).fetchall()
            if not rows:
                return
            yield [Outdated(row.key, row.updated_at, _source(row), row.strategy, row.pairing) for row in rows]
            parameters["after"] = rows[-1].id

    def commit(self, knowledge: str, renewals: Sequence[Renewal]) -> None:
        """Give the sources their new nodes, but for any that was written or deleted meanwhile."""
        with long_statements(), self._database.transaction() as connection:
            state = join_writers(connection)
            for dimension in {wire.dimension(row.embedding) for renewal in renewals for row in renewal.rows}:
                state.require(self._model, dimension)
            if (base := LockedBase.find(connection, knowledge)) is None:
                return
            renewed = {}
            for renewal in renewals:
                old, chunker = renewal.outdated, self._chunker if renewal.outdated.source else None
                if connection.execute(
                    "UPDATE sources SET fingerprint = %s, recipe = %s, generation = %s, nodes = %s "
                    "WHERE key = %s AND updated_at = %s",
                    (renewal.fingerprint, chunker, state.generation, len(renewal.rows), old.key, old.updated_at),
                ).rowcount:
                    renewed[old.key] = renewal.rows
                    if renewal.redacted:
                        _store_redacted(connection, old.key, renewal.redacted)
            node_rows.replace(base, renewed)
            base.save()


def _store_redacted(connection: Connection[Any], key: int, document: Document) -> None:
    pictures = [(picture.digest, picture.alt, picture.start, picture.end) for picture in document.pictures]
    connection.execute(
        """
        UPDATE sources SET text = %s, title = %s, metadata = %s, pictures = %s, scanned_lines = NULL, admins_only = true
        WHERE key = %s
        """,
        (document.text, document.title, Json(document.metadata), Json(pictures) if pictures else None, key),
    )


def _source(row: Any) -> Source | None:
    if row.recipe is None:
        return None
    if row.kind == "document":
        return _document(row)
    messages = tuple(
        Message(message_id, role, content, time and datetime.fromisoformat(time).astimezone(UTC))
        for message_id, role, content, time in row.messages
    )
    return Conversation(row.id, messages, row.title, row.project, row.created_at and row.created_at.astimezone(UTC))


def _document(row: Any) -> Document:
    created_at = row.created_at and row.created_at.astimezone(UTC)
    pictures = tuple(Picture(*fields) for fields in row.pictures or ())
    return Document(
        row.id, row.text, row.title, row.url, row.metadata, row.syntax, row.paged, created_at, pictures=pictures
    )
