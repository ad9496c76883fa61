"""What connectors follow, on loopback: a static site, and git's own HTTP server."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.support.files import write_tree


def listening(handler, tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    return running(server)


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Site:
    """Python's file server. `replies` maps a path to the (status, headers, body) that takes a file's place."""

    def __init__(self, root):
        self.root, self.replies, self.log, self.url = root, {}, [], None
        self._clock = 1_700_000_000
        root.mkdir(exist_ok=True)

    def write(self, files):
        """Each write is a minute after the last, since Last-Modified counts whole seconds."""
        write_tree(self.root, files)
        self._clock += 60
        for name in files:
            os.utime(self.root / name, (self._clock, self._clock))

    def fetched(self):
        """The paths that were answered with a body since this was last asked."""
        paths, self.log = [path for path, status in self.log if status == 200], []
        return sorted(paths)

    @contextmanager
    def serving(self):
        site = self

        class Handler(SimpleHTTPRequestHandler):
            def do_GET(self):
                reply = site.replies.get(self.path)
                if reply := reply(self) if callable(reply) else reply:
                    _send(self, *reply)
                else:
                    super().do_GET()

            def log_request(self, code="-", size="-"):
                site.log.append((self.path, int(code)))

            def log_message(self, *_):
                pass

        with listening(partial(Handler, directory=self.root)) as self.url:
            yield self


class Repository:
    """A real repository behind `git http-backend`. With `login`, it is private."""

    def __init__(self, root):
        self.root, self.login, self.url, self.redirect = root, None, None, None
        self.speaks_version_2, self.bytes_sent, self.logins_seen = True, 0, set()
        root.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *arguments, date="2024-01-01T00:00:00Z"):
        author = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": date}
        env = {f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in author.items()}
        subprocess.run(["git", *arguments], cwd=self.root, env=_GIT_ENV | env, check=True, capture_output=True)

    def commit(self, files=None, date="2024-01-01T00:00:00Z"):
        write_tree(self.root, files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change", date=date)

    @contextmanager
    def serving(self):
        repository = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                _send(self, *repository._answer(self, body))

            do_POST = do_GET  # noqa: N815

            def log_message(self, *_):
                pass

        with listening(Handler) as address:
            self.url = f"{address}/team/handbook.git"
            yield self

    def _answer(self, request, body):
        login = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        self.logins_seen.add(login)
        if self.redirect:
            return 302, {"Location": self.redirect + request.path.removeprefix("/team/handbook.git")}, b""
        if self.login and login != self.login:
            return 401, {"WWW-Authenticate": "Basic"}, b""
        path, _, query = request.path.replace("/team/handbook.git", "/.git").partition("?")
        env = {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "") if self.speaks_version_2 else "",
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=_GIT_ENV | env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        headers.pop("Content-Length", None)
        self.bytes_sent += len(content)
        return int(headers.pop("Status", "200")[:3]), headers, content


_GIT_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


def _send(request, status, headers, body):
    request.send_response(status)
    for name, value in (headers | {"Content-Length": len(body)}).items():
        request.send_header(name, value)
    request.end_headers()
    request.wfile.write(body)
