"""Syncs in the foreground: once, or whenever a folder changes."""

import shlex
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from uuid import UUID

from youju.db.sources.connectors import ConnectorRecord, SyncCounts
from youju.errors import UnavailableError
from youju.runtime import Runtime
from youju_cli import terminal
from youju_cli.loading.progress import reading_bar
from youju_cli.loading.tally import line
from youju_ingest.connectors.histories import history_folders
from youju_ingest.connectors.service import ConnectorInfo, ConnectorNotFoundError, ConnectorService
from youju_ingest.connectors.sync.runner import Runner

_WAIT_SECONDS = 0.5
_TICK_MILLISECONDS = 1000
_COUNTS = ("added", "updated", "unchanged", "deleted", "skipped", "failed")
_GIVE_TOKEN = "Add the connector again with its token in YOUJU_GIT_TOKEN. Its other settings stay."
_ADVICE = {
    "token_needed": _GIVE_TOKEN,
    "token_lost": _GIVE_TOKEN,
    "no_branch": "Add the connector again with its --name and a --branch.",
    "too_many_pages": "Add the connector again with --exclude PATH, or a sitemap with --include PATH.",
}


def sync(runtime: Runtime, record: ConnectorRecord) -> ConnectorInfo:
    """Waits for a sync that is under way elsewhere, which may have passed a file before it changed."""
    with reading_bar(record.name) as show_bar:

        def show_progress(report: SyncCounts) -> None:
            show_bar(report.done, report.total, f"{record.name}: {report.done:,} of {report.total:,}", report.done)

        runner, said = Runner(runtime, on_progress=show_progress), False
        while runner.run(record.id, only_if_wanted=False) == "busy":
            if not said:
                terminal.remark(f'Waiting for another sync of "{record.name}" to end.')
            said = True
            time.sleep(_WAIT_SECONDS)
    return ConnectorInfo.of(ConnectorService(runtime).get(record.id))


def show(info: ConnectorInfo) -> None:
    for problem in info.problems:
        if problem not in (info.error or ""):
            terminal.say(terminal.plain("Warning ", "yellow"), line(problem))
    counts = ", ".join(f"{getattr(info, name):,} {name}" for name in _COUNTS)
    terminal.say(terminal.plain(f"{info.knowledge}, from {info.name}", "bold"), f": {counts}.")
    if info.taken_over:
        terminal.say(f"Took over {terminal.count(info.taken_over, 'source')} from `youju ingest`.")
    if info.redactions:
        terminal.say(f"Redacted {terminal.count(info.redactions, 'credential')}.")
    if info.error:
        terminal.error(line(info.error))
    if info.status == "held":
        accept = shlex.join(["youju", "sync", info.name, "-k", info.knowledge, "--full"])
        terminal.remark(f"If that is a fault, mend it and sync again. If it is meant, run: {accept}")
    if advice := _ADVICE.get(info.error_code or ""):
        terminal.remark(advice)


def show_exclusions(info: ConnectorInfo) -> None:
    for label, values in (("reads only", info.include), ("excludes", info.exclude)):
        if values:
            terminal.say(line(f'"{info.name}" {label} {", ".join(values)}'))
    if info.excluded_sources:
        restore = shlex.join(["youju", "connectors", "restore", info.name, "-k", info.knowledge])
        terminal.say(f'"{info.name}" leaves out what was deleted by hand. `{restore} [ID]...` brings it back:')
        for source_id in info.excluded_sources:
            terminal.say(f"  {line(source_id)}")


def watch(runtime: Runtime, knowledge: str | None) -> Iterator[ConnectorInfo]:
    """The first sync of each connector, and after that those that changed something or failed anew."""
    service = ConnectorService(runtime)
    last: dict[UUID, ConnectorInfo] = {}
    for changed in _changes(service, knowledge):
        for record in changed:
            with suppress(ConnectorNotFoundError):
                info, before = sync(runtime, record), last.get(record.id)
                last[record.id] = info
                is_news = before is None or (before.error, before.problems) != (info.error, info.problems)
                if is_news or info.added + info.updated + info.deleted:
                    yield info


def _changes(service: ConnectorService, knowledge: str | None) -> Iterator[list[ConnectorRecord]]:
    """The connectors to sync. All are, once the watch is in place, and again whenever it has to be set up anew."""
    records = service.all(knowledge)
    terminal.remark("Watching for changes (Ctrl-C stops it).")
    while True:
        watched, is_new = _watched(records), True
        with closing(_events([folder for _, folder, _ in watched])) as events:
            for paths in events:
                with suppress(UnavailableError):
                    records = service.all(knowledge)
                if _watched(records) != watched:
                    break
                touched = {id_ for id_, folder, _ in watched if any(_concerns(folder, path) for path in paths)}
                yield [record for record in records if is_new or record.id in touched or record.is_due]
                is_new = False


def _concerns(folder: Path, path: Path) -> bool:
    """Editors and git write to hidden files all the time. Of those, only a moved branch or a .gitignore matters."""
    if not path.is_relative_to(folder):
        return False
    parts = path.relative_to(folder).parts
    is_hidden = any(part.startswith(".") and part not in (".github", ".specstory", ".gitignore") for part in parts)
    return not is_hidden or parts[:2] == (".git", "refs")


def _events(folders: list[Path]) -> Generator[set[Path], None, None]:
    """The paths that changed, and an empty set each second in which none did."""
    import watchfiles

    while not folders:
        yield set()
        time.sleep(_TICK_MILLISECONDS / 1000)
    batches = watchfiles.watch(
        *folders,
        watch_filter=None,
        rust_timeout=_TICK_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for batch in batches:
        yield {Path(path) for _, path in batch}


def _watched(records: list[ConnectorRecord]) -> set[tuple[UUID, Path, int]]:
    """With each folder's inode, since a watch does not follow one that is deleted and made again."""
    watched = set()
    for record in records:
        spec = record.spec
        local = [] if "://" in spec.target else [Path(spec.target)]
        for folder in history_folders(spec.target) if spec.type == "history" else local:
            with suppress(OSError):
                watched.add((record.id, folder.resolve(), folder.stat().st_ino))
    return watched
