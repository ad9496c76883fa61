"""Sources as readers produce them and the store keeps them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any, Literal, NamedTuple

Role = Literal["user", "assistant"]
SourceKind = Literal["document", "conversation"]
NodeKind = Literal["chunk", "turn", "message"]
Strategy = Literal["hybrid", "turn", "message"]
Pairing = Literal["merge", "strict"]
Syntax = Literal["markdown", "plain", "code"]
WriteStatus = Literal["added", "updated", "unchanged", "skipped", "failed"]
UnreadCode = Literal[
    "empty",
    "no_text",
    "unsupported",
    "encrypted",
    "damaged",
    "garbled",
    "too_large",
    "inaccessible",
    "out_of_memory",
    "interrupted",
]

PAGE_BREAK = "\f"


@dataclass(frozen=True, slots=True)
class Picture:
    """A picture that stands at `text[start:end]` of its document: its description and what OCR read, or nothing.

    `digest` is the hexadecimal SHA-256 of `content`, a PNG or JPEG. A picture read back from the store has no content.
    """

    digest: str
    alt: str
    start: int
    end: int
    media_type: str = field(default="image/png", compare=False)
    content: bytes = field(default=b"", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Original:
    """The file as it was given. `digest` is its hexadecimal SHA-256.

    `open` gives a stream at its start. It reads a copy, so it works on any thread and after the file has gone.
    A PDF or a picture `has_pages` that can be shown.
    """

    name: str
    size: int
    digest: str
    open: Callable[[], AbstractContextManager[IO[bytes]]] = field(compare=False, repr=False)
    has_pages: bool = False


class ScannedLine(NamedTuple):
    """Words that OCR read. Pages count from 1, and the box is in fractions of the page as it is shown."""

    page: int
    text: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Document:
    """A text. In `markdown` syntax, headings and pipe tables guide the chunker.

    When `paged`, the text is the pages joined by PAGE_BREAK, and references carry page numbers.
    `metadata` may hold `product_id` and `sku_id`, which page context matches.
    `created_at` is the date that the document bears. One that bears none is as old as its text: from `modified_at`,
    when its file was last changed, or else from when it is stored.
    `warning` is a sentence on what its reader could not take in, and `unreadable_pages` numbers such pages from 1.
    `file_id` names the file that it came from with others, whose earlier failure it clears.
    `transient` says that a part was not read for a passing cause, so that the same file is worth reading again.
    `has_hidden` says that its file holds content that the text leaves out, such as a hidden sheet or deleted words,
    and `redactions` counts the credentials removed from it. Either keeps the `original` from all but admins.
    A document has an `original` only if it is the whole of a file. `pictures` are in the order of the text.
    `file_digest` is the hexadecimal SHA-256 of the outermost file, where the id is taken from that file's name.
    """

    id: str
    text: str
    title: str = ""
    url: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    syntax: Syntax = "markdown"
    paged: bool = False
    created_at: datetime | None = None
    unreadable_pages: tuple[int, ...] = ()
    warning: str | None = None
    modified_at: datetime | None = field(default=None, compare=False)
    file_id: str | None = field(default=None, compare=False)
    transient: bool = field(default=False, compare=False)
    has_hidden: bool = field(default=False, compare=False)
    redactions: int = field(default=0, compare=False)
    pictures: tuple[Picture, ...] = ()
    original: Original | None = field(default=None, compare=False)
    scanned_lines: tuple[ScannedLine, ...] = field(default=(), compare=False)
    file_digest: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Message:
    """What one side said. The id is unique within its conversation."""

    id: str
    role: Role
    content: str
    created_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    """`unreadable_records` counts what its reader had to pass over, such as a half-written line.

    `modified_at` is when its tool last changed it. With `keep_newer`, which readers set, it replaces no later copy.
    `file_id` and `file_digest` are as for a document.
    """

    id: str
    messages: tuple[Message, ...]
    title: str = ""
    project: str | None = None
    created_at: datetime | None = None
    unreadable_records: int = 0
    modified_at: datetime | None = field(default=None, compare=False)
    keep_newer: bool = field(default=False, compare=False)
    file_id: str | None = field(default=None, compare=False)
    file_digest: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Unread:
    """A file or record that gave no source: `skipped` if it holds nothing to index, `failed` if it is unreadable.

    `code` names a common cause for programs. With `transient` the cause may pass, and the file is worth reading again.
    """

    id: str
    status: Literal["skipped", "failed"]
    reason: str
    kind: SourceKind = "document"
    code: UnreadCode | None = field(default=None, compare=False)
    transient: bool = field(default=False, compare=False)


Source = Document | Conversation


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a write did with one source. `code` and `transient` are its `Unread`'s, or its document's."""

    id: str
    kind: SourceKind
    status: WriteStatus
    nodes: int = 0
    error: str | None = None
    embedded: int = 0
    redactions: int = 0
    unreadable_records: int = 0
    unreadable_pages: tuple[int, ...] = ()
    warning: str | None = None
    code: UnreadCode | None = None
    transient: bool = False
