"""Sources that were read elsewhere and saved as JSON, as `youju ingest --url` sends large ones.

They are taken as they are, ids included, so that a source replaces itself whichever way it travels.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from youju.sources import Conversation, Source
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.schemas import DocumentBody


class _Document(DocumentBody):
    """An id that cannot be stored fails only its own document, when that is written."""

    id: str


class _Bundle(BaseModel):
    youju: Literal[1]
    documents: list[_Document] = []
    conversations: list[Conversation] = []


def is_bundle(record: dict[str, Any]) -> bool:
    return "youju" in record and ("documents" in record or "conversations" in record)


def read(records: Iterable[Any]) -> Iterator[Source]:
    for record in records:
        try:
            bundle = _Bundle.model_validate(record)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise UnreadableError(f"The saved sources are not valid at {place}: {fault['msg']}.") from None
        yield from (document.source() for document in bundle.documents)
        yield from bundle.conversations
