"""Reading a file for one conversation: by the same readers, chunker and embedder as any other, but into no base."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO

from youju.access import Caller
from youju.db.attachments import NO_BASE, Attachments
from youju.db.index.node_rows import passage
from youju.errors import TooLargeError
from youju.limits import MAX_ATTACHMENT_CHARS, MAX_ATTACHMENTS
from youju.runtime import Runtime
from youju.sources import Conversation, Document, Outcome, Source, Unread
from youju.text.names import storable
from youju_ingest.indexing.admission import admit
from youju_ingest.indexing.embedding import embed
from youju_ingest.indexing.nodes import build_nodes
from youju_ingest.indexing.redaction import redact_document
from youju_ingest.readers import read_stream
from youju_ingest.schemas import Attached

_NAME_CHARS = 200


def attach(runtime: Runtime, caller: Caller, files: Sequence[tuple[IO[bytes], str]]) -> Iterator[Attached]:
    """One outcome for each stream and name. A file that cannot be read is `failed`, and the others go on."""
    if len(files) > MAX_ATTACHMENTS:
        raise TooLargeError(f"A conversation takes at most {MAX_ATTACHMENTS} attachments, not {len(files)}.")
    store = Attachments(runtime.database, caller)
    store.require_room(len(files))
    for stream, raw_name in files:
        name = " ".join(storable(raw_name).rpartition("/")[2].split())[-_NAME_CHARS:] or "attachment"
        document = _as_one(name, read_stream(stream, name))
        if isinstance(document, Unread):
            yield Attached(title=name, status="failed", error=storable(document.reason), code=document.code)
            continue
        if runtime.settings.redact_credentials:
            document = redact_document(document)
        nodes = build_nodes(NO_BASE, document, runtime.embedder)
        chunks = [{"text": node.text, **{key: node.metadata.get(key) for key in ("section", "page")}} for node in nodes]
        vectors = embed(runtime.embedder, [passage(node) for node in nodes])
        attachment_id = store.add(document, chunks, vectors, runtime.embedder.model_name)
        yield Attached(id=attachment_id, title=name, status="ready", warning=document.warning)


def _as_one(name: str, items: Iterable[Source | Unread]) -> Document | Unread:
    """The members of a zip, or the records of an export, stand under their titles in one text."""
    documents: list[Document] = []
    unread: list[Unread] = []
    length = 0
    for item in map(admit, items):
        if isinstance(item, Unread):
            unread.append(item)
        elif not isinstance(item, Outcome) and (document := _as_document(item)).text.strip():
            documents.append(document)
            if (length := length + len(document.text)) > MAX_ATTACHMENT_CHARS:
                reason = f"Its text is over {MAX_ATTACHMENT_CHARS} characters. Attach a part, or put it into a base."
                return Unread(name, "failed", reason, code="too_large")
    if not documents:
        return unread[0] if unread else Unread(name, "skipped", "It holds no text.", code="no_text")
    warnings = [*(document.warning for document in documents), *(f"{item.id}: {item.reason}" for item in unread)]
    warning = " ".join([text for text in warnings if text][:MAX_ATTACHMENTS]) or None
    if len(documents) == 1:
        return replace(documents[0], id=name, warning=warning)
    return Document(name, "\n\n".join(f"# {one.title or one.id}\n\n{one.text}" for one in documents), warning=warning)


def _as_document(source: Source) -> Document:
    if not isinstance(source, Conversation):
        return source
    text = "\n\n".join(f"{message.role}: {message.content}" for message in source.messages)
    return Document(source.id, text, source.title, created_at=source.created_at)
