"""Thumbs up and down on stored answers."""

import uuid
from typing import Literal

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sessions import VISIBLE, visibility
from youju.errors import SessionNotFoundError

Rating = Literal["up", "down"]

_ANSWER = f"""
    SELECT m.id FROM session_messages m JOIN sessions ON sessions.id = m.session_id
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

    def set(self, caller: Caller, message_id: str, rating: Rating, comment: str | None) -> None:
        statement = f"""
            INSERT INTO ratings (message, rating, comment) SELECT id, %(rating)s, %(comment)s FROM ({_ANSWER}) answer
            ON CONFLICT (message) DO UPDATE SET rating = excluded.rating, comment = excluded.comment, rated_at = now()
        """
        self._on_answer(statement, caller, message_id, rating=rating, comment=comment)

    def remove(self, caller: Caller, message_id: str) -> None:
        statement = f"""
            WITH answer AS ({_ANSWER}), removed AS (DELETE FROM ratings USING answer WHERE message = answer.id)
            SELECT FROM answer
        """
        self._on_answer(statement, caller, message_id)

    def _on_answer(self, statement: str, caller: Caller, message_id: str, **values: object) -> None:
        try:
            message = uuid.UUID(message_id)
        except ValueError:
            raise AnswerNotFoundError from None
        with self._database.connection() as connection:
            if not connection.execute(statement, {"message": message, **visibility(caller), **values}).rowcount:
                raise AnswerNotFoundError
