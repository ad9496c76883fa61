"""Finding sources by id or by name, among those that a request may see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from youju.db.connection import Database
from youju.db.index.selection import Selection
from youju.db.insights.curated import QUESTIONS_KEY
from youju.db.insights.questions import product_key
from youju.sources import SourceKind

OPENING_CHARS = 160

_NAME = 'lower(id || chr(10) || title COLLATE "default")'
_MATCHED = f"(SELECT count(*) FROM unnest(%(fragments)s::text[]) fragment WHERE strpos({_NAME}, fragment) > 0)"
_FOR_ANOTHER_PRODUCT = f"""
    {product_key("%(product)s::text")} <> {product_key("metadata ->> 'product_id'")}
    AND metadata -> '{QUESTIONS_KEY}' IS NOT NULL
"""


@dataclass(frozen=True, slots=True)
class SourceSummary:
    """`created_at` is the date that the source itself bears, and `updated_at` when it was stored."""

    knowledge: str
    source_id: str
    kind: SourceKind
    title: str
    url: str | None
    project: str | None
    paged: bool
    created_at: datetime | None
    updated_at: datetime
    characters: int
    opening: str


class SourceListing:
    """The indexed sources of a selection and a project, in the order of their bases and ids.

    On a `product`'s page, the curated answers for other products are left out.
    """

    def __init__(self, database: Database, selection: Selection, project: str | None, product: str | None) -> None:
        self._database = database
        self._selection = selection
        self._project = project
        self._product = product

    def page(self, offset: int, limit: int) -> tuple[list[SourceSummary], int]:
        """With the number of them all."""
        return self._find("true", {}, offset=offset, limit=limit)

    def with_ids(self, ids: Sequence[str]) -> list[SourceSummary]:
        return self._find("id = ANY(%(ids)s::text[])", {"ids": list(ids)})[0] if ids else []

    def ending_in(self, name: str, limit: int) -> list[SourceSummary]:
        """Those whose id ends in this file name or path, in either case."""
        condition = "right(lower('/' || id COLLATE \"default\"), length(%(end)s)) = lower(%(end)s)"
        return self._find(condition, {"end": f"/{name}"}, limit=limit)[0]

    def named_like(self, fragments: Sequence[str], limit: int) -> list[SourceSummary]:
        """Those with at least half of these lower-case fragments in their id or title, those with most first."""
        parameters = {"fragments": list(fragments), "least": max(len(fragments) / 2, 1)}
        return self._find(f"{_MATCHED} >= %(least)s", parameters, rank=_MATCHED, limit=limit)[0]

    def _find(
        self, condition: str, parameters: Mapping[str, Any], rank: str = "0", offset: int = 0, limit: int | None = None
    ) -> tuple[list[SourceSummary], int]:
        """Texts are read only for the rows of the page."""
        selection = self._selection
        query = f"""
            SELECT name, id, kind, title, url, project, paged IS TRUE, created_at, updated_at,
                coalesce(length(text), (SELECT sum(length(content)) FROM source_messages WHERE source = key), 0),
                coalesce(left(text, {OPENING_CHARS}), (
                    SELECT left(content, {OPENING_CHARS}) FROM source_messages
                    WHERE source = key ORDER BY turn_index, position LIMIT 1
                ), ''), total
            FROM (
                SELECT key, name, {rank} AS rank, count(*) OVER () AS total
                FROM sources JOIN (SELECT key AS knowledge, name FROM knowledge) bases USING (knowledge)
                WHERE nodes > 0 AND (%(names)s::text[] IS NULL OR name = ANY(%(names)s::text[]))
                    AND (%(project)s::text IS NULL OR project = %(project)s)
                    AND ({_FOR_ANOTHER_PRODUCT}) IS NOT TRUE AND {selection.of_sources or "true"} AND {condition}
                ORDER BY rank DESC, name, id OFFSET %(offset)s LIMIT %(limit)s
            ) page JOIN sources USING (key)
            ORDER BY rank DESC, name, id
        """
        scope = {"names": selection.knowledge, "project": self._project, "product": self._product}
        values = {**selection.parameters, **parameters, **scope, "offset": offset, "limit": limit}
        with self._database.connection() as connection:
            rows = connection.execute(query, values, prepare=False).fetchall()
        return [SourceSummary(*row[:-1]) for row in rows], rows[0][-1] if rows else 0
