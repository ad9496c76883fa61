"""The one write path: clean, redact, build nodes, embed only new text, and replace each source atomically."""

import contextvars
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from youju import logs
from youju.db.index.search_index import SearchIndex
from youju.db.source_store import Changes, SourceStore, Version
from youju.runtime import Runtime
from youju.sources import Conversation, Outcome, Pairing, Source, Strategy, Unread
from youju.text.names import knowledge_name
from youju_ingest.indexing.admission import admit, fingerprint, kind_of, size_of
from youju_ingest.indexing.embedding import embed_sources
from youju_ingest.indexing.nodes import CHUNKER_VERSION, build_nodes
from youju_ingest.indexing.redaction import redact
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
    ) -> Iterator[Outcome]:
        """Yield one outcome for each item, in order, once it is committed. Items are read as they are needed.

        An outage raises. What was committed stays, so that the same call made again goes on from there.
        `origin` names the file that all the items came from.
        """
        return _Write(self._runtime, knowledge_name(knowledge), strategy, pairing, origin).run(items)

    def reindex(self, on_progress: Callable[[int, int], None] | None = None) -> int:
        """Move every source to the configured embedding model and this version's chunker. Return how many moved."""
        return reindex(self._runtime.database, self._runtime.embedder, on_progress or (lambda *_: None))


@dataclass(frozen=True, slots=True)
class _Batch:
    outcomes: list[Outcome]
    changes: Changes


class _Write:
    """While the database takes batches on other threads, the caller's thread reads and embeds the next."""

    def __init__(
        self, runtime: Runtime, knowledge: str, strategy: Strategy, pairing: Pairing, origin: str | None
    ) -> None:
        self._embedder = runtime.embedder
        self._redacts = runtime.settings.redact_credentials
        self._index = SearchIndex(runtime.database)
        self._store = SourceStore(runtime.database, self._embedder.model_name)
        self._knowledge, self._strategy, self._pairing, self._origin = knowledge, strategy, pairing, origin
        self._batch_chars = _SMALLEST_BATCH_CHARS
        self._lanes = min(_COMMITS_AT_ONCE, max(1, runtime.settings.database_pool_size // _CONNECTIONS_PER_COMMIT))
        self._commits: deque[tuple[set[str], Future[list[Outcome]]]] = deque()

    def run(self, items: Iterable[Source | Unread]) -> Iterator[Outcome]:
        self._index.check(self._embedder.model_name)
        with ThreadPoolExecutor(self._lanes, "youju-commit") as committers:
            try:
                for group in self._groups(items):
                    ids = {item.id for item in group}
                    if any(ids & committing for committing, _ in self._commits):
                        yield from self._committed()
                    batch = self._prepare(group)
                    yield from self._committed(leaving=self._lanes)
                    self._commits.append((ids, committers.submit(contextvars.copy_context().run, self._commit, batch)))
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
        known = self._store.known(self._knowledge, [item.id for item in group])
        outcomes: dict[str, Outcome] = {}
        changes = Changes()
        changed: list[tuple[Source, bytes]] = []
        for item in group:
            if isinstance(item, Outcome):
                outcomes[item.id] = item
            elif isinstance(item, Unread):
                outcomes[item.id] = Outcome(item.id, item.kind, item.status, error=item.reason)
                if item.status == "failed":
                    changes.failures.append(item)
            else:
                source, outcome = self._redacted(item)
                mark = fingerprint(source, self._strategy, self._pairing)
                if (stored := known.get(source.id)) and stored.fingerprint == mark:
                    outcome = replace(outcome, status="unchanged", nodes=stored.nodes)
                    if stored.failed or stored.origin != self._origin:
                        changes.confirmed.append(source.id)
                else:
                    changed.append((source, mark))
                outcomes[source.id] = outcome
        reusable = self._store.vectors([known[source.id].key for source, _ in changed if source.id in known])
        for version, embedded in self._versions(changed, reusable):
            outcome = outcomes[version.source.id]
            if version.rows:
                changes.versions.append(version)
                outcomes[outcome.id] = replace(outcome, nodes=len(version.rows), embedded=embedded)
            else:
                outcomes[outcome.id] = replace(outcome, status="skipped", error=_NOTHING_TO_INDEX)
        return _Batch(list(outcomes.values()), changes)

    def _redacted(self, source: Source) -> tuple[Source, Outcome]:
        if not isinstance(source, Conversation):
            return source, Outcome(
                source.id, kind_of(source), "added", unreadable_pages=source.unreadable_pages, warning=source.warning
            )
        redacted, count = redact(source) if self._redacts else (source, 0)
        return redacted, Outcome(
            source.id, kind_of(source), "added", redactions=count, unreadable_records=source.unreadable_records
        )

    def _versions(
        self, changed: list[tuple[Source, bytes]], reusable: dict[bytes, bytes]
    ) -> Iterator[tuple[Version, int]]:
        strategy, pairing = self._strategy, self._pairing
        with logs.stage("chunk"):
            nodes = [build_nodes(self._knowledge, source, self._embedder, strategy, pairing) for source, _ in changed]
        embedded = embed_sources(self._embedder, nodes, reusable)
        for (source, mark), (rows, count) in zip(changed, embedded, strict=True):
            turns = pair(source.messages, pairing) if isinstance(source, Conversation) else []
            indexes = [turn.index for turn in turns for _ in turn.messages]
            yield Version(source, strategy, pairing, CHUNKER_VERSION, mark, indexes, rows), count

    def _commit(self, batch: _Batch) -> list[Outcome]:
        with logs.stage("store"):
            replaced = self._store.commit(self._knowledge, batch.changes, self._origin)
            if batch.changes.versions:
                self._index.tidy()
        return [
            replace(outcome, status="updated") if outcome.status == "added" and outcome.id in replaced else outcome
            for outcome in batch.outcomes
        ]
