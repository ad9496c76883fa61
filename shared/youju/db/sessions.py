"""Chat sessions. The question is stored before any work is done, the answer or failure after. Neither is edited."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from operator import itemgetter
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
_PLACE = itemgetter("knowledge", "source_id")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
MADE_BY = "sessions.key_id IS NOT DISTINCT FROM %(key_id)s AND sessions.person_id IS NOT DISTINCT FROM %(person_id)s"
_REPEATED = """
    SELECT CASE WHEN content = %(question)s THEN coalesce(retry_of, exchange) END FROM session_messages
    WHERE %(retry)s AND session_id = %(id)s AND role = 'user' ORDER BY exchange DESC LIMIT 1
"""
# Of the attempts at one question, the latest with a whole answer stands for all, or else the latest.
_EXCHANGES = """(
    SELECT DISTINCT ON (position) coalesce(q.retry_of, q.exchange) AS position, q.id AS question, a.id AS answer
    FROM session_messages q LEFT JOIN session_messages a
        ON (a.session_id, a.exchange, a.role) = (q.session_id, q.exchange, 'assistant')
    WHERE q.session_id = %(id)s AND q.role = 'user'
    ORDER BY position, a.id IS NOT NULL AND a.error IS NULL DESC, q.exchange DESC
) exchanges JOIN session_messages q ON q.id = question LEFT JOIN session_messages a ON a.id = answer"""
_FORGET_EARLIER_ATTEMPTS = """
    DELETE FROM session_messages WHERE id IN (
        SELECT id FROM session_messages WHERE session_id = %(id)s AND exchange IN (
            SELECT exchange FROM session_messages
            WHERE session_id = %(id)s AND %(first)s IN (exchange, retry_of) AND exchange < %(exchange)s
            EXCEPT SELECT exchange FROM session_messages JOIN ratings ON message = id WHERE session_id = %(id)s
        ) FOR UPDATE SKIP LOCKED
    )
"""
_SHOWN = "coalesce(a.details->'shown', '[]')"
# An answer rests on what it cites or offers. One that cites nothing may tell of anything that its model was shown.
_GROUNDS = f"""(
    CASE WHEN a.citations = '[]' THEN {_SHOWN} ELSE a.citations END
    || coalesce(nullif(a.details->'related', 'null'), '[]')
)"""
_ANY_CLOSED = """(NOT %(admin)s AND EXISTS (
    SELECT FROM jsonb_to_recordset({}) AS used (knowledge text, source_id text)
    LEFT JOIN knowledge base ON base.name = used.knowledge AND coalesce(base.name = ANY(%(bases)s::text[]), true)
    WHERE used.knowledge <> '' AND (base.key IS NULL OR EXISTS (
        SELECT FROM deleted_sources gone
        WHERE gone.knowledge = used.knowledge AND gone.deleted_at > q.created_at
          AND (gone.id = used.source_id OR (
              split_part(gone.id, '/', -1) = split_part(used.source_id, '/', -1)
              AND NOT EXISTS (SELECT FROM sources s WHERE (s.knowledge, s.id) = (base.key, used.source_id))
          ))
          AND NOT EXISTS (
              SELECT FROM sources s WHERE (s.knowledge, s.id, s.fingerprint) = (base.key, gone.id, gone.fingerprint)
          )
    ))
))"""
"""Whether a list names a base that is closed to the caller, or a source that was deleted and not put back as it was.

A file that has left its path counts as deleted once a file of its name is, since it may have moved there.
"""
_WITHHELD = _ANY_CLOSED.format(_GROUNDS)
VISIBLE = f"(%(admin)s OR {MADE_BY})"
"""The condition on `sessions` for those that a caller may read. `visibility` gives its parameters."""


@dataclass(frozen=True, slots=True)
class OpenExchange:
    """A stored question that awaits its answer."""

    caller: Caller
    session_id: str
    number: int
    retry_of: int | None
    has_attachments: bool


@dataclass(frozen=True, slots=True)
class Reply:
    """`details` may hold `related`, `claims`, `steps`, `date_range` and `finish_reason`, as JSON.

    `shown` has the base and id of each source that a model was shown, with the `grounds` of its history.
    """

    id: str
    content: str
    status: str
    model: str
    usage: Usage
    references: Sequence[Mapping[str, Any]] = field(default_factory=tuple)
    error: Mapping[str, str] | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    shown: Collection[tuple[str, str]] = ()


@dataclass(frozen=True, slots=True)
class PastExchange:
    question: str
    answer: str
    status: str
    request: dict[str, Any]
    references: list[dict[str, Any]]
    answered_at: datetime
    grounds: list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class SessionMessage:
    id: str
    role: Role
    content: str
    created_at: datetime
    request: dict[str, Any] | None = None
    status: str | None = None
    model: str | None = None
    token_usage: dict[str, Any] | None = None
    error: dict[str, str] | None = None
    finish_reason: str | None = None
    date_range: dict[str, Any] | None = None
    feedback: dict[str, str | None] | None = None
    references: list[dict[str, Any]] = field(default_factory=list)
    related: list[dict[str, Any]] = field(default_factory=list)
    claims: list[dict[str, Any]] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    withheld: bool = False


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
    assistant: str | None


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ask(
        self, caller: Caller, session_id: str | None, question: str, request: Mapping[str, Any], retry: bool = False
    ) -> OpenExchange:
        """Store a question, in a new session or in one that this very caller made.

        A `retry` of the session's last question takes that exchange's place once its own answer is whole.
        """
        session = (
            "INSERT INTO sessions (id, key_id, person_id, title, assistant)"
            " VALUES (%(id)s, %(key_id)s, %(person_id)s, %(title)s, %(assistant)s)"
            if session_id is None
            else f"UPDATE sessions SET updated_at = now(), assistant = %(assistant)s WHERE id = %(id)s AND {MADE_BY}"
        )
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                WITH session AS ({session} RETURNING id)
                INSERT INTO session_messages (session_id, exchange, role, id, content, request, retry_of)
                SELECT id, nextval('exchange_numbers'), 'user', gen_random_uuid(), %(question)s, %(request)s,
                       ({_REPEATED})
                FROM session
                RETURNING session_id::text, exchange, retry_of,
                          EXISTS (SELECT FROM attachments WHERE session_id = %(id)s)
                """,
                {
                    "id": uuid.uuid4() if session_id is None else session_uuid(session_id),
                    **visibility(caller),
                    "title": " ".join(question.split())[:_TITLE_CHARS],
                    "assistant": request.get("assistant"),
                    "question": question,
                    # The asker can read the request back, and an assistant's instructions are for admins.
                    "request": Jsonb({name: value for name, value in request.items() if name != "instructions"}),
                    "retry": retry,
                },
            ).fetchone()
        if row is None:
            raise SessionNotFoundError
        return OpenExchange(caller, *row)

    def answer(self, caller: Caller, exchange: OpenExchange, reply: Reply) -> None:
        """Store the reply and its tokens at once. The tokens count even if the question was deleted meanwhile."""
        shown = [{"knowledge": base, "source_id": source_id} for base, source_id in dict.fromkeys(reply.shown)]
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
                    "details": Jsonb({**reply.details, "shown": shown}),
                },
            )
            if exchange.retry_of is not None and reply.error is None:
                # A rated attempt stays, for the insights.
                place = {"id": exchange.session_id, "first": exchange.retry_of, "exchange": exchange.number}
                connection.execute(_FORGET_EARLIER_ATTEMPTS, place)

    def before(self, exchange: OpenExchange, limit: int) -> list[PastExchange]:
        """The latest exchanges that ended without an error and are not withheld from the asker, oldest first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT q.content, a.content, a.status, coalesce(q.request, '{{}}'), a.citations, a.created_at,
                       {_GROUNDS}
                FROM {_EXCHANGES} WHERE position < %(position)s AND a.id IS NOT NULL AND a.error IS NULL
                    AND NOT {_WITHHELD}
                ORDER BY position DESC LIMIT %(limit)s
                """,
                {"id": exchange.session_id, "position": exchange.retry_of or exchange.number, "limit": limit}
                | visibility(exchange.caller),
            ).fetchall()
        return [
            PastExchange(question, answer, status, request, references, answered_at, list(map(_PLACE, grounds)))
            for question, answer, status, request, references, answered_at, grounds in reversed(rows)
        ]

    def messages(self, caller: Caller, session_id: str) -> list[SessionMessage]:
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT q.id::text, q.content, q.created_at, q.request, {_WITHHELD}, {_ANY_CLOSED.format(_SHOWN)},
                       a.id::text, a.content, a.created_at, a.status, a.model, a.token_usage, a.error, a.citations,
                       a.details, (SELECT json_build_object('rating', rating, 'comment', comment)
                                   FROM ratings WHERE message = a.id AND (by_asker OR %(admin)s))
                FROM sessions, {_EXCHANGES} WHERE sessions.id = %(id)s AND {VISIBLE} ORDER BY position
                """,
                {"id": session_uuid(session_id), **visibility(caller)},
            ).fetchall()
        if not rows:
            raise SessionNotFoundError
        messages = []
        for question_id, question, asked_at, request, withheld, steps_withheld, *answer in rows:
            messages.append(SessionMessage(question_id, "user", question, asked_at, request))
            if answer[0]:
                messages.append(_answer(answer, withheld, steps_withheld))
        return messages

    def is_own(self, caller: Caller, session_id: str) -> bool:
        with self._database.connection() as connection:
            query = f"SELECT FROM sessions WHERE id = %(id)s AND {MADE_BY}"
            return connection.execute(query, {"id": session_uuid(session_id), **visibility(caller)}).rowcount > 0

    def page(
        self, cursor: str | None, limit: int, person_id: str | None = None
    ) -> tuple[list[SessionSummary], str | None]:
        """Everyone's sessions or one person's own, the most recently used first, and the cursor of the next page."""
        after = (datetime.max.replace(tzinfo=UTC), uuid.UUID(int=0)) if cursor is None else _position(cursor)
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT s.id::text, title, coalesce(api_keys.name, {LABEL}, %(local)s), key_id, s.created_at,
                       updated_at, {LABEL}, people.id, s.assistant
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
            query = f"DELETE FROM sessions WHERE id = %(id)s AND {VISIBLE}"
            if not connection.execute(query, {"id": session_uuid(session_id), **visibility(caller)}).rowcount:
                raise SessionNotFoundError

    def prune(self, days: int) -> int:
        """Delete the sessions unused for `days` days, and the log of questions as old. Return the sessions' number."""
        QuestionLog(self._database).prune(days)
        with long_statements(), self._database.connection() as connection:
            query = "DELETE FROM sessions WHERE now() - updated_at > %s * interval '1 day'"
            deleted = connection.execute(query, (days,)).rowcount
            connection.execute(
                "DELETE FROM attachments WHERE session_id IS NULL AND uploaded_at < now() - interval '1 day'"
            )
            oldest = "SELECT coalesce(min(created_at), now()) FROM sessions"
            connection.execute(f"DELETE FROM deleted_sources WHERE deleted_at < ({oldest})")
        return deleted


def visibility(caller: Caller) -> dict[str, object]:
    bases = None if caller.knowledge is None else list(caller.knowledge)
    return {"admin": caller.is_admin, "key_id": caller.key_id, "person_id": caller.person_id, "bases": bases}


def _answer(row: Sequence[Any], withheld: bool, steps_withheld: bool) -> SessionMessage:
    message_id, content, created_at, status, model, usage, error, references, details, feedback = row
    ending = {name: details.get(name) for name in ("finish_reason", "date_range")}
    bare = SessionMessage(
        message_id, "assistant", "", created_at, None, status, model, usage, error, feedback=feedback, **ending
    )
    if withheld:
        return replace(bare, withheld=True)
    related, claims, steps = (details.get(name) or [] for name in ("related", "claims", "steps"))
    steps = [] if steps_withheld else steps
    return replace(bare, content=content, references=references, related=related, claims=claims, steps=steps)


def session_uuid(session_id: str) -> uuid.UUID:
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
