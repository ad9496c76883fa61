"""What a passage tells of the tables that it shows a part of, so that a few rows are not taken for all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from youju.db.connection import Database
from youju.tables.stored import tables_in
from youju_chat.types.hits import Hit


@dataclass(frozen=True, slots=True)
class TableSummary:
    """`stored_rows` also counts the totals and headings."""

    name: str
    rows: int
    stored_rows: int
    columns: str


def with_tables(database: Database, hits: Iterable[Hit]) -> list[Hit]:
    return [_noted(database, hit) if hit.kind == "chunk" else hit for hit in hits]


def tables_of(hit: Hit) -> Mapping[str, TableSummary]:
    """By the first row that the passage has of each."""
    return hit.note("tables", {})  # type: ignore[no-any-return]


def label(hit: Hit) -> str:
    """For the model, which learns from it what it can query."""
    outlines = dict.fromkeys(tables_of(hit).values())
    return "; ".join(f"{table.name}, {table.rows} rows in all: {table.columns}" for table in outlines)


def _noted(database: Database, hit: Hit) -> Hit:
    outlines = {}
    for row, table in tables_in(database, *hit.source, hit.note("header", "") + hit.text).items():
        columns = ", ".join(f"{column.name} ({column.kind})" for column in table.columns)
        outlines[row] = TableSummary(table.name, table.rows, table.stored_rows, columns)
    return hit.noted(tables=outlines) if outlines else hit
