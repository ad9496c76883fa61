"""HTTP calls that end when the request's deadline passes or its client leaves, even in the middle of a read.

A socket's timeout restarts with every byte, and the vendors' SDKs do not expose the socket while they wait for
headers. So calls go through urllib3, which LlamaIndex has already imported, and a watch shuts the socket down.
"""

import socket
import ssl
import threading
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from youju.deadline import Deadline

_CONNECT_SECONDS = 5
_DRAIN_SECONDS = 0.05
_IDLE_CONNECTIONS = 50
_MAX_REPLY_BYTES = 64 * 2**20
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    chunks: Iterator[bytes]

    def read(self) -> bytes:
        return b"".join(self.chunks)


class _Watch:
    """One call's hold on its socket."""

    def __init__(self) -> None:
        self.interrupted = False
        self.socket: socket.socket | None = None

    def interrupt(self) -> None:
        self.interrupted = True
        if held := self.socket:
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)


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
        if watch.interrupted:
            raise TimeoutError
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class Transport:
    """Keeps connections to one server. Failures are `TimeoutError`, `ConnectionError` or `CancelledError`."""

    def __init__(self, base_url: str, silence_seconds: float) -> None:
        self._silence_seconds = silence_seconds
        self._pools = pool_manager(base_url)
        self._pools.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}

    @contextmanager
    def request(self, url: str, headers: Mapping[str, str], body: bytes, deadline: Deadline) -> Iterator[Response]:
        """POST the body, or GET if it is empty."""
        watch = _Watch()
        timer = threading.Timer(deadline.remaining(), watch.interrupt)
        timer.daemon = True
        with deadline.on_cancel(watch.interrupt):
            timer.start()
            try:
                with _translated(watch, deadline), self._send(url, headers, body, watch, deadline) as raw:
                    yield Response(raw.status, raw.headers, _chunks(raw, watch, deadline))
                    # A stream's last event comes before the body's end, which frees the connection for reuse.
                    if raw.connection and watch.socket:
                        watch.socket.settimeout(_DRAIN_SECONDS)
                        raw.drain_conn()
            finally:
                timer.cancel()

    def _send(
        self, url: str, headers: Mapping[str, str], body: bytes, watch: _Watch, deadline: Deadline
    ) -> urllib3.BaseHTTPResponse:
        if not (remaining := deadline.remaining()):
            raise TimeoutError
        timeout = urllib3.Timeout(connect=min(_CONNECT_SECONDS, remaining), read=self._silence_seconds)
        token = _calling.set(watch)
        try:
            return self._pools.urlopen(
                "POST" if body else "GET",
                url,
                False,
                headers=dict(headers),
                body=body or None,
                timeout=timeout,
                preload_content=False,
            )
        finally:
            _calling.reset(token)


def tls_context() -> ssl.SSLContext:
    """Python has no root certificates of its own on macOS; the system's may include a company's."""
    context = urllib3.util.create_urllib3_context()
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    return context


def pool_manager(base_url: str) -> urllib3.PoolManager:
    """Connections to one server, through the proxy that the environment names for it."""
    server = urlsplit(base_url)
    context = tls_context() if server.scheme == "https" else None
    options: dict[str, Any] = {"maxsize": _IDLE_CONNECTIONS, "retries": False, "ssl_context": context}
    proxies = urllib.request.getproxies()
    proxy = proxies.get(server.scheme) or proxies.get("all") or ""
    host = server.hostname or ""
    if not proxy.startswith("http") or host in _THIS_MACHINE or urllib.request.proxy_bypass(host):
        return urllib3.PoolManager(**options)
    login = urllib3.make_headers(proxy_basic_auth=unquote(urllib3.util.parse_url(proxy).auth or "") or None)
    return urllib3.ProxyManager(proxy, proxy_headers=login, **options)


def _chunks(raw: urllib3.BaseHTTPResponse, watch: _Watch, deadline: Deadline) -> Iterator[bytes]:
    size = 0
    with _translated(watch, deadline):
        while (chunk := raw.read1(2**16)) and not watch.interrupted:
            if (size := size + len(chunk)) > _MAX_REPLY_BYTES:
                raise ConnectionError("sent an endless reply")
            yield chunk
        if watch.interrupted:
            raise TimeoutError


@contextmanager
def _translated(watch: _Watch, deadline: Deadline) -> Iterator[None]:
    try:
        yield
    except (urllib3.exceptions.HTTPError, TimeoutError) as error:
        deadline.raise_if_cancelled()
        if watch.interrupted or isinstance(error, TimeoutError | urllib3.exceptions.ReadTimeoutError):
            raise TimeoutError from None
        if isinstance(error, urllib3.exceptions.SSLError):
            raise ConnectionError("failed the TLS handshake or certificate check") from None
        if isinstance(error, urllib3.exceptions.ProtocolError):
            raise ConnectionError("closed the connection before its reply was complete") from None
        raise ConnectionError("could not be reached") from None
