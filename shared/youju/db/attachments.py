"""Files that belong to one conversation. Only their uploader reaches them, and only in that session."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Json

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sessions import session_uuid
from youju.errors import AttachmentNotFoundError, TooLargeError
from youju.limits import MAX_ATTACHMENTS, MAX_UNUSED_ATTACHMENTS
from youju.sources import Document, Syntax

NO_BASE = ""
"""What stands for an attachment's `knowledge`. No base can have this name."""

_EXPIRED = "session_id IS NULL AND uploaded_at < now() - interval '1 day'"
_OWN = f"key_id IS NOT DISTINCT FROM %(key_id)s AND person_id IS NOT DISTINCT FROM %(person_id)s AND NOT ({_EXPIRED})"
_FIELDS = "id::text, name, text, syntax, paged, created_at, uploaded_at, chunks, vectors, model"


@dataclass(frozen=True, slots=True)
class Attachment:
    """Each of its `chunks` has a `text`, a `section` and a `page`. Their packed `vectors` are this `model`'s."""

    id: str
    name: str
    text: str
    syntax: Syntax
    paged: bool
    created_at: datetime | None
    uploaded_at: datetime
    chunks: Sequence[Mapping[str, Any]]
    vectors: Sequence[bytes]
    model: str

    @property
    def source_id(self) -> str:
        return f"{self.id}/{self.name}"


class Attachments:
    def __init__(self, database: Database, caller: Caller) -> None:
        self._database = database
        self._owner = {"key_id": caller.key_id, "person_id": caller.person_id}

    def require_room(self, count: int) -> None:
        """For this many more that no question has used yet. Those that have waited a day go first."""
        with self._database.connection() as connection:
            connection.execute(f"DELETE FROM attachments WHERE {_EXPIRED}")
            query = f"SELECT count(*) FROM attachments WHERE session_id IS NULL AND {_OWN}"
            [(unused,)] = connection.execute(query, self._owner)
        if unused + count > MAX_UNUSED_ATTACHMENTS:
            raise TooLargeError(f"{unused} attachments wait for a question. Use or remove some, or try again tomorrow.")

    def add(self, document: Document, chunks: Sequence[Mapping[str, Any]], vectors: Sequence[bytes], model: str) -> str:
        """The document's id is the file's name. Return the attachment's."""
        with self._database.connection() as connection:
            [(attachment_id,)] = connection.execute(
                """
                INSERT INTO attachments
                    (key_id, person_id, name, text, syntax, paged, created_at, chunks, vectors, model)
                VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %b::bytea[], %s) RETURNING id::text
                """,
                (
                    *self._owner.values(),
                    *(document.id, document.text, document.syntax, document.paged, document.created_at),
                    *(Json(chunks), list(vectors), model),
                ),
            )
        return str(attachment_id)

    def get(self, attachment_id: str) -> Attachment:
        return self._one(f"SELECT {_FIELDS} FROM attachments WHERE id = %(id)s AND {_OWN}", attachment_id)

    def delete(self, attachment_id: str) -> None:
        self._one(f"DELETE FROM attachments WHERE id = %(id)s AND {_OWN} RETURNING {_FIELDS}", attachment_id)

    def names(self, ids: Sequence[str], session_id: str | None) -> dict[str, str]:
        """By id, of attachments that a question in this session, or in a new one, may bring."""
        wanted = set(map(_uuid, ids))
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT id, name FROM attachments WHERE {_OWN}
                    AND (session_id = %(session)s::uuid OR (session_id IS NULL AND id = ANY(%(ids)s::uuid[])))
                ORDER BY uploaded_at
                """,
                {**self._owner, "session": session_id and session_uuid(session_id), "ids": list(wanted)},
            ).fetchall()
        if not wanted <= {found for found, _ in rows}:
            raise AttachmentNotFoundError
        if len(rows) > MAX_ATTACHMENTS:
            raise TooLargeError(f"A conversation takes at most {MAX_ATTACHMENTS} attachments. Start a new one.")
        return {str(found): name for found, name in rows if found in wanted}

    def of_session(self, session_id: str, bringing: Sequence[str] = ()) -> tuple[Attachment, ...]:
        """With those that it is `bringing`, which belong to it from now on, unless another session was first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                WITH brought AS (
                    UPDATE attachments SET session_id = %(session)s
                    WHERE session_id IS NULL AND id = ANY(%(ids)s::uuid[]) AND {_OWN} RETURNING {_FIELDS}
                )
                SELECT {_FIELDS} FROM attachments WHERE session_id = %(session)s AND {_OWN}
                UNION ALL SELECT * FROM brought ORDER BY uploaded_at
                """,
                {**self._owner, "session": session_uuid(session_id), "ids": list(map(_uuid, bringing))},
                binary=True,
            )
            return tuple(Attachment(*row) for row in rows)

    def _one(self, statement: str, attachment_id: str) -> Attachment:
        with self._database.connection() as connection:
            row = connection.execute(statement, {**self._owner, "id": _uuid(attachment_id)}, binary=True).fetchone()
        if row is None:
            raise AttachmentNotFoundError
        return Attachment(*row)


def _uuid(attachment_id: str) -> uuid.UUID:
    try:
        return uuid.UUID(attachment_id)
    except ValueError:
        raise AttachmentNotFoundError from None
