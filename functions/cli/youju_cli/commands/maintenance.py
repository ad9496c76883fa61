"""`youju migrate`, `prune`, `backup`, `restore` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from youju.db import migrate as schema
from youju.db.sessions import Sessions
from youju.errors import InvalidRequestError, SetupError
from youju_cli import checkup, terminal, workspace
from youju_cli.commands.options import AsJson
from youju_cli.configuration import load_settings

if TYPE_CHECKING:
    from youju_cli.postgres.server import EmbeddedServer

_STYLES = {"ok": "green", "note": "yellow", "failed": "red"}


def migrate() -> None:
    """Bring the database's schema up to this version. The embedded database does so by itself."""
    with workspace.open_database(load_settings()) as database:
        was_current = schema.is_current(database)
        schema.upgrade(database)
    terminal.say("The schema is already up to date." if was_current else "The schema is now up to date.")


def prune(
    days: Annotated[
        int | None,
        typer.Option(min=0, max=36_500, help="Keep sessions this long. Default: YOUJU_SESSION_RETENTION_DAYS."),
    ] = None,
) -> None:
    """Delete old chat sessions. Token totals stay."""
    with workspace.open_runtime() as runtime:
        days = runtime.settings.session_retention_days if days is None else days
        if days is None:
            terminal.say("Sessions are kept for ever. Pass --days or set YOUJU_SESSION_RETENTION_DAYS to prune them.")
            return
        deleted = Sessions(runtime.database).prune(days)
    terminal.say(f"Deleted {terminal.count(deleted, 'session')} unused for {terminal.count(days, 'day')}.")


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Save the embedded database to one file. It holds knowledge, sessions, keys and usage; `serve` may stay up."""
    server = _embedded_only("pg_dump")
    from youju_cli.postgres.backup import back_up

    if not file.parent.is_dir():
        raise InvalidRequestError(f"The folder {file.parent} does not exist. Create it first.")
    if file.exists() and not (force and file.is_file()):
        raise InvalidRequestError(f"{file} exists. Choose another name, or pass --force to replace a file.")
    with terminal.progress_bar("Saving"):
        back_up(server, file)
    terminal.say(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB).")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `youju backup` wrote.")],
) -> None:
    """Replace the embedded database with a backup. The former data is set aside, not deleted."""
    server = _embedded_only("pg_restore")
    from youju_cli.postgres.backup import restore

    with terminal.progress_bar("Restoring"):
        former = restore(server, file)
    terminal.say(f"Restored {file}.")
    if former:
        terminal.say(f"The former data is in {former}. Delete that folder once you no longer need it.")


def doctor(as_json: AsJson = False) -> None:
    """Check the settings, the models and the database. Says how to fix a fault, and then exits with 1."""
    results = []
    for result in checkup.examine():
        results.append(result)
        if not as_json:
            status = terminal.plain(f"{result.status:<8}", _STYLES[result.status])
            terminal.say(status, f"{result.check:<11}{result.detail}")
    if as_json:
        terminal.say_json({"checks": [asdict(result) for result in results]})
    if any(result.status == "failed" for result in results):
        raise typer.Exit(1)


def _embedded_only(program: str) -> "EmbeddedServer":
    settings = load_settings()
    if settings.database_url:
        raise SetupError(f"This command is for the embedded database, and YOUJU_DATABASE_URL is set. Use {program}.")
    return workspace.embedded_server(settings)
