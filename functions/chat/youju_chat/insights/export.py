"""Logged questions as a file that `youju eval` and spreadsheets read."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Literal

from youju.db.insights.report import LoggedQuestion
from youju.text.spreadsheets import as_text

Format = Literal["csv", "jsonl"]

_COLUMNS = (
    "question",
    "source",
    "product_id",
    "status",
    "rating",
    "comment",
    "reply",
    "cited",
    "knowledge",
    "url",
    "asked_at",
)


def export(questions: Iterable[LoggedQuestion], form: Format) -> Iterator[str]:
    if form == "csv":
        # Without the byte order mark, Excel reads UTF-8 in a local encoding.
        yield f"\ufeff{','.join(_COLUMNS)}\r\n"
    for question in questions:
        record = _record(question)
        yield _row(record.values()) if form == "csv" else f"{json.dumps(record, ensure_ascii=False)}\n"


def _record(logged: LoggedQuestion) -> dict[str, str | list[str] | None]:
    """`source` is what should answer the question, as far as is known: a downvoted answer's sources are not that."""
    source = [logged.curated] if logged.curated else [] if logged.rating == "down" else logged.cited
    known: dict[str, str | list[str]] = {"source": source, "asked_at": logged.asked_at.isoformat(timespec="seconds")}
    return {name: known[name] if name in known else getattr(logged, name) for name in _COLUMNS}


def _row(values: Iterable[str | list[str] | None]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(as_text(_cell(value)) for value in values)
    return line.getvalue()


def _cell(value: str | list[str] | None) -> str:
    if not isinstance(value, list):
        return value or ""
    return json.dumps(value, ensure_ascii=False) if any("|" in item for item in value) else "|".join(value)
