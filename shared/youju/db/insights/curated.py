"""The questions of curated answers. Such an answer is a document whose metadata lists them under `QUESTIONS_KEY`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from youju.db.connection import Database
from youju.db.insights.questions import OPEN, NearGap, product_key, vector_text

if TYPE_CHECKING:
    from youju.providers.base import Embedder

QUESTIONS_KEY = "curated_questions"
MAX_QUESTIONS = 50

_SOURCES_AT_ONCE = 10
_CURATED = f"s.metadata -> '{QUESTIONS_KEY}' IS NOT NULL AND s.text IS NOT NULL AND s.fingerprint IS NOT NULL"
_SELECTED = "(%(all)s OR k.name = ANY(%(knowledge)b::text[]))"
_CURRENT = "c.source = s.key AND c.fingerprint = s.fingerprint"
_PRODUCT = product_key("s.metadata ->> 'product_id'")
_WITHIN_REACH = f"""
    (q.knowledge IS NULL OR k.name = ANY(q.knowledge))
    AND ({_PRODUCT} IS NULL OR {_PRODUCT} = {product_key("q.product_id")})
"""
_WITH_BASE = f"curated_questions c JOIN sources s ON {_CURRENT} JOIN knowledge k ON k.key = s.knowledge"


@dataclass(frozen=True, slots=True)
class NearAnswer:
    """Its `wordings` and their `cosines` with a question, the nearest first."""

    wordings: list[str]
    cosines: list[float]
    is_exact: bool
    knowledge: str
    source_id: str
    title: str
    url: str | None
    answer: str
    product_id: str | None


@dataclass(frozen=True, slots=True)
class NewQuestion:
    key: int
    question: str
    vector: list[float]


class CuratedQuestions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def nearest(
        self,
        embedder: "Embedder",
        text: str,
        vector: Sequence[float],
        knowledge: Sequence[str] | None,
        products: Sequence[str],
        limit: int,
    ) -> list[NearAnswer]:
        """Among the answers for all products and for these.

        One statement, unless an answer was written by another route or the embedder has changed since.
        """
        parameters = {"model": embedder.model_name, "text": text, "vector": vector_text(vector), "limit": limit}
        parameters |= {"products": list(products)}
        statement = f"""
            SELECT wordings, cosines, exact, k.name, s.id, s.title, s.url, s.text, {_PRODUCT} AS product
            FROM sources s JOIN knowledge k ON k.key = s.knowledge, LATERAL (
                SELECT array_agg(question ORDER BY cosine DESC) AS wordings,
                       array_agg(cosine ORDER BY cosine DESC) AS cosines,
                       bool_or(wording = wording(%(text)s)) AS exact
                FROM (
                    SELECT question, wording, 1 - (embedding <=> %(vector)s::halfvec) AS cosine FROM curated_questions c
                    WHERE {_CURRENT} AND model = %(model)s AND vector_dims(embedding) = vector_dims(%(vector)s::halfvec)
                    OFFSET 0
                ) compared
            ) near
            WHERE {_CURATED} AND {_SELECTED} AND (
                {_PRODUCT} IS NULL OR {_PRODUCT} IN (SELECT {product_key("id")} FROM unnest(%(products)b::text[]) id)
            )
            ORDER BY exact DESC NULLS FIRST, cosines[1] DESC, s.updated_at DESC LIMIT %(limit)s
        """
        for may_embed in (True, False):
            with self._database.connection() as connection:
                rows = connection.execute(statement, parameters | _selection(knowledge)).fetchall()
            if not (may_embed and rows and rows[0][0] is None and self._embed_some(embedder, knowledge)):
                break
        return [NearAnswer(*row) for row in rows if row[0] and row[0][0]]

    def among(self, sources: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
        """Which of these bases and ids are curated answers."""
        statement = f"""
            SELECT k.name, s.id FROM sources s JOIN knowledge k ON k.key = s.knowledge
            WHERE {_CURATED} AND s.id = ANY(%b::text[])
        """
        with self._database.connection() as connection:
            return set(connection.execute(statement, ([name for _, name in sources],))).intersection(sources)

    def embed(self, embedder: "Embedder", knowledge: Sequence[str] | None = None) -> None:
        """Give vectors to the questions that lack them."""
        while self._embed_some(embedder, knowledge):
            pass

    def close_same_wording(self) -> None:
        """Close each gap that holds the very words of a new curated question, and reopen those of changed answers."""
        with self._database.connection() as connection:
            connection.execute("""
                DELETE FROM curated_questions c USING sources s
                WHERE s.key = c.source AND s.fingerprint IS DISTINCT FROM c.fingerprint
            """)
            connection.execute(f"""
                UPDATE questions q SET closed_by = c.key FROM {_WITH_BASE}, LATERAL (
                    SELECT DISTINCT gap FROM questions q
                    WHERE wording = c.wording AND gap IS NOT NULL AND {_WITHIN_REACH}
                ) answered
                WHERE NOT c.applied AND q.gap = answered.gap AND closed_by IS NULL AND {_WITHIN_REACH}
            """)

    def unapplied(self, limit: int) -> list[NewQuestion]:
        """The latest first."""
        with self._database.connection() as connection:
            statement = f"""
                SELECT c.key, question, embedding::real[] FROM {_WITH_BASE}
                WHERE NOT applied ORDER BY c.key DESC LIMIT %s
            """
            return [NewQuestion(*row) for row in connection.execute(statement, (limit,))]

    def near_gaps(self, key: int, limit: int) -> list[NearGap]:
        """The open gaps nearest to a curated question, each with its nearest wording."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT gap, question, 1 - distance FROM (
                    SELECT DISTINCT ON (gap) q.key, q.embedding <=> c.embedding AS distance
                    FROM {_WITH_BASE} JOIN questions q
                      ON q.model = c.model AND vector_dims(q.embedding) = vector_dims(c.embedding)
                    WHERE c.key = %s AND {OPEN} AND {_WITHIN_REACH} ORDER BY gap, distance
                ) gaps JOIN questions USING (key) ORDER BY distance LIMIT %s
                """,
                (key, limit),
            )
            return [NearGap(*row) for row in rows]

    def apply(self, key: int, gaps: Sequence[int]) -> None:
        with self._database.connection() as connection:
            connection.execute(
                f"""
                WITH applied AS (UPDATE curated_questions SET applied = true WHERE key = %(key)s)
                UPDATE questions q SET closed_by = c.key FROM {_WITH_BASE}
                WHERE c.key = %(key)s AND gap = ANY(%(gaps)b::bigint[]) AND closed_by IS NULL AND {_WITHIN_REACH}
                """,
                {"key": key, "gaps": list(gaps)},
            )

    def _embed_some(self, embedder: "Embedder", knowledge: Sequence[str] | None) -> int:
        with self._database.connection() as connection:
            sources = connection.execute(
                f"""
                SELECT s.key, s.fingerprint, s.metadata -> '{QUESTIONS_KEY}'
                FROM sources s JOIN knowledge k ON k.key = s.knowledge
                WHERE {_CURATED} AND {_SELECTED}
                  AND NOT EXISTS (SELECT FROM curated_questions c WHERE {_CURRENT} AND c.model = %(model)s)
                ORDER BY s.updated_at DESC LIMIT {_SOURCES_AT_ONCE}
                """,
                {"model": embedder.model_name, **_selection(knowledge)},
            ).fetchall()
        if not sources:
            return 0
        rows = [(key, mark, question) for key, mark, listed in sources for question in _questions(listed)]
        vectors = [embedder.embed_query(question or "?").tolist() for *_, question in rows]
        with self._database.transaction() as connection:
            # Writers take turns, so no question is stored twice. A source that is gone meanwhile is passed over.
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('youju curated'))")
            connection.execute("DELETE FROM curated_questions WHERE source = ANY(%s)", ([key for key, *_ in sources],))
            connection.cursor().executemany(
                """
                INSERT INTO curated_questions (source, fingerprint, question, model, embedding)
                SELECT key, %s, %s, %s, %s::halfvec FROM sources WHERE key = %s FOR KEY SHARE
                """,
                [
                    (mark, question, embedder.model_name, vector_text(vector), key)
                    for (key, mark, question), vector in zip(rows, vectors, strict=True)
                ],
            )
        return len(sources)


def _selection(knowledge: Sequence[str] | None) -> dict[str, object]:
    return {"all": knowledge is None, "knowledge": list(knowledge or ())}


def _questions(listed: object) -> list[str]:
    """Metadata may hold anything. An empty question matches nothing, and marks its source as seen."""
    texts = [text for text in listed if isinstance(text, str) and text.strip()] if isinstance(listed, list) else []
    return texts[:MAX_QUESTIONS] or [""]
