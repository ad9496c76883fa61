"""What a sync keeps about an origin, which is a connector or an S3 object: who holds it, and how far it has come."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any

from youju.db.connection import Database
from youju.db.index.locked_base import LockedBase


@dataclass(frozen=True, slots=True)
class ItemState:
    """`position` counts the written records of `version`, and `sources` those not skipped. `error` is the first.

    An item without a version is read again, whatever the connector lists. `ids` are the sources that it stands for.
    """

    version: str = ""
    reader: int = 0
    position: int = 0
    sources: int = 0
    failed: int = 0
    error: str | None = None
    finished: bool = False
    ids: Sequence[str] = ()
    notes: Mapping[str, Any] = field(default_factory=dict)

    def is_current(self, version: str) -> bool:
        return self.finished and self.version == version != ""


_FIELDS = [each.name for each in fields(ItemState)]
_COLUMNS = ", ".join(_FIELDS)
_IN_BASE = "knowledge = (SELECT key FROM knowledge WHERE name = %s)"


class Lease:
    """An origin's records while one sync holds it."""

    def __init__(self, database: Database, name: str, holder: uuid.UUID) -> None:
        self._database = database
        self._holder = holder
        self.name = name

    def renew(self, seconds: float) -> bool:
        """False: another sync has taken over, or the origin is gone."""
        with self._database.connection() as connection:
            query = """
                UPDATE origins SET held_until = greatest(held_until, now() + %s * interval '1 second')
                WHERE origin = %s AND holder = %s
            """
            return bool(connection.execute(query, (seconds, self.name, self._holder)).rowcount)

    def save(self, items: Mapping[str, ItemState], *, advanced: bool = False) -> None:
        records = [{"path": path} | {name: getattr(state, name) for name in _FIELDS} for path, state in items.items()]
        with self._database.connection() as connection:
            connection.execute(
                f"""
                WITH held AS (
                    UPDATE origins SET advanced = advanced OR %s WHERE origin = %s AND holder = %s RETURNING origin
                )
                INSERT INTO origin_items (origin, path, {_COLUMNS})
                SELECT held.origin, path, {_COLUMNS} FROM held, json_populate_recordset(NULL::origin_items, %s::json)
                ON CONFLICT (origin, path) DO UPDATE
                SET {", ".join(f"{name} = excluded.{name}" for name in _FIELDS)}
                """,
                (advanced, self.name, self._holder, json.dumps(records)),
            )

    def finish(self, gone: Iterable[str]) -> None:
        """Drop the items that are gone, and all that served to resume."""
        with self._database.transaction() as connection:
            connection.execute("UPDATE origins SET advanced = false WHERE origin = %s", (self.name,))
            connection.execute("DELETE FROM origin_vectors WHERE origin = %s", (self.name,))
            query = "DELETE FROM origin_items WHERE origin = %s AND path IN (SELECT unnest(%b::text[]))"
            connection.execute(query, (self.name, list(gone)))

    def forget(self) -> None:
        with self._database.connection() as connection:
            connection.execute("DELETE FROM origins WHERE origin = %s", (self.name,))

    def vectors(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those of the digests' vectors that an earlier try has saved."""
        with self._database.connection() as connection:
            query = "SELECT digest, vector FROM origin_vectors WHERE origin = %s AND digest = ANY(%b::bytea[])"
            return dict(connection.execute(query, (self.name, list(digests)), binary=True).fetchall())

    def save_vectors(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._database.connection() as connection:
            connection.execute(
                """
                WITH held AS (UPDATE origins SET advanced = true WHERE origin = %s RETURNING origin)
                INSERT INTO origin_vectors SELECT * FROM held, unnest(%b::bytea[], %b::bytea[]) ON CONFLICT DO NOTHING
                """,
                (self.name, list(vectors), list(vectors.values())),
            )


class Origins:
    def __init__(self, database: Database) -> None:
        self._database = database

    def items(self, origin: str) -> dict[str, ItemState]:
        with self._database.connection() as connection:
            rows = connection.execute(f"SELECT path, {_COLUMNS} FROM origin_items WHERE origin = %s", (origin,))
            return {path: ItemState(*state) for path, *state in rows}

    def outdate(self, origin: str) -> None:
        """Have the next sync read every item again."""
        with self._database.connection() as connection:
            connection.execute("UPDATE origin_items SET version = '' WHERE origin = %s", (origin,))

    def take_advance(self, origin: str) -> bool:
        """Whether unfinished work has made progress since this was last asked."""
        with self._database.connection() as connection:
            query = "UPDATE origins SET advanced = false WHERE origin = %s AND advanced"
            return bool(connection.execute(query, (origin,)).rowcount)

    @contextmanager
    def hold(self, origin: str, seconds: float) -> Iterator[Lease | None]:
        """Keep other syncs off the origin, for `seconds` unless renewed. None: another sync holds it.

        A lease that outlasts the invocation excludes others for certain, because Lambda ends the holder first.
        An advisory lock would not: a database restart frees it while its holder goes on writing.
        """
        holder = uuid.uuid4()
        with self._database.connection() as connection:
            taken = connection.execute(
                """
                INSERT INTO origins (origin, holder, held_until) VALUES (%s, %s, now() + %s * interval '1 second')
                ON CONFLICT (origin) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
                WHERE origins.holder IS NULL OR origins.held_until < now()
                """,
                (origin, holder, seconds),
            ).rowcount
        if not taken:
            yield None
            return
        try:
            yield Lease(self._database, origin, holder)
        finally:
            with self._database.connection() as connection:
                query = "UPDATE origins SET holder = NULL, held_until = NULL WHERE origin = %s AND holder = %s"
                connection.execute(query, (origin, holder))

    def sources(self, knowledge: str, origin: str) -> dict[str, bool]:
        """The ids of the origin's sources, each with whether it is an indexed conversation."""
        with self._database.connection() as connection:
            query = f"SELECT id, kind = 'conversation' AND nodes > 0 FROM sources WHERE {_IN_BASE} AND origin = %s"
            return dict(connection.execute(query, (knowledge, origin)).fetchall())

    def documents(self, knowledge: str, origin: str) -> dict[str, str | None]:
        """The ids of the origin's indexed documents, each with its address."""
        with self._database.connection() as connection:
            query = f"SELECT id, url FROM sources WHERE {_IN_BASE} AND origin = %s AND kind = 'document' AND nodes > 0"
            return dict(connection.execute(query, (knowledge, origin)).fetchall())

    def digests(self, knowledge: str, ids: Iterable[str]) -> dict[str, str]:
        """The SHA-256 of each of these documents' texts."""
        with self._database.connection() as connection:
            query = f"""
                SELECT id, encode(sha256(convert_to(text, 'UTF8')), 'hex') FROM sources
                WHERE {_IN_BASE} AND id = ANY(%b::text[]) AND text IS NOT NULL
            """
            return dict(connection.execute(query, (knowledge, list(ids)), prepare=False).fetchall())

    def texts(self, knowledge: str, ids: Iterable[str], most_chars: int) -> dict[str, str]:
        with self._database.connection() as connection:
            query = f"""
                SELECT id, left(text, %s) FROM sources WHERE {_IN_BASE} AND id = ANY(%b::text[]) AND text IS NOT NULL
            """
            return dict(connection.execute(query, (most_chars, knowledge, list(ids)), prepare=False).fetchall())

    def missing(self, knowledge: str, ids: Iterable[str]) -> set[str]:
        """Those of the ids that the base does not have."""
        wanted = set(ids)
        with self._database.connection() as connection:
            query = f"SELECT id FROM sources WHERE {_IN_BASE} AND id = ANY(%b::text[])"
            rows = connection.execute(query, (knowledge, list(wanted)), prepare=False)
            return wanted - {source_id for (source_id,) in rows}

    def unowned_documents(self, knowledge: str, prefix: str) -> list[str]:
        """The ids that start so, of documents that came from no origin."""
        with self._database.connection() as connection:
            query = f"""
                SELECT id FROM sources
                WHERE {_IN_BASE} AND starts_with(id, %s) AND origin IS NULL AND kind = 'document' ORDER BY id
            """
            return [source_id for (source_id,) in connection.execute(query, (knowledge, prefix), prepare=False)]

    def hand_over(self, knowledge: str, ids: Iterable[str], *, owner: str | None, heir: str | None) -> None:
        """Give those of the sources that the origin `owner` still has to the origin `heir`."""
        with self._database.transaction() as connection:
            if base := LockedBase.find(connection, knowledge):
                connection.execute(
                    """
                    UPDATE sources SET origin = %s
                    WHERE knowledge = %s AND id = ANY(%b::text[]) AND origin IS NOT DISTINCT FROM %s
                    """,
                    (heir, base.key, list(ids), owner),
                )
