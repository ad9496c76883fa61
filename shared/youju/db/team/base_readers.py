"""Which members may read a base: those on its list, or all of them. With sign-in on, a new base is for admins only.

A base is closed until it is opened, so whatever makes one needs to know nothing of sign-in.
"""

from collections.abc import Sequence

from youju.db.connection import Database
from youju.db.index.locked_base import LockedBase
from youju.settings import Settings

_SIGN_IN = "coalesce(%(sign_in)s, EXISTS (SELECT FROM sign_in_start))"
# A list holds for the name, so that of a deleted base counts too.
_RESTRICTED = f"""
    SELECT name, coalesce(readers, '{{}}') AS readers FROM base_readers FULL JOIN knowledge USING (name)
    WHERE readers IS NOT NULL OR ({_SIGN_IN} AND NOT for_all_members)
"""


class BaseReaders:
    def __init__(self, database: Database, settings: Settings | None = None) -> None:
        """A command's settings need not be the server's. Without any, sign-in counts as on if it ever was."""
        self._database = database
        self._sign_in = None if settings is None else settings.oidc_issuer is not None

    def note_sign_in(self) -> None:
        """The first time that sign-in is on, leave the bases that exist open to all members."""
        if self._sign_in:
            with self._database.connection() as connection:
                connection.execute("""
                    WITH started AS (INSERT INTO sign_in_start DEFAULT VALUES ON CONFLICT DO NOTHING RETURNING true)
                    UPDATE knowledge SET for_all_members = true FROM started
                """)

    def all(self) -> dict[str, list[str]]:
        """The restricted bases and their readers."""
        with self._database.connection() as connection:
            return dict(connection.execute(f"{_RESTRICTED} ORDER BY name", {"sign_in": self._sign_in}).fetchall())

    def set(self, name: str, readers: Sequence[str] | None) -> None:
        """None: all members. Makes the base if it is missing."""
        with self._database.transaction() as connection:
            base = LockedBase.find_or_create(connection, name, shared=True)
            connection.execute("UPDATE knowledge SET for_all_members = %s WHERE key = %s", (readers is None, base.key))
            connection.execute("DELETE FROM base_readers WHERE name = %s", (name,))
            if readers is not None:
                connection.execute("INSERT INTO base_readers VALUES (%s, %s)", (name, list(readers)))

    def open_to(self, names: Sequence[str]) -> tuple[str, ...] | None:
        """The bases that someone with these names may read now.

        None, for all, only without sign-in and restrictions: otherwise one made during the request would be read too.
        """
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                WITH closed AS (SELECT name FROM ({_RESTRICTED}) lists WHERE NOT readers && %(names)s::text[])
                SELECT ARRAY(SELECT name FROM knowledge EXCEPT SELECT name FROM closed ORDER BY name)
                WHERE {_SIGN_IN} OR EXISTS (SELECT FROM closed)
                """,
                {"names": list(names), "sign_in": self._sign_in},
            ).fetchone()
        return tuple(row[0]) if row else None
