"""The list of commands."""

from importlib import import_module, metadata
from typing import Annotated

import typer

from youju_cli import terminal

# Each is a function or a group of commands in `youju_cli.commands`.
_COMMANDS = {
    "serve": "serve.serve",
    "ingest": "ingest.ingest",
    "sync": "connectors.sync",
    "ask": "questions.ask",
    "search": "questions.search",
    "chats": "chats.chats",
    "insights": "insights.insights",
    "eval": "evaluate.evaluate",
    "mcp": "serve.mcp",
    "doctor": "maintenance.doctor",
    "migrate": "maintenance.migrate",
    "prune": "maintenance.prune",
    "backup": "maintenance.backup",
    "restore": "maintenance.restore",
    "knowledge": "knowledge.app",
    "connectors": "connectors.app",
    "keys": "keys.app",
}


def build_app(wanted: str = "") -> typer.Typer:
    """Where `wanted` names a command, no other is imported."""
    app = typer.Typer(
        callback=_youju,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        module, attribute = _COMMANDS[name].split(".")
        command = getattr(import_module(f"youju_cli.commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        terminal.say(f"youju {metadata.version('youju')}")
        raise typer.Exit


def _youju(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Cited answers from your documents and past AI chats, in Chinese and English.

    Start with `youju serve --demo`, or with `youju ingest PATH -k NAME` and then `youju ask QUESTION`.
    """
