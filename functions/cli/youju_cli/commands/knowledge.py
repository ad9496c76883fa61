"""`youju knowledge`."""

import os
from dataclasses import asdict
from typing import Annotated

import typer

from youju.db import renaming
from youju.db.catalog import Catalog
from youju.db.team.base_readers import BaseReaders
from youju.errors import InvalidRequestError
from youju.text.names import identifier, knowledge_name
from youju_cli import terminal, workspace
from youju_cli.commands.options import AsJson

app = typer.Typer(no_args_is_help=True, help="List, rename, share, delete and re-embed knowledge bases.")


@app.command("list")
def list_knowledge(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="List this base's sources instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the knowledge bases, or the sources of one."""
    with workspace.open_runtime() as runtime:
        catalog = Catalog(runtime.database)
        if name is None:
            _show_bases(catalog, as_json)
        else:
            _show_sources(catalog, knowledge_name(name), as_json)


@app.command()
def readers(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The knowledge base.")],
    entries: Annotated[
        list[str] | None, typer.Argument(metavar="READER...", help="ann@example.com, @example.com or group:hr.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all-members", help="Open it to all members.")] = False,
    nobody: Annotated[bool, typer.Option("--admins-only", help="Close it to all but admins.")] = False,
) -> None:
    """Show who may read a knowledge base, or set it anew. With sign-in on, a new base is for admins only."""
    from youju.web.auth import membership

    if (changes := bool(entries) + everyone + nobody) > 1:
        raise InvalidRequestError("Give only one of: readers, --all-members, --admins-only.")
    with workspace.open_runtime() as runtime:
        Catalog(runtime.database).require([name := knowledge_name(name)])
        lists = BaseReaders(runtime.database)
        if changes:
            lists.set(name, None if everyone else membership.entries(entries or ()))
        listed = lists.all().get(name)
    terminal.say("All members may read it." if listed is None else f"Readers: {'; '.join(['admins', *listed])}")


@app.command()
def rename(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The knowledge base.")],
    new_name: Annotated[str, typer.Argument(metavar="NEW_NAME", help="Its new name.")],
) -> None:
    """Rename a knowledge base. Its keys, readers, connectors, assistants and sessions follow."""
    name, new_name = knowledge_name(name), knowledge_name(new_name)
    with workspace.open_runtime() as runtime:
        renaming.rename(runtime.database, name, new_name)
    terminal.say(f'Renamed "{name}" to "{new_name}". Change the old name in your scripts and widget tags.')


@app.command()
def delete(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The knowledge base.")],
    source: Annotated[str | None, typer.Option(metavar="ID", help="Delete only this source.")] = None,
    path: Annotated[str | None, typer.Option(metavar="PREFIX", help="Delete only sources whose ids start so.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first. Only a terminal is ever asked.")] = False,
) -> None:
    """Delete a knowledge base, or some of its sources."""
    name = knowledge_name(name)
    if source is not None and path is not None:
        raise InvalidRequestError("Give --source or --path, not both.")
    with workspace.open_runtime() as runtime:
        catalog = Catalog(runtime.database)
        if source is not None:
            catalog.delete_source(name, identifier(source))
            terminal.say(f'Deleted "{source}" from "{name}".')
            return
        catalog.require([name])
        if path is not None:
            if not yes and os.isatty(0):
                typer.confirm(f'Delete the sources of "{name}" whose ids start with "{path}"?', abort=True)
            terminal.say(f'Deleted {terminal.count(catalog.delete_path(name, path), "source")} from "{name}".')
            return
        what = f'"{name}" and its {terminal.count(catalog.knowledge([name])[0].sources, "source")}'
        if not yes and os.isatty(0):
            typer.confirm(f"Delete {what}?", abort=True)
        catalog.delete(name)
    terminal.say(f"Deleted {what}.")


@app.command()
def reindex() -> None:
    """Re-embed the stored text after a change of model. An interrupted run resumes when it is repeated."""
    from youju_ingest.service import IngestService

    with workspace.open_runtime() as runtime, terminal.progress_bar("Embedding") as bar:
        moved = IngestService(runtime).reindex(bar.show)
        model = runtime.embedder.model_name
    terminal.say(f"Re-embedded {terminal.count(moved, 'source')}. Every source is now indexed with {model}.")


def _show_bases(catalog: Catalog, as_json: bool) -> None:
    bases = catalog.knowledge()
    if as_json:
        terminal.say_json({"knowledge": [asdict(base) for base in bases]})
    elif bases:
        terminal.say_table(("Name", "Sources", "Nodes"), ((base.name, base.sources, base.nodes) for base in bases))
    else:
        terminal.say("No knowledge base exists. `youju ingest PATH -k NAME` creates one.")


def _show_sources(catalog: Catalog, name: str, as_json: bool) -> None:
    sources, _ = catalog.sources(name, limit=workspace.ALL_ROWS)
    if as_json:
        terminal.say_json({"sources": [asdict(source) for source in sources]})
    else:
        rows = (
            (
                source.id,
                source.title,
                source.nodes,
                ": ".join(filter(None, [source.status, source.error or source.warning])),
            )
            for source in sources
        )
        terminal.say_table(("Id", "Title", "Nodes", "Status"), rows)
