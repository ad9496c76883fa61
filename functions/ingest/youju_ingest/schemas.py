"""The bodies of the ingest routes."""

import io
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, model_validator

from youju.db.catalog import ConversationMessage, KnowledgeInfo, SourceInfo
from youju.limits import MAX_BATCH_SOURCES, MAX_MESSAGE_CHARS
from youju.sources import (
    Conversation,
    Document,
    Message,
    Original,
    Outcome,
    Pairing,
    Picture,
    Role,
    ScannedLine,
    Strategy,
    Syntax,
)
from youju.text.names import identifier, storable
from youju.web.fields import AS_TEXT, CLEANED, Text


def _storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("NaN and Infinity are not JSON")
    return storable(value) if isinstance(value, str) else value


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the date is out of range") from None


Id = Annotated[str, AS_TEXT, AfterValidator(identifier)]
Label = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED]
Time = Annotated[datetime, AfterValidator(_in_utc)]


_Fraction = Annotated[float, Field(ge=-1, le=2)]


class OriginalBody(BaseModel):
    name: Label
    content: Base64Bytes
    has_pages: bool = Field(False, description="Whether it is a PDF or a scan, whose pages can be shown")
    scanned_lines: list[tuple[int, str, _Fraction, _Fraction, _Fraction, _Fraction]] = Field(
        [], description="Where OCR read each line: its page, its text, and its left, top, right and bottom from 0 to 1"
    )

    def original(self) -> Original:
        content = self.content
        return Original(
            self.name, len(content), sha256(content).hexdigest(), partial(io.BytesIO, content), self.has_pages
        )


class PictureBody(BaseModel):
    content: Base64Bytes = Field(description="A PNG or JPEG")
    alt: Label = ""
    start: int = Field(ge=0, description="It stands at text[start:end]")
    end: int = Field(ge=0)

    def picture(self) -> Picture:
        return Picture(sha256(self.content).hexdigest(), self.alt, self.start, self.end, content=self.content)


class DocumentBody(BaseModel):
    id: Id
    text: Text
    title: Label | None = None
    url: Label | None = None
    metadata: Annotated[dict[str, Any], AfterValidator(_storable_json)] | None = Field(
        None, description="product_id and sku_id are matched with a question's page context"
    )
    syntax: Syntax = "markdown"
    paged: bool = Field(False, description="Form feeds in the text separate pages, which references then name")
    created_at: Time | None = Field(None, description="The document's date, which references show and filters test")
    modified_at: Time | None = Field(None, description="Its file's time, which dates a new text without created_at")
    warning: Label | None = Field(None, description="What could not be read of its file")
    original: OriginalBody | None = Field(None, description="The file that the text was read from")
    has_hidden: bool = Field(False, description="The file holds more than the text, so only admins may see it")
    file_digest: str | None = Field(
        None, pattern="^[0-9a-f]{64}$", description="The SHA-256 of the file, or of its zip"
    )
    pictures: list[PictureBody] = []

    def source(self) -> Document:
        return Document(
            self.id,
            self.text,
            self.title or "",
            self.url,
            self.metadata or {},
            self.syntax,
            self.paged,
            self.created_at,
            warning=self.warning,
            modified_at=self.modified_at,
            has_hidden=self.has_hidden,
            pictures=tuple(picture.picture() for picture in self.pictures),
            original=self.original.original() if self.original else None,
            scanned_lines=tuple(ScannedLine(*line) for line in self.original.scanned_lines) if self.original else (),
            file_digest=self.file_digest,
        )


class MessageBody(BaseModel):
    id: Id | None = Field(None, description="Omitted: m0, m1 and so on, by position")
    role: Role | Literal["system", "developer", "tool"] = Field(description="Only user and assistant are kept")
    content: Text
    created_at: Time | None = None


class ConversationBody(BaseModel):
    id: Id
    messages: list[MessageBody]
    title: Label | None = None
    project: Label | None = None
    created_at: Time | None = None
    modified_at: Time | None = Field(None, description="When it was last changed. Omitted: its last message's time")
    keep_newer: bool = Field(False, description="Leave a later copy that is stored in place")

    @model_validator(mode="after")
    def _message_ids_are_distinct(self) -> Self:
        seen: set[str] = set()
        for message in self.messages:
            if message.id in seen:
                raise ValueError(f"two messages have the id {message.id!r}")
            if message.id is not None:
                seen.add(message.id)
        return self

    def source(self) -> Conversation:
        given = {message.id for message in self.messages}
        messages = []
        for position, message in enumerate(self.messages):
            made = f"m{position}"
            while made in given:
                made += "_"
            if message.role == "user" or message.role == "assistant":
                messages.append(Message(message.id or made, message.role, message.content, message.created_at))
        return Conversation(
            self.id,
            tuple(messages),
            self.title or "",
            self.project,
            self.created_at,
            modified_at=self.modified_at,
            keep_newer=self.keep_newer,
        )


class DocumentBatch(BaseModel):
    documents: list[DocumentBody] = Field(min_length=1, max_length=MAX_BATCH_SOURCES)


class ConversationBatch(BaseModel):
    conversations: list[ConversationBody] = Field(min_length=1, max_length=MAX_BATCH_SOURCES)
    strategy: Strategy = "hybrid"
    pairing: Pairing = "merge"


class Written(BaseModel):
    sources: list[Outcome]


class KnowledgeList(BaseModel):
    knowledge: list[KnowledgeInfo]


@dataclass(frozen=True, slots=True)
class ListedSource(SourceInfo):
    """The addresses of its file and of its first page as a picture, where it has them and the caller may see them."""

    original_url: str | None = None
    page_image_url: str | None = None


class SourceList(BaseModel):
    sources: list[ListedSource]
    next_cursor: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class WholeSource(ListedSource):
    """A document has `text`, a conversation `messages`."""

    metadata: dict[str, Any]
    text: str | None
    messages: list[ConversationMessage] | None
    syntax: Syntax | None


class Attached(BaseModel):
    """What became of a file for one conversation. One that `failed` has no id."""

    id: str | None = None
    title: str
    status: Literal["ready", "failed"]
    error: str | None = None
    code: str | None = None
    warning: str | None = None
