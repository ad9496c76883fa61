"""What the worker keeps about each S3 object between invocations: who holds it, and how far it has come."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from youju.db.connection import Database

_PROGRESS = "version, position, sources, failed, error, finished"


@dataclass(frozen=True, slots=True)
class Progress:
    """`position` counts the written items of this `version`, `sources` those not skipped. `error` is the first."""

    version: str | None = None
    position: int = 0
    sources: int = 0
    failed: int = 0
    error: str | None = None
    finished: bool = False


class HeldObject:
    """An object's record while one worker holds it."""

    def __init__(self, database: Database, origin: str, progress: Progress) -> None:
        self._database = database
        self._origin = origin
        self.progress = progress

    def save(self, progress: Progress) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                f"""
                UPDATE objects
                SET ({_PROGRESS}) = (%(version)s, %(position)s, %(sources)s, %(failed)s, %(error)s, %(finished)s)
                WHERE origin = %(origin)s
                """,
                {**asdict(progress), "origin": self._origin},
            )
            if progress.finished:
                connection.execute("DELETE FROM object_vectors WHERE origin = %s", (self._origin,))
        self.progress = progress

    def forget(self) -> None:
        with self._database.connection() as connection:
            connection.execute("DELETE FROM objects WHERE origin = %s", (self._origin,))

    def vectors(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those of the digests' vectors that were parked."""
        with self._database.connection() as connection:
            query = "SELECT digest, vector FROM object_vectors WHERE origin = %s AND digest = ANY(%b::bytea[])"
            return dict(connection.execute(query, (self._origin, list(digests)), binary=True).fetchall())

    def park(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._database.connection() as connection:
            connection.execute(
                "INSERT INTO object_vectors SELECT %s, * FROM unnest(%b::bytea[], %b::bytea[]) ON CONFLICT DO NOTHING",
                (self._origin, list(vectors), list(vectors.values())),
            )


class Objects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def progress(self, origin: str) -> Progress:
        with self._database.connection() as connection:
            row = connection.execute(f"SELECT {_PROGRESS} FROM objects WHERE origin = %s", (origin,)).fetchone()
        return Progress(*row or ())

    @contextmanager
    def hold(self, origin: str, seconds: float) -> Iterator[HeldObject | None]:
        """Keep other workers off the object, for `seconds` at most. None: another worker holds it.

        A lease that outlasts the invocation excludes others for certain, because Lambda ends the holder first.
        An advisory lock would not: a database restart frees it while its holder goes on writing.
        """
        holder = uuid.uuid4()
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                INSERT INTO objects (origin, holder, held_until) VALUES (%s, %s, now() + %s * interval '1 second')
                ON CONFLICT (origin) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
                WHERE objects.holder IS NULL OR objects.held_until < now()
                RETURNING {_PROGRESS}
                """,
                (origin, holder, seconds),
            ).fetchone()
        if row is None:
            yield None
            return
        try:
            yield HeldObject(self._database, origin, Progress(*row))
        finally:
            with self._database.connection() as connection:
                query = "UPDATE objects SET holder = NULL, held_until = NULL WHERE origin = %s AND holder = %s"
                connection.execute(query, (origin, holder))
