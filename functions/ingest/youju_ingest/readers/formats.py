"""Recognition of a file by its content, and the one place where a reader's failure becomes a report.

A name only decides between formats that look alike, and says what a damaged file was meant to be. Readers that
need a large library are imported when their format is met.
"""

import io
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from youju.errors import YoujuError
from youju.sources import Conversation, Document, Unread
from youju_ingest.readers import archives, limits
from youju_ingest.readers.chats import specstory
from youju_ingest.readers.chats.cursor import export as cursor_export
from youju_ingest.readers.chats.cursor import transcript as cursor_transcript
from youju_ingest.readers.documents import containers, html, mail, plain, subtitles
from youju_ingest.readers.documents.markup import asciidoc, markdown, notebook, rst
from youju_ingest.readers.documents.sheets import delimited
from youju_ingest.readers.errors import NothingToIndexError, UnreadableError, explained
from youju_ingest.readers.files import File, Item
from youju_ingest.readers.garbled import is_garbled
from youju_ingest.readers.json_files import recognition
from youju_ingest.readers.ocr import pictures

_log = logging.getLogger(__name__)

_BINARY = "This is a binary file in an unsupported format, such as a video or a program."
_BINARY_SUFFIXES = {
    ".pdf",
    ".docx",
    ".pptx",
    ".xlsx",
    ".doc",
    ".ppt",
    ".xls",
    ".odt",
    ".epub",
    ".msg",
    ".zip",
    ".vscdb",
}
_TEXT_SUFFIXES = {".txt", ".md", ".markdown", ".csv", ".tsv", ".html", ".htm", ".json", ".jsonl"}


@dataclass(frozen=True, slots=True)
class _Packing:
    allowance: archives.Allowance
    depth: int = 0

    def deeper(self) -> "_Packing":
        if self.depth >= limits.MAX_ARCHIVE_DEPTH:
            raise UnreadableError(
                f"Archives are nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH}. Unpack the outer ones.",
                "too_large",
            )
        return replace(self, depth=self.depth + 1)


def read_file(file: File) -> Iterator[Item]:
    """Yield the file's sources, and an Unread for whatever gave none."""
    checksum = None
    named_by_file = file.id.removesuffix(".gz").removesuffix(".zst")
    for item in _reported(file, _Packing(archives.Allowance(file.size))):
        if not isinstance(item, Unread) and item.id.startswith(named_by_file):
            try:
                checksum = checksum or file.checksum()
            except OSError as error:
                yield unopened(file.id, error)
                return
            item = replace(item, file_digest=checksum)
        yield item


def summarised(items: Iterable[Item], container_id: str, if_empty: str) -> Iterator[Item]:
    """Pass on what a folder or archive holds, with one report for all the files skipped for one reason."""
    skipped: dict[str, list[Unread]] = defaultdict(list)
    empty = True
    for item in items:
        empty = False
        if isinstance(item, Unread) and item.status == "skipped":
            skipped[item.reason].append(item)
        else:
            yield item
    for reason, (first, *others) in skipped.items():
        examples = ", ".join(item.id.removeprefix(f"{container_id}/") for item in [first, *others[:2]])
        summary = f"{len(others) + 1:,} files ({examples}{', …' if others[2:] else ''}): {reason}"
        yield replace(first, id=container_id, reason=summary) if others else first
    if empty:
        yield Unread(container_id, "skipped", if_empty)


def unopened(source_id: str, error: OSError) -> Unread:
    return explained(error).unread(source_id)


def _reported(file: File, packing: _Packing) -> Iterator[Item]:
    try:
        for item in _read(file, packing):
            if isinstance(item, Document):
                item = _of_file(item, file)
            yield _checked(item)
    except YoujuError:
        raise
    except Exception as error:  # noqa: BLE001 (parsers raise anything on a bad file, and the batch must go on)
        _log.debug("A reader failed", exc_info=True)
        yield explained(error).unread(file.id)


def _of_file(document: Document, file: File) -> Document:
    """A packed file has the id of what it packs, which comes here first and is the original."""
    original = document.original or (file.original() if document.id == file.id else None)
    return replace(document, modified_at=document.modified_at or file.modified, original=original)


def _checked(item: Item) -> Item:
    if isinstance(item, Conversation) and not item.messages:
        return Unread(item.id, "skipped", "The conversation has no messages.", "conversation", code="empty")
    if isinstance(item, Document) and not item.text.replace("\x00", "").strip():
        reason = f"The document is empty: it holds no text. {item.warning or ''}".strip()
        return Unread(item.id, "failed", reason, code="no_text", transient=item.transient)
    if isinstance(item, Document) and is_garbled(item.text):
        reason = "The text is garbled: it was saved in the wrong encoding. Export it again from the original, as UTF-8."
        return Unread(item.id, "failed", reason, code="garbled")
    return item


def _read(file: File, packing: _Packing) -> Iterable[Item]:
    limits.check_size(file.size, limits.MAX_FILE_BYTES, "The file")
    head = file.first_bytes()
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _read_zip(file, packing)
    if head.startswith((archives.GZIP_MARK, archives.ZSTD_MARK)):
        return _read_compressed(file, packing.deeper())
    if head.startswith(b"SQLite format 3\x00"):
        from youju_ingest.readers.chats.cursor import chats as cursor_chats

        return cursor_chats.read(file)
    if head.lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-") or (file.suffix == ".pdf" and b"%PDF-" in head):
        from youju_ingest.readers.pdf import reader

        return [reader.read(file)]
    if pictures.recognises(head):
        return [pictures.read(file)]
    if document := containers.read_binary(file, head):
        return [document]
    if containers.is_outlook_message(file, head):
        return _read_mail(mail.read_outlook(file), file, packing)
    if mail.recognises(file):
        return _read_mail(mail.read(file), file, packing)
    if file.encoding:
        return _read_text(file)
    if file.suffix in _BINARY_SUFFIXES | _TEXT_SUFFIXES:
        raise UnreadableError(
            f"The file is damaged, encrypted or misnamed: its content is not that of a {file.suffix} file."
            + " If it is text, save it as UTF-8." * (file.suffix in _TEXT_SUFFIXES),
            "damaged",
        )
    raise NothingToIndexError(_BINARY, "unsupported")


def _read_text(file: File) -> Iterable[Item]:
    head = file.first_text()
    _refuse_if_void(file, head)
    if plain.is_code(file, head):
        return [plain.read_code(file)]
    for markup in (subtitles, notebook, rst, asciidoc):
        if markup.recognises(file, head):
            return [markup.read(file)]
    if recognition.recognises(file, head):
        return recognition.read(file)
    for chat in (cursor_export, specstory, cursor_transcript):
        if chat.recognises(head):
            return [chat.read(file)]
    for document in (html, delimited, markdown):
        if document.recognises(file, head):
            return [document.read(file)]
    if file.suffix in _BINARY_SUFFIXES and len(head.split()) < 2:
        raise UnreadableError(
            f"The file is truncated: it is too short to be a {file.suffix} file. Copy it again.", "damaged"
        )
    return [plain.read(file)]


def _refuse_if_void(file: File, head: str) -> None:
    if not head.strip() and file.size < limits.MIB and not file.text().strip():
        if file.suffix in _BINARY_SUFFIXES | _TEXT_SUFFIXES:
            raise UnreadableError("The file is empty.", "empty")
        raise NothingToIndexError("The file is empty.", "empty")
    if plain.is_key(head):
        raise NothingToIndexError("This is a private key, which does not belong in a knowledge base.")


def _read_zip(file: File, packing: _Packing) -> Iterator[Item]:
    with archives.open_zip(file, packing.allowance, nested=packing.depth > 0) as archive:
        if document := containers.read_package(file, archive, partial(_embedded_text, packing)):
            yield document
            return
        inside = packing.deeper()
        items = (item for member in archives.members(archive, file) for item in _reported(member, inside))
        yield from summarised(items, file.id, "The archive is empty, or holds only hidden and ignored files.")


def _embedded_text(packing: _Packing, content: bytes, name: str) -> str:
    inner = File.from_stream(io.BytesIO(content), name)
    if html.recognises(inner, inner.first_text()):
        return html.to_markdown(inner.text())
    items = _read(inner, packing.deeper()) if content.strip() else []
    return "\n\n".join(item.text for item in items if isinstance(item, Document))


def _read_mail(parts: Iterable[Document | File], file: File, packing: _Packing) -> Iterator[Item]:
    for part in parts:
        if isinstance(part, File):
            part.modified = file.modified
        yield from _reported(part, packing.deeper()) if isinstance(part, File) else [part]


def _read_compressed(file: File, packing: _Packing) -> Iterator[Item]:
    with archives.decompressed(file, packing.allowance) as inner:
        yield from _reported(inner, packing)
