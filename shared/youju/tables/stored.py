"""The tables of stored sources. The latest are kept in memory, so that only a first query reads them."""

import threading
from contextlib import suppress

from youju.db.connection import Database
from youju.db.sandbox import Sandbox
from youju.db.sources.texts import text_unless_known
from youju.errors import SourceNotFoundError, TooLargeError
from youju.tables.reading import Table, tables
from youju.text.outline import blocks
from youju.text.sentences import TABLE_RULE, cells

_KEPT_SOURCES, _KEPT_CHARS = 64, 32 * 2**20

_kept: dict[tuple[str, str], tuple[str, int, Sandbox]] = {}
_keeping = threading.Lock()


def sandbox(database: Database, knowledge: str, source_id: str) -> Sandbox:
    known = _kept.get(key := (knowledge, source_id))
    version, text = text_unless_known(database, knowledge, source_id, known and known[0])
    entry = known if known and text is None else (version, len(text or ""), Sandbox(tables(text or "")))
    with _keeping:
        _kept.pop(key, None)
        while _kept and (
            len(_kept) >= _KEPT_SOURCES or sum(size for _, size, _ in [entry, *_kept.values()]) > _KEPT_CHARS
        ):
            del _kept[next(iter(_kept))]
        _kept[key] = entry
    return entry[2]


def tables_in(database: Database, knowledge: str, source_id: str, passage: str) -> dict[str, Table]:
    """The tables from which a passage of the source shows rows, each by the first of these rows."""
    if "|" not in passage or not TABLE_RULE.search(passage):
        return {}
    found = {}
    with suppress(SourceNotFoundError, TooLargeError):
        known = sandbox(database, knowledge, source_id).tables
        for lines in (block.text.splitlines() for block in blocks(passage) if block.kind == "table"):
            # A very wide row is indexed in several parts, each with some of the columns.
            names, row = set(cells(lines[0])), "".join(lines[2:3]).strip()
            alike = [table for table in known if names <= set(cells(table.text[: table.text.find("\n")]))]
            if row and alike:
                found[row] = next((table for table in alike if row in table.text), alike[0])
    return found
