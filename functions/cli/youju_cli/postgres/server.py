"""The server that all of a home's processes share: the first to come starts it, and the last to leave stops it."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Self
from urllib.parse import quote

from psycopg import pq

from youju.errors import DatabaseUnavailableError, SetupError
from youju_cli.postgres import locks, programs
from youju_cli.postgres.cluster import DATABASE, PORT, SOCKET, USER, Cluster
from youju_cli.postgres.tuning import server_settings

_LONGEST_SOCKET_PATH = 100


class EmbeddedServer:
    """A context manager. The only way in is a Unix socket inside the data folder, which no other account can enter."""

    def __init__(self, home: Path, settings: Mapping[str, str] | None = None) -> None:
        self.home = home.expanduser().resolve()
        self.programs = programs.default_folder()
        self.cluster = Cluster(self.home, self.programs)
        self._settings = {**server_settings(), **(settings or {})}
        self._turn = self.home / "start.lock"
        self._clients = self.home / "clients.lock"
        self._membership: int | None = None
        self._shortcut: Path | None = None

    def __enter__(self) -> Self:
        with self._explained():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            programs.install(self.programs)
            with locks.exclusive(self._turn):
                self._membership = locks.share(self._clients)
        try:
            self._shortcut = _shortcut_to(self.cluster.data)
            self.locate()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        membership, self._membership = self._membership, None
        if self._shortcut:
            shutil.rmtree(self._shortcut.parent, ignore_errors=True)
        if membership is not None and self.home.exists():
            with locks.exclusive(self._turn):
                os.close(membership)
                if not locks.is_held(self._clients):
                    self.cluster.stop()

    def url(self, database: str = DATABASE) -> str:
        folder = quote(os.fsencode(self._shortcut or self.cluster.data))
        return f"postgresql://{USER}@/{database}?host={folder}&port={PORT}"

    def locate(self) -> str:
        """The URL of a server that answers, started again if it has died."""
        if not self._answers():
            with self._explained(), locks.exclusive(self._turn) as turn:
                if self._membership is None:
                    raise DatabaseUnavailableError("The embedded database is shutting down. Start Youju again.")
                if not self.cluster.data.exists():
                    self.cluster.create(turn)
                self.cluster.start(self._settings, self._answers)
        return self.url()

    def adopt(self, data: Path) -> Path | None:
        """Swap in the data folder of a stopped server, and return where the present one went.

        The present one need not be able to start. Its clients start the new one when they next connect.
        """
        with locks.exclusive(self._turn):
            self.cluster.stop()
            former = self.home / f"postgres-until-{datetime.now():%Y%m%d-%H%M%S}"
            replacing = self.cluster.data.exists()
            if replacing:
                self.cluster.data.rename(former)
            data.rename(self.cluster.data)
        return former if replacing else None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            mend = "Make room there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend its permissions"
            raise SetupError(
                f"The embedded database cannot use {error.filename or self.home} ({error.strerror}). "
                f"{mend}, or set YOUJU_HOME to another folder."
            ) from error

    def _answers(self) -> bool:
        return pq.PGconn.ping(f"{self.url()}&connect_timeout=5".encode()) == pq.Ping.OK


def _shortcut_to(folder: Path) -> Path | None:
    """A private link to the socket's folder, where its own path cannot serve as a socket's address."""
    if _is_addressable(folder):
        return None
    roomy = _is_addressable(Path(tempfile.gettempdir(), "youju-12345678", "data"))
    link = Path(tempfile.mkdtemp(prefix="youju-", dir=None if roomy else "/tmp"), "data")
    link.symlink_to(folder)
    return link


def _is_addressable(folder: Path) -> bool:
    """The kernel limits the length, and libpq reads a comma as the start of a second host."""
    path = str(folder / SOCKET)
    return len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH and path.isprintable() and "," not in path
