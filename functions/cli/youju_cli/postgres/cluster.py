"""One data folder and the server process on it. The caller makes sure that one process at a time changes its state."""

import os
import pwd
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from youju.errors import DatabaseUnavailableError, SetupError
from youju_cli.postgres import locks
from youju_cli.postgres.programs import MAJOR_VERSION, account_variables

USER = DATABASE = "youju"
PORT = 5432
"""It only names the socket: the server listens on no network address."""

SOCKET = f".s.PGSQL.{PORT}"

_PATIENCE_SECONDS = 120
_NOBODY = 65534
_OWN_FOLDER = Path("/proc/self/cwd")
_LOG_BYTES = 2**20
_LOW_DISK_BYTES = 100 * 10**6
# A client that knocks while the server is starting is turned away with a FATAL too.
_FAULT = re.compile("(FATAL|PANIC|error):(?! +the database system is).*")


class Cluster:
    def __init__(self, home: Path, programs: Path) -> None:
        self.data = home / "postgres"
        self.log = home / "postgres.log"
        self._programs = programs
        self._life = home / "postgres.lock"
        self._log_start = 0

    @property
    def is_alive(self) -> bool:
        """Every process of the server inherits one lock. Unlike a process id, it is never stale or reused."""
        return locks.is_held(self._life)

    def create(self, lock: int) -> None:
        """Make the data folder, which appears whole or not at all. `lock` stays held while initdb outlives us."""
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        for command, script in (
            (["initdb", f"--username={USER}", "--auth-local=trust", "--auth-host=reject", *locale], ""),
            (["postgres", "--single", "-c", "exit_on_error=on", "postgres"], f"CREATE DATABASE {DATABASE}\n"),
        ):
            process = self._spawn(command, draft, lock, **account_variables(self._programs))
            process.communicate(script.encode())
            if process.returncode:
                raise self._failure("could not be created")
        draft.rename(self.data)

    def start(self, settings: Mapping[str, str], answers: Callable[[], bool]) -> None:
        """Return once the server answers. One that is recovering, stopping or dying is waited for."""
        if self.is_alive and self._has_lost_its_socket():
            self.stop()
        self._wait_until(lambda: answers() or not self.is_alive)
        if answers():
            return
        self._check_version()
        self._forget_last_server()
        fixed = {"listen_addresses": "", "unix_socket_directories": ".", "port": PORT, "cluster_name": "youju"}
        # A server that cannot write would crash and recover for ever. Ended, it is started by a client that sees why.
        fixed["restart_after_crash"] = "off"
        options = [f"--{name}={value}" for name, value in {**settings, **fixed}.items()]
        with locks.exclusive(self._life) as life:
            process = self._spawn(["postgres", *options], self.data, life)
            self._life.write_text(str(process.pid))
        threading.Thread(target=process.communicate, daemon=True).start()
        self._wait_until(lambda: answers() or not self.is_alive)
        if not self.is_alive:
            raise self._failure("did not start")

    def stop(self) -> None:
        """Ask for a fast shutdown, which rolls back what is unfinished and needs no recovery."""
        if self.is_alive:
            with suppress(ProcessLookupError, FileNotFoundError):
                os.kill(self.pid(), signal.SIGINT)
            self._wait_until(lambda: not self.is_alive)

    def pid(self) -> int:
        return int((self.data / "postmaster.pid").read_text(errors="replace").partition("\n")[0])

    def _has_lost_its_socket(self) -> bool:
        with suppress(FileNotFoundError):
            return b"\nready" in (self.data / "postmaster.pid").read_bytes() and not (self.data / SOCKET).exists()
        return False

    def _forget_last_server(self) -> None:
        """PostgreSQL takes a killed server for a live one if its process id is a zombie's, or is in use again."""
        with suppress(FileNotFoundError):
            recorded = (self.data / "postmaster.pid").read_text(errors="replace").partition("\n")[0]
            if recorded.strip("\0") in ("", self._life.read_text()):
                (self.data / "postmaster.pid").unlink()
                (self.data / f"{SOCKET}.lock").unlink()

    def _check_version(self) -> None:
        version = (self.data / "PG_VERSION").read_text().strip()
        if version != str(MAJOR_VERSION):
            raise SetupError(
                f"{self.data} was made by PostgreSQL {version}, and this Youju runs {MAJOR_VERSION}. "
                "Run `youju backup` with the Youju that made it, then `youju restore` in a new YOUJU_HOME."
            )

    def _spawn(self, command: list[str], folder: Path, lock: int, **variables: str) -> subprocess.Popen[bytes]:
        """Run a program on a data folder, in a session of its own so that the terminal's Ctrl-C passes it by.

        PostgreSQL refuses to run as root, and another account may be barred from the folders above this one. So the
        child enters the folder before it gives up root, and from then on reaches it as its own working directory.
        """
        owner = _hand_over(folder) if os.geteuid() == 0 else None
        data = _OWN_FOLDER if owner and _OWN_FOLDER.exists() else folder
        folder.chmod(0o700)
        if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
            self.log.replace(self.log.with_suffix(".log.old"))
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            return subprocess.Popen(
                [self._programs / command[0], *command[1:]],
                cwd=folder,
                env={"PGDATA": str(data), "PATH": os.defpath, "LC_ALL": "C", **variables},
                user=owner and owner.st_uid,
                group=owner and owner.st_gid,
                extra_groups=owner and [],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
                restore_signals=False,  # Past a limit on file size, a write then fails with a message and not a signal.
            )

    def _wait_until(self, reached: Callable[[], bool]) -> None:
        ends = time.monotonic() + _PATIENCE_SECONDS
        while not reached():
            if time.monotonic() > ends:
                raise DatabaseUnavailableError(f"The embedded database is still busy. See {self.log}, and try again.")
            time.sleep(0.01)

    def _failure(self, what: str) -> SetupError:
        log = self.log.read_bytes()[self._log_start :].decode(errors="replace").strip()
        fault = _FAULT.search(log)
        cause = fault[0] if fault else log.rpartition("\n")[2] or "no reason given"
        return SetupError(
            f"The embedded database {what} ({' '.join(cause.split())}). {shortage(self.log.parent)}"
            f"Its log is {self.log}."
        )


def shortage(folder: Path) -> str:
    """A sentence on what may keep files in `folder` from growing, if anything does. On a full disk, no log tells."""
    if (free := shutil.disk_usage(folder).free) < _LOW_DISK_BYTES:
        return f"Only {free // 10**6} MB are free in {folder}: make room. "
    if (limit := resource.getrlimit(resource.RLIMIT_FSIZE)[0]) != resource.RLIM_INFINITY:
        return f"Files are limited to {limit:,} bytes here: lift `ulimit -f`. "
    return ""


def _hand_over(folder: Path) -> os.stat_result:
    """Give a folder of root's, new or copied, to an unprivileged account. Any other keeps its owner."""
    if folder.stat().st_uid == 0:
        user = group = _NOBODY
        with suppress(KeyError):
            user, group = pwd.getpwnam("nobody")[2:4]
        for path in (*folder.rglob("*"), folder):
            os.chown(path, user, group, follow_symlinks=False)
    return folder.stat()
