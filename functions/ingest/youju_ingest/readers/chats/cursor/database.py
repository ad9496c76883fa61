"""Cursor's state.vscdb, which Cursor may be writing at this moment.

It is opened read-only, and each statement ends before the next begins, so that no lock is held for long. Only the
keys that are asked for are read: others hold the user's account.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from youju_ingest.readers.chats.dialogue import parsed

Table = Literal["ItemTable", "cursorDiskKV"]

_BUSY_SECONDS = 5


class CursorDatabase:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = lambda text: text.decode(errors="replace")
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    @property
    def is_cursors(self) -> bool:
        return not self._tables.isdisjoint({"ItemTable", "cursorDiskKV"})

    def value(self, table: Table, key: str) -> str | bytes | None:
        if table not in self._tables:
            return None
        rows = self._connection.execute(f"SELECT value FROM {table} WHERE key = ?", [key]).fetchall()
        return rows[0][0] if rows else None

    def json(self, table: Table, key: str) -> Any:
        return parsed(self.value(table, key))

    def keys(self, table: Table, prefix: str) -> list[str]:
        """The keys with a prefix, in the order they were written. A range uses the index, which LIKE would not."""
        if table not in self._tables:
            return []
        query = f"SELECT key FROM {table} WHERE key >= ? AND key < ? ORDER BY +rowid"
        return [key for (key,) in self._connection.execute(query, [prefix, f"{prefix}\U0010ffff"]).fetchall()]

    def headers(self) -> list[dict[str, object]]:
        """The rows of the table of chats that Cursor has kept since 3.12."""
        if "composerHeaders" not in self._tables:
            return []
        rows = self._connection.execute("SELECT * FROM composerHeaders")
        columns = [column[0] for column in rows.description]
        return [dict(zip(columns, row, strict=True)) for row in rows.fetchall()]


@contextmanager
def open_database(path: Path) -> Iterator[CursorDatabase]:
    path = path.resolve()
    with closing(
        sqlite3.connect(f"{path.as_uri()}?{_mode(path)}", timeout=_BUSY_SECONDS, uri=True, check_same_thread=False)
    ) as connection:
        yield CursorDatabase(connection)


def _mode(path: Path) -> str:
    """A WAL database without its log is closed. Opening it as live would leave a log beside it, or fail to make one."""
    with path.open("rb") as stream:
        uses_log = stream.read(19)[18:] == b"\x02"
    return "immutable=1" if uses_log and not Path(f"{path}-wal").exists() else "mode=ro"
