"""Writing sources to a deployed Youju, within what API Gateway allows a request: 6 MB and 29 seconds."""

import hashlib
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import urllib3

from youju.errors import YoujuError
from youju.sources import Conversation, Document, Outcome, Pairing, Source, SourceKind, Strategy, Unread, WriteStatus
from youju.text.names import storable
from youju_cli.client.server import Server, base_path, encode, status_of
from youju_ingest.indexing.redaction import redact, redact_document

_MOST_SOURCES = 100
_FIRST_BATCH_BYTES = 64 * 2**10
_MOST_BYTES = 2 * 2**20
"""Lambda's limit counts the body as escaped inside the event, which can double it."""

_MOST_ORIGINAL_BYTES = 16 * 2**20
"""It travels in its document's JSON."""
_NOT_KEPT = f"No original over {_MOST_ORIGINAL_BYTES // 2**20} MiB is sent. Upload the file on the page to keep it."

_BATCH_SECONDS = 8
_QUEUE_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class _Payload:
    """A source as it is sent, with the part of its outcome that only the sender knows."""

    id: str
    kind: SourceKind
    record: dict[str, Any]
    size: int
    known: dict[str, Any]

    def outcome(self, **reported: Any) -> Outcome:
        redactions = reported.get("redactions", 0) + self.known["redactions"]
        return Outcome(self.id, self.kind, **self.known | reported | {"redactions": redactions})


class Sender:
    """Writes are idempotent, so any of them may be sent again. Batches grow and shrink with the service's speed."""

    def __init__(self, server: Server, *, redacting: bool) -> None:
        self._server = server
        self._redacting = redacting
        self._batch_bytes = _FIRST_BATCH_BYTES

    def write(
        self, knowledge: str, items: Iterable[Source | Unread], strategy: Strategy, pairing: Pairing
    ) -> Iterator[Outcome]:
        base = base_path(knowledge)
        options = {"conversation": {"strategy": strategy, "pairing": pairing}, "document": {}}
        batch: list[_Payload] = []
        for item in items:
            if isinstance(item, Unread):
                yield Outcome(item.id, item.kind, item.status, error=item.reason, code=item.code)
                continue
            payload = self._pack(item)
            if batch and not self._has_room(batch, payload):
                yield from self._send(base, batch, options[batch[0].kind])
                batch = []
            batch.append(payload)
        if batch:
            yield from self._send(base, batch, options[batch[0].kind])

    def _pack(self, source: Source) -> _Payload:
        if not isinstance(source, Conversation):
            document = redact_document(source) if self._redacting else source
            record = _document_record(document)
            remarks = {"redactions": document.redactions, "unreadable_pages": document.unreadable_pages}
            warning = document.warning
            if document.original and document.original.size > _MOST_ORIGINAL_BYTES:
                warning = f"{warning or ''} {_NOT_KEPT}".strip()
            return _Payload(source.id, "document", record, len(encode(record)), remarks | {"warning": warning})
        conversation, redactions = redact(source) if self._redacting else (source, 0)
        record = asdict(conversation)
        known = {"redactions": redactions, "unreadable_records": record.pop("unreadable_records")}
        return _Payload(source.id, "conversation", record, len(encode(record)), known)

    def _has_room(self, batch: Sequence[_Payload], payload: _Payload) -> bool:
        return (
            len(batch) < _MOST_SOURCES
            and all(other.kind == payload.kind and other.id != payload.id for other in batch)
            and sum(other.size for other in batch) + payload.size <= self._batch_bytes
        )

    def _send(self, base: str, batch: Sequence[_Payload], options: dict[str, Any]) -> Iterator[Outcome]:
        """A batch that is refused goes again in halves, until the one source at fault stands alone."""
        first = batch[0]
        if first.size > _MOST_BYTES and (queued := self._upload(base, first)):
            yield queued
            return
        try:
            yield from self._post(base, batch, options)
        except YoujuError as error:
            if not (_is_too_much(error) or status_of(error) == 422):
                raise
            if len(batch) > 1:
                self._batch_bytes = min(self._batch_bytes, sum(payload.size for payload in batch) // 2)
                yield from self._send(base, batch[: len(batch) // 2], options)
                yield from self._send(base, batch[len(batch) // 2 :], options)
            elif _is_too_much(error) and first.size > _FIRST_BATCH_BYTES and (queued := self._upload(base, first)):
                yield queued
            elif _may_pass(error):
                raise
            else:
                yield first.outcome(status="failed", error=error.message)

    def _post(self, base: str, batch: Sequence[_Payload], options: dict[str, Any]) -> list[Outcome]:
        plural, size = f"{batch[0].kind}s", sum(payload.size for payload in batch)
        body = {**options, plural: [payload.record for payload in batch]}
        started = time.monotonic()
        reply = self._server.call("POST", f"{base}/{plural}", body, retry=_may_pass_whole if batch[1:] else _may_pass)
        affordable = int(size * _BATCH_SECONDS / max(time.monotonic() - started, 0.01))
        self._batch_bytes = min(affordable, 2 * max(self._batch_bytes, size), _MOST_BYTES)
        if not isinstance(reply, dict) or len(reply.get("sources", ())) != len(batch):
            raise self._server.stranger()
        known = ("status", "nodes", "error", "embedded", "redactions")
        return [
            payload.outcome(**{name: written[name] for name in known if name in written})
            for payload, written in zip(batch, reply["sources"], strict=True)
        ]

    def _upload(self, base: str, payload: _Payload) -> Outcome | None:
        """Hand a source to the service's queue, which has no time limit. None where the service has no bucket."""
        filename = f"youju-ingest/{hashlib.sha256(storable(payload.id).encode()).hexdigest()[:32]}.json"
        try:
            form = self._call("POST", f"{base}/uploads", {"filename": filename})
        except YoujuError as error:
            if status_of(error) == 422:
                return None
            raise
        status: WriteStatus = "updated" if self._exists(f"{base}/uploads/{filename}") else "added"
        file = encode({"youju": 1, f"{payload.kind}s": [payload.record]})
        body, content_type = urllib3.encode_multipart_formdata({**form["fields"], "file": ("upload", file)})
        self._server.request("POST", form["url"], {"Content-Type": content_type}, body, _may_pass)
        for _ in range(_QUEUE_SECONDS):
            state = self._call("GET", f"{base}/uploads/{filename}")
            if state["status"] == "failed" or state["failed"]:
                return payload.outcome(status="failed", error=state["error"])
            if state["status"] == "indexed":
                return payload.outcome(status=status)
            time.sleep(1)
        return payload.outcome(status="failed", error="It is uploaded, but still waits in the service's queue.")

    def _exists(self, path: str) -> bool:
        try:
            return bool(self._call("GET", path))
        except YoujuError as error:
            if status_of(error) == 404:
                return False
            raise

    def _call(self, method: str, path: str, body: object = None) -> Any:
        return self._server.call(method, path, body, retry=_may_pass)


def _may_pass(error: YoujuError) -> bool:
    return status_of(error) in (429, 502, 503, 504) and error.code != "misconfigured"


def _is_too_much(error: YoujuError) -> bool:
    """Too large or too slow. A function that runs out of time is a 502 or 504, or blames the embedder."""
    return status_of(error) in (413, 502, 504) or error.code == "provider_unavailable"


def _may_pass_whole(error: YoujuError) -> bool:
    """A batch is not sent again after a fault that a smaller one might avoid."""
    return _may_pass(error) and not _is_too_much(error)


def _document_record(document: Document) -> dict[str, Any]:
    """A file that holds credentials stays on this machine, like the credentials."""
    record = asdict(replace(document, original=None, pictures=(), scanned_lines=()))
    record["pictures"] = [
        {"content": b64encode(each.content).decode(), "alt": each.alt, "start": each.start, "end": each.end}
        for each in document.pictures
    ]
    if (original := document.original) and original.size <= _MOST_ORIGINAL_BYTES and not document.redactions:
        with original.open() as stream:
            record["original"] = {
                "name": original.name,
                "content": b64encode(stream.read()).decode(),
                "has_pages": original.has_pages,
                "scanned_lines": document.scanned_lines,
            }
    return record
