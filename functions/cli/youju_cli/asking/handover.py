"""`ask` and `search` hand their work to a running `serve`, whose models are loaded already.

They meet at a Unix socket in the home that only its owner can open, so no key is needed and no one else gets in.
The socket is named after the version and the settings: where those differ, a command finds none and works alone.
So it does where the server sends no first sign of life, an empty line, as one that is suspended with Ctrl-Z.
"""

import hashlib
import json
import os
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from youju.errors import InternalError, UnavailableError, YoujuError
from youju.home import home
from youju.logs import logger
from youju.settings import Settings

Events = Iterator[dict[str, Any]]

_BEAT_SECONDS = 1
_FIRST_SIGN_SECONDS, _SILENCE_SECONDS = 2, 15

# These change nothing about an answer.
_OWN_TO_A_PROCESS = {"home", "log_level", "api_key", "git_token"}


@contextmanager
def accepting(settings: Settings, work: Callable[[dict[str, Any]], Events]) -> Iterator[None]:
    """Take commands' requests meanwhile, where the home can hold a socket. Of two servers, the later takes them."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            self._writing, over = threading.Lock(), threading.Event()
            threading.Thread(target=self._beat, args=(over,), daemon=True).start()
            with suppress(OSError):  # The command has been stopped.
                if request := self.rfile.readline():
                    for event in _reported(work, request):
                        self._send(json.dumps(event))
            over.set()

        def _beat(self, over: threading.Event) -> None:
            with suppress(OSError):
                while not over.is_set():
                    self._send("")
                    over.wait(_BEAT_SECONDS)

        def _send(self, line: str) -> None:
            with self._writing:
                self.request.sendall(f"{line}\n".encode())

    try:
        if (path := _address(settings)) is None:
            raise OSError
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.chmod(0o700)
        path.unlink(missing_ok=True)
        server = socketserver.ThreadingUnixStreamServer(str(path), Handler)
    except OSError:
        yield
        return
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


def hand_over(settings: Settings, request: dict[str, Any]) -> Events | None:
    """The server's events, or None where none answers. One that wakes later has not been given the request."""
    if (path := _address(settings)) is None:
        return None
    connection = socket.socket(socket.AF_UNIX)
    try:
        if path.parent.stat().st_uid != os.geteuid():
            raise PermissionError
        connection.settimeout(_FIRST_SIGN_SECONDS)
        connection.connect(str(path))
        connection.recv(1)
        connection.settimeout(_SILENCE_SECONDS)
        connection.sendall(json.dumps(request).encode() + b"\n")
    except OSError:
        connection.close()
        return None
    return _received(connection)


def _received(connection: socket.socket) -> Events:
    with connection, connection.makefile("rb") as lines, suppress(OSError):
        for event in map(json.loads, filter(bytes.strip, lines)):
            if "error" in event:
                raise YoujuError(event["error"])
            yield event
            if "response" in event:
                return
    raise UnavailableError("The running server stopped before it had answered. Run the command again.")


def _reported(work: Callable[[dict[str, Any]], Events], request: bytes) -> Events:
    try:
        yield from work(json.loads(request))
    except YoujuError as error:
        yield {"error": error.message}
    except Exception:  # noqa: BLE001
        logger.exception("A command's request failed")
        yield {"error": InternalError().message}


def _address(settings: Settings) -> Path | None:
    if sys.platform == "win32":
        return None
    values = {
        name: value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in settings
        if name not in _OWN_TO_A_PROCESS
    }
    # The account and region decide which Bedrock answers, and the machine's zone what "yesterday" is.
    environment = sorted(pair for pair in os.environ.items() if pair[0].startswith("AWS_")), time.tzname
    identity = repr((metadata.version("youju"), __file__, values, environment)).encode(errors="replace")
    return home(settings) / "commands" / hashlib.sha256(identity).hexdigest()[:16]
