"""Requests to a Youju server. What it refuses is raised as the error that it was there."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any
from urllib.parse import quote

import urllib3
from urllib3.util import parse_url

from youju.deadline import Deadline
from youju.errors import InvalidRequestError, UnavailableError, YoujuError
from youju.http_client import Backoff, HttpClient, HttpResponse, lines
from youju.text.names import storable

_BACKOFF = Backoff(attempts=7, first_seconds=0.7)
_SILENCE_SECONDS = 3600
_REQUEST_SECONDS = 24 * 3600

Retry = Callable[[YoujuError], bool]


class GatewayError(YoujuError):
    """What answered in Youju's place, such as a proxy, gave this HTTP status."""

    def __init__(self, message: str, http_status: int) -> None:
        super().__init__(message)
        self.http_status = http_status


def status_of(error: YoujuError) -> int:
    return error.http_status if isinstance(error, GatewayError) else error.status


def is_busy(error: YoujuError) -> bool:
    """Whether the request was turned away before any work, so that even a question may be sent again."""
    return error.code == "overloaded" or (status_of(error) == 429 and error.code != "budget_exceeded")


class Server:
    def __init__(self, url: str, key: str | None) -> None:
        if not re.match(r"https?://[^/]", url):
            raise InvalidRequestError("The server's address must start with https:// or http://.")
        self._client = HttpClient(_SILENCE_SECONDS)
        self._url = url.rstrip("/")
        self._key = {"Authorization": f"Bearer {key.strip()}"} if key else {}

    def close(self) -> None:
        self._client.close()

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        files: dict[str, Any] | None = None,
        retry: Retry = is_busy,
    ) -> Any:
        content, kind = urllib3.encode_multipart_formdata(files) if files else (encode(body), "application/json")
        headers = {**self._key, "Content-Type": kind}
        reply = self.request(method, self._url + path, headers, content if files or body else None, retry)
        try:
            return json.loads(reply)
        except ValueError:
            raise self.stranger() from None

    def lines(self, path: str, body: object) -> Iterator[str]:
        """Of a streamed reply. The server stops its work once they are no longer read."""
        headers = {**self._key, "Content-Type": "application/json"}
        chunks = self._reply("POST", self._url + path, headers, encode(body), is_busy, stream=True)
        return (line.decode(errors="replace") for line in lines(chunks))

    def stranger(self) -> YoujuError:
        return GatewayError(f"{self._url} did not answer as this version of Youju does. Check the address.", 200)

    def request(self, method: str, url: str, headers: dict[str, str], body: bytes | None, retry: Retry) -> bytes:
        return b"".join(self._reply(method, url, headers, body, retry, stream=False))

    def _reply(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, retry: Retry, *, stream: bool
    ) -> Iterator[bytes]:
        try:
            host = parse_url(url).host or ""
        except ValueError:
            raise InvalidRequestError("The address is not valid. Write one like https://youju.example.") from None
        deadline = Deadline(_REQUEST_SECONDS)
        for attempt in count(1):
            asked = None
            try:
                with self._client.request(method, url, headers, body, deadline) as response:
                    if 200 <= response.status < 300:
                        yield from response.chunks() if stream else [response.read()]
                        return
                    fault, asked = _refusal(response, host), response.retry_after
            except (TimeoutError, ConnectionError) as error:
                cause = f" ({error.__cause__})" if error.__cause__ else ""
                fault = UnavailableError(f"{host} {error}{cause}. Check the address, or try again.")
            if asked is not None:
                fault.retry_after = math.ceil(asked)
            if not (retry(fault) and _BACKOFF.wait(attempt, asked, deadline)):
                raise fault


def base_path(knowledge: str) -> str:
    return f"/api/knowledge/{quote(knowledge, safe='').replace('.', '%2E')}"


def encode(value: object) -> bytes:
    return storable(json.dumps(value, ensure_ascii=False, default=str)).encode()


def reported(detail: Mapping[str, Any], http_status: int = 500) -> YoujuError:
    """From the `error` of a reply's body."""
    message = str(detail["message"])
    if detail["code"] == "unauthorized":
        message += " Give a key, or put one in YOUJU_API_KEY."
    kinds: list[type[YoujuError]] = [YoujuError]
    for kind in kinds:
        if kind.code == detail["code"]:
            # Some kinds make their own message from other arguments.
            YoujuError.__init__(error := kind.__new__(kind), message)
            error.session_id = detail.get("session_id")
            return error
        kinds += kind.__subclasses__()
    return GatewayError(message, http_status)


def _refusal(response: HttpResponse, host: str) -> YoujuError:
    try:
        return reported(json.loads(response.read())["error"], response.status)
    except (ValueError, KeyError, TypeError):
        advice = "Try again later." if response.status >= 500 else "Check the address, including its stage."
        return GatewayError(f"{host} answered {response.status} {response.reason}. {advice}", response.status)
