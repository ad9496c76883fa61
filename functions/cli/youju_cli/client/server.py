"""Requests to a Youju server. What it refuses is raised as the error that it was there."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import urllib3
from urllib3.util import parse_url

from youju.errors import InvalidRequestError, UnavailableError, YoujuError
from youju.providers.hosted.transport import pool_manager
from youju.text.names import storable

_PAUSES = (0.5, 1, 2, 4, 8, 15)
_LONGEST_PAUSE = 60
_TIMEOUT = urllib3.Timeout(connect=10, read=3600)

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
        self._pools: dict[str, urllib3.PoolManager] = {}
        self._url = url.rstrip("/")
        self._key = {"Authorization": f"Bearer {key.strip()}"} if key else {}

    def close(self) -> None:
        for pool in self._pools.values():
            pool.clear()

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
        response = self.request(method, self._url + path, headers, content if files or body else None, retry)
        try:
            return response.json()
        except ValueError:
            raise self.stranger() from None

    def lines(self, path: str, body: object) -> Iterator[str]:
        """Of a streamed reply. The server stops its work once they are no longer read."""
        headers = {**self._key, "Content-Type": "application/json"}
        with self.request("POST", self._url + path, headers, encode(body), preload=False) as response:
            try:
                yield from (line.decode(errors="replace") for line in response)
            except urllib3.exceptions.HTTPError as error:
                raise UnavailableError(f"The connection to the server broke ({error}). Ask again.") from None

    def stranger(self) -> YoujuError:
        return GatewayError(f"{self._url} did not answer as this version of Youju does. Check the address.", 200)

    def request(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        body: bytes | None,
        retry: Retry = is_busy,
        *,
        preload: bool = True,
    ) -> urllib3.BaseHTTPResponse:
        try:
            pauses, host = iter(_PAUSES), parse_url(url).host or ""
        except ValueError:
            raise InvalidRequestError("The address is not valid. Write one like https://youju.example.") from None
        if host not in self._pools:
            self._pools[host] = pool_manager(url)
        options: dict[str, Any] = {"headers": headers, "body": body, "timeout": _TIMEOUT, "preload_content": preload}
        while True:
            fault: YoujuError
            try:
                response = self._pools[host].urlopen(method, url, False, **options)
            except urllib3.exceptions.HTTPError as error:
                cause = error.__cause__ or error
                fault, asked = UnavailableError(f"{host} cannot be reached ({cause}). Check the address."), ""
            else:
                if 200 <= response.status < 300:
                    return response
                fault, asked = _refusal(response, host), response.headers.get("Retry-After", "")
            if asked.isdecimal():
                fault.retry_after = int(asked)
            if (pause := next(pauses, None)) is None or not retry(fault):
                raise fault
            time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)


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


def _refusal(response: urllib3.BaseHTTPResponse, host: str) -> YoujuError:
    try:
        return reported(response.json()["error"], response.status)
    except (ValueError, KeyError, TypeError):
        advice = "Try again later." if response.status >= 500 else "Check the address, including its stage."
        return GatewayError(f"{host} answered {response.status} {response.reason}. {advice}", response.status)
