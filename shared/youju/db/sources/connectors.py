"""Connectors: what each follows, and how its latest sync went."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from youju.db.connection import Database
from youju.db.index.locked_base import LockedBase

ConnectorType = Literal["folder", "git", "site", "history"]
State = Literal["running", "ok", "failed", "cancelled", "held"]


@dataclass(frozen=True, slots=True)
class Spec:
    """`target` holds no credentials, so it may be shown. `token` is encrypted, except on its way in."""

    type: ConnectorType
    target: str
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    branch: str | None = None
    base_url: str | None = None
    every_seconds: int | None = None
    username: str | None = None
    token: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class SyncCounts:
    """`done` and `total` count files or pages, `embedded` passages, `redactions` credentials, and the rest sources.

    `problems` has the first few sentences on what could not be read.
    """

    done: int = 0
    total: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0
    deleted: int = 0
    held: int = 0
    taken_over: int = 0
    embedded: int = 0
    redactions: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ConnectorRecord:
    """`is_leased` tells a sync that is under way from one that was interrupted, whose `state` is `running` too.

    `excluded_sources` were deleted by hand. While it is `accepting`, its sync is not held.
    """

    id: UUID
    knowledge: str
    name: str
    state: State
    requested: bool
    is_leased: bool
    is_due: bool
    cancelling: bool
    accepting: bool
    excluded_sources: list[str]
    error: str | None
    error_code: str | None
    bookmark: str | None
    last_synced_at: datetime | None
    report: SyncCounts
    spec: Spec

    @property
    def origin(self) -> str:
        return origin_of(self.id)

    @property
    def awaits_sync(self) -> bool:
        return self.requested or (self.state == "running" and not self.is_leased)


def origin_of(connector: UUID) -> str:
    return f"connector:{connector}"


def exclude_sources(base: LockedBase, condition: str, parameters: Mapping[str, object]) -> None:
    """Before a person deletes these sources: have their connectors leave them out from now on."""
    base.connection.execute(
        f"""
        UPDATE connectors
        SET excluded_sources = ARRAY(SELECT DISTINCT unnest(excluded_sources || ids) ORDER BY 1),
            excluded_digests = excluded_digests || digests
        FROM origins JOIN (
            SELECT origin, array_agg(id) AS ids,
                   jsonb_object_agg(id, encode(sha256(convert_to(text, 'UTF8')), 'hex')) AS digests
            FROM sources WHERE knowledge = %(base)s AND starts_with(origin, 'connector:') AND {condition}
            GROUP BY origin
        ) deleted USING (origin)
        WHERE origins.connector = connectors.id
        """,
        {**parameters, "base": base.key},
    )


_SPEC = [each.name for each in fields(Spec)]
_SELECT = f"""
    SELECT id, knowledge.name, connectors.name, state, requested, coalesce(held_until > now(), false),
           coalesce(ended_at + every_seconds * interval '1 second' <= now(), false),
           cancelling, accepting, excluded_sources, error, error_code, bookmark, last_synced_at,
           report, {", ".join(_SPEC)}
    FROM connectors JOIN knowledge ON knowledge.key = connectors.knowledge JOIN origins ON origins.connector = id
"""


class Connectors:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, knowledge: str | None = None) -> list[ConnectorRecord]:
        return self._select("%s OR knowledge.name = %s", knowledge is None, knowledge)

    def get(self, connector: UUID) -> ConnectorRecord | None:
        return next(iter(self._select("id = %s", connector)), None)

    def create(self, knowledge: str, name: str, spec: Spec) -> UUID | None:
        """Also makes the base. None: the name is taken."""
        with self._database.transaction() as connection:
            base = LockedBase.find_or_create(connection, knowledge, shared=True)
            row = connection.execute(
                f"""
                INSERT INTO connectors (knowledge, name, {", ".join(_SPEC)})
                VALUES (%s, %s{", %s" * len(_SPEC)}) ON CONFLICT DO NOTHING RETURNING id
                """,
                (base.key, name, *asdict(spec).values()),
            ).fetchone()
            if row is None:
                return None
            connector: UUID = row[0]
            query = "INSERT INTO origins (origin, connector) VALUES (%s, %s)"
            connection.execute(query, (origin_of(connector), connector))
            return connector

    def change(self, connector: UUID, spec: Spec) -> None:
        self._update(connector, ", ".join(f"{name} = %s" for name in _SPEC), *asdict(spec).values())

    def excluded_sources(self, origin: str) -> dict[str, str | None]:
        """Their ids, each document's with the digest of its text."""
        with self._database.connection() as connection:
            query = """
                SELECT source, excluded_digests ->> source
                FROM connectors JOIN origins ON connector = id, unnest(excluded_sources) source WHERE origin = %s
            """
            return dict(connection.execute(query, (origin,)).fetchall())

    def exclude(self, origin: str, source_id: str, digest: str) -> None:
        with self._database.connection() as connection:
            query = """
                UPDATE connectors
                SET excluded_sources = ARRAY(SELECT DISTINCT unnest(excluded_sources || %(id)s::text) ORDER BY 1),
                    excluded_digests = excluded_digests || jsonb_build_object(%(id)s::text, %(digest)s::text)
                FROM origins WHERE connector = id AND origin = %(origin)s
            """
            connection.execute(query, {"origin": origin, "id": source_id, "digest": digest})

    def restore_sources(self, connector: UUID, ids: Sequence[str]) -> None:
        """Stop excluding them, and have the items read again that may hold them."""
        with self._database.connection() as connection:
            connection.execute(
                """
                WITH outdated AS (
                    UPDATE origin_items SET version = ''
                    WHERE origin = %(origin)s AND (position > sources OR ids && %(ids)s::text[])
                )
                UPDATE connectors SET excluded_sources = ARRAY(
                    SELECT unnest(excluded_sources) EXCEPT SELECT unnest(%(ids)s::text[]) ORDER BY 1
                ), excluded_digests = (
                    SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(excluded_digests)
                    WHERE value NOT IN (
                        SELECT value FROM jsonb_each(excluded_digests) WHERE key = ANY(%(ids)s::text[])
                    )
                )
                WHERE id = %(id)s
                """,
                {"id": connector, "origin": origin_of(connector), "ids": list(ids)},
            )

    def accept(self, connector: UUID) -> None:
        self._update(connector, "accepting = true")

    def delete(self, connector: UUID) -> None:
        with self._database.connection() as connection:
            connection.execute("DELETE FROM connectors WHERE id = %s", (connector,))

    def request(self, connector: UUID) -> None:
        self._update(connector, "requested = true")

    def cancel(self, connector: UUID) -> None:
        """A sync that is under way learns of it with its next report. One that is only awaited ends here."""
        self._update(
            connector,
            """
            requested = false, accepting = false, cancelling = true, ended_at = now(), state = CASE
                WHEN EXISTS (SELECT FROM origins WHERE connector = id AND held_until > now()) AND state = 'running'
                THEN state WHEN requested OR state = 'running' THEN 'cancelled' ELSE state
            END
            """,
        )

    def start(self, connector: UUID, report: SyncCounts) -> None:
        changes = "state = 'running', requested = false, cancelling = false, error = NULL, bookmark = NULL, report = %s"
        self._update(connector, changes, json.dumps(asdict(report)))

    def report(self, connector: UUID, report: SyncCounts) -> bool:
        """Whether the sync should go on."""
        with self._database.connection() as connection:
            query = "UPDATE connectors SET report = %s WHERE id = %s RETURNING NOT cancelling"
            row = connection.execute(query, (json.dumps(asdict(report)), connector)).fetchone()
        return bool(row and row[0])

    def end(
        self,
        connector: UUID,
        state: State,
        report: SyncCounts,
        error: str | None,
        code: str | None,
        bookmark: str | None,
    ) -> None:
        self._update(
            connector,
            """
            state = %s, report = %s, error = %s, error_code = %s, bookmark = %s, ended_at = now(),
            accepting = accepting AND requested,
            last_synced_at = CASE WHEN %s THEN now() ELSE last_synced_at END
            """,
            *(state, json.dumps(asdict(report)), error, code, bookmark, state == "ok"),
        )

    def _update(self, connector: UUID, changes: str, *values: object) -> None:
        with self._database.connection() as connection:
            connection.execute(f"UPDATE connectors SET {changes} WHERE id = %s", (*values, connector))

    def _select(self, condition: str, *values: object) -> list[ConnectorRecord]:
        with self._database.connection() as connection:
            rows = connection.execute(f"{_SELECT} WHERE {condition} ORDER BY 2, 3", values).fetchall()
        records = []
        for row in rows:
            *own, report = row[: -len(_SPEC)]
            parts: list[Any] = [*own, SyncCounts(**report), Spec(*row[-len(_SPEC) :])]
            records.append(ConnectorRecord(*parts))
        return records
