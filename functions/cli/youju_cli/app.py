"""The list of commands."""

from importlib import metadata
from typing import Annotated

import typer

from youju_cli import terminal
from youju_cli.commands import (
    chats,
    connectors,
    evaluate,
    ingest,
    insights,
    keys,
    knowledge,
    maintenance,
    questions,
    serve,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        terminal.say(f"youju {metadata.version('youju')}")
        raise typer.Exit


@app.callback()
def youju(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Cited answers from your documents and past AI chats, in Chinese and English.

    Start with `youju serve --demo`, or with `youju ingest PATH -k NAME` and then `youju ask QUESTION`.
    """


app.command()(serve.serve)
app.command()(ingest.ingest)
app.command()(connectors.sync)
app.command()(questions.ask)
app.command()(questions.search)
app.command()(chats.chats)
app.command()(insights.insights)
app.command("eval")(evaluate.evaluate)
app.command()(serve.mcp)
app.command()(maintenance.doctor)
app.command()(maintenance.migrate)
app.command()(maintenance.prune)
app.command()(maintenance.backup)
app.command()(maintenance.restore)
app.add_typer(knowledge.app, name="knowledge")
app.add_typer(connectors.app, name="connectors")
app.add_typer(keys.app, name="keys")
