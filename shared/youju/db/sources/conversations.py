"""Browsing the imported conversations by time and project."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from youju.db.connection import Database
from youju.db.cursors import cursor_at, latest_first, position_of
from youju.db.index.lexemes import of_facet
from youju.text.names import storable

_CHOSEN = """
    s.kind = 'conversation' AND s.nodes > 0 AND s.knowledge = ANY(ARRAY(
        SELECT key FROM knowledge WHERE %(names)s::text[] IS NULL OR name = ANY(%(names)s::text[])
    ))
"""
_PLACE = latest_first("dated_until")
_TIME = "coalesce(m.created_at, s.created_at)"
_IN_RANGE = f"""
    m.source = s.key AND (%(after)s::timestamptz IS NULL OR {_TIME} >= %(after)s)
        AND (%(before)s::timestamptz IS NULL OR {_TIME} < %(before)s)
"""
# Only a conversation that spans the whole range can have no message in it.
_PAGE = f"""
    SELECT s.name, s.id, s.title, s.project, coalesce(s.created_at, s.dated_from), s.dated_until,
           (SELECT max(turn_index) + 1 FROM source_messages WHERE source = s.key), active.indexes, active.time, s.place
    FROM (
        SELECT s.key, id, title, project, created_at, dated_from, dated_until, name, {_PLACE} AS place
        FROM sources s JOIN knowledge k ON k.key = s.knowledge
        WHERE {_CHOSEN} AND (%(project)s::text IS NULL OR project = %(project)s)
            AND (%(after)s::timestamptz IS NULL OR dated_until >= %(after)s)
            AND (%(before)s::timestamptz IS NULL OR dated_from < %(before)s)
            AND (
                (dated_from < %(after)s AND dated_until >= %(before)s) IS NOT TRUE
                OR (SELECT true FROM source_messages m WHERE {_IN_RANGE} LIMIT 1)
            )
            AND ({_PLACE}, k.name, s.id) > (%(place)s::bigint, %(name)s, %(id)s)
        ORDER BY place, k.name, s.id LIMIT %(limit)s
    ) s, LATERAL (
        SELECT array_agg(DISTINCT turn_index) AS indexes, max({_TIME}) AS time FROM source_messages m WHERE {_IN_RANGE}
    ) active
    ORDER BY s.place, s.name, s.id
"""


@dataclass(frozen=True, slots=True)
class ConversationInfo:
    """`turn_indexes` are the turns with a message in the range that was asked for, and `active_at` the last of them."""

    knowledge: str
    source_id: str
    title: str
    project: str | None
    created_at: datetime | None
    last_message_at: datetime | None
    turns: int
    turn_indexes: list[int]
    active_at: datetime | None


class Conversations:
    """`knowledge` names the bases to look in, and None stands for all."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def exist(self, knowledge: Sequence[str] | None) -> bool:
        """Told by the index's counts, since every question asks this."""
        with self._database.connection() as connection:
            found = connection.execute(
                "SELECT FROM frequencies f JOIN knowledge k ON k.key = f.knowledge "
                "WHERE lexeme = ANY(%b::text[]) AND f.nodes > 0 AND (%s OR name = ANY(%b::text[])) LIMIT 1",
                ([of_facet("kind", kind) for kind in ("turn", "message")], knowledge is None, [*(knowledge or ())]),
            )
            return bool(found.rowcount)

    def projects(self, knowledge: Sequence[str] | None) -> list[str]:
        """The latest first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"SELECT project FROM sources s WHERE {_CHOSEN} AND project IS NOT NULL "
                "GROUP BY project ORDER BY max(dated_until) DESC NULLS LAST, project",
                {"names": None if knowledge is None else list(knowledge)},
            )
            return [project for (project,) in rows]

    def list(
        self,
        knowledge: Sequence[str] | None,
        *,
        project: str | None = None,
        after: datetime | None = None,
        before: datetime | None = None,
        cursor: str | None = None,
        limit: int = 100,
    ) -> tuple[list[ConversationInfo], str | None]:
        """One page of those with a message in the range, the latest first, and the cursor of the next.

        A message without a time of its own has its conversation's.
        """
        place, name, source_id = position_of(cursor) if cursor else (-(2**63) + 1, "", "")
        parameters = {
            "names": None if knowledge is None else list(knowledge),
            "project": project and storable(project),
            "after": after,
            "before": before,
            "place": place,
            "name": name,
            "id": source_id,
            "limit": limit + 1,
        }
        with self._database.connection() as connection:
            rows = connection.execute(_PAGE, parameters, prepare=False).fetchall()
        page = [ConversationInfo(*row[:-1]) for row in rows[:limit]]
        return page, cursor_at(rows[limit - 1][-1], *rows[limit - 1][:2]) if len(rows) > limit else None
