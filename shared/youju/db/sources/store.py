"""Writing sources with their nodes, several to a transaction, and reading back what a write can reuse."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from youju.db.connection import Database, long_statements
from youju.db.index import node_rows, wire
from youju.db.index.locked_base import LockedBase
from youju.db.index.node_rows import NodeRow
from youju.db.index.search_index import SearchIndex, join_writers
from youju.db.sources.files import Files, link
from youju.deadline import Deadline
from youju.errors import KnowledgeNotFoundError
from youju.sources import Conversation, Document, Pairing, Source, Strategy, Unread
from youju.text.names import storable

# These can change while the text stays the same.
_OF_FILE = ("warning", "original", "admins_only", "scanned_lines", "file_digest")
_CONTENT = (
    *("kind", "title", "url", "project", "metadata", "created_at", "text", "syntax", "paged"),
    *("strategy", "pairing", "fingerprint", "recipe", "nodes", "modified_at", "pictures", *_OF_FILE),
)
# A document that states no date keeps its age for as long as it keeps its text.
_DATE = """
    CASE WHEN excluded.text = sources.text AND coalesce(excluded.created_at, sources.created_at) IS NULL
    THEN least(sources.{0}, excluded.{0}) ELSE excluded.{0} END
"""
_UNREAD = "error IS NOT NULL AND nodes = 0"
_VERSIONS_PER_STATEMENT = 1000


@dataclass(frozen=True, slots=True)
class Version:
    """A source as it is to be stored. `turns` holds each message's turn index."""

    source: Source
    strategy: Strategy
    pairing: Pairing
    chunker_version: int
    fingerprint: bytes
    turns: Sequence[int]
    rows: Sequence[NodeRow]


@dataclass(frozen=True, slots=True)
class Known:
    """What is stored under an id. Without a fingerprint it counts as changed, whatever is written."""

    key: int
    fingerprint: bytes | None
    nodes: int
    origin: str | None
    failed: bool
    dated_from: datetime | None
    modified_at: datetime | None
    warning: str | None
    original: str | None
    admins_only: bool
    file_digest: str | None

    def has_file_of(self, source: Source) -> bool:
        """Whether what is stored about the source's file is up to date."""
        if isinstance(source, Conversation):
            return self.file_digest == source.file_digest
        given = (source.warning, source.original and source.original.digest, _is_for_admins(source), source.file_digest)
        return given == (self.warning, self.original, self.admins_only, self.file_digest)


@dataclass(frozen=True, slots=True)
class Changes:
    """At most one for each id. `confirmed` are unchanged sources whose origin, error, time or file is out of date."""

    versions: list[Version] = field(default_factory=list)
    failures: list[Unread] = field(default_factory=list)
    confirmed: list[Source] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Committed:
    """Of the versions: the ids under which an indexed one was `replaced`, and those where a later copy was `kept`."""

    replaced: set[str] = field(default_factory=set)
    kept: set[str] = field(default_factory=set)


class SourceStore:
    """Originals and pictures go into `bucket`, if there is one."""

    def __init__(self, database: Database, model: str, bucket: str | None = None) -> None:
        self._database = database
        self._files = Files(database, bucket)
        self._model = model

    def known(self, knowledge: str, ids: Sequence[str]) -> dict[str, Known]:
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT id, key, CASE WHEN generation = (SELECT generation FROM search_index) THEN fingerprint END,
                       nodes, origin, error IS NOT NULL, dated_from, modified_at, warning,
                       original ->> 'digest', admins_only, file_digest
                FROM sources WHERE knowledge = (SELECT key FROM knowledge WHERE name = %s) AND id = ANY(%b)
                """,
                (knowledge, list(ids)),
                prepare=False,
            )
            return {source_id: Known(*fields) for source_id, *fields in rows}

    def messages(self, key: int) -> list[tuple[str, str]]:
        """The roles and contents of a stored conversation."""
        with self._database.connection() as connection:
            query = "SELECT role, content FROM source_messages WHERE source = %s ORDER BY position"
            return connection.execute(query, (key,)).fetchall()

    def unread(self, knowledge: str) -> set[str]:
        """The ids under which there is a failure and nothing else."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"SELECT id FROM sources WHERE knowledge = (SELECT key FROM knowledge WHERE name = %s) AND {_UNREAD}",
                (knowledge,),
            )
            return {source_id for (source_id,) in rows}

    def forget_unread(self, knowledge: str, ids: Sequence[str]) -> None:
        with self._database.transaction() as connection:
            if base := LockedBase.find(connection, knowledge, shared=True):
                base.delete_sources(f"id = ANY(%(ids)b) AND {_UNREAD}", {"ids": list(ids)})
                base.save()

    def vectors(self, knowledge: str, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """The vectors that this model has made for these passages, in any source of the base."""
        if not digests:
            return {}
        with self._database.connection() as connection:
            rows = connection.execute(
                """
                SELECT wanted, halfvec_send(embedding) FROM unnest(%b::bytea[]) wanted, LATERAL (
                    SELECT embedding FROM nodes
                    WHERE passage_digest = wanted AND knowledge + 0 = (SELECT key FROM knowledge WHERE name = %s)
                        AND (SELECT generation FROM sources WHERE key = source)
                            = (SELECT generation FROM search_index WHERE model = %s)
                    OFFSET 0 LIMIT 1
                ) found
                """,
                (list(digests), knowledge, self._model),
                prepare=False,
                binary=True,
            )
            return dict(rows.fetchall())

    def commit(self, knowledge: str, changes: Changes, origin: str | None, *, create: bool = True) -> Committed:
        """Each kind of change has a transaction of its own, which lets it take its rows in the order of their ids.

        A request that is cancelled before the first of them ends changes nothing.
        """
        committed, has_unlinked = Committed(), False
        dimensions = {wire.dimension(row.embedding) for version in changes.versions for row in version.rows}
        Deadline.current().raise_if_cancelled()
        for dimension in dimensions:
            SearchIndex(self._database).adopt(self._model, dimension)
        if changes.versions:
            versions = sorted(changes.versions, key=lambda version: version.source.id)
            with long_statements(), self._changing(knowledge, create, [each.source for each in versions]) as base:
                state = join_writers(base.connection)
                for dimension in dimensions:
                    state.require(self._model, dimension)
                for start in range(0, len(versions), _VERSIONS_PER_STATEMENT):
                    some = versions[start : start + _VERSIONS_PER_STATEMENT]
                    has_unlinked |= _store(base, some, state.generation, origin, committed)
                    Deadline.current().raise_if_cancelled()
        if changes.failures:
            with self._changing(knowledge, create) as base:
                _mark_failed(base, changes.failures, origin)
        if changes.confirmed:
            with self._changing(knowledge, create, changes.confirmed) as base:
                has_unlinked |= _confirm(base, changes.confirmed, origin)
        if has_unlinked:
            self._files.sweep()
        return committed

    @contextmanager
    def _changing(self, knowledge: str, create: bool, sources: Sequence[Source] = ()) -> Iterator[LockedBase]:
        """A new base is committed by itself, since other writers would wait for its row as long as this write takes."""
        while True:
            with self._database.transaction() as connection:
                join_writers(connection)
                if base := LockedBase.find(connection, knowledge, shared=True):
                    with self._files.adding(connection, sources):
                        yield base
                        base.save()
                    return
                if not create:
                    raise KnowledgeNotFoundError(knowledge)
                LockedBase.find_or_create(connection, knowledge, shared=True)


def _store(
    base: LockedBase, versions: Sequence[Version], generation: int, origin: str | None, committed: Committed
) -> bool:
    """Write versions, given in the order of their ids, and note them in `committed`. True: a file was dropped."""
    sources = [version.source for version in versions]
    records = [_record(version) for version in versions]
    yielding = [source.id for source in sources if isinstance(source, Conversation) and source.keep_newer]
    stored = base.connection.execute(
        f"""
        INSERT INTO sources (knowledge, generation, origin, id, dated_from, dated_until, {", ".join(_CONTENT)})
        SELECT %s, %s, %s, id, dated_from, dated_until, {", ".join(_CONTENT)}
        FROM json_populate_recordset(NULL::sources, %s::json)
        ON CONFLICT (knowledge, id) DO UPDATE
        SET generation = excluded.generation, origin = excluded.origin, error = NULL, error_code = NULL,
            dated_from = {_DATE.format("dated_from")}, dated_until = {_DATE.format("dated_until")},
            updated_at = clock_timestamp(), {", ".join(f"{column} = excluded.{column}" for column in _CONTENT)}
        WHERE (excluded.modified_at < sources.modified_at AND excluded.id = ANY(%b::text[])) IS NOT TRUE
        RETURNING id, key, xmax = 0 AS is_new
        """,
        (base.key, generation, origin, _json(records), yielding),
    ).fetchall()
    base.count_sources(sum(is_new for _, _, is_new in stored))
    keys = {source_id: key for source_id, key, _ in stored}
    versions = [version for version in versions if version.source.id in keys]
    _replace_messages(base, versions, keys)
    replaced = node_rows.replace(base, {keys[version.source.id]: version.rows for version in versions})
    committed.replaced.update(source_id for source_id, key in keys.items() if key in replaced)
    committed.kept.update(source.id for source in sources if source.id not in keys)
    return link(base.connection, {keys[version.source.id]: version.source for version in versions})


def _replace_messages(base: LockedBase, versions: Sequence[Version], keys: dict[str, int]) -> None:
    base.connection.execute("DELETE FROM source_messages WHERE source = ANY(%b::bigint[])", (list(keys.values()),))
    messages = [
        (keys[version.source.id], position, turn, message.id, message.role, message.content, message.created_at)
        for version in versions
        if isinstance(version.source, Conversation)
        for position, (message, turn) in enumerate(zip(version.source.messages, version.turns, strict=True))
    ]
    if messages:
        statement = "COPY source_messages (source, position, turn_index, id, role, content, created_at) FROM STDIN"
        with base.connection.cursor().copy(statement) as copy:
            for message in messages:
                copy.write_row(message)


def _record(version: Version) -> dict[str, object]:
    source = version.source
    record: dict[str, object] = {
        **_file_record(source),
        "title": source.title,
        "created_at": source.created_at,
        "strategy": version.strategy,
        "pairing": version.pairing,
        "fingerprint": f"\\x{version.fingerprint.hex()}",
        "recipe": version.chunker_version,
        "nodes": len(version.rows),
    }
    if isinstance(source, Conversation):
        times = [time for message in source.messages if (time := message.created_at or source.created_at)]
        return record | {
            "kind": "conversation",
            "project": source.project,
            "dated_from": min(times, default=None),
            "dated_until": max(times, default=None),
            "modified_at": source.modified_at,
            "metadata": {},
        }
    date = source.created_at or source.modified_at or datetime.now(UTC).replace(microsecond=0)
    return record | {
        "kind": "document",
        "dated_from": date,
        "dated_until": date,
        "pictures": [(each.digest, each.alt, each.start, each.end) for each in source.pictures] or None,
        "url": source.url,
        "metadata": source.metadata,
        "text": source.text,
        "syntax": source.syntax,
        "paged": source.paged,
    }


def _file_record(source: Source) -> dict[str, object]:
    record: dict[str, object] = {"id": source.id, "file_digest": source.file_digest, "admins_only": False}
    if isinstance(source, Conversation):
        return record
    record |= {"warning": source.warning, "admins_only": _is_for_admins(source)}
    if original := source.original:
        lines = defaultdict(list)
        for page, text, *box in source.scanned_lines:
            lines[page].append((storable(text), *(round(edge, 4) for edge in box)))
        record["original"] = {
            "digest": original.digest,
            "name": storable(original.name),
            "has_pages": original.has_pages,
        }
        record["scanned_lines"] = lines or None
    return record


def _is_for_admins(document: Document) -> bool:
    return document.has_hidden or document.redactions > 0


def _mark_failed(base: LockedBase, failures: Sequence[Unread], origin: str | None) -> None:
    """Note how the latest write of a source went, and leave its content alone."""
    for unread in sorted(failures, key=lambda unread: unread.id):
        [(is_new,)] = base.connection.execute(
            """
            INSERT INTO sources (knowledge, id, kind, error, error_code, origin) VALUES (%s, %s, %s, %s, %s, %s)
            ON CONFLICT (knowledge, id) DO UPDATE
            SET error = excluded.error, error_code = excluded.error_code, origin = excluded.origin,
                updated_at = clock_timestamp()
            RETURNING xmax = 0 AS is_new
            """,
            (base.key, unread.id, unread.kind, unread.reason, unread.code, origin),
        )
        base.count_sources(is_new)


def _confirm(base: LockedBase, sources: Sequence[Source], origin: str | None) -> bool:
    """The same text is as old as the oldest file that held it, and as current as the latest copy of its chat.

    Return whether a file was dropped.
    """
    records = [
        _file_record(source) | {"dated_from": None if source.created_at else source.modified_at}
        if isinstance(source, Document)
        else _file_record(source) | {"modified_at": source.modified_at}
        for source in sources
    ]
    by_id = {source.id: source for source in sources}
    base.lock_sources("id = ANY(%(ids)b)", {"ids": list(by_id)})
    confirmed = base.connection.execute(
        f"""
        UPDATE sources s
        SET error = NULL, error_code = NULL, origin = %s, modified_at = greatest(s.modified_at, seen.modified_at),
            dated_from = least(s.dated_from, seen.dated_from), dated_until = least(s.dated_until, seen.dated_from),
            {", ".join(f"{column} = seen.{column}" for column in _OF_FILE)}
        FROM json_populate_recordset(NULL::sources, %s::json) seen WHERE s.knowledge = %s AND s.id = seen.id
        RETURNING s.key, s.id
        """,
        (origin, _json(records), base.key),
    )
    return link(base.connection, {key: by_id[source_id] for key, source_id in confirmed})


def _json(records: object) -> str:
    return json.dumps(records, ensure_ascii=False, default=str)
