"""The log of questions, and the gaps that the declined ones form."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psycopg

from youju.db.connection import Database

OPEN = "gap IS NOT NULL AND closed_by IS NULL"

# A new wording is compared with this many of the latest open questions, so logging takes no longer as the log grows.
_COMPARED = 3000


def vector_text(vector: Sequence[float]) -> str:
    return f"[{','.join(f'{value:.5g}' for value in vector)}]"


def product_key(expression: str) -> str:
    """SQL for a product's id without regard to letter case. Null where there is none."""
    return f"nullif(lower(btrim({expression})), '')"


@dataclass(frozen=True, slots=True)
class AskedQuestion:
    """`message_id` is the stored reply's, if there is one. `cited` holds bases' names and sources' ids."""

    text: str
    status: str
    message_id: str | None = None
    knowledge: Sequence[str] | None = None
    cited: Sequence[tuple[str, str]] = ()
    url: str | None = None
    product_id: str | None = None
    assistant: str | None = None


@dataclass(frozen=True, slots=True)
class Meaning:
    """A declined question's vector, and the gap that it was found to belong to."""

    model: str
    vector: Sequence[float]
    gap: int | None


@dataclass(frozen=True, slots=True)
class NearGap:
    """A gap, one of its questions, and how near it is to another question."""

    gap: int
    question: str
    cosine: float


class QuestionLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, question: AskedQuestion, meaning: Meaning | None = None) -> None:
        """A declined question without a `meaning` is grouped by its wording until `group` is called."""
        # The session may have been deleted meanwhile, and then its question is not wanted.
        with self._database.connection() as connection, contextlib.suppress(psycopg.errors.ForeignKeyViolation):
            connection.execute(
                """
                INSERT INTO questions (message, status, knowledge, cited_knowledge, cited_ids, question, url,
                                       product_id, assistant, model, embedding, gap)
                VALUES (%(message)s::uuid, %(status)s, %(knowledge)b::text[], %(bases)b::text[], %(ids)b::text[],
                        %(text)s, %(url)s, %(product_id)s, %(assistant)s, %(model)s, %(vector)s::halfvec,
                        CASE WHEN %(status)s <> 'answered' THEN coalesce(
                            (SELECT gap FROM questions WHERE wording = wording(%(text)s) AND gap IS NOT NULL LIMIT 1),
                            %(gap)s::bigint, wording(%(text)s)
                        ) END)
                """,
                {
                    "message": question.message_id,
                    "status": question.status,
                    "knowledge": None if question.knowledge is None else list(question.knowledge),
                    "bases": [base for base, _ in question.cited],
                    "ids": [source_id for _, source_id in question.cited],
                    "text": question.text,
                    "url": question.url,
                    "product_id": question.product_id,
                    "assistant": question.assistant,
                    **_parameters(meaning),
                },
            )

    def near_gaps(self, model: str, vector: Sequence[float], limit: int) -> list[NearGap]:
        """The open gaps with the greatest mean cosine, each with its first question."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT gap, question, 1 - distance FROM (
                    SELECT min(key) AS key, avg(embedding <=> %(vector)s::halfvec) AS distance FROM (
                        SELECT key, gap, model, embedding FROM questions
                        WHERE {OPEN} ORDER BY key DESC LIMIT {_COMPARED}
                    ) latest
                    WHERE model = %(model)s AND vector_dims(embedding) = vector_dims(%(vector)s::halfvec)
                    GROUP BY gap ORDER BY distance LIMIT %(limit)s
                ) gaps JOIN questions USING (key) ORDER BY distance
                """,
                {"model": model, "vector": vector_text(vector), "limit": limit},
                prepare=False,
            )
            return [NearGap(*row) for row in rows]

    def ungrouped(self, limit: int) -> list[str]:
        """Open questions that have no vector from the index's model, the commonest first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT min(question COLLATE "C") FROM questions
                WHERE {OPEN} AND (model IS NULL OR model <> (SELECT model FROM search_index))
                  AND EXISTS (SELECT FROM search_index WHERE model IS NOT NULL)
                GROUP BY wording ORDER BY count(*) DESC, max(key) DESC LIMIT %s
                """,
                (limit,),
            )
            return [text for (text,) in rows]

    def group(self, text: str, meaning: Meaning) -> None:
        with self._database.connection() as connection:
            connection.execute(
                """
                UPDATE questions SET model = %(model)s, embedding = %(vector)s::halfvec, gap = coalesce(%(gap)s, gap)
                WHERE wording = wording(%(text)s) AND gap IS NOT NULL
                """,
                {"text": text, **_parameters(meaning)},
            )

    def prune(self, days: int) -> int:
        """Delete the old questions that have no session. The others go with theirs."""
        with self._database.connection() as connection:
            statement = "DELETE FROM questions WHERE message IS NULL AND now() - asked_at > %s * interval '1 day'"
            return connection.execute(statement, (days,)).rowcount


def _parameters(meaning: Meaning | None) -> dict[str, Any]:
    if meaning is None:
        return dict.fromkeys(("model", "vector", "gap"))
    return {"model": meaning.model, "vector": vector_text(meaning.vector), "gap": meaning.gap}
