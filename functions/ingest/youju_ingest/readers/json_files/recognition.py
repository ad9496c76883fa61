"""Recognition of what a JSON or JSON Lines file holds, by the shape of its records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from youju.sources import Conversation, Document, Source, SourceKind, Unread
from youju_ingest.readers.chats import chatgpt, claude_ai, claude_code, codex, copilot, deepseek, gemini, message_lists
from youju_ingest.readers.chats.cursor import transcript as cursor_transcript
from youju_ingest.readers.documents import plain
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File, Item, RecordIds
from youju_ingest.readers.json_files import bundles, documents, stream
from youju_ingest.readers.json_files.stream import Broken
from youju_ingest.readers.selection import EXPORTED_CHATS

Record = dict[str, Any]
_Reader = Callable[[Iterable[Any], File], Iterable[Item]]

_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_WRAPPERS = ("conversations", "documents", "data", "items", "records")
_SAMPLE_RECORDS = 200
_CHATS = (
    (deepseek.is_chat, deepseek.read),
    (chatgpt.is_chat, chatgpt.read),
    (claude_ai.is_chat, claude_ai.read),
    (message_lists.is_chat, message_lists.read),
)


def recognises(file: File, head: str) -> bool:
    return file.suffix in _SUFFIXES or bool(_OPENING.match(head) and file.suffix not in (".md", ".log"))


def read(file: File) -> Iterable[Item]:
    records = _records(file)
    found = Counter(_reader(record) for record in islice(records(), _SAMPLE_RECORDS) if not isinstance(record, Broken))
    # One record settles a chat format, since logs are mostly bookkeeping. A `text` field is too common for that.
    for _, reader in _FORMATS:
        if found[reader] and (reader is not _documents or found[reader] >= found.total() / 2):
            return (
                item if isinstance(item, Unread) else replace(item, file_id=file.id) for item in reader(records(), file)
            )
    if file.suffix == ".txt" and any(isinstance(record, Broken) for record in records()):
        return [plain.read(file)]
    if EXPORTED_CHATS.fullmatch(file.name.name) and found:
        raise UnreadableError(
            "No conversation was found: the file's layout is not ChatGPT's, Claude's or another known one."
        )
    return [documents.read_data(file, map(_sound, records()))]


def _records(file: File) -> Callable[[], Iterator[Any]]:
    """A way to go through the records from the start, since recognising them takes a pass of its own."""
    broken = [isinstance(record, Broken) for record in islice(stream.records(file), _SAMPLE_RECORDS)]
    if any(broken) and (tolerated := stream.hand_written(file)) is not None:
        return lambda: _unwrapped(tolerated) if len(tolerated) == 1 else iter(tolerated)
    return lambda: _unwrapped(stream.records(file)) if len(broken) == 1 else stream.records(file)


def _unwrapped(records: Iterable[Any]) -> Iterator[Any]:
    for record in records:
        lists = (record.get(key) for key in _WRAPPERS) if isinstance(record, dict) and not _reader(record) else ()
        yield from next(
            (inner for inner in lists if isinstance(inner, list) and any(map(_reader, inner[:20]))), [record]
        )


def _reader(record: Any) -> _Reader | None:
    return next((reader for matches, reader in _FORMATS if isinstance(record, dict) and matches(record)), None)


def _sound(record: Any) -> Any:
    if isinstance(record, Broken):
        raise UnreadableError(f"Line {record.line} {record.cause}. Mend the file or copy it again.", "damaged")
    return record


def _session(read_session: Callable[[Iterable[Any], File], Conversation]) -> _Reader:
    return lambda records, file: [read_session(records, file)]


def _chats(records: Iterable[Any], file: File) -> Iterable[Item]:
    def read_chat(record: Record, ids: RecordIds) -> Conversation | None:
        blank = Conversation(file.id, ()) if message_lists.has_empty_list(record) else None
        return next((read_it(record, ids) for is_chat, read_it in _CHATS if is_chat(record)), blank)

    return _each(records, file, read_chat, "conversation")


def _documents(records: Iterable[Any], file: File) -> Iterator[Item]:
    items = _each(records, file, partial(documents.read_record, file), "document")
    first = list(islice(items, 2))
    is_whole_file = len(first) == 1 and file.suffix == ".json" and file.first_text().lstrip().startswith("{")
    yield from [replace(first[0], id=file.id)] if is_whole_file else first
    yield from items


def _each(
    records: Iterable[Any], file: File, read_one: Callable[[Record, RecordIds], Source | None], kind: SourceKind
) -> Iterator[Item]:
    """Read a source from each record, with one report for the blank ones and one for the unreadable."""
    ids = RecordIds(file)
    blank = unreadable = 0
    first_fault = ""
    for number, record in enumerate(records, 1):
        source = read_one(record, ids) if isinstance(record, dict) else None
        if source is None:
            unreadable += 1
            first_fault = first_fault or (
                f"line {record.line} {record.cause}"
                if isinstance(record, Broken)
                else f"record {number} is not a {kind}"
            )
        elif source.text.strip() if isinstance(source, Document) else source.messages:
            yield source
        else:
            blank += 1
    if blank:
        yield Unread(file.id, "skipped", f"No text was found in {blank:,} of the file's {kind}s.", kind)
    if unreadable:
        reason = (
            f"{unreadable:,} of the file's records could not be read: {first_fault}. Mend the file or export it again."
        )
        yield Unread(file.id, "failed", reason, kind)


_FORMATS: tuple[tuple[Callable[[Record], bool], _Reader], ...] = (
    (bundles.is_bundle, lambda records, _: bundles.read(map(_sound, records))),
    (lambda record: any(is_chat(record) for is_chat, _ in _CHATS), _chats),
    (copilot.is_record, _session(copilot.read)),
    (gemini.is_record, gemini.read),
    (claude_code.is_record, _session(claude_code.read)),
    (codex.is_record, _session(codex.read)),
    (cursor_transcript.is_record, _session(cursor_transcript.read_records)),
    (message_lists.is_message, _session(message_lists.read_messages)),
    (documents.is_document, _documents),
)
