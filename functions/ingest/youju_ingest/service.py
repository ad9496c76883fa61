"""The one write path: clean, redact, build nodes, embed only new text, and replace each source atomically."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial

from youju import logs
from youju.db.catalog import Catalog
from youju.db.index.search_index import SearchIndex
from youju.db.sources.store import Changes, Known, SourceStore, Version
from youju.deadline import Deadline
from youju.errors import UnavailableError
from youju.runtime import Runtime
from youju.sources import Conversation, Document, Outcome, Pairing, Source, Strategy, Unread
from youju.text.names import knowledge_name
from youju_ingest.indexing.admission import admit, fingerprint, is_start_of, kind_of, size_of
from youju_ingest.indexing.earlier_failures import EarlierFailures
from youju_ingest.indexing.embedding import embed_sources
from youju_ingest.indexing.nodes import CHUNKER_VERSION, build_nodes
from youju_ingest.indexing.redaction import redact, redact_document
from youju_ingest.indexing.reindex import reindex
from youju_ingest.indexing.turns import pair

_SMALLEST_BATCH_CHARS = 30_000
_LARGEST_BATCH_CHARS = 400_000
_CHARS_PER_SOURCE = 300
"""What a source counts for beyond its text, which bounds a batch of tiny ones."""
_BATCH_SECONDS = 2.0
_COMMITS_AT_ONCE = 2
_CONNECTIONS_PER_COMMIT = 4
"""A small pool gets one commit at a time, which leaves connections for other work."""

_NOTHING_TO_INDEX = "It holds no text, so nothing was stored or replaced. To remove an earlier version, delete it."
_LATER_COPY = "A later copy of this conversation is stored, and stays. To go back to this one, delete that first."

_Item = Source | Unread | Outcome


class IngestService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def write(
        self,
        knowledge: str,
        items: Iterable[Source | Unread],
        *,
        strategy: Strategy = "hybrid",
        pairing: Pairing = "merge",
        origin: str | None = None,
        create: bool = True,
        at_once: bool = False,
    ) -> Iterator[Outcome]:
        """Yield one outcome for each item, in order, once it is committed. Items are read as they are needed.

        An outage raises. What was committed stays, so that the same call made again goes on from there.
        `origin` names the file that all the items came from. Without `create`, a base that is missing, or is
        deleted meanwhile, is an error. With `at_once`, nothing is committed before the last item is embedded, so a
        request that is cancelled changes nothing.
        """
        options = _Options(knowledge_name(knowledge), strategy, pairing, origin, create, at_once)
        return _Write(self._runtime, options).run(items)

    def reindex(self, on_progress: Callable[[int, int], None] | None = None) -> int:
        """Move every source to the configured embedding model and this version's chunker. Return how many moved."""
        runtime, report = self._runtime, on_progress or (lambda *_: None)
        return reindex(runtime.database, runtime.embedder, report, redacts=runtime.settings.redact_credentials)


@dataclass(frozen=True, slots=True)
class _Options:
    knowledge: str
    strategy: Strategy
    pairing: Pairing
    origin: str | None
    create: bool
    at_once: bool


@dataclass(frozen=True, slots=True)
class _Batch:
    outcomes: list[Outcome]
    changes: Changes


class _Write:
    """The caller's thread reads a batch while another embeds the one before, and the database takes those before it."""

    def __init__(self, runtime: Runtime, options: _Options) -> None:
        self._options = options
        self._catalog = Catalog(runtime.database)
        self._embedder = runtime.embedder
        self._redacts = runtime.settings.redact_credentials
        self._keeps_originals = runtime.settings.keep_originals
        self._index = SearchIndex(runtime.database)
        self._store = SourceStore(runtime.database, self._embedder.model_name, runtime.settings.bucket)
        self._batch_chars = _SMALLEST_BATCH_CHARS
        self._lanes = min(_COMMITS_AT_ONCE, max(1, runtime.settings.database_pool_size // _CONNECTIONS_PER_COMMIT))
        self._commits: deque[tuple[set[str], Future[list[Outcome]]]] = deque()

    def run(self, items: Iterable[Source | Unread]) -> Iterator[Outcome]:
        self._index.check(self._embedder.model_name)
        knowledge = self._options.knowledge
        if not self._options.create:
            self._catalog.require([knowledge])
        failures = EarlierFailures(self._store.unread(knowledge))
        write = self._at_once if self._options.at_once else self._in_steps
        yield from write(self._groups(failures.watch(items)))
        if failures.resolved:
            self._store.forget_unread(knowledge, failures.resolved)

    def _at_once(self, groups: Iterator[list[_Item]]) -> list[Outcome]:
        batches: list[_Batch] = []
        with ThreadPoolExecutor(1, "youju-embed") as embedder, Deadline.branch() as deadline:
            try:
                batch: Future[_Batch] | None = None
                for group in groups:
                    batches += [batch.result()] if batch else []
                    with deadline.active():
                        batch = embedder.submit(copy_context().run, self._prepare, group)
                batches += [batch.result()] if batch else []
            except UnavailableError:
                self._commit(_merged(batches))
                raise
        return self._commit(_merged(batches))

    def _in_steps(self, groups: Iterator[list[_Item]]) -> Iterator[Outcome]:
        with (
            ThreadPoolExecutor(self._lanes, "youju-commit") as committers,
            ThreadPoolExecutor(1, "youju-embed") as embedder,
            Deadline.branch() as deadline,
        ):
            try:
                batch: Future[_Batch] | None = None
                for group in groups:
                    yield from self._committed(leaving=self._lanes)
                    if batch:
                        batch.result()
                    ids = {item.id for item in group}
                    if any(ids & committing for committing, _ in self._commits):
                        yield from self._committed()
                    with deadline.active():
                        batch = embedder.submit(copy_context().run, self._prepare, group)
                    self._commits.append((ids, committers.submit(copy_context().run, self._commit_prepared, batch)))
            except Exception:
                yield from self._committed()
                raise
            yield from self._committed()

    def _committed(self, leaving: int = 0) -> Iterator[Outcome]:
        """The outcomes that are ready, waiting until no more than `leaving` commits are under way.

        A commit that has failed stays first in line, so that no later outcome is reported past the gap.
        """
        while self._commits and (len(self._commits) > leaving or self._commits[0][1].done()):
            outcomes = self._commits[0][1].result()
            self._commits.popleft()
            yield from outcomes

    def _groups(self, items: Iterable[Source | Unread]) -> Iterator[list[_Item]]:
        """An id that comes again starts a new group, so that the later item replaces the earlier.

        Groups grow while they are quick to prepare, since a transaction has a fixed cost, and shrink while they are
        slow, so that progress shows and an interruption loses little.
        """
        group: dict[str, _Item] = {}
        chars, started = 0, time.monotonic()
        for item in items:
            Deadline.current().raise_if_cancelled()
            if isinstance(item, Document) and not self._keeps_originals:
                item = replace(item, original=None)
            admitted = admit(item)
            if admitted.id in group:
                yield list(group.values())
                group, chars = {}, 0
            group[admitted.id] = admitted
            chars += size_of(item) + _CHARS_PER_SOURCE
            if chars >= self._batch_chars:
                yield list(group.values())
                quick = time.monotonic() - started < _BATCH_SECONDS
                wanted = self._batch_chars * 2 if quick else self._batch_chars // 2
                self._batch_chars = min(max(wanted, _SMALLEST_BATCH_CHARS), _LARGEST_BATCH_CHARS)
                group, chars, started = {}, 0, time.monotonic()
        if group:
            yield list(group.values())

    def _prepare(self, group: list[_Item]) -> _Batch:
        options = self._options
        known = self._store.known(options.knowledge, [item.id for item in group])
        outcomes: dict[str, Outcome] = {}
        changes = Changes()
        changed: list[tuple[Source, bytes]] = []
        for item in group:
            if isinstance(item, Outcome):
                outcomes[item.id] = item
            elif isinstance(item, Unread):
                outcomes[item.id] = Outcome(
                    item.id, item.kind, item.status, error=item.reason, code=item.code, transient=item.transient
                )
                if item.status == "failed":
                    changes.failures.append(item)
            else:
                source, outcome = self._redacted(item)
                mark = fingerprint(source, options.strategy, options.pairing)
                if (stored := known.get(source.id)) and stored.fingerprint == mark:
                    outcome = replace(outcome, status="unchanged", nodes=stored.nodes)
                    if stored.failed or stored.origin != options.origin or _has_news(source, stored):
                        changes.confirmed.append(source)
                elif stored and self._is_earlier(source, stored):
                    outcome = replace(outcome, status="unchanged", nodes=stored.nodes, warning=_LATER_COPY)
                else:
                    changed.append((source, mark))
                outcomes[source.id] = outcome
        for version, embedded in self._versions(changed):
            outcome = outcomes[version.source.id]
            if version.rows:
                changes.versions.append(version)
                outcomes[outcome.id] = replace(outcome, nodes=len(version.rows), embedded=embedded)
            else:
                outcomes[outcome.id] = replace(outcome, status="skipped", error=_NOTHING_TO_INDEX, code="no_text")
        return _Batch(list(outcomes.values()), changes)

    def _is_earlier(self, source: Source, stored: Known) -> bool:
        """By the times of both copies, and where those do not tell, by what was said."""
        if not (isinstance(source, Conversation) and source.keep_newer):
            return False
        if source.modified_at and stored.modified_at and source.modified_at != stored.modified_at:
            return source.modified_at < stored.modified_at
        return bool(source.messages) and is_start_of(source.messages, self._store.messages(stored.key))

    def _redacted(self, source: Source) -> tuple[Source, Outcome]:
        outcome = Outcome(source.id, kind_of(source), "added")
        if isinstance(source, Conversation):
            conversation, count = redact(source) if self._redacts else (source, 0)
            return conversation, replace(outcome, redactions=count, unreadable_records=source.unreadable_records)
        document = redact_document(source) if self._redacts else source
        return document, replace(
            outcome,
            redactions=document.redactions,
            unreadable_pages=document.unreadable_pages,
            warning=document.warning,
            transient=document.transient,
        )

    def _versions(self, changed: list[tuple[Source, bytes]]) -> Iterator[tuple[Version, int]]:
        knowledge, strategy, pairing = self._options.knowledge, self._options.strategy, self._options.pairing
        with logs.stage("chunk"):
            nodes = [build_nodes(knowledge, source, self._embedder, strategy, pairing) for source, _ in changed]
        embedded = embed_sources(self._embedder, nodes, partial(self._store.vectors, knowledge))
        for (source, mark), (rows, count) in zip(changed, embedded, strict=True):
            turns = pair(source.messages, pairing) if isinstance(source, Conversation) else []
            indexes = [index for index, turn in enumerate(turns) for _ in turn]
            yield Version(source, strategy, pairing, CHUNKER_VERSION, mark, indexes, rows), count

    def _commit_prepared(self, prepared: Future[_Batch]) -> list[Outcome]:
        return self._commit(prepared.result())

    def _commit(self, batch: _Batch) -> list[Outcome]:
        options = self._options
        with logs.stage("store"):
            committed = self._store.commit(options.knowledge, batch.changes, options.origin, create=options.create)
            if batch.changes.versions:
                self._index.tidy()
        return [
            replace(outcome, status="unchanged", warning=_LATER_COPY)
            if outcome.id in committed.kept
            else replace(outcome, status="updated" if outcome.id in committed.replaced else outcome.status)
            for outcome in batch.outcomes
        ]


def _merged(batches: list[_Batch]) -> _Batch:
    """Where an id comes in several batches, the last one's change stands."""
    last = {outcome.id: batch for batch in batches for outcome in batch.outcomes if outcome.status != "skipped"}
    changes = Changes()
    for batch in batches:
        changes.versions.extend(each for each in batch.changes.versions if last[each.source.id] is batch)
        changes.failures.extend(each for each in batch.changes.failures if last[each.id] is batch)
        changes.confirmed.extend(each for each in batch.changes.confirmed if last[each.id] is batch)
    return _Batch([outcome for batch in batches for outcome in batch.outcomes], changes)


def _has_news(source: Source, stored: Known) -> bool:
    """Whether an unchanged source tells anything new about itself."""
    time = source.modified_at
    if not stored.has_file_of(source):
        return True
    if isinstance(source, Conversation):
        return bool(time and (stored.modified_at is None or time > stored.modified_at))
    return bool(time and not source.created_at and stored.dated_from and time < stored.dated_from)
