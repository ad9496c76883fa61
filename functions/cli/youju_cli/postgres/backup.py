"""Backups of the embedded database, in pg_dump's custom format, which also loads into an outside server."""

import signal
import subprocess
import tempfile
from pathlib import Path
from typing import IO

from youju.db import migrate
from youju.db.connection import Database
from youju.errors import InvalidRequestError, SetupError
from youju.settings import Settings
from youju_cli.postgres.cluster import shortage
from youju_cli.postgres.server import EmbeddedServer

_MAGIC = b"PGDMP"


def back_up(server: EmbeddedServer, file: Path) -> None:
    """Write one consistent snapshot, whatever else is going on. The file appears whole or not at all."""
    if not server.cluster.data.exists():
        raise SetupError(f"{server.home} holds no database to back up. Check YOUJU_HOME.")
    with server, tempfile.TemporaryDirectory(prefix=".youju-", dir=file.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(mode=0o600)
        _run(server, ["pg_dump", "--format=custom", f"--file={draft}"], file.parent)
        draft.replace(file)


def restore(server: EmbeddedServer, file: Path) -> Path | None:
    """Load and migrate the backup in a server of its own, then swap it in. Return where the former data went."""
    with file.open("rb", buffering=0) as dump:
        if dump.read(len(_MAGIC)) != _MAGIC:
            raise InvalidRequestError(f"{file} is not a backup. Give a file that `youju backup` wrote.")
        dump.seek(0)
        server.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="restoring-", dir=server.home) as folder:
            with EmbeddedServer(Path(folder)) as scratch:
                _run(
                    scratch, ["pg_restore", "--no-owner", "--no-privileges", "--single-transaction"], server.home, dump
                )
                database = Database(scratch.locate)
                if migrate.is_empty(database):
                    raise InvalidRequestError(f"{file} is a backup of some other database than Youju's.")
                migrate.upgrade(database, Settings.load().model_copy(update={"home": server.home}))
                database.release()
                _run(scratch, ["vacuumdb", "--analyze", "--quiet"], server.home)
            return server.adopt(scratch.cluster.data)


def _run(server: EmbeddedServer, command: list[str], destination: Path, stdin: IO[bytes] | None = None) -> None:
    program, *options = command
    result = subprocess.run(
        [server.programs / program, f"--dbname={server.url()}", *options],
        env={"LC_ALL": "C"},
        stdin=stdin,
        capture_output=True,
        check=False,
        restore_signals=False,  # Past a limit on file size, a write then fails with a message and not a signal.
    )
    if result.returncode:
        cause = result.stderr.decode(errors="replace").partition("\n")[0]
        if not cause:
            cause = (
                signal.strsignal(-result.returncode) or ""
                if result.returncode < 0
                else f"exit code {result.returncode}"
            )
        raise SetupError(f"Nothing was changed, because {program} failed ({cause}). {shortage(destination)}".strip())
