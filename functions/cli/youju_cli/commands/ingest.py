"""`youju ingest`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from youju.errors import InvalidRequestError
from youju.sources import Outcome, Pairing, Strategy
from youju.text.names import knowledge_name
from youju_cli import terminal, workspace
from youju_cli.commands.options import AsJson
from youju_cli.tally import Tally

_LONGEST_WRITE_SECONDS = 3600


def ingest(
    knowledge: Annotated[
        str, typer.Option("--knowledge", "-k", metavar="NAME", help="The knowledge base; its first write creates it.")
    ],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", readable=False, help="Files, folders and zips.")
    ] = None,
    tool: Annotated[
        Literal["cursor", "claude-code", "codex"] | None,
        typer.Option("--from", help="Read this tool's chat history from its usual place."),
    ] = None,
    strategy: Annotated[Strategy, typer.Option(help="Index chats by turn, by message, or both.")] = "hybrid",
    pairing: Annotated[
        Pairing, typer.Option(help="Make a turn of a run of prompts and all its replies, or of one pair only.")
    ] = "merge",
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="Send to this deployed service, with the key in YOUJU_API_KEY."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add documents and AI chats to a knowledge base.

    Only what has changed is embedded, so an interrupted run resumes when it is repeated.
    Exits with 1 if a source failed or nothing was found.
    """
    from youju_ingest.connectors.histories import read_history
    from youju_ingest.readers import read_paths

    if bool(paths) == bool(tool):
        raise typer.BadParameter("Name files or folders, or a tool with --from, but not both.")
    tally = Tally(knowledge_name(knowledge))
    with _writer(url) as write:
        try:
            with terminal.progress_bar("Reading") as bar:
                reading = read_history(tool) if tool else read_paths(paths or ())
                for outcome in write(tally.knowledge, reading, strategy=strategy, pairing=pairing):
                    tally.outcomes.append(outcome)
                    bar.show(reading.bytes_read, reading.total_bytes, terminal.count(len(tally.outcomes), "source"))
        except BaseException:
            if tally.outcomes:
                done = terminal.count(len(tally.outcomes), "source")
                terminal.remark(f"Stopped after {done}. What is stored stays, and the same command goes on from there.")
            raise
    if as_json:
        terminal.say_json(tally.as_json())
    else:
        tally.show()
    if tally.found_nothing:
        raise InvalidRequestError("Nothing was found to index. docs/formats.md lists what Youju reads.")
    if tally.counts["failed"]:
        raise typer.Exit(1)


@contextmanager
def _writer(url: str | None) -> Iterator[Callable[..., Iterator[Outcome]]]:
    if url is None:
        from youju_ingest.service import IngestService

        with workspace.open_runtime() as runtime:
            yield IngestService(runtime).write
    else:
        import httpx

        from youju_cli.remote import RemoteLibrary

        settings = workspace.load_settings()
        key = settings.api_key.get_secret_value() if settings.api_key else None
        with httpx.Client(timeout=httpx.Timeout(_LONGEST_WRITE_SECONDS, connect=10)) as http:
            yield RemoteLibrary(http, url, key, redacting=settings.redact_credentials).write
