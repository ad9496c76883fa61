"""Files that `youju ingest` once read and that are no longer there. It follows those that moved, and names the rest."""

import os
import shlex
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from youju.db.connection import Database
from youju.db.sources.connectors import Connectors
from youju.sources import Outcome
from youju_cli import terminal
from youju_cli.client.backend import Backend
from youju_ingest.connectors.folder import ingested_under, is_gone
from youju_ingest.readers.files import path_name

_EXAMPLES = 3


def follow_moves(
    backend: Backend, knowledge: str, paths: Sequence[Path], outcomes: Sequence[Outcome]
) -> dict[str, str]:
    """After these paths were read with these outcomes: each source that only moved within a folder, with its new id."""
    stored = [outcome for outcome in outcomes if outcome.kind == "document" and not outcome.error]
    # Where a file has copies, the one that is new is where it went.
    present = [outcome.id for outcome in sorted(stored, key=lambda outcome: outcome.status != "added")]
    folders = dict.fromkeys(path.resolve() for path in paths if path.is_dir())
    return {old: new for folder in folders for old, new in _merge_moved(backend, knowledge, folder, present).items()}


def _merge_moved(base: Backend, knowledge: str, folder: Path, just_read: Sequence[str]) -> dict[str, str]:
    """Delete the folder's sources whose files were just read at another path in it. Return each with its new id."""
    prefix = f"{path_name(folder)}/"
    if not (present := [id_ for id_ in just_read if id_.startswith(prefix)]):
        return {}
    unread = {one.id for one in base.sources(knowledge, prefix) if one.id.startswith(prefix)}.difference(present)
    gone = [id_ for id_ in unread if is_gone(folder, id_.removeprefix(prefix))]
    return base.merge_moved(knowledge, gone, present) if gone else {}


@dataclass(frozen=True, slots=True)
class Leftovers:
    """Sources whose files have gone, and the command that removes them."""

    ids: list[str]
    command: str

    def sentence(self) -> str:
        examples = ", ".join(self.ids[:_EXAMPLES]) + (", …" if self.ids[_EXAMPLES:] else "")
        return (
            f"The base still holds {terminal.count(len(self.ids), 'source')} from files that have gone ({examples}). "
            f"To remove what has gone, run: {self.command}"
        )


def leftovers(database: Database, knowledge: str, folder: Path, just_read: Set[str]) -> Iterator[Leftovers]:
    """Those inside the folder, and those of vanished folders beside it, one of which may be its earlier name."""
    inside = ingested_under(database, knowledge, folder)
    if ids := [id_ for id_, path in inside.items() if id_ not in just_read and is_gone(folder, path)]:
        yield Leftovers(ids, shlex.join(["youju", "connectors", "add", str(folder), "-k", knowledge]))
    beside: dict[tuple[str, str], list[str]] = {}
    for id_, path in ingested_under(database, knowledge, folder.parent).items():
        name, slash, _ = path.partition("/")
        if slash and id_ not in just_read and id_ not in inside:
            beside.setdefault((name, f"{id_.removesuffix(path)}{name}/"), []).append(id_)
    for (name, prefix), ids in beside.items():
        if not os.path.lexists(folder.parent / name):
            yield Leftovers(ids, shlex.join(["youju", "knowledge", "delete", knowledge, "--path", prefix]))


def follower(database: Database, knowledge: str, path: Path) -> str | None:
    """The name of a connector that already keeps this path in the base."""
    records = Connectors(database).all(knowledge)
    return next((each.name for each in records if each.spec.type == "folder" and path == Path(each.spec.target)), None)
