"""A source's tables in an SQLite database of their own, in memory, on which a model may run one SELECT."""

import math
import re
import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from youju.deadline import Deadline
from youju.errors import InvalidRequestError
from youju.tables.columns import Value
from youju.tables.reading import Table

MAX_ROWS = 200
MAX_RESULT_CHARS = 20_000
MAX_SQL_CHARS = 10_000
MAX_SECONDS = 5.0
MAX_VALUE_BYTES = 100_000
MAX_COLUMNS = 2_000
# SQLite has one such limit for the whole process.
MAX_MEMORY_BYTES = 512 * 2**20

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_QUOTED = re.compile(r"""'[^']*'|`[^`]*`|\[[^\]]*\]|--.*|/\*(?s:.*?)\*/|"((?:[^"]|"")*)\"""")
_IS_QUERY = re.compile(r"(?:\s|--.*|/\*(?s:.*?)\*/)*+(?:SELECT|WITH|VALUES)\b", re.IGNORECASE)
_ONLY_SELECT = "only one SELECT can be run"
_VALUES_AT_ONCE = 2_000


@dataclass(frozen=True, slots=True)
class Rows:
    """`rows` are the first of `total_rows`. `notes` tell how the tables and columns that it read were made."""

    columns: list[str]
    rows: list[list[Value]]
    total_rows: int
    notes: list[str]


class Sandbox:
    def __init__(self, tables: Iterable[tuple[Table, list[Sequence[Value]]]]) -> None:
        self._lock = threading.Lock()
        # A statement from the cache would not pass the authorizer again, which learns what it reads.
        self._connection = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)
        self._connection.executescript(f"PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES}; PRAGMA temp_store = MEMORY")
        self.tables: list[Table] = []
        for table, values in tables:
            self.tables.append(table)
            if len(values) <= MAX_COLUMNS:
                self._load(table, values)
        self._connection.commit()
        self._connection.execute("PRAGMA query_only = ON")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 500)

    def query(self, sql: str) -> Rows:
        if len(sql) > MAX_SQL_CHARS:
            raise self._failure(f"it is longer than {MAX_SQL_CHARS:,} characters", sql)
        if not _IS_QUERY.match(sql):
            raise self._failure(_ONLY_SELECT, sql)
        read: set[tuple[str | None, str | None]] = set()

        def authorize(action: int, table: str | None, column: str | None, *_: str | None) -> int:
            read.add((table and table.lower(), column))
            is_allowed = action in _READS and column not in ("load_extension", "fts3_tokenizer")
            return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

        deadline = Deadline.current()
        with self._lock, deadline.on_cancel(self._connection.interrupt):
            ends = time.monotonic() + min(MAX_SECONDS, deadline.remaining())
            self._connection.set_authorizer(authorize)
            self._connection.set_progress_handler(lambda: time.monotonic() > ends, 1000)
            try:
                columns, rows, total = self._run(sql)
            except MemoryError:
                raise self._failure("it needs too much memory", sql) from None
            except (sqlite3.Error, ValueError) as error:
                deadline.raise_if_cancelled()
                causes = {"interrupted": f"it took over {MAX_SECONDS:g} seconds", "not authorized": _ONLY_SELECT}
                raise self._failure(causes.get(str(error), str(error).rstrip(".")), sql) from None
        # Rows that come from no table must not pass for the source's.
        if not (used := [table for table in self.tables if any(name == table.name for name, _ in read)]):
            raise self._failure("it reads no table", sql)
        notes: list[str] = []
        for table in used:
            notes += (f"{table.name}: {note}" for note in table.notes)
            noted = (one for one in table.columns if one.note and (table.name, one.name) in read)
            notes += (f"{quoted(one.name)}: {one.note}" for one in noted)
            summed = (one.name for one in table.columns if one.kind != "number" and _adds_up(sql, one.name))
            notes += (f"{quoted(name)} does not hold numbers, so this sum or mean is wrong." for name in summed)
        return Rows(columns, rows, total, notes)

    def _load(self, table: Table, values: list[Sequence[Value]]) -> None:
        columns = (
            f"{quoted(one.name)} {'NUMERIC' if one.kind == 'number' else 'TEXT COLLATE NOCASE'}"
            for one in table.columns
        )
        self._connection.execute(f"CREATE TABLE {table.name} ({', '.join(columns)})")
        # Many rows to a statement load twice as fast as one.
        flat, width = chain.from_iterable(zip(*values, strict=True)), len(values)
        size, row = _VALUES_AT_ONCE // width, f"({','.join('?' * width)})"
        for rows, times in ((size, table.rows // size), (table.rows % size, 1)):
            if rows and times:
                batches = (list(islice(flat, rows * width)) for _ in range(times))
                self._connection.executemany(f"INSERT INTO {table.name} VALUES {','.join([row] * rows)}", batches)

    def _run(self, sql: str) -> tuple[list[str], list[list[Value]], int]:
        # SQLite takes a misspelt "name" for a text, whose sum is 0. In backticks it is an error.
        strict = _QUOTED.sub(
            lambda found: found[0] if found[1] is None else quoted(found[1].replace('""', '"'), "`"), sql
        )
        with closing(self._connection.execute(strict)) as cursor:
            rows: list[list[Value]] = []
            room, total = MAX_RESULT_CHARS, 0
            for row in cursor:
                total += 1
                if total <= MAX_ROWS and room > 0:
                    rows.append([_shown(value, MAX_RESULT_CHARS // len(row)) for value in row])
                    room -= len(str(rows[-1]))
            return [name.replace("`", '"') for name, *_ in cursor.description], rows, total

    def _failure(self, cause: str, sql: str) -> InvalidRequestError:
        named = [table for table in self.tables if re.search(rf"\b{table.name}\b", sql)] or self.tables
        known = "; ".join(f"{table.name}({', '.join(quoted(one.name) for one in table.columns)})" for table in named)
        return InvalidRequestError(
            f"The query failed: {cause}. Put names in \"\" and texts in ''. Tables: {known[:4000]}"
        )


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def _shown(value: Value | bytes, length: int) -> Value:
    if isinstance(value, float):
        # Without the noise that adding binary fractions leaves in the last digits.
        value = float(f"{value:.{12 if abs(value) < 1e9 else 15}g}")
        return None if math.isinf(value) else int(value) if value.is_integer() and abs(value) < 1e15 else value
    text = value.hex() if isinstance(value, bytes) else value
    return f"{text[:length]}…" if isinstance(text, str) and len(text) > length else text


def _adds_up(sql: str, column: str) -> bool:
    """SQLite adds up the leading digits of a text, and says nothing."""
    name = re.escape(column.replace('"', '""'))
    return bool(re.search(rf"""\b(?:sum|avg|total)\(\s*(?:\w+\.)?["`\[]?{name}["`\]]?\s*\)""", sql, re.IGNORECASE))
