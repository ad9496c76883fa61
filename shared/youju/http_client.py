"""The one HTTP client, for hosted models, connectors and the command line, and the one rule for trying again.

A call ends when its deadline passes or is cancelled, even in the middle of a read. A socket's timeout restarts with
every byte, and the vendors' SDKs do not expose the socket while they wait for headers. So calls go through urllib3,
which LlamaIndex has already imported, and a watch shuts the socket down.
"""

import random
import re
import socket
import ssl
import threading
import time
import urllib.request
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote

import certifi
import urllib3
from urllib3 import exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import Url, parse_url

from youju.deadline import Deadline

_DRAIN_SECONDS = 0.05
_DRAIN_BYTES = 1024
_IDLE_CONNECTIONS = 50
_MAX_REPLY_BYTES = 64 * 2**20
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class ReplyTooLargeError(ConnectionError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"sent a reply larger than the limit of {limit // 2**20:,} MiB")


@dataclass(frozen=True, slots=True)
class Backoff:
    """Pauses between attempts: as long as the server asks, or else doubling, and cut at random by up to half."""

    attempts: int
    first_seconds: float
    longest_seconds: float = 120

    def wait(self, attempt: int, retry_after: float | None, deadline: Deadline) -> bool:
        """Pause after this attempt, counted from 1. Return False at once if it was the last."""
        usual = self.first_seconds * 2.0 ** (attempt - 1) * random.uniform(0.5, 1)
        seconds = usual if retry_after is None else retry_after
        return attempt < self.attempts and seconds <= self.longest_seconds and deadline.wait(seconds)


class _Watch:
    """One call's hold on its socket."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._interrupted = False
        self.socket: socket.socket | None = None

    def interrupt(self) -> None:
        self._interrupted = True
        if held := self.socket:
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)

    def raise_if_interrupted(self) -> None:
        """A socket that was shut down reads like the end of the headers, or of a body of unstated length."""
        if self._interrupted or not self._deadline.remaining():
            raise TimeoutError

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.HTTPError, TimeoutError) as error:
            self._deadline.raise_if_cancelled()
            if self._interrupted or isinstance(error, TimeoutError | exceptions.ReadTimeoutError):
                raise TimeoutError("did not answer in time") from None
            if isinstance(error, exceptions.SSLError):
                raise ConnectionError("failed the TLS handshake or certificate check") from error
            if isinstance(error, exceptions.ProtocolError | exceptions.DecodeError):
                raise ConnectionError("closed the connection before its reply was complete") from None
            raise ConnectionError("could not be reached") from error.__cause__ or error


_calling: ContextVar[_Watch] = ContextVar("calling")


class _Connection(HTTPConnection):
    _watch: _Watch | None = None

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        if self._watch:
            self._watch.socket = None  # The last call must not interrupt this one.
        self._watch = _calling.get()
        super().putrequest(method, url, skip_host, skip_accept_encoding)

    def getresponse(self) -> urllib3.HTTPResponse:  # type: ignore[override]
        watch = _calling.get()
        watch.socket = self.sock
        watch.raise_if_interrupted()
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class HttpResponse:
    def __init__(self, url: str, raw: urllib3.BaseHTTPResponse, watch: _Watch) -> None:
        self.url, self.status, self.reason, self.headers = url, raw.status, raw.reason, raw.headers
        self.location = raw.get_redirect_location() or None
        self._raw, self._watch = raw, watch

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
            return float(value)
        with suppress(ValueError, OverflowError):
            return max(0, parsedate_to_datetime(value).timestamp() - time.time())
        return None

    def chunks(self, limit: int = _MAX_REPLY_BYTES) -> Iterator[bytes]:
        """The body as it arrives. One that was sent packed is unpacked, and counts with that size."""
        size = 0
        with self._watch.explained():
            if (self._raw.length_remaining or 0) > limit:
                raise ReplyTooLargeError(limit)
            while chunk := self._raw.read1(2**16, decode_content=True):
                self._watch.raise_if_interrupted()
                if (size := size + len(chunk)) > limit:
                    raise ReplyTooLargeError(limit)
                yield chunk
            self._watch.raise_if_interrupted()

    def read(self, limit: int = _MAX_REPLY_BYTES) -> bytes:
        return b"".join(self.chunks(limit))


class HttpClient:
    """Keeps its connections, and follows no redirect.

    A failure is a `TimeoutError` or a `ConnectionError`, whose message completes "The server ...".
    """

    def __init__(self, silence_seconds: float, connect_seconds: float = 10) -> None:
        self._silence_seconds, self._connect_seconds = silence_seconds, connect_seconds
        self._managers: dict[tuple[object, ...], urllib3.PoolManager] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for manager in self._managers.values():
            manager.clear()

    @contextmanager
    def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        deadline: Deadline,
        *,
        addresses: Sequence[str] = (),
        may_proxy: bool = True,
    ) -> Iterator[HttpResponse]:
        """Given `addresses`, it connects to one of those and does not look the host up, unless a proxy is used."""
        watch = _Watch(deadline)
        timer = threading.Timer(remaining := deadline.remaining(), watch.interrupt)
        timer.daemon = True
        with deadline.on_cancel(watch.interrupt):
            timer.start()
            try:
                with watch.explained():
                    watch.raise_if_interrupted()
                    timeout = urllib3.Timeout(connect=min(self._connect_seconds, remaining), read=self._silence_seconds)
                    token = _calling.set(watch)
                    try:
                        raw = self._send(method, url, dict(headers), addresses, may_proxy, body=body, timeout=timeout)
                    finally:
                        _calling.reset(token)
                with raw:
                    with watch.explained():
                        watch.raise_if_interrupted()
                    yield HttpResponse(url, raw, watch)
                    # A stream's last event comes before the body's end, which frees the connection for reuse.
                    if raw.connection and (held := watch.socket):
                        with suppress(exceptions.HTTPError, OSError):
                            held.settimeout(_DRAIN_SECONDS)
                            raw.read(_DRAIN_BYTES)
            finally:
                timer.cancel()

    def _send(
        self, method: str, url: str, headers: dict[str, str], addresses: Sequence[str], may_proxy: bool, **options: Any
    ) -> urllib3.BaseHTTPResponse:
        parts = parse_url(url)
        with self._lock:
            if (key := (parts.scheme, parts.host, may_proxy)) not in self._managers:
                self._managers[key] = _pool_manager(parts, may_proxy)
        manager = self._managers[key]
        options |= {"retries": False, "redirect": False, "preload_content": False}
        if not addresses or manager.proxy:
            return manager.urlopen(method, parts._replace(auth=None, fragment=None).url, headers=headers, **options)
        # The host's name still goes into the request, and is what the certificate must bear.
        headers["Host"], name = parts.netloc or "", {"server_hostname": (parts.host or "").strip("[]")}
        untried = list(addresses)
        while True:
            pool = manager.connection_from_host(untried.pop(0), parts.port, parts.scheme, name)
            try:
                return pool.urlopen(method, parts.request_uri, headers=headers, **options)
            except exceptions.ConnectTimeoutError:
                if not untried:
                    raise


def lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Of an event stream, each as soon as it is whole."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(b"[\r\n]", rest + chunk)
        yield from whole
    yield rest


def _pool_manager(server: Url, may_proxy: bool) -> urllib3.PoolManager:
    """Connections to one server, through the proxy that the environment names for it."""
    proxies, host = urllib.request.getproxies(), (server.host or "").strip("[]")
    proxy = proxies.get(server.scheme or "") or proxies.get("all") or ""
    options: dict[str, Any] = {
        "maxsize": _IDLE_CONNECTIONS,
        "ssl_context": _tls_context() if server.scheme == "https" else None,
    }
    if may_proxy and proxy.startswith("http") and host not in _THIS_MACHINE and not urllib.request.proxy_bypass(host):
        login = urllib3.make_headers(proxy_basic_auth=unquote(parse_url(proxy).auth or "") or None)
        manager: urllib3.PoolManager = urllib3.ProxyManager(proxy, proxy_headers=login, **options)
    else:
        manager = urllib3.PoolManager(**options)
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
    return manager


def _tls_context() -> ssl.SSLContext:
    """Python has no root certificates of its own on macOS; the system's may include a company's."""
    context = urllib3.util.create_urllib3_context()
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    return context
