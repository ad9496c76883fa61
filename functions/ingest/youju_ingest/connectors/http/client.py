"""Requests that pass the address guard, with bounds on their size and time."""

import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from ssl import SSLContext
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import quote, unquote, urljoin

import urllib3
from urllib3 import exceptions
from urllib3.util import Url, parse_url

from youju.providers.hosted.transport import tls_context
from youju_ingest.connectors.base import Control, SyncError
from youju_ingest.connectors.http.guard import is_allowed, is_public, permitted_addresses

AGENT = "Youju"
MAX_REDIRECTS = 5
PLAIN_HTTP = "A token is not sent over plain HTTP. Use the https address, or name the host in YOUJU_SYNC_ALLOWED_HOSTS."

_TIMEOUT = urllib3.Timeout(connect=10, read=60)
_DOWNLOAD_SECONDS = 240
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


def origin(url: str) -> tuple[str | None, str | None, int | None]:
    parts = parsed(url)
    return parts.scheme, parts.host, parts.port


def may_carry_token(url: str, allowed_hosts: Sequence[str]) -> bool:
    scheme, host, port = origin(url)
    return scheme == "https" or is_allowed(host or "", port or 0, allowed_hosts)


@dataclass(frozen=True, slots=True)
class HttpReply:
    url: str
    raw: urllib3.BaseHTTPResponse
    control: Control

    @property
    def status(self) -> int:
        return self.raw.status

    def header(self, name: str) -> str:
        return self.raw.headers.get(name, "")

    def redirect(self) -> str | None:
        if not (location := self.raw.get_redirect_location()):
            return None
        try:
            # Servers write UTF-8 here, and http.client reads Latin-1.
            target = urljoin(self.url, quote(location, safe=_ASCII, encoding="latin-1"))
            parsed(target)
        except ValueError:
            raise FetchError(f"{self.url} redirects to something that is not a web address.") from None
        return target

    def download(self, limit: int) -> IO[bytes]:
        """A temporary file of the body, unpacked if it was sent packed."""
        too_large = OverLimitError(f"{self.url} is larger than the limit of {limit // 2**20:,} MiB.")
        if (self.raw.length_remaining or 0) > limit:
            raise too_large
        copy, ends = SpooledTemporaryFile(2**24), time.monotonic() + _DOWNLOAD_SECONDS  # noqa: SIM115 (returned)
        try:
            while chunk := self.raw.read1(2**16, decode_content=True):
                self.control.raise_if_cancelled()
                if copy.tell() + len(chunk) > limit:
                    raise too_large
                if time.monotonic() > ends:
                    raise FetchError(f"{self.url} took over {_DOWNLOAD_SECONDS // 60} minutes to send its reply.")
                copy.write(chunk)
        except BaseException:
            copy.close()
            raise
        copy.seek(0)
        return copy

    def read(self, limit: int) -> bytes:
        with self.download(limit) as body:
            return body.read()


class Client:
    """Follows no redirect by itself, so that each step is checked like the first."""

    def __init__(self, allowed_hosts: Sequence[str], control: Control) -> None:
        self._allowed_hosts = allowed_hosts
        self._control = control
        self._managers: dict[str | None, urllib3.PoolManager] = {}

    def close(self) -> None:
        for manager in self._managers.values():
            manager.clear()

    def pause(self, seconds: float) -> None:
        self._control.cancelled.wait(max(0.0, seconds))
        self._control.raise_if_cancelled()

    @contextmanager
    def request(self, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Iterator[HttpReply]:
        """GET, or POST with a body."""
        self._control.raise_if_cancelled()
        parts = parsed(url)._replace(auth=None, fragment=None)
        host = parts.netloc if parse_url(url).port else parts.host
        headers = {"Host": host or "", "User-Agent": AGENT, "Accept-Encoding": "gzip", **headers}
        try:
            raw = self._send(parts, "GET" if body is None else "POST", headers=headers, body=body)
            try:
                yield HttpReply(url, raw, self._control)
            finally:
                if not raw.isclosed():
                    raw.close()
                raw.release_conn()
        except exceptions.HTTPError as error:
            raise FetchError(f"{url} {_fault(error)}. Check the address, or try again later.") from None

    def _send(self, url: Url, method: str, **options: Any) -> urllib3.HTTPResponse:
        host = url.host or ""
        try:
            addresses = permitted_addresses(host, url.port or 0, self._allowed_hosts)
        except (OSError, UnicodeError):
            raise FetchError(f"The host {host} was not found. Check the address and the network.") from None
        options |= {"timeout": _TIMEOUT, "retries": False, "redirect": False, "preload_content": False}
        proxy = urllib.request.getproxies().get(url.scheme or "", "")
        if proxy.startswith("http") and is_public(addresses[0]) and not urllib.request.proxy_bypass(host):
            return self._manager(proxy).urlopen(method, url.url, **options)  # type: ignore[return-value]
        while True:
            pool = self._manager(None).connection_from_host(
                addresses.pop(0), url.port, url.scheme, {"server_hostname": host.strip("[]")}
            )
            try:
                return pool.urlopen(method, url.request_uri, **options)  # type: ignore[return-value]
            except exceptions.ConnectTimeoutError:
                if not addresses:
                    raise

    def _manager(self, proxy: str | None) -> urllib3.PoolManager:
        if proxy not in self._managers:
            login = urllib3.make_headers(proxy_basic_auth=unquote(parse_url(proxy or "").auth or "") or None)
            self._managers[proxy] = (
                urllib3.ProxyManager(proxy, proxy_headers=login, ssl_context=self._tls)
                if proxy
                else urllib3.PoolManager(ssl_context=self._tls)
            )
        return self._managers[proxy]

    @cached_property
    def _tls(self) -> SSLContext:
        return tls_context()


def _fault(error: exceptions.HTTPError) -> str:
    match error:
        case exceptions.SSLError():
            return "failed the TLS handshake or certificate check"
        case exceptions.ReadTimeoutError():
            return "did not answer in time"
        case exceptions.ProtocolError() | exceptions.DecodeError():
            return "broke off its reply"
    return "could not be reached"
