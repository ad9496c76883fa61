"""API keys, and the rates that they are held to."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from youju.access import ANY_ORIGIN, Caller, KeyRole, Person, web_origin
from youju.db.connection import Connection, Database
from youju.db.team.assistants import Assistants
from youju.db.team.people import PERSON, digest, person
from youju.errors import InvalidRequestError, RateLimitedError, UnauthorizedError
from youju.text.names import identifier, knowledge_name

MAX_PERSONAL_KEYS = 20
PERSONAL_KEY_DAYS = 30
"""Only a sign-in tells Youju that someone has left a group or the company, so their keys pause without one."""

PUBLIC_KEY_LIMITS = {"requests_per_minute": 300, "daily_tokens": 200_000, "visitor_requests_per_minute": 20}
"""Every visitor of a site can read a key with origins, so it has these unless it is given others."""

_RIGHTS = f"role, knowledge, origins, read_sources, {', '.join(PUBLIC_KEY_LIMITS)}, assistant, attachments"
_CALLER = f"api_keys.id, api_keys.name, {_RIGHTS}, {PERSON}"
_WITH_OWNERS = "api_keys LEFT JOIN people ON people.id = person_id"
_COUNT = """
    window_requests = CASE WHEN counted.window_started_at > now() - interval '1 minute'
                           THEN counted.window_requests + 1 ELSE 1 END,
    window_started_at = CASE WHEN counted.window_started_at > now() - interval '1 minute'
                             THEN counted.window_started_at ELSE now() END
"""
_WINDOW = "window_requests, extract(epoch FROM window_started_at + interval '1 minute' - now())"


@dataclass(frozen=True, slots=True)
class KeyRecord:
    caller: Caller
    created_at: datetime
    revoked_at: datetime | None


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        name: str,
        role: KeyRole,
        knowledge: Sequence[str] | None = None,
        origins: Sequence[str] = (),
        read_sources: bool = False,
        requests_per_minute: int | None = None,
        daily_tokens: int | None = None,
        visitor_requests_per_minute: int | None = None,
        assistant: str | None = None,
        attachments: bool = False,
    ) -> tuple[str, Caller]:
        """Return the secret, which cannot be read again, and its holder. No `knowledge` means every open base."""
        sites = list(dict.fromkeys(map(web_origin, origins)))
        if role == "admin" and (knowledge or sites or assistant):
            raise InvalidRequestError(
                "An admin key reaches everything. Use the chat role for a key with bases, origins or an assistant."
            )
        held_to = Assistants(self._database).get(assistant) if assistant else None
        limits = [requests_per_minute, daily_tokens, visitor_requests_per_minute]
        if sites:
            # The assistant's bases are copied, so that no later change to it makes another base public.
            if not (knowledge := knowledge or (held_to.knowledge if held_to else None)):
                raise InvalidRequestError("A key with origins is public. Name the knowledge bases that it may read.")
            usual = zip(limits, PUBLIC_KEY_LIMITS.values(), strict=True)
            limits = [default if limit is None else limit for limit, default in usual]
        if any(limit is not None and not 0 <= limit < 2**63 for limit in limits):
            raise InvalidRequestError("A key's request rates and token budget are whole numbers from 0 up.")
        bases = list(dict.fromkeys(map(knowledge_name, knowledge))) if knowledge else None
        rights = (role, bases, sites, read_sources, *limits, assistant or None, attachments)
        with self._database.connection() as connection:
            return _insert(connection, name, rights, None)

    def create_first_admin(self) -> str | None:
        """The secret of a new admin key, unless any key exists. Of two servers that start together, one gets it."""
        with self._database.transaction() as connection:
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('youju first key'))")
            if connection.execute("SELECT FROM api_keys LIMIT 1").rowcount:
                return None
            rights: tuple[Any, ...] = ("admin", None, [], False, None, None, None, None, False)
            return _insert(connection, "first-admin", rights, None)[0]

    def create_personal(self, name: str, owner: Person) -> tuple[str, Caller]:
        """A chat key whose bases and budget are, at each request, those of its owner."""
        with self._database.transaction() as connection:
            connection.execute("SELECT FROM people WHERE id = %s FOR NO KEY UPDATE", (owner.id,))
            active = connection.execute("SELECT FROM api_keys WHERE person_id = %s AND revoked_at IS NULL", (owner.id,))
            if active.rowcount >= MAX_PERSONAL_KEYS:
                raise InvalidRequestError(f"A person has at most {MAX_PERSONAL_KEYS} keys. Revoke one first.")
            return _insert(connection, name, ("chat", None, [], True, None, None, None, None, False), owner.id)

    def list(self, person_id: str | None = None) -> list[KeyRecord]:
        """Every key, or those of one person."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"SELECT {_CALLER}, created_at, revoked_at FROM {_WITH_OWNERS}"
                " WHERE %(owner)s::text IS NULL OR person_id = %(owner)s ORDER BY created_at",
                {"owner": person_id},
            )
            return [KeyRecord(_caller(row[:-2]), *row[-2:]) for row in rows]

    def revoke(self, id_or_name: str) -> Caller:
        active = [record.caller for record in self.list() if record.revoked_at is None]
        matches = [key for key in active if key.key_id == id_or_name] or [
            key for key in active if key.name == id_or_name
        ]
        if not matches:
            raise InvalidRequestError(f"No active key has the id or name {id_or_name!r}. See `youju keys list`.")
        if len(matches) > 1:
            ids = ", ".join(str(key.key_id) for key in matches)
            raise InvalidRequestError(f"Several keys are named {id_or_name!r}. Give one of their ids: {ids}.")
        with self._database.connection() as connection:
            connection.execute("UPDATE api_keys SET revoked_at = now() WHERE id = %s", (matches[0].key_id,))
        return matches[0]

    def any_exist(self) -> bool:
        """Revoked keys count: revoking the last one must not open the server."""
        with self._database.connection() as connection:
            return connection.execute("SELECT FROM api_keys LIMIT 1").rowcount > 0

    def holder(self, secret: str) -> Caller | None:
        """The key as it was made. `youju.web.auth.callers` works out what it may read now."""
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                SELECT {_CALLER}, signed_in_at < now() - interval '{PERSONAL_KEY_DAYS} days'
                FROM {_WITH_OWNERS} WHERE secret_hash = %s AND revoked_at IS NULL
                """,
                (digest(secret),),
            ).fetchone()
        if row and row[-1]:
            raise UnauthorizedError(
                f"This personal key is paused: its owner has not signed in for {PERSONAL_KEY_DAYS} days. Sign in once."
            )
        return _caller(row[:-1]) if row else None

    def any_allows(self, origin: str) -> bool:
        with self._database.connection() as connection:
            query = "SELECT FROM api_keys WHERE revoked_at IS NULL AND origins && %s::text[] LIMIT 1"
            return connection.execute(query, ([origin, ANY_ORIGIN],)).rowcount > 0

    def count_request(self, caller: Caller) -> None:
        """Hold the key to its rate. A window opens with its first request and lasts a minute."""
        if caller.requests_per_minute is None:
            return
        with self._database.connection() as connection:
            (window,) = connection.execute(
                f"UPDATE api_keys counted SET {_COUNT} WHERE id = %s RETURNING {_WINDOW}", (caller.key_id,)
            )
        _require_rate("This key", caller.requests_per_minute, *window)

    def count_visit(self, caller: Caller, visitor: str) -> None:
        """Hold one of the key's visitors to their own rate. Windows that have closed are dropped as others open."""
        if caller.visitor_requests_per_minute is None:
            return
        with self._database.connection() as connection:
            (window,) = connection.execute(
                f"""
                INSERT INTO visitor_windows AS counted VALUES (%s, now(), 1)
                ON CONFLICT (visitor) DO UPDATE SET {_COUNT} RETURNING {_WINDOW}
                """,
                (digest(f"{caller.key_id} {visitor}"),),
            )
            if window[0] == 1:
                connection.execute("""
                    DELETE FROM visitor_windows WHERE visitor IN (
                        SELECT visitor FROM visitor_windows WHERE window_started_at < now() - interval '1 minute'
                        LIMIT 100 FOR UPDATE SKIP LOCKED
                    )
                """)
        _require_rate("Each visitor", caller.visitor_requests_per_minute, *window)


def _require_rate(who: str, rate: int, requests: int, seconds_left: float) -> None:
    if requests > rate:
        wait = min(60, max(1, math.ceil(seconds_left)))
        raise RateLimitedError(f"{who} may send {rate} requests a minute. Try again in {wait} s.", retry_after=wait)


def _insert(connection: Connection, name: str, rights: tuple[Any, ...], owner: str | None) -> tuple[str, Caller]:
    secret = f"yj_{secrets.token_urlsafe(32)}"
    values = (digest(secret), f"key_{secrets.token_hex(6)}", identifier(name).strip(), owner, *rights)
    (row,) = connection.execute(
        f"""
        WITH made AS (
            INSERT INTO api_keys (secret_hash, id, name, person_id, {_RIGHTS})
            VALUES ({", ".join(["%s"] * len(values))}) RETURNING *
        )
        SELECT {_CALLER} FROM made {_WITH_OWNERS}
        """,
        values,
    )
    return secret, _caller(row)


def _caller(row: tuple[Any, ...]) -> Caller:
    (
        key_id,
        name,
        role,
        knowledge,
        origins,
        read_sources,
        rate,
        daily_tokens,
        visitor_rate,
        assistant,
        attachments,
        *owner,
    ) = row
    bases = None if knowledge is None else tuple(knowledge)
    return Caller(
        key_id,
        name,
        role,
        bases,
        tuple(origins),
        read_sources,
        rate,
        daily_tokens,
        visitor_rate,
        assistant,
        attachments,
        person(owner) if owner[0] else None,
    )
