"""What happens to a source before it is indexed: its id is checked, its text cleaned, and its content fingerprinted."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from hashlib import sha256

from youju.db.cleaning import storable_json
from youju.errors import InvalidRequestError
from youju.limits import MAX_ID_CHARS
from youju.sources import Conversation, Document, Message, Outcome, Pairing, Source, SourceKind, Strategy, Unread
from youju.text.names import identifier, storable
from youju_ingest.indexing.nodes import CHUNKER_VERSION


def admit(item: Source | Unread) -> Source | Unread | Outcome:
    """The item as PostgreSQL can store it, or its outcome at once if nothing can be stored under its id."""
    try:
        identifier(item.id)
    except InvalidRequestError as error:
        return Outcome(storable(item.id)[:MAX_ID_CHARS], kind_of(item), "failed", error=error.message)
    if isinstance(item, Unread):
        return replace(item, reason=storable(item.reason))
    if isinstance(item, Document):
        return replace(
            item,
            text=storable(item.text),
            title=storable(item.title),
            url=item.url and storable(item.url),
            metadata=storable_json(item.metadata),
            created_at=_in_utc(item.created_at),
            modified_at=_in_utc(item.modified_at),
            scanned_lines=tuple(line._replace(text=storable(line.text)) for line in item.scanned_lines),
            warning=item.warning and storable(item.warning),
        )
    messages = tuple(_timed(item.messages))
    times = [_in_utc(item.modified_at), *(message.created_at for message in messages)]
    return replace(
        item,
        messages=messages,
        modified_at=max(filter(None, times), default=None),
        title=storable(item.title),
        project=item.project and storable(item.project),
        created_at=_in_utc(item.created_at),
    )


def _timed(messages: Sequence[Message]) -> Iterator[Message]:
    """Some tools time only the prompts, or only the replies. A message without a time takes its neighbour's."""
    times = [_in_utc(message.created_at) for message in messages]
    for index in range(len(messages) - 2, -1, -1):
        if messages[index].role == "user":
            times[index] = times[index] or times[index + 1]
    time = next(filter(None, times), None)
    for message, own in zip(messages, times, strict=True):
        time = own or time
        yield Message(storable(message.id), message.role, storable(message.content), time)


def _in_utc(moment: datetime | None) -> datetime | None:
    """A time without a zone is taken as UTC. Years 1 and 9999 are placeholders, and overflow in another zone."""
    if moment is None or moment.year in (MINYEAR, MAXYEAR):
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def kind_of(item: Source | Unread) -> SourceKind:
    if isinstance(item, Unread):
        return item.kind
    return "document" if isinstance(item, Document) else "conversation"


def size_of(item: Source | Unread) -> int:
    """In characters. Pictures and an original count for a hundredth of their bytes, so that few wait at a time."""
    if isinstance(item, Conversation):
        return sum(len(message.content) for message in item.messages)
    if isinstance(item, Unread):
        return 0
    files = sum(len(picture.content) for picture in item.pictures) + (item.original.size if item.original else 0)
    return len(item.text) + files // 100


def fingerprint(source: Source, strategy: Strategy, pairing: Pairing) -> bytes:
    """A digest of all that decides what is stored for a source, apart from the embedding model."""
    content: tuple[object, ...]
    if isinstance(source, Document):
        content = (source.text, source.url, source.metadata, source.syntax, source.paged)
        content += tuple((picture.digest, picture.alt, picture.start, picture.end) for picture in source.pictures)
        times = [source.created_at]
    else:
        messages = [(message.id, message.role, message.content) for message in source.messages]
        content = (messages, source.project, source.created_at and source.created_at.timestamp(), strategy, pairing)
        times = [message.created_at for message in source.messages]
    content += tuple(time and time.timestamp() for time in times)
    return sha256(json.dumps((CHUNKER_VERSION, source.title, content), sort_keys=True).encode()).digest()


def is_start_of(messages: Sequence[Message], stored: Sequence[tuple[str, str]]) -> bool:
    """Whether a chat went on after these messages: `stored`, its roles and contents, holds them and more."""
    said = [(message.role, message.content) for message in messages]
    prompts, stored_prompts = ([text for role, text in chat if role == "user"] for chat in (said, stored))
    if len(prompts) < len(stored_prompts):
        return prompts == stored_prompts[: len(prompts)]
    text, stored_text = ("\0".join(map("\0".join, chat)) for chat in (said, stored))
    return len(text) < len(stored_text) and stored_text.startswith(text)
