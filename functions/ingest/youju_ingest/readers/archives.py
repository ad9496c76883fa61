"""Zip archives, and single files packed with gzip or zstd. Nothing is unpacked under its own name."""

import gzip
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from youju_ingest.readers import limits
from youju_ingest.readers.encodings import decode_names
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File, file_date
from youju_ingest.readers.selection import Listing, Rules, select

GZIP_MARK = b"\x1f\x8b\x08"
ZSTD_MARK = b"\x28\xb5\x2f\xfd"

_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800


class Allowance:
    """How many bytes one file may still unpack to, counting every archive nested in it."""

    def __init__(self, packed: int) -> None:
        in_proportion = max(limits.ALWAYS_UNPACKED_BYTES, packed * limits.MAX_PACKING_RATIO)
        self._limit = min(in_proportion, limits.MAX_UNPACKED_BYTES)
        self._spent = 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._limit:
            raise UnreadableError(
                f"The archive is too large when unpacked: the limit for one of its size is "
                f"{self._limit // limits.MIB:,} MiB. Unpack it and give the files that you need.",
                "too_large",
            )


@contextmanager
def open_zip(file: File, allowance: Allowance, *, nested: bool) -> Iterator[zipfile.ZipFile]:
    with _seekable(file, nested) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except zipfile.BadZipFile:
            raise UnreadableError(
                "The file is truncated or damaged: its table of contents is missing. Copy it again.", "damaged"
            ) from None
        with archive:
            if len(archive.infolist()) > limits.MAX_ARCHIVE_FILES:
                raise UnreadableError(
                    f"The archive has more than the limit of {limits.MAX_ARCHIVE_FILES:,} files. Split it.", "too_large"
                )
            # zipfile never gives more than the size that an entry declares.
            allowance.spend(sum(entry.file_size for entry in archive.infolist()))
            yield archive


def members(archive: zipfile.ZipFile, file: File) -> Iterator[File]:
    entries = dict(_files(archive))

    def content(path: PurePosixPath) -> bytes:
        with _open(archive, entries[path]) as stream:
            return stream.read(limits.MIB)

    def member(path: PurePosixPath) -> File:
        entry = entries[path]
        modified = file_date(time.mktime((*entry.date_time, 0, 0, -1))) or file.modified
        found = File(f"{file.name}/{path}", entry.file_size, partial(_open, archive, entry), modified=modified)
        found.siblings = sibling
        return found

    def sibling(name: str) -> File | None:
        path = PurePosixPath(name.removeprefix(f"{file.name}/"))
        return member(path) if name.startswith(f"{file.name}/") and path in entries else None

    return map(member, select(Listing(entries, content), PurePosixPath(), Rules()))


@contextmanager
def decompressed(file: File, allowance: Allowance) -> Iterator[File]:
    """The packed file under the name it had before, so that it keeps its id when a tool packs it."""
    blocks = _gzip_blocks if file.first_bytes().startswith(GZIP_MARK) else _zstd_blocks
    name = file.name.with_suffix("") if file.suffix in (".gz", ".zst") else file.name
    with tempfile.TemporaryFile() as copy:
        with file.open() as stream:
            for block in blocks(stream):
                allowance.spend(len(block))
                copy.write(block)
        yield File.from_stream(copy, str(name), file.folder, file.modified)


def _gzip_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=stream, mode="rb") as packed:
        yield from iter(partial(packed.read, limits.MIB), b"")


def _zstd_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    import zstandard

    # Unlike the library's stream reader, this notices a missing end. Small reads bound what one call unpacks.
    frame = zstandard.ZstdDecompressor().decompressobj()
    for block in iter(partial(stream.read, 1024), b""):
        while block:
            if frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(block)
            block = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise EOFError("the packed data ends early")


@contextmanager
def _seekable(file: File, nested: bool) -> Iterator[IO[bytes]]:
    """A member of an archive can only seek backwards by unpacking itself again, so it is copied first."""
    if nested:
        with file.local_path() as path, path.open("rb") as stream:
            yield stream
    else:
        with file.open() as stream:
            yield stream


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise UnreadableError("The archive is encrypted. Unpack it with its password and give the files.", "encrypted")
    try:
        return archive.open(entry)
    except NotImplementedError:
        raise UnreadableError(
            "The archive's packing method is not supported. Unpack it and give the files.", "unsupported"
        ) from None


def _files(archive: zipfile.ZipFile) -> Iterator[tuple[PurePosixPath, zipfile.ZipInfo]]:
    for entry, name in _names(archive).items():
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not name.endswith(("/", "\\")):
            yield PurePosixPath(*parts), entry


def _names(archive: zipfile.ZipFile) -> dict[zipfile.ZipInfo, str]:
    """Windows writes names in the system's code page without saying which, and zipfile takes them for cp437."""
    names = {entry: entry.filename for entry in archive.infolist()}
    unstated = [entry for entry in names if not entry.flag_bits & _UTF8_FLAG]
    decoded = decode_names([entry.orig_filename.encode("cp437") for entry in unstated])
    return names | dict(zip(unstated, decoded, strict=True))
