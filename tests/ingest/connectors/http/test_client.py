"""The client connects to the address that the guard has checked, and still speaks to the host by its name."""

import socket
import ssl
import subprocess
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.hosts import listening
from youju_ingest.connectors.http import client
from youju_ingest.connectors.http.client import FetchError, GuardedClient, OverLimitError


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{self.headers['Host']} {self.path}".encode())

    def log_message(self, *_):
        pass


def get(url, limit=1000):
    with closing(GuardedClient(["localhost", "127.0.0.1"])) as fetching, fetching.request(url, {}) as reply:
        return reply.read(limit).decode()


def test_the_certificate_is_checked_against_the_name(tmp_path, monkeypatch):
    pem, options = (
        tmp_path / "cert.pem",
        "-x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=DNS:localhost",
    )
    subprocess.run(["openssl", "req", *options.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with listening(Echo, tls) as url:
        port = url.rpartition(":")[2]
        assert get(f"https://localhost:{port}/a?b") == f"localhost:{port} /a?b"
        with pytest.raises(FetchError, match="certificate"):
            get(f"https://127.0.0.1:{port}/")


def test_only_a_public_host_is_reached_through_the_proxy(monkeypatch):
    monkeypatch.setattr("youju.http_client._THIS_MACHINE", ())
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with listening(Echo) as proxy, listening(Echo) as url:
        monkeypatch.setenv("http_proxy", proxy)
        assert get(f"{url}/a").endswith(" /a")
        monkeypatch.setattr(client, "is_public", lambda _: True)
        assert get(f"{url.replace('//', '//ann:secret@')}/a#b").endswith(f" {url}/a")
        monkeypatch.delenv("http_proxy")
        monkeypatch.setenv("all_proxy", proxy)
        assert get(f"{url}/a").endswith(" /a")


def test_the_name_is_not_looked_up_again(monkeypatch):
    asked, look_up = [], socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **more: asked.append(host) or look_up("127.0.0.1", *rest, **more)
    )
    with listening(Echo) as url:
        get(url.replace("127.0.0.1", "localhost"))
    assert asked == ["localhost", "127.0.0.1"]


def test_a_reply_of_unstated_length_stops_at_the_limit():
    with listening(Echo) as url, pytest.raises(OverLimitError):
        get(url, limit=5)
