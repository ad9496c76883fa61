"""What happens to a source before it is indexed: its id is checked, its text cleaned, and its content fingerprinted."""

import json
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
        )
    return replace(
        item,
        messages=tuple(Message(storable(each.id), each.role, storable(each.content)) for each in item.messages),
        title=storable(item.title),
        project=item.project and storable(item.project),
        created_at=_in_utc(item.created_at),
    )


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
    """In characters."""
    if isinstance(item, Conversation):
        return sum(len(message.content) for message in item.messages)
    return len(item.text) if isinstance(item, Document) else 0


def fingerprint(source: Source, strategy: Strategy, pairing: Pairing) -> bytes:
    """A digest of all that decides what is stored for a source, apart from the embedding model."""
    content: tuple[object, ...]
    if isinstance(source, Document):
        content = (source.text, source.url, source.metadata, source.syntax, source.paged)
    else:
        messages = [(message.id, message.role, message.content) for message in source.messages]
        content = (messages, source.project, source.created_at and source.created_at.timestamp(), strategy, pairing)
    return sha256(json.dumps((CHUNKER_VERSION, source.title, content), sort_keys=True).encode()).digest()
