"""The content of originals and pictures: stored once for equal bytes, and for as long as a source has it."""

import io
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING

from youju import logs
from youju.db.connection import Connection, Database, long_statements
from youju.errors import UnavailableError
from youju.sources import Document, Source

if TYPE_CHECKING:
    from youju.originals.objects import Objects

_PART_BYTES = 2**20
_OBJECTS_AT_ONCE = 8
_UNUSED = "NOT EXISTS (SELECT FROM source_files used WHERE used.digest = files.digest)"

_Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True, slots=True)
class StoredFile:
    """`object` names it in the bucket. Without one it is in the database."""

    digest: str
    size: int
    object: str | None


class Files:
    """New content goes into `bucket`, if there is one. What is stored is read and deleted wherever it lies."""

    def __init__(self, database: Database, bucket: str | None = None) -> None:
        self._database = database
        self._bucket = bucket

    @cached_property
    def objects(self) -> "Objects":
        from youju.originals.objects import Objects

        return Objects()

    @contextmanager
    def adding(self, connection: Connection, sources: Sequence[Source]) -> Iterator[None]:
        """Store what is new of the sources' files, and lock them all, for a transaction that will `link` them."""
        contents = {digest: content for source in sources for digest, content in _contents(source).items()}
        if not (digests := sorted(contents)):
            yield
            return
        names = [self._bucket and self.objects.new_name(self._bucket) for _ in digests]
        rows = connection.execute(
            """
            INSERT INTO files SELECT * FROM unnest(%b::text[], %b::bigint[], %b::text[])
            ON CONFLICT (digest) DO UPDATE SET size = excluded.size RETURNING digest, object, xmax = 0 AS is_new
            """,
            (digests, [contents[digest][0] for digest in digests], names),
        )
        new = [(digest, name, contents[digest][1]) for digest, name, is_new in rows if is_new]
        try:
            if self._bucket:
                with ThreadPoolExecutor(_OBJECTS_AT_ONCE, "youju-files") as pool:
                    list(pool.map(lambda file: self._put(*file[1:]), new))
            else:
                for digest, _, opener in new:
                    _insert_parts(connection, digest, opener)
            yield
        except Exception:
            with suppress(UnavailableError):
                self._delete_objects([name for _, name, _ in new if name])
            raise

    def read(self, file: StoredFile) -> Iterator[bytes]:
        """In parts, with no connection held between them, since a client may be slow to take them."""
        if file.object:
            yield from self.objects.read(file.object, _PART_BYTES)
            return
        for position in range(-(-file.size // _PART_BYTES)):
            with self._database.connection() as connection:
                query = "SELECT content FROM file_parts WHERE digest = %s AND position = %s"
                row = connection.execute(query, (file.digest, position), binary=True).fetchone()
            if row is None:
                raise UnavailableError("The file was deleted or replaced while it was being read. Try again.")
            yield row[0]

    def sweep(self) -> None:
        """Delete the files that no source has any more. What the bucket fails to delete is left for the next time."""
        with long_statements(), self._database.transaction() as connection:
            # Checked again once they are locked, since a write may have linked one in between.
            unused = connection.execute(f"SELECT digest FROM files WHERE {_UNUSED} FOR UPDATE SKIP LOCKED").fetchall()
            connection.execute(
                f"""
                WITH gone AS (DELETE FROM files WHERE digest = ANY(%b::text[]) AND {_UNUSED} RETURNING object)
                INSERT INTO discarded_objects SELECT object FROM gone WHERE object IS NOT NULL
                """,
                ([digest for (digest,) in unused],),
            )
            names = [name for (name,) in connection.execute("SELECT object FROM discarded_objects")]
        if not names:
            return
        try:
            self._delete_objects(names)
        except UnavailableError as error:
            logs.event("originals_not_deleted", logging.WARNING, objects=len(names), reason=error.message)
            return
        with self._database.connection() as connection:
            connection.execute("DELETE FROM discarded_objects WHERE object = ANY(%b::text[])", (names,))

    def _put(self, name: str, opener: _Opener) -> None:
        with opener() as stream:
            self.objects.put(name, stream)

    def _delete_objects(self, names: Sequence[str]) -> None:
        if names:
            with ThreadPoolExecutor(_OBJECTS_AT_ONCE, "youju-files") as pool:
                list(pool.map(self.objects.delete, names))


def link(connection: Connection, sources: Mapping[int, Source]) -> bool:
    """Give the sources with these keys their files and no others. Return whether any lost one."""
    pairs = [(key, digest) for key, source in sources.items() for digest in _contents(source)]
    return bool(
        connection.execute(
            """
            WITH wanted AS (SELECT * FROM unnest(%b::bigint[], %b::text[])),
                added AS (INSERT INTO source_files SELECT * FROM wanted ON CONFLICT DO NOTHING)
            DELETE FROM source_files WHERE source = ANY(%b::bigint[]) AND (source, digest) NOT IN (TABLE wanted)
            """,
            ([key for key, _ in pairs], [digest for _, digest in pairs], list(sources)),
        ).rowcount
    )


def _contents(source: Source) -> dict[str, tuple[int, _Opener]]:
    """The size and the content of each of its files, by digest."""
    if not isinstance(source, Document):
        return {}
    contents: dict[str, tuple[int, _Opener]] = {
        picture.digest: (len(picture.content), partial(io.BytesIO, picture.content)) for picture in source.pictures
    }
    if original := source.original:
        contents[original.digest] = (original.size, original.open)
    return contents


def _insert_parts(connection: Connection, digest: str, opener: _Opener) -> None:
    """A statement for each part: COPY would gather in memory what the server is slow to take."""
    with opener() as stream:
        for position, part in enumerate(iter(partial(stream.read, _PART_BYTES), b"")):
            connection.execute("INSERT INTO file_parts VALUES (%s, %s, %b)", (digest, position, part))
