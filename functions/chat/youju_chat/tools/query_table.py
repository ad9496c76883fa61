"""The `query_table` tool."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, PrivateAttr

from youju.db.sandbox import Rows, Sandbox, quoted
from youju.db.sources.listing import SourceSummary
from youju.errors import InvalidRequestError
from youju.tables.columns import Column, Value
from youju.tables.reading import Table
from youju.usage import estimate_tokens
from youju.web.fields import CLEANED
from youju_chat.tools.results import Base, Name, Shown, ToolResult, passage
from youju_chat.tools.scope import Scope
from youju_chat.types.hits import Hit

T = TypeVar("T")

_FIRST_ROWS = 3


class TableDescription(BaseModel):
    name: str
    title: str
    total_rows: int
    columns: list[Column]
    first_rows: list[list[Value]]
    notes: list[str]


class TableResult(ToolResult):
    columns: list[str] = Field([])
    rows: list[list[Value]] = Field([], description="The first of total_rows")
    total_rows: int = 0
    tables: list[TableDescription] = Field([], description="Without sql")
    notes: list[str] = Field([], description="What was left out of the tables, or left as text")
    _shown: Shown = PrivateAttr()

    def shown(self) -> Shown:
        return self._shown


def query_table(
    scope: Scope,
    source_id: Name,
    sql: Annotated[Annotated[str, CLEANED] | None, Field(description="One SQLite SELECT")] = None,
    knowledge: Base = None,
) -> TableResult:
    """Count, add up, filter or rank all rows of a source's tables, t1, t2 and so on. Without sql, describe them.

    Numbers are numbers (15% is 0.15; divide by 1.0 * x), dates are ISO text, and a missing value is NULL.
    """
    source, sandbox = scope.tables(knowledge, source_id)
    if not sandbox.tables:
        raise InvalidRequestError(f'"{source_id}" has no table. Read it with get_source.')
    if not sql or sql.isspace():
        return _description(source, sandbox, scope.tokens)
    found = sandbox.query(sql)
    room = scope.tokens - estimate_tokens(f"{sql}{found.columns}{found.notes}")
    found = replace(found, rows=list(_within(room, found.rows)))
    result = TableResult(columns=found.columns, rows=found.rows, total_rows=found.total_rows, notes=found.notes)
    result._shown = Shown([_passage(source, sql, found)])
    return result


def _description(source: SourceSummary, sandbox: Sandbox, tokens: int) -> TableResult:
    described = list(_within(tokens, (_described(sandbox, table) for table in sandbox.tables)))
    rest = "; ".join(f"{table.name} {table.title[:40]}" for table in sandbox.tables[len(described) :])
    result = TableResult(tables=described, notes=[f"Further tables: {rest[:2000]}"] if rest else [])
    passages = []
    for table in described:
        columns = (f"{quoted(one.name)} {one.kind} {one.unit} {one.note}".split() for one in table.columns)
        about = [f"{table.name} {table.title}", f"Columns: {'; '.join(map(' '.join, columns))}", *table.notes]
        rows = Rows([one.name for one in table.columns], table.first_rows, table.total_rows, about)
        passages.append(_passage(source, f"SELECT * FROM {table.name}", rows))
    result._shown = Shown(passages, " ".join(result.notes))
    return result


def _described(sandbox: Sandbox, table: Table) -> TableDescription:
    return TableDescription(
        name=table.name,
        title=table.title,
        total_rows=table.rows,
        columns=list(table.columns),
        first_rows=sandbox.query(f"SELECT * FROM {table.name} LIMIT {_FIRST_ROWS}").rows,
        notes=list(table.notes),
    )


def _within(tokens: int, items: Iterable[T]) -> Iterator[T]:
    """As many as fit, and the first in any case."""
    for at, item in enumerate(items):
        tokens -= estimate_tokens(str(item))
        if at and tokens < 0:
            return
        yield item


def _passage(source: SourceSummary, sql: str, found: Rows) -> Hit:
    """The page reads this form too (table-result.js): columns of numbers align right, and the last line counts."""
    rows = found.rows
    rule = ["---" if any(isinstance(row[at], str) for row in rows) else "---:" for at in range(len(found.columns))]
    count = (
        f"Rows: {len(rows)}" if len(rows) == found.total_rows else f"Rows: the first {len(rows)} of {found.total_rows}"
    )
    text = "\n".join([_line(found.columns), _line(rule), *map(_line, rows), "", count])
    header = "".join(f"{line}\n" for line in ["The result of a query.", *found.notes, ""])
    return passage(source, text, sql=sql, header=header, labels={"sql": sql})


def _line(values: Sequence[Value]) -> str:
    cells = (" ".join(str("" if value is None else value).split()) for value in values)
    return "| " + " | ".join(cell.replace("\\", "\\\\").replace("|", "\\|") for cell in cells) + " |"
