"""JSON as documents: one for each record that has a text, or else the whole file as readable lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from youju.sources import Document
from youju_ingest.readers.chats.dialogue import moment
from youju_ingest.readers.documents.fields import described, plain_key
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File, RecordIds
from youju_ingest.readers.limits import MAX_TEXT_BYTES, check_size

_TEXT_KEYS = ("text", "content", "body", "pagecontent", "markdown")
_ID_KEYS = ("id", "docid")
_DATE_KEYS = ("createdat", "date")
_DESCRIBING_KEYS = {"id", "docid", "title", "url", "productid", "skuid", "sku", "metadata"}


def is_document(record: dict[str, Any]) -> bool:
    return _text_key(record) is not None


def read_record(file: File, record: dict[str, Any], ids: RecordIds) -> Document:
    """Fields that are neither the text nor a description of it are added to the text, so that none is lost."""
    key = _text_key(record)
    describing = {name: value for name, value in record.items() if plain_key(name) in _DESCRIBING_KEYS}
    others = {name: value for name, value in record.items() if name != key and name not in describing}
    text = "\n\n".join(filter(None, [record[key].strip() if key else "", "\n".join(_lines(others))]))
    fields = {plain_key(name): value for name, value in describing.items()}
    own_id = next((str(fields[name]).strip() for name in _ID_KEYS if fields.get(name) not in (None, "")), "")
    metadata = fields.pop("metadata", None)
    dates = (
        moment(value) for name, value in record.items() if plain_key(name) in _DATE_KEYS and isinstance(value, str)
    )
    document = Document(ids.take(own_id), text, file.name.stem, created_at=next(filter(None, dates), None))
    return described(document, {**(metadata if isinstance(metadata, dict) else {}), **fields, "id": None})


def read_data(file: File, records: Iterable[Any]) -> Document:
    check_size(file.size, MAX_TEXT_BYTES, "The text")
    paragraphs = ("\n".join(_lines(record)) for record in records)
    if not (text := "\n\n".join(filter(None, paragraphs)).strip()):
        raise UnreadableError("The file is empty: its JSON holds no records or values.", "empty")
    return Document(file.id, text, file.name.stem, syntax="plain")


def _text_key(record: dict[str, Any]) -> str | None:
    keys = {plain_key(name): name for name, value in record.items() if isinstance(value, str)}
    return next((keys[name] for name in _TEXT_KEYS if name in keys), None)


def _lines(value: Any, path: str = "") -> Iterator[str]:
    """A `path: value` line for each value, and a blank line before each object of a list to keep it together."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lines(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(inner, dict | list) for inner in value):
        for inner in value:
            yield ""
            yield from _lines(inner, path)
    elif text := ", ".join(filter(None, map(_scalar, value if isinstance(value, list) else [value]))):
        yield f"{path}: {text}" if path else text


def _scalar(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).strip()
