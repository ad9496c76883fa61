"""Looking up the original, the pages and the pictures of a source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sources.files import StoredFile
from youju.sources import Picture
from youju.text.names import storable

_IN_BASE = "knowledge = (SELECT key FROM knowledge WHERE name = %s)"


@dataclass(frozen=True, slots=True)
class StoredOriginal:
    """`page_text` and `scanned_lines` are of the page that was asked for. A line is its text and its box."""

    file: StoredFile
    name: str
    has_pages: bool
    admins_only: bool
    page_text: str
    scanned_lines: list[Any]

    def shows_to(self, caller: Caller) -> bool:
        """Whether the caller may see any of it: at least the part of a page where a cited passage stands."""
        return caller.is_admin or not self.admins_only

    def opens_to(self, caller: Caller) -> bool:
        """Whether the caller may have all of it."""
        return caller.is_admin or (caller.read_sources and not self.admins_only)


@dataclass(frozen=True, slots=True)
class SourceFiles:
    """`text`, in which the `pictures` stand, is fetched only if there are any."""

    original: StoredOriginal | None
    pictures: list[Picture]
    text: str


@dataclass(frozen=True, slots=True)
class Storage:
    """The originals and pictures of a base. Equal content counts once."""

    files: int
    bytes: int


class Originals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, places: Sequence[tuple[str, str, int | None]]) -> list[SourceFiles]:
        """For each base, source id and page from 1. Without a page, no text and no pictures are fetched."""
        if not places:
            return []
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT CASE WHEN page > 0 THEN pictures END, CASE WHEN page > 0 AND pictures IS NOT NULL THEN text END,
                       f.digest, f.size, f.object, original ->> 'name', has_pages, admins_only,
                       coalesce(CASE WHEN has_pages THEN split_part(text, chr(12), page) END, ''),
                       coalesce(scanned_lines -> page::text, '[]')
                FROM unnest(%b::text[], %b::text[], %b::int[]) WITH ORDINALITY AS asked (name, id, page, position)
                LEFT JOIN LATERAL (
                    SELECT *, (original -> 'has_pages')::boolean AS has_pages FROM sources
                    WHERE id = asked.id AND knowledge = (SELECT key FROM knowledge WHERE name = asked.name) LIMIT 1
                ) s ON true
                LEFT JOIN files f ON f.digest = original ->> 'digest'
                ORDER BY position
                """,
                [list(column) for column in zip(*places, strict=True)],
            )
            return [
                SourceFiles(
                    StoredOriginal(StoredFile(*original[:3]), *original[3:]) if original[0] else None,
                    [Picture(*picture) for picture in pictures or ()],
                    text or "",
                )
                for pictures, text, *original in rows
            ]

    def picture(self, knowledge: str, digest: str) -> StoredFile | None:
        """Only what stands as a picture in a source of this base, and so never an original."""
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                SELECT digest, size, object FROM files WHERE digest = %s AND EXISTS (
                    SELECT FROM source_files used JOIN sources ON key = source, jsonb_array_elements(pictures) picture
                    WHERE used.digest = files.digest AND picture ->> 0 = files.digest AND {_IN_BASE}
                )
                """,
                (storable(digest), knowledge),
            ).fetchone()
        return StoredFile(*row) if row else None

    def storage(self, knowledge: str) -> Storage:
        with self._database.connection() as connection:
            [row] = connection.execute(
                f"""
                SELECT count(*), coalesce(sum(size), 0)::bigint FROM files
                WHERE digest IN (SELECT digest FROM source_files JOIN sources ON key = source WHERE {_IN_BASE})
                """,
                (knowledge,),
            )
        return Storage(*row)
