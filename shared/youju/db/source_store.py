"""Writing sources with their nodes, several to a transaction, and reading back what a write can reuse."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from youju.db.connection import Database
from youju.db.index import node_rows, wire
from youju.db.index.node_rows import NodeRow
from youju.db.index.search_index import SearchIndex, join_writers
from youju.db.locked_base import LockedBase
from youju.sources import Conversation, Pairing, Source, Strategy, Unread

_CONTENT = (
    *("kind", "title", "url", "project", "metadata", "created_at", "text", "syntax", "paged"),
    *("strategy", "pairing", "fingerprint", "recipe", "nodes"),
)


@dataclass(frozen=True, slots=True)
class Version:
    """A source as it is to be stored. `turns` holds each message's turn index."""

    source: Source
    strategy: Strategy
    pairing: Pairing
    recipe: int
    fingerprint: bytes
    turns: Sequence[int]
    rows: Sequence[NodeRow]


@dataclass(frozen=True, slots=True)
class Known:
    """What is stored under an id. Without a fingerprint it counts as changed, whatever is written."""

    key: int
    fingerprint: bytes | None
    nodes: int
    origin: str | None
    failed: bool


@dataclass(frozen=True, slots=True)
class Changes:
    """At most one for each id. `confirmed` are unchanged sources whose origin or error is out of date."""

    versions: list[Version] = field(default_factory=list)
    failures: list[Unread] = field(default_factory=list)
    confirmed: list[str] = field(default_factory=list)


class SourceStore:
    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model

    def known(self, knowledge: str, ids: Sequence[str]) -> dict[str, Known]:
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT id, key, CASE WHEN generation = (SELECT generation FROM search_index) THEN fingerprint END,
                       nodes, origin, error IS NOT NULL
                FROM sources WHERE knowledge = (SELECT key FROM knowledge WHERE name = %s) AND id = ANY(%b)
                """,
                (knowledge, list(ids)),
                prepare=False,
            )
            return {source_id: Known(*fields) for source_id, *fields in rows}

    def vectors(self, keys: Sequence[int]) -> dict[bytes, bytes]:
        """The vectors that this model has made for these sources, by the digest of their passage."""
        if not keys:
            return {}
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT passage_digest, halfvec_send(embedding) FROM nodes WHERE source = ANY(ARRAY(
                    SELECT key FROM sources JOIN search_index USING (generation)
                    WHERE key = ANY(%s::bigint[]) AND model = %s
                ))
                """,
                (list(keys), self._model),
                prepare=False,
                binary=True,
            )
            return dict(rows.fetchall())

    def commit(self, knowledge: str, changes: Changes, origin: str | None) -> set[str]:
        """Apply all of the changes or none. Return the ids under which an indexed version was replaced."""
        if not (changes.versions or changes.failures or changes.confirmed):
            return set()
        dimensions = {wire.dimension(row.embedding) for version in changes.versions for row in version.rows}
        for dimension in dimensions:
            SearchIndex(self._database).adopt(self._model, dimension)
        with self._database.transaction() as connection:
            state = join_writers(connection)
            for dimension in dimensions:
                state.require(self._model, dimension)
            base = LockedBase.find_or_create(connection, knowledge, shared=not (changes.failures or changes.confirmed))
            replaced = _store(base, changes.versions, state.generation, origin)
            _mark(base, changes, origin)
            base.save()
        return replaced


def _store(base: LockedBase, versions: Sequence[Version], generation: int, origin: str | None) -> set[str]:
    if not versions:
        return set()
    records = [_record(version) for version in sorted(versions, key=lambda version: version.source.id)]
    stored = base.connection.execute(
        f"""
        INSERT INTO sources (knowledge, generation, origin, id, {", ".join(_CONTENT)})
        SELECT %s, %s, %s, id, {", ".join(_CONTENT)} FROM json_populate_recordset(NULL::sources, %s::json)
        ON CONFLICT (knowledge, id) DO UPDATE
        SET generation = excluded.generation, origin = excluded.origin, error = NULL,
            updated_at = clock_timestamp(), {", ".join(f"{column} = excluded.{column}" for column in _CONTENT)}
        RETURNING id, key, xmax = 0 AS is_new
        """,
        (base.key, generation, origin, json.dumps(records, ensure_ascii=False, default=str)),
    ).fetchall()
    base.count_sources(sum(is_new for _, _, is_new in stored))
    keys = {source_id: key for source_id, key, _ in stored}
    _replace_messages(base, versions, keys)
    replaced = node_rows.replace(base, {keys[version.source.id]: version.rows for version in versions})
    return {source_id for source_id, key in keys.items() if key in replaced}


def _replace_messages(base: LockedBase, versions: Sequence[Version], keys: dict[str, int]) -> None:
    base.connection.execute("DELETE FROM source_messages WHERE source = ANY(%b::bigint[])", (list(keys.values()),))
    messages = [
        (keys[version.source.id], position, turn, message.id, message.role, message.content)
        for version in versions
        if isinstance(version.source, Conversation)
        for position, (message, turn) in enumerate(zip(version.source.messages, version.turns, strict=True))
    ]
    if messages:
        statement = "COPY source_messages (source, position, turn_index, id, role, content) FROM STDIN"
        with base.connection.cursor().copy(statement) as copy:
            for message in messages:
                copy.write_row(message)


def _record(version: Version) -> dict[str, object]:
    source = version.source
    record: dict[str, object] = {
        "id": source.id,
        "title": source.title,
        "strategy": version.strategy,
        "pairing": version.pairing,
        "fingerprint": f"\\x{version.fingerprint.hex()}",
        "recipe": version.recipe,
        "nodes": len(version.rows),
    }
    if isinstance(source, Conversation):
        return record | {
            "kind": "conversation",
            "project": source.project,
            "created_at": source.created_at,
            "metadata": {},
        }
    return record | {
        "kind": "document",
        "url": source.url,
        "metadata": source.metadata,
        "text": source.text,
        "syntax": source.syntax,
        "paged": source.paged,
    }


def _mark(base: LockedBase, changes: Changes, origin: str | None) -> None:
    """Note how the latest write of a source went, and leave its content alone."""
    for unread in changes.failures:
        [(is_new,)] = base.connection.execute(
            """
            INSERT INTO sources (knowledge, id, kind, error, origin) VALUES (%s, %s, %s, %s, %s)
            ON CONFLICT (knowledge, id) DO UPDATE
            SET error = excluded.error, origin = excluded.origin, updated_at = clock_timestamp()
            RETURNING xmax = 0 AS is_new
            """,
            (base.key, unread.id, unread.kind, unread.reason, origin),
        )
        base.count_sources(is_new)
    if changes.confirmed:
        base.connection.execute(
            "UPDATE sources SET error = NULL, origin = %s WHERE knowledge = %s AND id = ANY(%b)",
            (origin, base.key, changes.confirmed),
        )
