"""People who have signed in, and their sign-ins."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from youju.access import Person
from youju.db.connection import Database

PERSON = "people.id, people.issuer, people.email, people.name, people.groups"
LABEL = "coalesce(people.email, people.name)"

_ACTIVE = f"""
    SELECT sign_ins.id, created_at, expires_at, {PERSON} FROM sign_ins JOIN people ON people.id = person_id
    WHERE ended_at IS NULL AND expires_at > now()
"""


@dataclass(frozen=True, slots=True)
class SignIn:
    id: str
    created_at: datetime
    expires_at: datetime
    person: Person


def digest(secret: str) -> bytes:
    """Keys and cookies are 256 random bits, so a plain SHA-256 keeps them as safe as a slow hash would."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def person(columns: Sequence[Any]) -> Person:
    """From the columns in `PERSON`."""
    person_id, issuer, email, name, groups = columns
    return Person(person_id, issuer, email, name, tuple(groups))


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sign_in(self, who: Person, attempt: str, hours: float) -> str | None:
        """Return the cookie's secret, or None if this attempt has already signed someone in."""
        secret = secrets.token_urlsafe(32)
        with self._database.connection() as connection:
            connection.execute("DELETE FROM sign_ins WHERE expires_at < now() - interval '1 day'")
            made = connection.execute(
                """
                WITH known AS (
                    INSERT INTO people VALUES (%s, %s, %s, %s, %s) ON CONFLICT (id) DO UPDATE
                    SET email = excluded.email, name = excluded.name, groups = excluded.groups, signed_in_at = now()
                    RETURNING id
                )
                INSERT INTO sign_ins (id, secret_hash, attempt, person_id, expires_at)
                SELECT %s, %s, %s, id, now() + %s * interval '1 hour' FROM known ON CONFLICT (attempt) DO NOTHING
                """,
                (
                    *(who.id, who.issuer, who.email, who.name, list(who.groups)),
                    *(f"sign_in_{secrets.token_hex(8)}", digest(secret), attempt, hours),
                ),
            )
        return secret if made.rowcount else None

    def has_used(self, attempt: str) -> bool:
        with self._database.connection() as connection:
            return connection.execute("SELECT FROM sign_ins WHERE attempt = %s", (attempt,)).rowcount > 0

    def turn_away(self, who: Person) -> None:
        """Store nothing of a stranger. A former member's new description ends what the old one allowed."""
        with self._database.connection() as connection:
            query = "UPDATE people SET email = %s, groups = %s WHERE id = %s"
            connection.execute(query, (who.email, list(who.groups), who.id))

    def find(self, secret: str) -> SignIn | None:
        return next(iter(self._select("AND secret_hash = %s", digest(secret))), None)

    def active(self) -> list[SignIn]:
        return self._select("ORDER BY created_at DESC")

    def all(self) -> list[Person]:
        """Everyone who has ever signed in."""
        with self._database.connection() as connection:
            return list(map(person, connection.execute(f"SELECT {PERSON} FROM people ORDER BY {LABEL}")))

    def end(self, sign_in_id: str) -> bool:
        with self._database.connection() as connection:
            query = "UPDATE sign_ins SET ended_at = now() WHERE id = %s AND ended_at IS NULL"
            return connection.execute(query, (sign_in_id,)).rowcount > 0

    def shut_out(self, person_id: str) -> bool:
        """End all of a person's sign-ins and revoke their keys. False if nobody has that id."""
        with self._database.connection() as connection:
            found = connection.execute(
                """
                WITH ended AS (UPDATE sign_ins SET ended_at = now() WHERE person_id = %(id)s AND ended_at IS NULL),
                     revoked AS (UPDATE api_keys SET revoked_at = now() WHERE person_id = %(id)s AND revoked_at IS NULL)
                SELECT FROM people WHERE id = %(id)s
                """,
                {"id": person_id},
            )
        return found.rowcount > 0

    def _select(self, rest: str, *parameters: object) -> list[SignIn]:
        with self._database.connection() as connection:
            rows = connection.execute(f"{_ACTIVE} {rest}", parameters)
            return [SignIn(row[0], row[1], row[2], person(row[3:])) for row in rows]
