"""Chat sessions. The question is stored before any work is done, the answer or failure after. Neither is edited."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from psycopg.types.json import Jsonb

from youju.access import LOCAL, Caller
from youju.db.connection import Database, long_statements
from youju.db.insights.questions import QuestionLog
from youju.db.team.people import LABEL
from youju.db.usage import ADD_USAGE, usage_parameters
from youju.errors import InvalidRequestError, SessionNotFoundError
from youju.sources import Role
from youju.usage import Usage

_TITLE_CHARS = 80
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MADE_BY = "sessions.key_id IS NOT DISTINCT FROM %(key_id)s AND sessions.person_id IS NOT DISTINCT FROM %(person_id)s"
_OWN = f"id = %(id)s AND {_MADE_BY}"
_FORGET_REPEATED = """
    DELETE FROM session_messages WHERE session_id = %(id)s AND exchange = (
        SELECT CASE WHEN content = %(question)s THEN exchange END FROM session_messages
        WHERE session_id = %(id)s AND role = 'user' ORDER BY exchange DESC LIMIT 1
    )
"""
VISIBLE = f"(%(admin)s OR {_MADE_BY})"
"""The condition on `sessions` for those that a caller may read. `visibility` gives its parameters."""


@dataclass(frozen=True, slots=True)
class OpenExchange:
    """A stored question that awaits its answer."""

    session_id: str
    number: int


@dataclass(frozen=True, slots=True)
class Reply:
    """`details` may hold `related`, `claims`, `date_range` and `finish_reason`, as JSON."""

    id: str
    content: str
    status: str
    model: str
    usage: Usage
    references: Sequence[Mapping[str, Any]] = field(default_factory=tuple)
    error: Mapping[str, str] | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PastExchange:
    question: str
    answer: str
    status: str
    request: dict[str, Any]


@dataclass(frozen=True, slots=True)
class SessionMessage:
    id: str
    role: Role
    content: str
    request: dict[str, Any] | None
    status: str | None
    model: str | None
    references: list[dict[str, Any]]
    token_usage: dict[str, Any] | None
    error: dict[str, str] | None
    created_at: datetime
    related: list[dict[str, Any]]
    claims: list[dict[str, Any]]
    finish_reason: str | None
    date_range: dict[str, Any] | None
    feedback: dict[str, str | None] | None


@dataclass(frozen=True, slots=True)
class SessionSummary:
    id: str
    title: str
    key: str
    key_id: str | None
    created_at: datetime
    updated_at: datetime
    person: str | None
    person_id: str | None


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ask(
        self, caller: Caller, session_id: str | None, question: str, request: Mapping[str, Any], retry: bool = False
    ) -> OpenExchange:
        """Store a question, in a new session or in one that this very caller made.

        A `retry` takes the place of the session's last exchange, if that has the same question.
        """
        session = (
            "INSERT INTO sessions (id, key_id, person_id, title) VALUES (%(id)s, %(key_id)s, %(person_id)s, %(title)s)"
            if session_id is None
            else f"UPDATE sessions SET updated_at = now() WHERE {_OWN}"
        )
        parameters = {
            "id": uuid.uuid4() if session_id is None else _uuid(session_id),
            **visibility(caller),
            "title": " ".join(question.split())[:_TITLE_CHARS],
            "question": question,
            "request": Jsonb(request),
        }
        with self._database.transaction() if retry else self._database.connection() as connection:
            # The lock makes a second retry, and an answer still on its way, wait and then see what this one did.
            if retry and connection.execute(f"SELECT FROM sessions WHERE {_OWN} FOR UPDATE", parameters).rowcount:
                connection.execute(_FORGET_REPEATED, parameters)
            row = connection.execute(
                f"""
                WITH session AS ({session} RETURNING id)
                INSERT INTO session_messages (session_id, exchange, role, id, content, request)
                SELECT id, nextval('exchange_numbers'), 'user', gen_random_uuid(), %(question)s, %(request)s
                FROM session RETURNING session_id::text, exchange
                """,
                parameters,
            ).fetchone()
        if row is None:
            raise SessionNotFoundError
        return OpenExchange(*row)

    def answer(self, caller: Caller, exchange: OpenExchange, reply: Reply) -> None:
        """Store the reply and its tokens at once. The tokens count even if the question was deleted meanwhile."""
        with self._database.connection() as connection:
            connection.execute(
                f"""
                WITH spent AS ({ADD_USAGE})
                INSERT INTO session_messages
                    (session_id, exchange, role, id, content, status, model, citations, token_usage, error, details)
                SELECT session_id, exchange, 'assistant', %(id)s::uuid, %(content)s, %(status)s, %(model)s,
                       %(references)s, %(usage)s, %(error)s, %(details)s
                FROM sessions JOIN session_messages ON session_id = sessions.id
                WHERE sessions.id = %(session_id)s::uuid AND exchange = %(exchange)s AND role = 'user'
                FOR KEY SHARE OF sessions, session_messages
                """,
                {
                    **usage_parameters(caller, reply.model, reply.usage),
                    "session_id": exchange.session_id,
                    "exchange": exchange.number,
                    "id": reply.id,
                    "content": reply.content,
                    "status": reply.status,
                    "references": Jsonb(list(reply.references)),
                    "usage": Jsonb({**asdict(reply.usage), "total_tokens": reply.usage.total_tokens}),
                    "error": None if reply.error is None else Jsonb(reply.error),
                    "details": Jsonb(dict(reply.details)),
                },
            )

    def before(self, exchange: OpenExchange, limit: int) -> list[PastExchange]:
        """The latest exchanges that ended without an error, oldest first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT question.content, answer.content, answer.status, coalesce(question.request, '{}')
                FROM session_messages question JOIN session_messages answer USING (session_id, exchange)
                WHERE session_id = %s::uuid AND exchange < %s
                  AND question.role = 'user' AND answer.role = 'assistant' AND answer.error IS NULL
                ORDER BY exchange DESC LIMIT %s
                """,
                (exchange.session_id, exchange.number, limit),
            ).fetchall()
        return [PastExchange(*row) for row in reversed(rows)]

    def messages(self, caller: Caller, session_id: str) -> list[SessionMessage]:
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT m.id::text, role, content, request, status, model, citations, token_usage, error, m.created_at,
                       coalesce(nullif(details->'related', 'null'), '[]'),
                       coalesce(nullif(details->'claims', 'null'), '[]'),
                       details->>'finish_reason', details->'date_range',
                       (SELECT json_build_object('rating', rating, 'comment', comment)
                        FROM ratings WHERE message = m.id)
                FROM sessions JOIN session_messages m ON session_id = sessions.id
                WHERE sessions.id = %(id)s AND {VISIBLE} ORDER BY exchange, role DESC
                """,
                {"id": _uuid(session_id), **visibility(caller)},
            ).fetchall()
        if not rows:
            raise SessionNotFoundError
        return [SessionMessage(*row) for row in rows]

    def page(
        self, cursor: str | None, limit: int, person_id: str | None = None
    ) -> tuple[list[SessionSummary], str | None]:
        """Everyone's sessions or one person's own, the most recently used first, and the cursor of the next page."""
        after = (datetime.max.replace(tzinfo=UTC), uuid.UUID(int=0)) if cursor is None else _position(cursor)
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT s.id::text, title, coalesce(api_keys.name, {LABEL}, %(local)s), key_id, s.created_at,
                       updated_at, {LABEL}, people.id
                FROM sessions s LEFT JOIN api_keys ON api_keys.id = key_id LEFT JOIN people ON people.id = s.person_id
                WHERE (updated_at, s.id) < (%(time)s, %(id)s)
                    {"AND s.person_id = %(person)s AND key_id IS NULL" if person_id else ""}
                ORDER BY updated_at DESC, s.id DESC LIMIT %(limit)s
                """,
                {"local": LOCAL.name, "time": after[0], "id": after[1], "person": person_id, "limit": limit + 1},
            ).fetchall()
        page = [SessionSummary(*row) for row in rows[:limit]]
        if len(rows) <= limit:
            return page, None
        return page, f"{(page[-1].updated_at - _EPOCH) // _MICROSECOND}_{page[-1].id}"

    def delete(self, caller: Caller, session_id: str) -> None:
        with self._database.connection() as connection:
            if not connection.execute(
                f"DELETE FROM sessions WHERE id = %(id)s AND {VISIBLE}", {"id": _uuid(session_id), **visibility(caller)}
            ).rowcount:
                raise SessionNotFoundError

    def prune(self, days: int) -> int:
        """Delete the sessions unused for `days` days, and the log of questions as old. Return the sessions' number."""
        QuestionLog(self._database).prune(days)
        with long_statements(), self._database.connection() as connection:
            query = "DELETE FROM sessions WHERE now() - updated_at > %s * interval '1 day'"
            return connection.execute(query, (days,)).rowcount


def visibility(caller: Caller) -> dict[str, object]:
    return {"admin": caller.is_admin, "key_id": caller.key_id, "person_id": caller.person_id}


def _uuid(session_id: str) -> uuid.UUID:
    try:
        return uuid.UUID(session_id)
    except ValueError:
        raise SessionNotFoundError from None


def _position(cursor: str) -> tuple[datetime, uuid.UUID]:
    try:
        microseconds, session_id = cursor.split("_")
        return _EPOCH + int(microseconds) * _MICROSECOND, uuid.UUID(session_id)
    except (ValueError, OverflowError):
        raise InvalidRequestError("The cursor is not valid. Pass the next_cursor of the previous page.") from None
