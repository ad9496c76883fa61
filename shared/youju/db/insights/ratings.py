"""Thumbs up and down on stored answers."""

import uuid
from typing import Literal

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sessions import MADE_BY, VISIBLE, visibility
from youju.errors import ForbiddenError, SessionNotFoundError

Rating = Literal["up", "down"]
Given = tuple[Rating, str | None]

_ANSWER = f"""
    SELECT m.id, {MADE_BY} AS by_asker FROM session_messages m JOIN sessions ON sessions.id = m.session_id
    WHERE m.id = %(message)s AND m.role = 'assistant' AND {VISIBLE} FOR KEY SHARE OF m
"""


class AnswerNotFoundError(SessionNotFoundError):
    def __init__(self) -> None:
        super().__init__()
        self.message = "No session that this key may read has such an answer. Pass the message_id of /api/chat."
        self.args = (self.message,)


class Ratings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(self, caller: Caller, message_id: str, rating: Rating, comment: str | None) -> Given:
        """Return the rating that stands. An admin may rate anyone's answer, but not in place of whoever asked."""
        change = """
            INSERT INTO ratings (message, by_asker, rating, comment) SELECT *, %(rating)s, %(comment)s FROM answer
            ON CONFLICT (message) DO UPDATE
            SET by_asker = excluded.by_asker, rating = excluded.rating, comment = excluded.comment, rated_at = now()
            WHERE excluded.by_asker OR NOT ratings.by_asker
        """
        return self._on_answer(change, caller, message_id, rating=rating, comment=comment) or (rating, comment)

    def remove(self, caller: Caller, message_id: str) -> None:
        change = "DELETE FROM ratings USING answer WHERE message = id AND ratings.by_asker <= answer.by_asker"
        if self._on_answer(change, caller, message_id):
            raise ForbiddenError("Whoever asked gave this rating, and only they can take it back.")

    def _on_answer(self, change: str, caller: Caller, message_id: str, **values: object) -> Given | None:
        """Return the asker's rating, where it keeps someone else from making the change."""
        try:
            message = uuid.UUID(message_id)
        except ValueError:
            raise AnswerNotFoundError from None
        statement = f"""
            WITH answer AS ({_ANSWER}), changed AS ({change})
            SELECT rating, comment FROM answer LEFT JOIN ratings ON message = id AND ratings.by_asker > answer.by_asker
        """
        with self._database.connection() as connection:
            row = connection.execute(statement, {"message": message, **visibility(caller), **values}).fetchone()
        if row is None:
            raise AnswerNotFoundError
        return (row[0], row[1]) if row[0] else None
