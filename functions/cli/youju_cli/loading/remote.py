"""Writing sources to a deployed Youju, within what API Gateway allows a request: 6 MB and 29 seconds."""

import hashlib
import json
import re
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from urllib3.util import parse_url

from youju.errors import InvalidRequestError, YoujuError
from youju.providers.hosted.transport import pool_manager
from youju.sources import Conversation, Document, Outcome, Pairing, Source, SourceKind, Strategy, Unread, WriteStatus
from youju.text.names import storable
from youju_ingest.indexing.redaction import redact, redact_document

_MOST_SOURCES = 100
_FIRST_BATCH_BYTES = 64 * 2**10
_MOST_BYTES = 2 * 2**20
"""Lambda's limit counts the body as escaped inside the event, which can double it."""

_MOST_ORIGINAL_BYTES = 16 * 2**20
"""It travels in its document's JSON."""
_NOT_KEPT = f"--url sends no original over {_MOST_ORIGINAL_BYTES // 2**20} MiB. Upload the file on the page to keep it."

_BATCH_SECONDS = 8
_PAUSES = (0.5, 1, 2, 4, 8, 15)
_LONGEST_PAUSE = 60
_QUEUE_SECONDS = 3600
_TIMEOUT = urllib3.Timeout(connect=10, read=3600)


class RemoteError(YoujuError):
    """The service refused a request or could not be reached. `http_status` is None where nothing came back."""

    def __init__(self, message: str, http_status: int | None = None, error_code: str | None = None) -> None:
        super().__init__(message)
        self.http_status = http_status
        self.error_code = error_code

    @property
    def may_pass(self) -> bool:
        return self.http_status in (None, 429, 502, 503, 504) and self.error_code != "misconfigured"

    @property
    def is_too_much(self) -> bool:
        """Too large or too slow. A function that runs out of time is a 502 or 504, or blames the embedder."""
        return self.http_status in (413, 502, 504) or self.error_code == "provider_unavailable"


@dataclass(frozen=True, slots=True)
class _Parcel:
    """A source as it is sent, with the part of its outcome that only the sender knows."""

    id: str
    kind: SourceKind
    record: dict[str, Any]
    size: int
    known: dict[str, Any]

    def outcome(self, **reported: Any) -> Outcome:
        redactions = reported.get("redactions", 0) + self.known["redactions"]
        return Outcome(self.id, self.kind, **self.known | reported | {"redactions": redactions})


class RemoteLibrary:
    """Writes are idempotent, so any of them may be sent again. Batches grow and shrink with the service's speed."""

    def __init__(self, url: str, key: str | None, *, redacting: bool) -> None:
        if not re.match(r"https?://[^/]", url):
            raise InvalidRequestError("--url takes the service's address, starting with https:// or http://.")
        self._pools: dict[str, urllib3.PoolManager] = {}
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        self._redacting = redacting
        self._batch_bytes = _FIRST_BATCH_BYTES

    def close(self) -> None:
        for pool in self._pools.values():
            pool.clear()

    def write(
        self, knowledge: str, items: Iterable[Source | Unread], *, strategy: Strategy, pairing: Pairing
    ) -> Iterator[Outcome]:
        base = _base(knowledge)
        options = {"conversation": {"strategy": strategy, "pairing": pairing}, "document": {}}
        batch: list[_Parcel] = []
        for item in items:
            if isinstance(item, Unread):
                yield Outcome(item.id, item.kind, item.status, error=item.reason, code=item.code)
                continue
            parcel = self._pack(item)
            if batch and not self._has_room(batch, parcel):
                yield from self._send(base, batch, options[batch[0].kind])
                batch = []
            batch.append(parcel)
        if batch:
            yield from self._send(base, batch, options[batch[0].kind])

    def _pack(self, source: Source) -> _Parcel:
        if not isinstance(source, Conversation):
            document = redact_document(source) if self._redacting else source
            record = _document_record(document)
            remarks = {"redactions": document.redactions, "unreadable_pages": document.unreadable_pages}
            warning = document.warning
            if document.original and document.original.size > _MOST_ORIGINAL_BYTES:
                warning = f"{warning or ''} {_NOT_KEPT}".strip()
            return _Parcel(source.id, "document", record, len(_encode(record)), remarks | {"warning": warning})
        conversation, redactions = redact(source) if self._redacting else (source, 0)
        record = asdict(conversation)
        known = {"redactions": redactions, "unreadable_records": record.pop("unreadable_records")}
        return _Parcel(source.id, "conversation", record, len(_encode(record)), known)

    def merge_moved(self, knowledge: str, gone: Sequence[str], present: Sequence[str]) -> dict[str, str]:
        return dict(self.call("POST", f"{_base(knowledge)}/moves", {"gone": gone, "present": present})["moved"])

    def documents(self, knowledge: str, prefix: str) -> Iterator[str]:
        """The ids that start so."""
        query: dict[str, object] = {"q": prefix, "limit": 1000}
        while True:
            page = self.call("GET", f"{_base(knowledge)}/sources?{urlencode(query)}")
            yield from (each["id"] for each in page["sources"] if each["id"].startswith(prefix))
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def _has_room(self, batch: Sequence[_Parcel], parcel: _Parcel) -> bool:
        return (
            len(batch) < _MOST_SOURCES
            and all(other.kind == parcel.kind and other.id != parcel.id for other in batch)
            and sum(other.size for other in batch) + parcel.size <= self._batch_bytes
        )

    def _send(self, base: str, batch: Sequence[_Parcel], options: dict[str, Any]) -> Iterator[Outcome]:
        """A batch that is refused goes again in halves, until the one source at fault stands alone."""
        first = batch[0]
        if first.size > _MOST_BYTES and (queued := self._upload(base, first)):
            yield queued
            return
        try:
            yield from self._post(base, batch, options)
        except RemoteError as error:
            if not (error.is_too_much or error.http_status == 422):
                raise
            if len(batch) > 1:
                self._batch_bytes = min(self._batch_bytes, sum(parcel.size for parcel in batch) // 2)
                yield from self._send(base, batch[: len(batch) // 2], options)
                yield from self._send(base, batch[len(batch) // 2 :], options)
            elif error.is_too_much and first.size > _FIRST_BATCH_BYTES and (queued := self._upload(base, first)):
                yield queued
            elif error.may_pass:
                raise
            else:
                yield first.outcome(status="failed", error=error.message)

    def _post(self, base: str, batch: Sequence[_Parcel], options: dict[str, Any]) -> list[Outcome]:
        plural, size = f"{batch[0].kind}s", sum(parcel.size for parcel in batch)
        body = {**options, plural: [parcel.record for parcel in batch]}
        started = time.monotonic()
        reply = self.call("POST", f"{base}/{plural}", body, insist=len(batch) == 1)
        affordable = int(size * _BATCH_SECONDS / max(time.monotonic() - started, 0.01))
        self._batch_bytes = min(affordable, 2 * max(self._batch_bytes, size), _MOST_BYTES)
        if not isinstance(reply, dict) or len(reply.get("sources", ())) != len(batch):
            raise self._stranger()
        known = ("status", "nodes", "error", "embedded", "redactions")
        return [
            parcel.outcome(**{name: written[name] for name in known if name in written})
            for parcel, written in zip(batch, reply["sources"], strict=True)
        ]

    def _upload(self, base: str, parcel: _Parcel) -> Outcome | None:
        """Hand a source to the service's queue, which has no time limit. None where the service has no bucket."""
        filename = f"youju-ingest/{hashlib.sha256(storable(parcel.id).encode()).hexdigest()[:32]}.json"
        try:
            form = self.call("POST", f"{base}/uploads", {"filename": filename})
        except RemoteError as error:
            if error.http_status == 422:
                return None
            raise
        status: WriteStatus = "updated" if self._exists(f"{base}/uploads/{filename}") else "added"
        file = _encode({"youju": 1, f"{parcel.kind}s": [parcel.record]})
        body, content_type = urllib3.encode_multipart_formdata({**form["fields"], "file": ("upload", file)})
        self._request("POST", form["url"], {"Content-Type": content_type}, body)
        for _ in range(_QUEUE_SECONDS):
            state = self.call("GET", f"{base}/uploads/{filename}")
            if state["status"] == "failed" or state["failed"]:
                return parcel.outcome(status="failed", error=state["error"])
            if state["status"] == "indexed":
                return parcel.outcome(status=status)
            time.sleep(1)
        return parcel.outcome(status="failed", error="It is uploaded, but still waits in the service's queue.")

    def _exists(self, path: str) -> bool:
        try:
            return bool(self.call("GET", path))
        except RemoteError as error:
            if error.http_status == 404:
                return False
            raise

    def call(self, method: str, path: str, body: object = None, *, insist: bool = True) -> Any:
        headers = {**self._headers, "Content-Type": "application/json"}
        response = self._request(method, self._url + path, headers, None if body is None else _encode(body), insist)
        try:
            return response.json()
        except ValueError:
            raise self._stranger() from None

    def _stranger(self) -> RemoteError:
        return RemoteError(f"{self._url} did not answer as Youju does. Check --url.", 200)

    def _request(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, insist: bool = True
    ) -> urllib3.BaseHTTPResponse:
        """Try again after a passing fault. Without `insist`, not after one that a smaller request might avoid."""
        try:
            pauses, host = iter(_PAUSES), parse_url(url).host or ""
        except ValueError:
            raise InvalidRequestError("--url is not a valid address. Write one like https://youju.example.") from None
        if host not in self._pools:
            self._pools[host] = pool_manager(url)
        while True:
            try:
                response = self._pools[host].urlopen(method, url, False, headers=headers, body=body, timeout=_TIMEOUT)
            except urllib3.exceptions.HTTPError as error:
                fault, asked = RemoteError(f"{host} cannot be reached ({error.__cause__ or error}). Check --url."), ""
            else:
                if 200 <= response.status < 300:
                    return response
                fault, asked = _refusal(response, host), response.headers.get("Retry-After", "")
            pause = next(pauses, None)
            if pause is None or not fault.may_pass or (fault.is_too_much and not insist):
                raise fault
            time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)


def _base(knowledge: str) -> str:
    return f"/api/knowledge/{quote(knowledge, safe='').replace('.', '%2E')}"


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


def _refusal(response: urllib3.BaseHTTPResponse, host: str) -> RemoteError:
    status = response.status
    try:
        error = response.json()["error"]
        message, code = f"The service answered: {error['message']}", error["code"]
    except (ValueError, KeyError, TypeError):
        advice = "Try again later." if status >= 500 else "Check --url, including its stage."
        return RemoteError(f"{host} answered {status} {response.reason}. {advice}", status)
    advice = " Put an admin key in YOUJU_API_KEY." if status in (401, 403) else ""
    return RemoteError(message + advice, status, code)


def _encode(value: object) -> bytes:
    return storable(json.dumps(value, ensure_ascii=False, default=str)).encode()
