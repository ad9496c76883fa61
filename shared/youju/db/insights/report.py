"""Figures and lists over the logged questions. No model is involved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from youju.db.connection import Connection, Database
from youju.db.insights.questions import OPEN, product_key

_LISTED = 50
_EXAMPLES = 5
_EXPORTED_AT_ONCE = 2000

_PRODUCT = product_key("product_id")
_SELECTED = """
    (%(all)s OR q.knowledge IS NULL OR q.knowledge && %(knowledge)b::text[])
    AND (%(assistant)s::text IS NULL OR q.assistant = %(assistant)s)
"""
_IN_SCOPE = f"asked_at >= %(since)s AND {_SELECTED}"
_RATED = f"""
    ratings r LEFT JOIN questions q ON q.message = r.message
    WHERE rated_at >= %(since)s AND (%(all)s OR q.key IS NOT NULL) AND {_SELECTED} AND NOT EXISTS (
        SELECT FROM session_messages rated JOIN session_messages asked USING (session_id)
        WHERE rated.id = r.message AND asked.request -> 'attached' IS NOT NULL
    )
"""
"""An answer may quote an attachment of its session, which belongs in no report."""


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    answered: int
    clarify: int
    refused: int


@dataclass(frozen=True, slots=True)
class PageCount:
    url: str
    count: int


@dataclass(frozen=True, slots=True)
class Gap:
    """Declined questions that mean the same, from one product's pages or from none.

    `knowledge` names the bases that they selected, if they did.
    """

    question: str
    count: int
    examples: list[str]
    pages: list[PageCount]
    knowledge: list[str]
    last_asked_at: datetime
    product_id: str | None


@dataclass(frozen=True, slots=True)
class Downvote:
    """`knowledge` names the bases that the question selected, if it did."""

    question: str
    answer: str
    comment: str | None
    message_id: str
    session_id: str
    rated_at: datetime
    knowledge: list[str]
    product_id: str | None


@dataclass(frozen=True, slots=True)
class SourceUse:
    """`citations` counts the answers that cite the source."""

    knowledge: str
    source_id: str
    title: str
    citations: int


@dataclass(frozen=True, slots=True)
class InsightsReport:
    """Each list but `days` holds its first 50 entries."""

    questions: int
    answered: int
    upvotes: int
    downvotes: int
    days: list[Day]
    gaps: list[Gap]
    total_gaps: int
    downvoted: list[Downvote]
    top_sources: list[SourceUse]
    uncited_sources: list[SourceUse]
    total_uncited_sources: int


@dataclass(frozen=True, slots=True)
class LoggedQuestion:
    """`curated` is the id of the curated answer that has closed its gap."""

    question: str
    product_id: str | None
    status: str
    rating: str | None
    comment: str | None
    reply: str | None
    cited: list[str]
    knowledge: list[str] | None
    url: str | None
    asked_at: datetime
    curated: str | None


class Reports:
    """Over the last `days` days in `zone`, today included, and the questions that searched one of the bases."""

    def __init__(
        self, database: Database, days: int, knowledge: Sequence[str] | None, zone: tzinfo, assistant: str | None = None
    ) -> None:
        self._database = database
        today = datetime.now(zone).date()
        self._days = [today - timedelta(back) for back in reversed(range(days))]
        self._midnights = [datetime.combine(day, time(), zone) for day in self._days]
        self._scope = {"since": self._midnights[0], "all": knowledge is None, "knowledge": list(knowledge or ())}
        self._scope["assistant"] = assistant

    def report(self) -> InsightsReport:
        with self._database.transaction() as connection:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            # Compiling these statements takes longer than running them.
            connection.execute("SET LOCAL jit = off; SET LOCAL work_mem = '32MB'")
            days = self._by_day(connection)
            votes = dict(self._rows(connection, f"SELECT rating, count(*) FROM {_RATED} GROUP BY rating"))
            gaps, total_gaps = self._gaps(connection)
            return InsightsReport(
                sum(day.answered + day.clarify + day.refused for day in days),
                sum(day.answered for day in days),
                votes.get("up", 0),
                votes.get("down", 0),
                days,
                gaps,
                total_gaps,
                self._downvoted(connection),
                *self._sources(connection),
            )

    def questions(self) -> Iterator[LoggedQuestion]:
        """The oldest first. No connection is held between batches."""
        statement = f"""
            SELECT q.key, q.question, product_id, q.status, rating, comment, m.content, cited_ids, q.knowledge, q.url,
                   asked_at, (SELECT id FROM sources s, curated_questions c WHERE source = s.key AND c.key = closed_by)
            FROM (
                SELECT * FROM questions q WHERE key > %(after)s AND {_IN_SCOPE} ORDER BY key LIMIT {_EXPORTED_AT_ONCE}
            ) q LEFT JOIN ratings USING (message) LEFT JOIN session_messages m ON m.id = message ORDER BY q.key
        """
        after = 0
        while True:
            with self._database.connection() as connection:
                rows = self._rows(connection, statement, after=after)
            if not rows:
                return
            yield from (LoggedQuestion(*row[1:]) for row in rows)
            after = rows[-1][0]

    def _rows(self, connection: Connection, statement: str, **more: object) -> list[Any]:
        return connection.execute(statement, self._scope | more, prepare=False).fetchall()

    def _by_day(self, connection: Connection) -> list[Day]:
        statement = f"""
            SELECT width_bucket(asked_at, %(midnights)s::timestamptz[]), status, count(*)
            FROM questions q WHERE {_IN_SCOPE} GROUP BY 1, 2
        """
        counts = {
            (n, status): count for n, status, count in self._rows(connection, statement, midnights=self._midnights)
        }
        return [
            Day(day, *(counts.get((n, status), 0) for status in ("answered", "clarify", "refused")))
            for n, day in enumerate(self._days, 1)
        ]

    def _gaps(self, connection: Connection) -> tuple[list[Gap], int]:
        rows = self._rows(
            connection,
            f"""
            WITH largest AS (
                SELECT gap, count(*), max(asked_at) AS latest, count(*) OVER () AS total,
                       {_PRODUCT} AS product, min(product_id) AS spelled
                FROM questions q WHERE {OPEN} AND {_IN_SCOPE} GROUP BY gap, product
                ORDER BY 2 DESC, 3 DESC LIMIT {_LISTED}
            )
            SELECT details.*, count, latest, nullif(spelled, ''), total FROM largest, LATERAL (
                WITH members AS (
                    SELECT key, wording, url, knowledge FROM questions q
                    WHERE gap = largest.gap AND {_PRODUCT} IS NOT DISTINCT FROM product AND {OPEN} AND {_IN_SCOPE}
                )
                SELECT ARRAY(
                    SELECT (SELECT question FROM questions WHERE key = first) FROM (
                        SELECT min(key) AS first FROM members
                        GROUP BY wording ORDER BY count(*) DESC, 1 LIMIT {_EXAMPLES}
                    ) commonest
                ), ARRAY(
                    SELECT json_build_array(url, count(*)) FROM members WHERE url IS NOT NULL
                    GROUP BY url ORDER BY count(*) DESC, url LIMIT {_EXAMPLES}
                ), ARRAY(
                    SELECT name FROM members, unnest(knowledge) name WHERE %(all)s OR name = ANY(%(knowledge)b::text[])
                    GROUP BY name ORDER BY count(*) DESC, name
                )
            ) details (examples, pages, bases) ORDER BY count DESC, latest DESC
            """,
        )
        gaps = [
            Gap(examples[0], count, examples, [PageCount(*page) for page in pages], bases, latest, product)
            for examples, pages, bases, count, latest, product, _ in rows
        ]
        return gaps, rows[0][-1] if rows else 0

    def _downvoted(self, connection: Connection) -> list[Downvote]:
        statement = f"""
            SELECT coalesce(question, asked.content), reply.content, comment, reply.id::text, session_id::text,
                   rated_at, coalesce(latest.knowledge, '{{}}'), latest.product_id
            FROM (
                SELECT r.*, q.question, q.knowledge, q.product_id FROM {_RATED} AND rating = 'down'
                ORDER BY rated_at DESC LIMIT {_LISTED}
            ) latest JOIN session_messages reply ON reply.id = message
            JOIN session_messages asked USING (session_id, exchange) WHERE asked.role = 'user' ORDER BY rated_at DESC
        """
        return [Downvote(*row) for row in self._rows(connection, statement)]

    def _sources(self, connection: Connection) -> tuple[list[SourceUse], list[SourceUse], int]:
        rows = self._rows(
            connection,
            f"""
            WITH cited AS (
                SELECT name, id, count(*) AS citations FROM (
                    SELECT DISTINCT key, unnest(cited_knowledge) AS name, unnest(cited_ids) AS id
                    FROM questions q WHERE status = 'answered' AND {_IN_SCOPE}
                ) each_answer GROUP BY name, id
            ), uses AS (
                SELECT k.name, s.id, s.title, coalesce(citations, 0) AS citations
                FROM sources s JOIN knowledge k ON k.key = s.knowledge LEFT JOIN cited USING (name, id)
                WHERE s.nodes > 0 AND (%(all)s OR k.name = ANY(%(knowledge)b::text[]))
            )
            SELECT *, (SELECT count(*) FROM uses WHERE citations = 0) FROM (
                (SELECT * FROM uses WHERE citations > 0 ORDER BY citations DESC, name, id LIMIT {_LISTED})
                UNION ALL (SELECT * FROM uses WHERE citations = 0 ORDER BY name, id LIMIT {_LISTED})
            ) listed ORDER BY citations DESC, name, id
            """,
        )
        uses = [SourceUse(*row[:-1]) for row in rows]
        return (
            [use for use in uses if use.citations],
            [use for use in uses if not use.citations],
            rows[0][-1] if rows else 0,
        )
