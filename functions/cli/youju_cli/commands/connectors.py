"""`youju connectors` and `youju sync`."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from youju.errors import InvalidRequestError
from youju.text.names import knowledge_name
from youju_cli import terminal, workspace
from youju_cli.commands.options import AsJson
from youju_cli.loading.tally import line

if TYPE_CHECKING:
    from youju_ingest.connectors.service import ConnectorInfo

app = typer.Typer(no_args_is_help=True, help="Follow folders, git repositories, sites and chat histories.")

Base = Annotated[str, typer.Option("--knowledge", "-k", metavar="NAME", help="The knowledge base.")]
AnyBase = Annotated[str | None, typer.Option("--knowledge", "-k", metavar="NAME", help="Only this knowledge base.")]

_NONE_YET = "There is no connector. `youju connectors add TARGET -k NAME` adds one."


@app.command()
def add(
    knowledge: Base,
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="TARGET", help="A folder, a git URL (.git at its end, or git+ in front), a site or its sitemap."
        ),
    ] = None,
    tool: Annotated[
        Literal["cursor", "claude-code", "codex", "copilot"] | None,
        typer.Option("--from", help="Follow this tool's chat history, every 15m unless told."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="N", help="Starts the ids of its sources. Default: from the target.")
    ] = None,
    include: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Read only such paths; repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Leave out such paths; repeatable.")] = None,
    branch: Annotated[str | None, typer.Option(metavar="B", help="A branch or tag. Default: the repository's.")] = None,
    username: Annotated[
        str | None, typer.Option(metavar="USER", help="The account of YOUJU_GIT_TOKEN, where the host checks it.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="References link to this address plus the file's path.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="1h", help="How often `youju serve` syncs it, such as 30m, 1h or 1d.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a connector and run its first sync. The same target again changes only what is named; '' clears an option.

    A repository that asks for a token gets YOUJU_GIT_TOKEN, which is then stored encrypted.
    """
    from youju_cli.loading import git_token, syncing
    from youju_ingest.connectors import targets
    from youju_ingest.connectors.service import ConnectorService

    if (target is None) == (tool is None):
        raise typer.BadParameter("Name a target, or a tool with --from, but not both.")
    knowledge = knowledge_name(knowledge)
    options = {"include": include, "exclude": exclude, "branch": branch, "base_url": base_url, "every": every}
    request = targets.NewConnector.checked(target=tool or target, username=username, **options)
    spec = targets.spec_of(request, local=True, is_tool=tool is not None)
    with workspace.open_runtime() as runtime:
        info = git_token.first_sync(runtime, ConnectorService(runtime).add(knowledge, spec, name, request.named()))
    if as_json:
        terminal.say_json(info.model_dump(mode="json"))
    else:
        syncing.show(info)
        syncing.show_exclusions(info)
    if info.status == "failed":
        removal = shlex.join(["youju", "connectors", "remove", info.name, "-k", knowledge])
        terminal.remark(f"The connector is saved. `youju sync` tries again, and `{removal}` removes it.")
    if info.status in ("failed", "held"):
        raise typer.Exit(1)
    if not as_json:
        schedule = f"`youju serve` syncs it every {info.every}" if info.every else "`youju sync` brings it up to date"
        terminal.say(f"{schedule}.")


@app.command("list")
def list_connectors(knowledge: AnyBase = None, as_json: AsJson = False) -> None:
    """List the connectors, with their last result, and what they leave out."""
    from youju_cli.loading import syncing
    from youju_ingest.connectors.service import ConnectorInfo, ConnectorService

    with workspace.open_runtime() as runtime:
        infos = list(map(ConnectorInfo.of, ConnectorService(runtime).all(_base(knowledge))))
    if as_json:
        _say_json(infos)
    elif infos:
        terminal.say_table(("Base", "Name", "Type", "Target", "Every", "Last synced", "Status"), map(_row, infos))
        for info in infos:
            syncing.show_exclusions(info)
    else:
        terminal.say(_NONE_YET)


@app.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="N", help="The connector's name.")],
    knowledge: Base,
    keep_sources: Annotated[bool, typer.Option("--keep-sources", help="Leave its documents in the base.")] = False,
) -> None:
    """Remove a connector and the documents that it brought. Chats stay."""
    from youju_ingest.connectors.service import ConnectorService

    with workspace.open_runtime() as runtime:
        service = ConnectorService(runtime)
        deleted = service.remove(service.named(knowledge_name(knowledge), name), keep_sources=keep_sources)
    terminal.say(f'Removed "{name}", and deleted {terminal.count(deleted, "source")}.')


@app.command()
def restore(
    name: Annotated[str, typer.Argument(metavar="N", help="The connector's name.")],
    knowledge: Base,
    sources: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Default: all of them.")] = None,
) -> None:
    """Bring back a connector's sources that were deleted by hand."""
    from youju_cli.loading import syncing
    from youju_ingest.connectors.service import ConnectorService

    with workspace.open_runtime() as runtime:
        service = ConnectorService(runtime)
        info = syncing.sync(runtime, service.restore(service.named(knowledge_name(knowledge), name), sources or None))
    syncing.show(info)
    if info.status in ("failed", "held"):
        raise typer.Exit(1)


def sync(
    name: Annotated[str | None, typer.Argument(metavar="[N]", help="Only this connector of the base.")] = None,
    knowledge: AnyBase = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on until Ctrl-C: folders and histories as they change, others when due.")
    ] = False,
    full: Annotated[bool, typer.Option("--full", help="Read every file again, and accept what was held.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make knowledge bases match their connectors.

    Only changes are fetched and embedded, and an interrupted sync resumes. Exits with 1 if one failed or is held.
    """
    from youju_cli.loading import syncing
    from youju_ingest.connectors.service import ConnectorService

    with workspace.open_runtime() as runtime:
        service, infos = ConnectorService(runtime), []
        knowledge = _base(knowledge)
        if name is not None and (knowledge is None or watch):
            raise typer.BadParameter("A connector's name goes with -k, and without --watch.")
        records = [service.named(knowledge, name)] if name is not None and knowledge else service.all(knowledge)
        if watch and not records:
            raise InvalidRequestError(_NONE_YET)
        for record in records if full else ():
            service.accept(record, full=True)
        if watch:
            with suppress(KeyboardInterrupt):
                for info in syncing.watch(runtime, knowledge):
                    _say_json([info]) if as_json else syncing.show(info)
            return
        for record in records:
            infos.append(info := syncing.sync(runtime, record))
            if not as_json:
                syncing.show(info)
    if as_json:
        _say_json(infos)
    elif not infos:
        terminal.say(_NONE_YET)
    if any(info.status in ("failed", "held") for info in infos):
        raise typer.Exit(1)


def _base(knowledge: str | None) -> str | None:
    return None if knowledge is None else knowledge_name(knowledge)


def _say_json(infos: Sequence["ConnectorInfo"]) -> None:
    terminal.say_json({"connectors": [info.model_dump(mode="json") for info in infos]})


def _row(info: "ConnectorInfo") -> tuple[object, ...]:
    synced = info.last_synced_at and f"{info.last_synced_at.astimezone():%Y-%m-%d %H:%M}"
    status = f"{info.status}: {info.error}" if info.error else info.status
    if info.status == "ok" and info.failed:
        status += f", {terminal.count(info.failed, 'unreadable source')}"
    target = f"{info.target} ({info.branch})" if info.branch else info.target
    return info.knowledge, info.name, info.type, line(target), info.every, synced, line(status)
