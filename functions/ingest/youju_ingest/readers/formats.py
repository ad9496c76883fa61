"""Recognition of a file by its content, and the one place where a reader's failure becomes a report.

A name only decides between formats that look alike, and says what a damaged file was meant to be. Readers that
need a large library are imported when their format is met.
"""

import logging
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from youju.errors import YoujuError
from youju.sources import Conversation, Document, Unread
from youju_ingest.readers import archives, json_formats, limits
from youju_ingest.readers.chats import cursor_export, cursor_transcript, specstory
from youju_ingest.readers.documents import delimited, html, markdown, plain
from youju_ingest.readers.encodings import is_garbled
from youju_ingest.readers.errors import NothingToIndexError, UnreadableError
from youju_ingest.readers.files import File, Item

_log = logging.getLogger(__name__)

_COMPOUND_FILE_MARK = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_BINARY = "This is a binary file in an unsupported format, such as a picture or a program."
_BINARY_SUFFIXES = {".pdf", ".docx", ".pptx", ".xlsx", ".zip", ".vscdb"}
_TEXT_SUFFIXES = {".txt", ".md", ".markdown", ".csv", ".tsv", ".html", ".htm", ".json", ".jsonl"}


@dataclass(frozen=True, slots=True)
class _Packing:
    allowance: archives.Allowance
    depth: int = 0

    def deeper(self) -> "_Packing":
        if self.depth >= limits.MAX_ARCHIVE_DEPTH:
            raise UnreadableError(
                f"Archives are nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH}. Unpack the outer ones."
            )
        return replace(self, depth=self.depth + 1)


def read_file(file: File) -> Iterator[Item]:
    """Yield the file's sources, and an Unread for whatever gave none."""
    return _reported(file, _Packing(archives.Allowance(file.size)))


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
    return Unread(
        source_id, "failed", f"It cannot be read: {error.strerror or error}. Check the path and its permissions."
    )


def _reported(file: File, packing: _Packing) -> Iterator[Item]:
    try:
        for item in _read(file, packing):
            yield _checked(item)
    except NothingToIndexError as error:
        yield Unread(file.id, "skipped", str(error))
    except UnreadableError as error:
        yield Unread(file.id, "failed", str(error))
    except RecursionError:
        yield Unread(file.id, "failed", "The file's content is nested too deeply to read. Flatten it.")
    except YoujuError:
        raise
    except Exception as error:  # noqa: BLE001 (parsers raise anything on a bad file, and the batch must go on)
        _log.debug("A reader failed", exc_info=True)
        if isinstance(error, OSError) and error.errno:
            yield unopened(file.id, error)
        else:
            cause = " ".join(str(error).split())[:120] or type(error).__name__
            yield Unread(file.id, "failed", f"The file is damaged or truncated ({cause}). Save or copy it again.")


def _checked(item: Item) -> Item:
    if isinstance(item, Conversation) and not item.messages:
        return Unread(item.id, "skipped", "The conversation has no messages.", "conversation")
    if isinstance(item, Document) and not item.text.replace("\x00", "").strip():
        return Unread(item.id, "failed", "The document is empty: it holds no text. Pictures of text need OCR first.")
    if isinstance(item, Document) and is_garbled(item.text):
        reason = "The text is garbled: it was saved in the wrong encoding. Export it again from the original, as UTF-8."
        return Unread(item.id, "failed", reason)
    return item


def _read(file: File, packing: _Packing) -> Iterable[Item]:
    limits.check_size(file.size, limits.MAX_FILE_BYTES, "The file")
    head = file.first_bytes()
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _read_zip(file, packing)
    if head.startswith((archives.GZIP_MARK, archives.ZSTD_MARK)):
        return _read_compressed(file, packing.deeper())
    if head.startswith(b"SQLite format 3\x00"):
        from youju_ingest.readers.chats import cursor_chats

        return cursor_chats.read(file)
    if head.lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-") or (file.suffix == ".pdf" and b"%PDF-" in head):
        from youju_ingest.readers.documents import pdf

        return [pdf.read(file)]
    if head.startswith(_COMPOUND_FILE_MARK):
        return [_read_compound_file(file)]
    if head.startswith(b"{\\rtf"):
        raise UnreadableError("RTF is not supported. Save the document as DOCX.")
    if file.encoding:
        return _read_text(file)
    if file.suffix in _BINARY_SUFFIXES | _TEXT_SUFFIXES:
        raise UnreadableError(
            f"The file is damaged, encrypted or misnamed: its content is not that of a {file.suffix} file."
        )
    raise NothingToIndexError(_BINARY)


def _read_text(file: File) -> Iterable[Item]:
    head = file.first_text()
    if not head.strip() and file.size < limits.MIB and not file.text().strip():
        if file.suffix in _BINARY_SUFFIXES | _TEXT_SUFFIXES:
            raise UnreadableError("The file is empty.")
        raise NothingToIndexError("The file is empty.")
    if plain.is_key(head):
        raise NothingToIndexError("This is a private key, which does not belong in a knowledge base.")
    if plain.is_code(file, head):
        return [plain.read_code(file)]
    if json_formats.recognises(file, head):
        return json_formats.read(file)
    for chat in (cursor_export, specstory, cursor_transcript):
        if chat.recognises(head):
            return [chat.read(file)]
    for document in (html, delimited, markdown):
        if document.recognises(file, head):
            return [document.read(file)]
    if file.suffix in _BINARY_SUFFIXES and len(head.split()) < 2:
        raise UnreadableError(f"The file is truncated: it is too short to be a {file.suffix} file. Copy it again.")
    return [plain.read(file)]


def _read_zip(file: File, packing: _Packing) -> Iterator[Item]:
    with archives.open_zip(file, packing.allowance, nested=packing.depth > 0) as archive:
        if document := _read_office(file, archive):
            yield document
            return
        inside = packing.deeper()
        items = (item for member in archives.members(archive, file) for item in _reported(member, inside))
        yield from summarised(items, file.id, "The archive is empty, or holds only hidden and ignored files.")


def _read_office(file: File, archive: zipfile.ZipFile) -> Document | None:
    names = set(archive.namelist())
    if names.isdisjoint({"[Content_Types].xml", "META-INF/manifest.xml"}):
        return None
    from youju_ingest.readers.documents import office, sheets, slides, word

    if "mimetype" in names and b"spreadsheet" in office.Package(archive).content("mimetype"):
        return sheets.read(file)
    if "_rels/.rels" in names:
        package = office.Package(archive)
        match package.main_part.partition("/")[0]:
            case "word":
                return word.read(file, package)
            case "ppt":
                return slides.read(file, package)
            case "xl":
                return sheets.read(file, package)
    raise UnreadableError("This kind of office document is not supported. Save it as DOCX, PPTX, XLSX or PDF.")


def _read_compound_file(file: File) -> Document:
    """The container of Office 97 files, and of newer ones that have a password."""
    content = file.content()
    parts = ("EncryptedPackage", "WordDocument", "PowerPoint Document", "Workbook")
    match next((part for part in parts if part.encode("utf-16-le") in content), None):
        case "Workbook":
            from youju_ingest.readers.documents import sheets

            return sheets.read(file)
        case "WordDocument" | "PowerPoint Document":
            raise UnreadableError("The old .doc and .ppt formats are not supported. Save the file as DOCX or PPTX.")
        case None if file.suffix not in _BINARY_SUFFIXES | {".doc", ".ppt", ".xls"}:
            raise NothingToIndexError(_BINARY)
    raise UnreadableError("The document is encrypted with a password, or damaged. Save a copy without a password.")


def _read_compressed(file: File, packing: _Packing) -> Iterator[Item]:
    with archives.decompressed(file, packing.allowance) as inner:
        yield from _reported(inner, packing)
