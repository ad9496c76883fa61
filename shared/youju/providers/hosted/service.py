"""Calls to one hosted model: retries within the deadline, and failures put in words that are safe to show."""

import json
import logging
import math
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from itertools import count
from typing import Any, Literal, Protocol, TypeVar

from youju import logs
from youju.deadline import Deadline
from youju.errors import ProviderUnavailableError
from youju.http_client import Backoff, HttpClient, HttpResponse

T = TypeVar("T")
Cause = Literal["unreachable", "slow", "key", "address", "busy"]

_BACKOFF = Backoff(attempts=3, first_seconds=0.4)
_BACKOFF_WHEN_THROTTLED = Backoff(attempts=6, first_seconds=0.4)
_CONNECT_SECONDS = 5
_SILENCE_SECONDS = 60
_DETAIL_CHARS = 300


class ModelServer(Protocol):
    """Where a model is served, and how to prove who is calling."""

    credentials_hint: str
    address_hint: str

    def url(self, path: str) -> str: ...

    def authorization(self, url: str, body: bytes) -> Mapping[str, str]: ...

    def secrets(self) -> Iterable[str]: ...


class ServiceError(ProviderUnavailableError):
    """`cause` is for a page, which has its own words for it."""

    def __init__(self, cause: Cause, message: str, retry_after: int | None = None) -> None:
        super().__init__(message, retry_after=retry_after)
        self.cause = cause


class RejectedError(ServiceError):
    """The provider will not take this request as it is, but might take a smaller or plainer one."""

    def __init__(self, message: str, detail: str) -> None:
        super().__init__("address", message)
        self.detail = detail


class FilteredError(ProviderUnavailableError):
    """The provider's content filter refused the prompt."""


class NonsenseError(ValueError):
    """Its message completes "The provider sent ..."."""


class ReportedError(Exception):
    """The provider's own account of a failure, from an error status or from inside a stream."""

    def __init__(self, body: bytes, status: int | None = None, retry_after: float | None = None) -> None:
        self.detail = _detail(body)
        self.status = status
        self.retry_after = retry_after
        self.out_of_credit = b"insufficient_quota" in body
        # Azure's code and DashScope's.
        self.filtered = status == 400 and bool(re.search(rb'"(content_filter|data_inspection_failed)"', body))


class Service:
    def __init__(self, role: str, server: ModelServer, patience: float = 0, *, optional: bool = False) -> None:
        """A model that is silent for a minute has hung, unless `patience` allows it more seconds.

        Nobody waits for an `optional` model to recover.
        """
        self._optional = optional
        self._role = role
        self._server = server
        self._client = HttpClient(max(_SILENCE_SECONDS, patience), _CONNECT_SECONDS)

    def call(self, path: str, body: Mapping[str, Any], parse: Callable[[bytes], T]) -> T:
        """Without a body, it is a GET. `parse` raises `ValueError` for a reply that makes no sense."""
        (result,) = self.stream(path, body, lambda chunks: iter([parse(b"".join(chunks))]))
        return result

    def look_up(self, path: str, seconds: float, body: Mapping[str, Any] | None = None) -> bytes:
        """One try at a route that the server may lack: then the reply is empty. Raises `OSError` if it is not up."""
        deadline = Deadline.current()
        with self._request(path, body, deadline.with_limit(min(seconds, deadline.remaining() / 2))) as response:
            if response.status == 503:
                raise ConnectionError("is starting")
            return response.read() if response.status == 200 else b""

    def stream(
        self, path: str, body: Mapping[str, Any], parse: Callable[[Iterator[bytes]], Iterator[T]]
    ) -> Generator[T, None, None]:
        """Try again after a passing fault, unless part of the reply has been passed on."""
        deadline = Deadline.current()
        for attempt in count(1):
            started = False
            try:
                with self._request(path, body, deadline) as response:
                    if response.status >= 300:
                        raise ReportedError(response.read(), response.status, response.retry_after)
                    for item in parse(response.chunks()):
                        started = True
                        yield item
                return
            except (ReportedError, TimeoutError, ConnectionError, ValueError) as fault:
                error, failure = self._explain(fault), fault
            if isinstance(error, RejectedError | FilteredError):
                raise error
            logs.event("provider_failed", logging.WARNING, attempt=attempt, cause=error.message)
            if started or not self._wait_to_retry(failure, attempt, deadline):
                raise error

    def _request(
        self, path: str, body: Mapping[str, Any] | None, deadline: Deadline
    ) -> AbstractContextManager[HttpResponse]:
        url = self._server.url(path)
        payload = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else b""
        headers = {"Content-Type": "application/json", **self._server.authorization(url, payload)}
        return self._client.request("POST" if body else "GET", url, headers, payload or None, deadline)

    def _wait_to_retry(self, fault: Exception, attempt: int, deadline: Deadline) -> bool:
        if self._optional:
            # A kept connection may have been dropped while it was idle, which says nothing about the provider.
            return isinstance(fault, ConnectionError) and attempt == 1 and deadline.wait(0)
        if not isinstance(fault, ReportedError):
            return _BACKOFF.wait(attempt, None, deadline)
        backoff = _BACKOFF_WHEN_THROTTLED if fault.status == 429 else _BACKOFF
        return _may_pass(fault) and backoff.wait(attempt, fault.retry_after, deadline)

    def _explain(self, fault: Exception) -> ProviderUnavailableError:
        check_address = f"Check {self._server.address_hint}."
        if isinstance(fault, TimeoutError):
            return ServiceError("slow", f"The {self._role} did not answer in time. Try again.")
        if isinstance(fault, ConnectionError):
            return ServiceError("unreachable", f"The {self._role} {fault}. {check_address}")
        if not isinstance(fault, ReportedError):
            # A parser's own message may quote the reply.
            cause = fault if isinstance(fault, NonsenseError) else "something other than what its API promises"
            return ServiceError("address", f"The {self._role} sent {cause}. {check_address}")

        detail = "" if fault.status == 401 else _redact(fault.detail, self._server.secrets())[:_DETAIL_CHARS]
        what = f"answered HTTP {fault.status}" if fault.status else "reported an error"
        cause = f"The {self._role} {what}{f' ({detail})' if detail else ''}."
        if fault.filtered:
            return FilteredError(cause)
        if _is_rejection(fault):
            return RejectedError(f"{cause} {check_address}", fault.detail)
        if fault.status in (401, 402, 403) or fault.out_of_credit:
            return ServiceError("key", f"{cause} Check {self._server.credentials_hint}.")
        retry_after = math.ceil(fault.retry_after) if fault.retry_after else None
        if _may_pass(fault):
            return ServiceError("busy", f"{cause} Try again later.", retry_after)
        return ServiceError("address", f"{cause} {check_address}")


def _is_rejection(fault: ReportedError) -> bool:
    # llama.cpp and Ollama answer 500, and OpenRouter 404, to an input that is too large or that the model cannot take.
    unfit = re.search(r"batch size|\btool(s|\b)|image input", fault.detail)
    return fault.status in (400, 413, 422) or (fault.status in (404, 500) and bool(unfit))


def _may_pass(fault: ReportedError) -> bool:
    return not fault.out_of_credit and (
        fault.status is None or fault.status in (408, 409, 424, 429) or fault.status >= 500
    )


def _detail(body: bytes) -> str:
    """The sentence in an error's body, wherever this vendor puts it. A gateway's HTML page has none."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = "" if b"<" in body else body.decode(errors="replace")
    while isinstance(found, dict | list) and found:
        if isinstance(found, list):
            found = found[0]
        elif "loc" in found:
            found = f"{found['loc']}: {found.get('msg')}"
        else:
            found = next((found[key] for key in ("error", "message", "Message", "detail") if found.get(key)), "")
    return " ".join("".join(c if c.isprintable() else " " for c in str(found or "")[:4000]).split())


def _redact(text: str, secrets: Iterable[str]) -> str:
    """Providers repeat keys, whole or partly masked, and AWS names the account."""
    pieces = {secret[i : i + 8] for secret in secrets if secret for i in range(max(1, len(secret) - 7))}

    def is_secret(word: str) -> bool:
        return bool(re.search(r"\bsk-|\*\*\*|arn:aws|Signature=", word)) or any(piece in word for piece in pieces)

    return " ".join("[hidden]" if is_secret(word) else word for word in text.split())
