"""Chunks by their ids, and the text that stands around one in its source."""

from collections.abc import Sequence
from datetime import datetime

from youju.db.connection import Database
from youju.db.index.candidates import Match

_EXCERPT_REACH_CHARS = 12_000
# Looking through a text takes time in proportion to it.
_LARGEST_SEARCHED_BYTES = 2**21

_EXCERPTS = f"""
    SELECT coalesce(excerpt, ''), created_at
    FROM unnest(%b::text[], %b::text[], %b::text[]) WITH ORDINALITY AS asked (name, id, words, position)
    LEFT JOIN LATERAL (
        SELECT created_at, CASE WHEN asked.words <> '' AND octet_length(text) <= {_LARGEST_SEARCHED_BYTES} THEN substr(
            text, greatest(1, strpos(text, asked.words) - {_EXCERPT_REACH_CHARS}), {2 * _EXCERPT_REACH_CHARS}
        ) END AS excerpt
        FROM sources WHERE id = asked.id AND knowledge = (SELECT key FROM knowledge WHERE name = asked.name) LIMIT 1
    ) source ON true
    ORDER BY position
"""


class ChunkStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def nodes(self, ids: Sequence[str]) -> list[Match]:
        """Those that exist, without their vectors."""
        with self._database.connection() as connection:
            query = "SELECT id, text, metadata::text, '{}' FROM nodes WHERE id = ANY(%b::text[])"
            return [Match(*row) for row in connection.execute(query, (list(ids),))]

    def excerpts(self, places: Sequence[tuple[str, str, str]]) -> list[tuple[str, datetime | None]]:
        """For each base, source id and words: the text around any words, unless it is very large, and its date."""
        if not places:
            return []
        with self._database.connection() as connection:
            columns = [list(column) for column in zip(*places, strict=True)]
            return connection.execute(_EXCERPTS, columns).fetchall()
