"""Listing, reading and deleting knowledge bases and their sources."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from youju.db.connection import Connection, Database, long_statements
from youju.db.cursors import cursor_at, latest_first, position_of
from youju.db.index.locked_base import LockedBase
from youju.db.sources.connectors import exclude_sources
from youju.db.sources.conversations import Conversations
from youju.db.sources.files import Files
from youju.errors import KnowledgeNotFoundError, SourceNotFoundError
from youju.sources import Role, SourceKind, Syntax
from youju.text.names import identifier, storable

TurnKey = tuple[str, str, int]
"""A base's name, a source's id and a turn's index."""

SourceOrder = Literal["id", "title", "updated", "status"]

_INFO = """
    id, kind, title, CASE WHEN error IS NULL THEN 'indexed' ELSE 'failed' END, error, url, project, nodes, updated_at,
    coalesce(created_at, dated_from), warning, error_code,
    (SELECT c.name FROM connectors c JOIN origins o ON o.connector = c.id WHERE o.origin = sources.origin)
"""
_ORDERS: dict[SourceOrder, tuple[str, str]] = {
    "id": ("0", "''"),
    "title": ("0", "left(lower(coalesce(nullif(title, ''), id) COLLATE \"default\"), 100)"),
    "updated": (latest_first("updated_at"), "''"),
    "status": ("(error IS NULL)::int + (error IS NULL AND warning IS NULL)::int", "''"),
}
"""A number and a text to sort by, before the id."""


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
    created_at: datetime | None = None
    warning: str | None = None
    code: str | None = None
    connector: str | None = None


@dataclass(frozen=True, slots=True)
class ConversationMessage:
    id: str
    role: Role
    content: str
    turn_index: int
    created_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class StoredSource:
    info: SourceInfo
    text: str | None
    syntax: Syntax | None
    metadata: dict[str, Any]
    messages: list[ConversationMessage]


class Catalog:
    """Names are taken as `youju.text.names.knowledge_name` returns them."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.conversations = Conversations(database)

    def knowledge(self, names: Sequence[str] | None = None) -> list[KnowledgeInfo]:
        """Every base, or those of the names that exist."""
        with self.database.connection() as connection:
            rows = connection.execute(
                "SELECT name, sources, nodes FROM knowledge WHERE %s OR name = ANY(%b::text[]) ORDER BY name",
                (names is None, list(names or ())),
            )
            return [KnowledgeInfo(*row) for row in rows]

    def require(self, names: Sequence[str]) -> None:
        existing = {base.name for base in self.knowledge(names)}
        if missing := [name for name in names if name not in existing]:
            raise KnowledgeNotFoundError(*missing)

    def name_now(self, name: str, origin: str) -> str:
        """A base's name, or if no base has it any more, that of the renamed one that holds the origin's sources."""
        with self.database.connection() as connection:
            row = connection.execute(
                """
                SELECT name FROM knowledge k
                WHERE name = %(name)s OR EXISTS (SELECT FROM sources WHERE knowledge = k.key AND origin = %(origin)s)
                ORDER BY name <> %(name)s LIMIT 1
                """,
                {"name": name, "origin": origin},
            ).fetchone()
        return row[0] if row else name

    def create(self, name: str) -> None:
        """Make an empty base, unless it exists."""
        with self.database.transaction() as connection:
            LockedBase.find_or_create(connection, name)

    def delete(self, name: str) -> None:
        with long_statements(), self.database.transaction() as connection:
            base = _lock(connection, name)
            _note_deletion(base, "true", {})
            base.delete()
        Files(self.database).sweep()

    def sources(
        self, name: str, cursor: str | None = None, limit: int = 100, *, containing: str = "", order: SourceOrder = "id"
    ) -> tuple[list[SourceInfo], str | None]:
        """One page of those `containing` a text in their id or title, and the cursor of the next."""
        number, text, source_id = position_of(cursor) if cursor else (-(2**63) + 1, "", "")
        keys = "{}, {}::text".format(*_ORDERS[order])
        # By id alone, the index gives the order.
        after = (
            "id > %(id)s ORDER BY id"
            if order == "id"
            else f"({keys}, id) > (%(number)s, %(text)s, %(id)s) ORDER BY 1, 2, id"
        )
        with self.database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT {keys}, {_INFO} FROM sources
                WHERE strpos(lower(id || chr(10) || title COLLATE "default"), lower(%(part)s)) > 0
                    AND knowledge = %(base)s AND {after} LIMIT %(limit)s
                """,
                {"base": _key(connection, name), "part": storable(containing), "limit": limit + 1}
                | {"number": number, "text": text, "id": source_id},
            ).fetchall()
        page = [SourceInfo(*row[2:]) for row in rows[:limit]]
        return page, cursor_at(*rows[limit - 1][:3]) if len(rows) > limit else None

    def source(self, name: str, source_id: str) -> StoredSource:
        with self.database.connection() as connection:
            row = connection.execute(
                f"""
                SELECT text, syntax, metadata, (
                    SELECT json_agg(json_build_array(id, role, content, turn_index, m.created_at) ORDER BY position)
                    FROM source_messages m WHERE source = key
                ), {_INFO}
                FROM sources WHERE knowledge = %s AND id = %s
                """,
                (_key(connection, name), identifier(source_id)),
            ).fetchone()
        if row is None:
            raise SourceNotFoundError(name, source_id)
        text, syntax, metadata, said, *info = row
        messages = [
            ConversationMessage(message_id, role, content, turn, time and datetime.fromisoformat(time))
            for message_id, role, content, turn, time in said or ()
        ]
        return StoredSource(SourceInfo(*info), text, syntax, metadata, messages)

    def turn_messages(self, keys: Iterable[TurnKey]) -> dict[TurnKey, list[ConversationMessage]]:
        """A turn that has been deleted meanwhile has no messages."""
        turns: dict[TurnKey, list[ConversationMessage]] = {key: [] for key in keys}
        if not turns:
            return turns
        with self.database.connection() as connection:
            rows = connection.execute(
                """
                SELECT turn.name, turn.source_id, m.id, m.role, m.content, m.turn_index, m.created_at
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
                message = ConversationMessage(*fields)
                turns[name, source_id, message.turn_index].append(message)
        return turns

    def delete_source(self, name: str, source_id: str) -> None:
        if not self._delete_sources(name, "id = %(id)s", {"id": identifier(source_id)}):
            raise SourceNotFoundError(name, source_id)

    def delete_path(self, name: str, prefix: str) -> int:
        """Delete the sources whose ids start so. Return how many."""
        return self._delete_sources(name, "starts_with(id, %(prefix)s)", {"prefix": identifier(prefix)})

    def delete_origin(self, name: str, origin: str, keep: Iterable[str] = (), *, by_person: bool = False) -> int:
        """Delete the sources that came from one file, except those with the ids to keep. Return how many."""
        condition = "origin = %(origin)s AND id NOT IN (SELECT unnest(%(keep)b::text[]))"
        try:
            return self._delete_sources(name, condition, {"origin": origin, "keep": list(keep)}, by_person)
        except KnowledgeNotFoundError:
            return 0

    def _delete_sources(self, name: str, condition: str, parameters: dict[str, object], by_person: bool = True) -> int:
        with long_statements(), self.database.transaction() as connection:
            base = _lock(connection, name, shared=True)
            if by_person:
                _note_deletion(base, condition, parameters)
                exclude_sources(base, condition, parameters)
            deleted = base.delete_sources(condition, parameters)
            base.save()
        if deleted:
            Files(self.database).sweep()
        return deleted

    def gate_threshold(self) -> float | None:
        with self.database.connection() as connection:
            [(threshold,)] = connection.execute("SELECT gate_threshold FROM search_index")
        return None if threshold is None else float(threshold)

    def save_gate_threshold(self, value: float | None) -> None:
        with self.database.connection() as connection:
            connection.execute("UPDATE search_index SET gate_threshold = %s", (value,))

    def embedding_model(self) -> tuple[str, int] | None:
        """The name and dimension of the model that the stored vectors come from, if there are any."""
        with self.database.connection() as connection:
            return connection.execute(
                "SELECT model, dimension FROM search_index WHERE EXISTS (SELECT FROM knowledge WHERE nodes > 0)"
            ).fetchone()


def _key(connection: Connection, name: str) -> int:
    row = connection.execute("SELECT key FROM knowledge WHERE name = %s", (name,)).fetchone()
    if row is None:
        raise KnowledgeNotFoundError(name)
    return int(row[0])


def _note_deletion(base: LockedBase, condition: str, parameters: dict[str, object]) -> None:
    """From now on, stored answers that rest on these sources are withheld."""
    base.connection.execute(
        f"""
        INSERT INTO deleted_sources (knowledge, id, fingerprint)
        SELECT (SELECT name FROM knowledge WHERE key = %(base)s), id, fingerprint
        FROM sources WHERE knowledge = %(base)s AND {condition}
        """,
        {**parameters, "base": base.key},
    )


def _lock(connection: Connection, name: str, *, shared: bool = False) -> LockedBase:
    if (base := LockedBase.find(connection, name, shared=shared)) is None:
        raise KnowledgeNotFoundError(name)
    return base
