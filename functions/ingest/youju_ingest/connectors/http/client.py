"""Requests that pass the address guard, with bounds on their size and time."""

import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from urllib.parse import quote, urljoin

from urllib3.util import Url, parse_url

from youju.deadline import Deadline
from youju.http_client import HttpClient, HttpResponse, ReplyTooLargeError
from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.http.guard import is_allowed, is_public, permitted_addresses

AGENT = "Youju"
MAX_REDIRECTS = 5
PLAIN_HTTP = "A token is not sent over plain HTTP. Use the https address, or name the host in YOUJU_SYNC_ALLOWED_HOSTS."

_SILENCE_SECONDS = 60
_REQUEST_SECONDS = 300
_ASCII = bytes(range(33, 127)).decode()


class FetchError(SyncError):
    """No complete reply came."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "unreachable")


class OverLimitError(SyncError):
    """A reply is larger than its limit."""


def parsed(url: str) -> Url:
    """In normal form, with the port filled in. Raises ValueError unless it is an http or https address."""
    parts = parse_url(url)
    if parts.scheme not in ("http", "https") or not parts.host:
        raise ValueError(url)
    return parts._replace(port=parts.port or (443 if parts.scheme == "https" else 80))


def origin(url: str) -> tuple[str, str, int]:
    parts = parsed(url)
    return parts.scheme or "", parts.host or "", parts.port or 0


def may_carry_token(url: str, allowed_hosts: Sequence[str]) -> bool:
    scheme, host, port = origin(url)
    return scheme == "https" or is_allowed(host, port, allowed_hosts)


def redirect_of(reply: HttpResponse) -> str | None:
    if not reply.location:
        return None
    try:
        # Servers write UTF-8 here, and http.client reads Latin-1.
        target = urljoin(reply.url, quote(reply.location, safe=_ASCII, encoding="latin-1"))
        parsed(target)
    except ValueError:
        raise FetchError(f"{reply.url} redirects to something that is not a web address.") from None
    return target


class GuardedClient:
    """Follows no redirect by itself, so that each step is checked like the first."""

    def __init__(self, allowed_hosts: Sequence[str]) -> None:
        self._allowed_hosts = allowed_hosts
        self._client = HttpClient(_SILENCE_SECONDS)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def request(self, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Iterator[HttpResponse]:
        """GET, or POST with a body."""
        scheme, host, port = origin(url)
        try:
            addresses = permitted_addresses(host, port, self._allowed_hosts)
        except (OSError, UnicodeError):
            raise FetchError(f"The host {host} was not found. Check the address and the network.") from None
        try:
            with self._client.request(
                "GET" if body is None else "POST",
                url,
                {"User-Agent": AGENT, "Accept-Encoding": "gzip", **headers},
                body,
                Deadline.current().with_limit(_REQUEST_SECONDS),
                addresses=addresses,
                # A proxy looks the name up again, past the guard, so ALL_PROXY is not enough to ask for one.
                may_proxy=is_public(addresses[0]) and scheme in urllib.request.getproxies(),
            ) as reply:
                yield reply
        except ReplyTooLargeError as error:
            raise OverLimitError(f"{url} {error}.") from None
        except (TimeoutError, ConnectionError) as error:
            raise FetchError(f"{url} {error}. Check the address, or try again later.") from None
