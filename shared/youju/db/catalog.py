"""Listing, reading and deleting knowledge bases and their sources."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from youju.db.connection import Connection, Database
from youju.db.locked_base import LockedBase
from youju.errors import InvalidRequestError, KnowledgeNotFoundError, SourceNotFoundError
from youju.sources import Role, SourceKind
from youju.text.names import identifier

TurnKey = tuple[str, str, int]
"""A base's name, a source's id and a turn's index."""

_INFO = (
    "id, kind, title, CASE WHEN error IS NULL THEN 'indexed' ELSE 'failed' END, error, url, project, nodes, updated_at"
)


@dataclass(frozen=True, slots=True)
class KnowledgeInfo:
    name: str
    sources: int
    nodes: int


@dataclass(frozen=True, slots=True)
class SourceInfo:
    """`failed` tells of the latest write. If `nodes` is not zero, an earlier version is still searched."""

    id: str
    kind: SourceKind
    title: str
    status: Literal["indexed", "failed"]
    error: str | None
    url: str | None
    project: str | None
    nodes: int
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class StoredMessage:
    id: str
    role: Role
    content: str
    turn_index: int


@dataclass(frozen=True, slots=True)
class StoredSource:
    info: SourceInfo
    text: str | None
    metadata: dict[str, Any]
    created_at: datetime | None
    messages: list[StoredMessage]


class Catalog:
    """Names are taken as `youju.text.names.knowledge_name` returns them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def knowledge(self, names: Sequence[str] | None = None) -> list[KnowledgeInfo]:
        """Every base, or those of the names that exist."""
        with self._database.connection() as connection:
            rows = connection.execute(
                "SELECT name, sources, nodes FROM knowledge WHERE %s OR name = ANY(%b::text[]) ORDER BY name",
                (names is None, list(names or ())),
            )
            return [KnowledgeInfo(*row) for row in rows]

    def require(self, names: Sequence[str]) -> None:
        existing = {base.name for base in self.knowledge(names)}
        if missing := [name for name in names if name not in existing]:
            raise KnowledgeNotFoundError(*missing)

    def create(self, name: str) -> None:
        """Make an empty base, unless it exists."""
        with self._database.transaction() as connection:
            LockedBase.find_or_create(connection, name)

    def delete(self, name: str) -> None:
        with self._database.transaction() as connection:
            _lock(connection, name).delete()

    def sources(self, name: str, cursor: str | None = None, limit: int = 100) -> tuple[list[SourceInfo], str | None]:
        """One page, in the order of the ids, and the cursor of the next."""
        after = _after(cursor) if cursor else ""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"SELECT {_INFO} FROM sources WHERE knowledge = %s AND id > %s ORDER BY id LIMIT %s",
                (_key(connection, name), after, limit + 1),
            ).fetchall()
        page = [SourceInfo(*row) for row in rows[:limit]]
        return page, page[-1].id.encode().hex() if len(rows) > limit else None

    def source(self, name: str, source_id: str) -> StoredSource:
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                SELECT text, metadata, created_at, (
                    SELECT json_agg(json_build_array(id, role, content, turn_index) ORDER BY position)
                    FROM source_messages WHERE source = key
                ), {_INFO}
                FROM sources WHERE knowledge = %s AND id = %s
                """,
                (_key(connection, name), identifier(source_id)),
            ).fetchone()
        if row is None:
            raise SourceNotFoundError(name, source_id)
        text, metadata, created_at, messages, *info = row
        return StoredSource(SourceInfo(*info), text, metadata, created_at, [StoredMessage(*m) for m in messages or ()])

    def turn_messages(self, keys: Iterable[TurnKey]) -> dict[TurnKey, list[StoredMessage]]:
        """A turn that has been deleted meanwhile has no messages."""
        turns: dict[TurnKey, list[StoredMessage]] = {key: [] for key in keys}
        if not turns:
            return turns
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT turn.name, turn.source_id, m.id, m.role, m.content, m.turn_index
                FROM unnest(%b::text[], %b::text[], %b::int[]) AS turn (name, source_id, index)
                JOIN source_messages m ON m.turn_index = turn.index AND m.source = (
                    SELECT key FROM sources
                    WHERE id = turn.source_id AND knowledge = (SELECT key FROM knowledge WHERE name = turn.name)
                )
                ORDER BY m.position
                """,
                [list(column) for column in zip(*turns, strict=True)],
            )
            for name, source_id, *fields in rows:
                message = StoredMessage(*fields)
                turns[name, source_id, message.turn_index].append(message)
        return turns

    def delete_source(self, name: str, source_id: str) -> None:
        with self._database.transaction() as connection:
            base = _lock(connection, name)
            if not base.delete_sources("id = %(id)s", {"id": identifier(source_id)}):
                raise SourceNotFoundError(name, source_id)
            base.save()

    def delete_origin(self, name: str, origin: str, keep: Iterable[str] = ()) -> int:
        """Delete the sources that came from one file, except those with the ids to keep. Return how many."""
        with self._database.transaction() as connection:
            if (base := LockedBase.find(connection, name)) is None:
                return 0
            deleted = base.delete_sources(
                "origin = %(origin)s AND id NOT IN (SELECT unnest(%(keep)b::text[]))",
                {"origin": origin, "keep": list(keep)},
            )
            base.save()
            return deleted

    def gate_threshold(self) -> float | None:
        with self._database.connection() as connection:
            [(threshold,)] = connection.execute("SELECT gate_threshold FROM search_index")
        return None if threshold is None else float(threshold)

    def save_gate_threshold(self, value: float | None) -> None:
        with self._database.connection() as connection:
            connection.execute("UPDATE search_index SET gate_threshold = %s", (value,))

    def embedding_model(self) -> tuple[str, int] | None:
        """The name and dimension of the model that the stored vectors come from, if there are any."""
        with self._database.connection() as connection:
            return connection.execute(
                "SELECT model, dimension FROM search_index WHERE EXISTS (SELECT FROM knowledge WHERE nodes > 0)"
            ).fetchone()


def _key(connection: Connection, name: str) -> int:
    row = connection.execute("SELECT key FROM knowledge WHERE name = %s", (name,)).fetchone()
    if row is None:
        raise KnowledgeNotFoundError(name)
    return int(row[0])


def _lock(connection: Connection, name: str) -> LockedBase:
    if (base := LockedBase.find(connection, name)) is None:
        raise KnowledgeNotFoundError(name)
    return base


def _after(cursor: str) -> str:
    try:
        return identifier(bytes.fromhex(cursor).decode())
    except (ValueError, InvalidRequestError):
        raise InvalidRequestError("That cursor is not one of ours. Pass `next_cursor` as it came.") from None
