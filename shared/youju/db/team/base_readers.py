"""Which members may read a base. One without a list is open to all of them."""

from collections.abc import Sequence

from youju.db.connection import Database


class BaseReaders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, list[str]]:
        """The restricted bases, deleted ones too: a restriction holds for the name."""
        with self._database.connection() as connection:
            return dict(connection.execute("SELECT name, readers FROM base_readers ORDER BY name").fetchall())

    def set(self, name: str, readers: Sequence[str] | None) -> None:
        with self._database.connection() as connection:
            if readers is None:
                connection.execute("DELETE FROM base_readers WHERE name = %s", (name,))
            else:
                connection.execute(
                    "INSERT INTO base_readers VALUES (%s, %s)"
                    " ON CONFLICT (name) DO UPDATE SET readers = excluded.readers",
                    (name, list(readers)),
                )

    def open_to(self, names: Sequence[str]) -> tuple[str, ...] | None:
        """The bases that someone with these names may read, or None if no restriction shuts them out."""
        with self._database.connection() as connection:
            row = connection.execute(
                """
                WITH closed AS (SELECT name FROM base_readers WHERE NOT readers && %s::text[])
                SELECT ARRAY(SELECT name FROM knowledge EXCEPT SELECT name FROM closed ORDER BY name)
                WHERE EXISTS (SELECT FROM closed)
                """,
                (list(names),),
            ).fetchone()
        return tuple(row[0]) if row else None
