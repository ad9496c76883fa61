"""Makes a base match what a connector lists.

Changed items are written first and deletions come last, so a moved file still finds its vectors, and a sync that
stops halfway has removed nothing. Under a guard, items of one short text wait until it has seen them together.
"""

import re
import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from youju.db.catalog import Catalog
from youju.db.sources.connectors import Connectors, SyncCounts
from youju.db.sources.origins import ItemState, Lease, Origins
from youju.deadline import Deadline
from youju.errors import CancelledError, YoujuError
from youju.runtime import Runtime
from youju.sources import Document, Outcome, Source, Unread
from youju.text.names import storable
from youju_ingest.connectors.base import Connector, HeldError, Item
from youju_ingest.connectors.s3.invocation import Invocation, OutOfTimeError
from youju_ingest.connectors.sync.exclusions import Exclusions
from youju_ingest.connectors.sync.guard import LONGEST_NOTICE, SyncGuard
from youju_ingest.readers import READER_VERSION, ocr

_SAVE_SECONDS = 2
_MOST_PROBLEMS = 10
_MOST_WAITING = 200


@dataclass(slots=True)
class _Opened:
    """An item whose records are being written. `unwritten` counts those that have no outcome yet."""

    item: Item
    state: ItemState
    ids: dict[str, None] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    unwritten: int = 0
    exhausted: bool = False
    is_retried: bool = False

    def finished(self) -> ItemState:
        kept = _vouched_for(self.state.ids, self.failures, self.item.file_id)
        version = "" if self.is_retried else self.state.version
        return replace(self.state, version=version, finished=True, ids=list(self.ids | dict.fromkeys(kept)))


@dataclass(frozen=True, slots=True)
class _Waiting:
    """An item that has been read and is not written yet. `state` is its earlier one."""

    item: Item
    state: ItemState
    sources: list[Source | Unread]


class Sync:
    """On Lambda, it stops a step after its `invocation` begins to end. `earlier` is the report of the one before."""

    _connector: Connector
    _guard: SyncGuard | None
    _exclusions: Exclusions

    def __init__(
        self,
        runtime: Runtime,
        knowledge: str,
        lease: Lease,
        invocation: Invocation | None,
        earlier: SyncCounts | None = None,
    ) -> None:
        self._runtime, self._knowledge, self._lease = runtime, knowledge, lease
        self._invocation = invocation
        self._origins = Origins(runtime.database)
        self._listed: dict[str, ItemState] = {}
        self._unsaved: dict[str, ItemState] = {}
        self._saved_at = time.monotonic()
        self._advanced = self._has_read = False
        self._opened: deque[_Opened] = deque()
        self._waiting: list[_Waiting] = []
        self._interruption: Exception | None = None
        self._warnings: list[str] = []
        sums = ("added", "updated", "embedded", "redactions")
        self._counts = Counter({name: getattr(earlier, name, 0) for name in sums})

    def run(self, connector: Connector, *, guard: SyncGuard | None = None, create: bool = False) -> None:
        """Raises OutOfTimeError, CancelledError, HeldError or the fault that stopped it. Its work is saved."""
        self._connector, self._guard = connector, guard
        self._exclusions = Exclusions(self._runtime, self._lease.name)
        inherited = connector.inherited()
        known = self._known()
        for path, ids in inherited.items():
            state = known.get(path, ItemState())
            # Only a reading tells whether the item can do without them.
            is_news = state.finished and not set(ids) <= set(state.ids)
            known[path] = replace(state, version="" if is_news else state.version, ids=list({*state.ids, *ids}))
        try:
            scans = ocr.reporting(self._watch_scan) if self._invocation else nullcontext()
            with scans, closing(self._changed_sources(known)) as sources:
                self._write(sources, create)
            if isinstance(self._interruption, HeldError):
                raise self._interruption
            if guard and not self._interruption:
                guard.check_losses(self._losses(guard, known), self._unwritten())
            self._write(self._release(), create)
        finally:
            self._save()
        if self._interruption:
            raise self._interruption
        self._delete_the_rest(inherited)
        self._lease.finish(known.keys() - self._listed.keys())

    def report(self) -> SyncCounts:
        """Safe to call from another thread."""
        listed = self._listed.copy()
        sources, failed = sum(each.sources for each in listed.values()), sum(each.failed for each in listed.values())
        errors = [f"{path}: {state.error}" for path, state in listed.items() if state.error]
        counts = self._counts.copy()
        return SyncCounts(
            done=len(listed) - sum(not opened.exhausted for opened in self._opened.copy()),
            total=self._connector.total if listed else 0,
            unchanged=max(0, sources - failed - counts["added"] - counts["updated"]),
            skipped=sum(state.position for state in listed.values()) - sources,
            failed=failed,
            problems=[*errors, *self._warnings][:_MOST_PROBLEMS],
            **counts,
        )

    def _known(self) -> dict[str, ItemState]:
        known = self._origins.items(self._lease.name)
        ids = chain.from_iterable(state.ids for state in known.values() if state.finished)
        missing = self._origins.missing(self._knowledge, ids) if self._connector.restores_sources else set()
        return {
            path: state
            if state.reader == READER_VERSION and missing.isdisjoint(state.ids)
            else replace(state, version="")
            for path, state in known.items()
        }

    def _changed_sources(self, known: dict[str, ItemState]) -> Generator[Source | Unread, None, None]:
        """A fault ends them quietly and is raised later, so that what has been read by then is still written."""
        try:
            for item in self._connector.items(known):
                Deadline.current().raise_if_cancelled()
                state = known.get(item.path, ItemState())
                if not state.is_current(item.version):
                    yield from self._take(item, state)
                elif item.notes != state.notes:
                    self._note(item.path, replace(state, notes=item.notes))
                else:
                    self._listed[item.path] = state
                    continue
                if self._is_ending() and len(self._listed) < self._connector.total:
                    raise OutOfTimeError
        except CancelledError:
            raise
        except YoujuError as error:
            self._interruption = error

    def _take(self, item: Item, state: ItemState) -> Iterator[Source | Unread]:
        sources = self._exclusions.applied(self._connector.open(item), state.ids)
        first = list(islice(sources, 2)) if self._guard else []
        if not self._guard or len(first) > 1 or not all(map(_may_wait, first)):
            yield from self._read(item, state, chain(first, sources))
            return
        self._waiting.append(_Waiting(item, state, first))
        self._listed[item.path], self._has_read = ItemState(), True
        if len(self._waiting) == _MOST_WAITING:
            yield from self._release()

    def _release(self) -> Iterator[Source | Unread]:
        if self._guard:
            self._guard.check_texts(self._unwritten())
        released, self._waiting = self._waiting, []
        for each in released:
            yield from self._read(each.item, each.state, each.sources)

    def _unwritten(self) -> list[Document]:
        return [source for each in self._waiting for source in each.sources if isinstance(source, Document)]

    def _losses(self, guard: SyncGuard, known: Mapping[str, ItemState]) -> set[str]:
        """The sources that this sync would remove, or newly mark as failed."""
        lost = set(guard.before)
        lost.difference_update(*(state.ids for state in self._listed.values()))
        lost.difference_update(*(state.ids for path, state in known.items() if not self._connector.follows(path)))
        lost.difference_update(*(each.state.ids for each in self._waiting if each.state.failed))
        return lost - {document.id for document in self._unwritten()}

    def _read(self, item: Item, state: ItemState, sources: Iterable[Source | Unread]) -> Iterator[Source | Unread]:
        """Goes on after the last record that was written of this version."""
        if state.version != item.version or not item.version:
            state = ItemState(item.version, READER_VERSION, ids=state.ids)
        self._opened.append(opened := _Opened(item, replace(state, notes=item.notes)))
        self._note(item.path, opened.state)
        for position, source in enumerate(sources):
            Deadline.current().raise_if_cancelled()
            if position > state.position and self._is_ending():
                raise OutOfTimeError
            if not isinstance(source, Unread) or source.status == "failed":
                opened.ids[storable(source.id)] = None
            if isinstance(source, Unread) and source.status == "failed":
                opened.failures.append(source.id)
            opened.is_retried |= isinstance(source, Unread | Document) and source.transient
            if position >= state.position:
                opened.unwritten += 1
                yield source
        opened.exhausted = self._has_read = True
        self._close_written()

    def _is_ending(self) -> bool:
        return self._invocation is not None and self._invocation.is_ending()

    def _watch_scan(self, progress: ocr.Progress) -> None:
        """A scan that comes late is left to the next invocation, since OCR gives up the pages it has no time for."""
        if not progress.done and self._has_read and self._invocation and self._invocation.is_late():
            raise OutOfTimeError

    def _write(self, sources: Iterator[Source | Unread], create: bool) -> None:
        """Where nothing has changed, neither the model nor LlamaIndex is loaded."""
        if (first := next(sources, None)) is None:
            return
        from youju_ingest.connectors.sync.checkpoints import CheckpointingEmbedder
        from youju_ingest.service import IngestService

        self._save()
        embedder = CheckpointingEmbedder(self._runtime.embedder, self._lease, self._is_ending)
        outcomes = IngestService(Runtime(self._runtime.settings, self._runtime.database, embedder=embedder)).write(
            self._knowledge,
            chain([first], sources),
            origin=self._lease.name,
            create=create,
        )
        for outcome in outcomes:
            self._count(outcome)

    def _count(self, outcome: Outcome) -> None:
        """Outcomes come in the order of the records, so this one belongs to the oldest item that is open."""
        opened = self._opened[0]
        state, failed = opened.state, outcome.status == "failed"
        opened.unwritten -= 1
        opened.state = replace(
            state,
            position=state.position + 1,
            sources=state.sources + (outcome.status != "skipped"),
            failed=state.failed + failed,
            error=outcome.error if failed and not state.failed else state.error,
        )
        if outcome.status == "skipped" and outcome.kind == "document":
            opened.ids.pop(outcome.id, None)
        if outcome.status in ("added", "updated"):
            self._counts[outcome.status] += 1
            self._counts.update(embedded=outcome.embedded, redactions=outcome.redactions)
        if outcome.warning and len(self._warnings) < _MOST_PROBLEMS:
            self._warnings.append(f"{opened.item.path}: {outcome.warning}")
        self._advanced |= not failed
        self._note(opened.item.path, opened.state)
        self._close_written()

    def _close_written(self) -> None:
        while self._opened and self._opened[0].exhausted and not self._opened[0].unwritten:
            opened = self._opened.popleft()
            self._note(opened.item.path, opened.finished())

    def _note(self, path: str, state: ItemState) -> None:
        self._listed[path] = self._unsaved[path] = state
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        if self._unsaved:
            self._lease.save(self._unsaved, advanced=self._advanced)
        self._unsaved, self._advanced, self._saved_at = {}, False, time.monotonic()

    def _delete_the_rest(self, inherited: Mapping[str, Sequence[str]]) -> None:
        Deadline.current().raise_if_cancelled()
        if not self._lease.renew(0):
            raise CancelledError
        if ids := list(chain.from_iterable(inherited.values())):
            self._origins.hand_over(self._knowledge, ids, owner=None, heir=self._lease.name)
        own = self._origins.sources(self._knowledge, self._lease.name)
        keep = {source_id for state in self._listed.values() for source_id in state.ids}
        keep.update(source_id for source_id, is_chat in own.items() if is_chat and self._connector.keeps_chats)
        # One that was deleted by hand during this sync may have been written again.
        keep -= Connectors(self._runtime.database).excluded_sources(self._lease.name).keys()
        if gone := own.keys() - keep:
            Catalog(self._runtime.database).delete_origin(self._knowledge, self._lease.name, keep)
            replaced = {source_id for path, ids in inherited.items() if path in self._listed for source_id in ids}
            self._counts.update(deleted=len(gone - replaced), taken_over=len(gone & replaced))


def _may_wait(source: Source | Unread) -> bool:
    """A notice is short. The work on a scan must not be lost to a sync that stops."""
    return isinstance(source, Unread) or (
        isinstance(source, Document) and not source.paged and len(source.text) <= LONGEST_NOTICE
    )


def _vouched_for(earlier: Sequence[str], failures: Sequence[str], file_id: str) -> list[str]:
    """A failed read never deletes: of an item's earlier sources, those that the failed files may have given.

    A document's id starts with its file's, up to a record's `#`. Any other id, such as a chat's, could be from any.
    """
    if not failures:
        return []
    if not all(failure.startswith(file_id) for failure in failures):
        return list(earlier)
    files = tuple({re.sub(r"(?s)(?:\.gz|\.zst)?(?:#.*)?\Z", "", failure, count=1) for failure in failures})
    return [source_id for source_id in earlier if source_id.startswith(files) or not source_id.startswith(file_id)]
