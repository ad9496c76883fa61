"""Question files: CSV with a header, or one JSON object a line."""

import contextlib
import csv
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from youju.errors import InvalidRequestError
from youju.limits import MAX_MESSAGE_CHARS
from youju.text.names import storable
from youju.text.spreadsheets import as_typed
from youju_ingest.readers.encodings import decode, detect
from youju_ingest.readers.errors import UnreadableError

_COLUMNS = {
    "question": ("question", "query", "问题"),
    "source": ("source", "sources", "source_id", "expected", "expected_source", "relevant", "来源"),
    "answer": ("answer", "answers", "答案"),
    "product_id": ("product_id",),
    "unanswerable": ("unanswerable",),
}
_YES = ("true", "yes", "y", "1", "x", "是")
_MARKS = ("unanswerable", "-", "无")

Record = Mapping[str, object]


@dataclass(frozen=True, slots=True)
class LabelledQuestion:
    """Any one of `sources` is right, and none means unanswerable. A right answer holds one of `answers`, if given."""

    text: str
    sources: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    product_id: str | None = None


def read_questions(file: Path) -> list[LabelledQuestion]:
    data = file.read_bytes()
    if (encoding := detect(io.BytesIO(data))) is None:
        raise InvalidRequestError(f"{file} is not text. Save it as CSV or JSONL.")
    try:
        text = decode(data, encoding)
        records = _json_records(text) if text.lstrip().startswith("{") else _csv_records(text)
        questions = [_question(line, record) for line, record in records]
    except (ValueError, csv.Error, UnreadableError) as error:
        raise InvalidRequestError(f"{file}: {error}") from None
    if not questions:
        raise InvalidRequestError(f"{file} holds no questions. `youju eval --help` shows the format.")
    return questions


def _json_records(text: str) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ValueError(f"line {number} is not a JSON object. Write each question on one line.")
            yield number, record


def _csv_records(text: str) -> Iterator[tuple[int, Record]]:
    header = text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=header.count))
    rows = (row for row in reader if any(map(str.strip, row)))
    names = next(rows, [])
    for row in rows:
        if any(map(str.strip, row[len(names) :])):
            raise ValueError(f"line {reader.line_num} has more cells than the header. Put its question in quotes.")
        yield reader.line_num, dict.fromkeys(names, "") | dict(zip(names, map(as_typed, row), strict=False))


def _question(line: int, record: Record) -> LabelledQuestion:
    given = {name.strip().lower().replace(" ", "_"): value for name, value in record.items()}
    fields = {column: given[name] for column, names in _COLUMNS.items() for name in reversed(names) if name in given}
    text = storable(str(fields.get("question") or "")).strip()
    if not 0 < len(text) <= MAX_MESSAGE_CHARS:
        raise ValueError(f"line {line} needs a `question` of 1 to {MAX_MESSAGE_CHARS:,} characters.")
    sources = tuple(source for source in _alternatives(fields.get("source")) if source.lower() not in _MARKS)
    marked = str(fields.get("unanswerable")).strip().lower() in _YES
    if marked and sources:
        raise ValueError(f"line {line} has a source and is marked unanswerable. Remove one of the two.")
    if not (sources or marked or "source" in fields):
        raise ValueError(f"line {line} needs a `source`: the one that answers it, or the word unanswerable.")
    product = _alternatives(fields.get("product_id"))
    return LabelledQuestion(text, sources, _alternatives(fields.get("answer")), product[0] if product else None)


def _alternatives(value: object) -> tuple[str, ...]:
    if isinstance(value, str) and value.startswith('["'):  # A cell's way to name a source with | in its id.
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    parts = value if isinstance(value, list) else [] if value is None else str(value).split("|")
    return tuple(filter(None, (str(part).strip() for part in parts)))
