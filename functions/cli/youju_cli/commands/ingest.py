"""`youju ingest`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from youju.errors import InvalidRequestError
from youju.runtime import Runtime
from youju.sources import Outcome, Pairing, Strategy
from youju.text.names import knowledge_name
from youju_cli import terminal
from youju_cli.commands.options import AsJson
from youju_cli.configuration import load_settings
from youju_cli.loading.tally import Tally, line

if TYPE_CHECKING:
    from youju_ingest.readers.reading import Reading

_Write = Callable[..., Iterator[Outcome]]


def ingest(
    knowledge: Annotated[
        str, typer.Option("--knowledge", "-k", metavar="NAME", help="The knowledge base; its first write creates it.")
    ],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", readable=False, help="Files, folders and zips.")
    ] = None,
    tool: Annotated[
        Literal["cursor", "claude-code", "codex", "copilot"] | None,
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

    The newest chats go first. Only what has changed is embedded, so an interrupted run resumes when it is repeated.
    A file that has moved within a folder stays one source.
    Nothing else is deleted: `youju connectors add` follows a folder as it changes.
    Exits with 1 if a source failed or nothing was found.
    """
    from youju_cli.client.local import Local
    from youju_cli.client.youju import Youju
    from youju_cli.loading.gone import follow_moves
    from youju_ingest.connectors.histories import read_history
    from youju_ingest.readers import read_paths

    if bool(paths) == bool(tool):
        raise typer.BadParameter("Name files or folders, or a tool with --from, but not both.")
    tally, advice = Tally(knowledge_name(knowledge)), []
    present = _present(paths or (), tally)
    if tool or present:
        with Youju(url, settings=load_settings()) as youju:
            read = partial(read_history, tool) if tool else partial(read_paths, present, newest_first=True)
            _write(partial(youju.backend.write, strategy=strategy, pairing=pairing), read, tally)
            tally.note_moves(follow_moves(youju.backend, tally.knowledge, present, tally.outcomes))
            if isinstance(youju.backend, Local):
                advice = list(_advice(youju.backend.runtime, present, tally))
    if as_json:
        terminal.say_json(tally.as_json())
    else:
        tally.show()
    for sentence in advice:
        (terminal.remark if as_json else terminal.say)(line(sentence))
    if tally.found_nothing:
        raise InvalidRequestError("Nothing was found to index. docs/formats.md lists what Youju reads.")
    if tally.counts["failed"]:
        raise typer.Exit(1)


def _present(paths: Sequence[Path], tally: Tally) -> list[Path]:
    """A mistyped path is reported, but is no source: it leaves nothing in the base, and makes none."""
    from youju_ingest.readers.formats import unopened
    from youju_ingest.readers.reading import path_id

    present = []
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            unread = unopened(path_id(path), error)
            tally.outcomes.append(Outcome(unread.id, unread.kind, "failed", error=unread.reason))
        else:
            present.append(path)
    return present


def _write(write: _Write, read: Callable[[], "Reading"], tally: Tally) -> None:
    from youju_cli.loading.progress import reading_bar

    before = len(tally.outcomes)
    try:
        with reading_bar("Reading") as show:
            reading = read()
            for outcome in write(tally.knowledge, reading):
                tally.outcomes.append(outcome)
                show(
                    reading.bytes_read,
                    reading.total_bytes,
                    terminal.count(len(tally.outcomes), "source"),
                    len(tally.outcomes),
                )
    except BaseException:
        if written := len(tally.outcomes) - before:
            done = terminal.count(written, "source")
            terminal.remark(f"Stopped after {done}. What is stored stays, and the same command goes on from there.")
        raise


def _advice(runtime: Runtime, paths: Sequence[Path], tally: Tally) -> Iterator[str]:
    """Notes in the tally which sources' files have gone."""
    from youju_cli.loading import gone

    just_read = {outcome.id for outcome in tally.outcomes}
    for folder in dict.fromkeys(path.resolve() for path in paths if path.is_dir()):
        if name := gone.follower(runtime.database, tally.knowledge, folder):
            yield f'The connector "{name}" follows {folder}, so the base now has it twice. `youju sync` mends that.'
        for found in gone.leftovers(runtime.database, tally.knowledge, folder, just_read | set(tally.gone)):
            tally.gone += found.ids
            yield found.sentence()
