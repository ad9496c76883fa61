"""A file as the readers see it, whether it lies on disk, was uploaded or is packed in an archive."""

import hashlib
import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Self

from youju.limits import MAX_ID_CHARS
from youju.sources import Original, Source, Unread
from youju.text.names import storable
from youju_ingest.readers import encodings
from youju_ingest.readers.limits import MAX_DOCUMENT_BYTES, MAX_TEXT_BYTES, check_size

Item = Source | Unread
Siblings = Callable[[str], "File | None"]

_HEAD_SIZE = 2**16
_COPIED_IN_MEMORY = 2**18
_YEAR_1981, _YEAR_3000 = 347_155_200, 32_503_680_000


class File:
    """`name` has forward slashes. `path` is where the bytes lie on disk, and `folder` where their neighbours do.

    `modified` dates the documents that state no date of their own. `siblings` finds another file of the same folder,
    archive or upload by its name, for the pictures that a page shows.
    """

    def __init__(
        self,
        name: str,
        size: int,
        opener: Callable[[], AbstractContextManager[IO[bytes]]],
        path: Path | None = None,
        folder: Path | None = None,
        modified: datetime | None = None,
    ) -> None:
        self.id = source_id(name)
        self.name = PurePosixPath(name)
        self.suffix = self.name.suffix.lower()
        self.size = size
        self.path = path
        self.folder = folder
        self.modified = modified
        self.siblings: Siblings | None = None
        self._opener = opener
        self._stream: IO[bytes] | None = None

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> Self:
        status = path.stat()
        modified = file_date(status.st_mtime)
        return cls(name or path_name(path), status.st_size, lambda: path.open("rb"), path, path.parent, modified)

    @classmethod
    def from_stream(
        cls, stream: IO[bytes], name: str, folder: Path | None = None, modified: datetime | None = None
    ) -> Self:
        return cls(name, stream.seek(0, io.SEEK_END), lambda: nullcontext(stream), folder=folder, modified=modified)

    @property
    def position(self) -> int:
        return self._stream.tell() if self._stream else 0

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._opener() as stream:
            stream.seek(0)
            self._stream = stream
            try:
                yield stream
            finally:
                self._stream = None

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Stream the text, for files of any size. One bad byte spoils one record at most."""
        encoding = self.encoding
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding, "replace")
            try:
                yield text
            finally:
                if not stream.closed:
                    text.detach()

    @contextmanager
    def local_path(self) -> Iterator[Path]:
        """The file's own path, or that of a temporary copy."""
        if self.path:
            yield self.path
            return
        with tempfile.TemporaryDirectory(prefix="youju-") as folder:
            copy = Path(folder, "copy")
            with self.open() as stream, copy.open("wb") as target:
                shutil.copyfileobj(stream, target)
            yield copy

    def first_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read(1024)

    def first_text(self) -> str:
        with self.open_text() as text:
            return text.read(_HEAD_SIZE).lstrip("\ufeff")

    @cached_property
    def encoding(self) -> str | None:
        with self.open() as stream:
            return encodings.detect(stream)

    def content(self) -> bytes:
        check_size(self.size, MAX_DOCUMENT_BYTES, "The document")
        with self.open() as stream:
            return stream.read()

    def text(self) -> str:
        check_size(self.size, MAX_TEXT_BYTES, "The text")
        return encodings.decode(self.content(), self.encoding or "utf-8")

    def checksum(self) -> str:
        """It may be asked for while the file is being read, and leaves the reader where it was."""
        with self._opener() as stream:
            position, checksum = stream.tell(), hashlib.sha256()
            stream.seek(0)
            for block in iter(partial(stream.read, _COPIED_IN_MEMORY), b""):
                checksum.update(block)
            stream.seek(position)
        return checksum.hexdigest()

    def original(self, *, has_pages: bool = False) -> Original:
        """A copy, since a source is stored later, when its upload or archive may be closed and its file changed."""
        name = storable(self.name.name)
        with self.open() as stream:
            if self.size <= _COPIED_IN_MEMORY:
                content = stream.read()
                checksum = hashlib.sha256(content).hexdigest()
                return Original(name, len(content), checksum, partial(io.BytesIO, content), has_pages)
            handle, path = tempfile.mkstemp(prefix="youju-")
            opener = partial(_opened, Path(path))
            weakref.finalize(opener, os.unlink, path)
            with os.fdopen(handle, "w+b") as copy:
                shutil.copyfileobj(stream, copy)
                size = copy.tell()
                copy.seek(0)
                return Original(name, size, hashlib.file_digest(copy, "sha256").hexdigest(), opener, has_pages)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def siblings_under(root: Path, name: str, excludes: Callable[[str], bool] = lambda _: False) -> Siblings:
    """The files in a folder that goes by `name`. Neither a path nor a link leads out of it, or to what is excluded."""

    def find(wanted: str) -> File | None:
        if not PurePosixPath(wanted).is_relative_to(name):
            return None
        path, top = (root / PurePosixPath(wanted).relative_to(name)).resolve(), root.resolve()
        is_given = path.is_relative_to(top) and path.is_file() and not excludes(path.relative_to(top).as_posix())
        return File.on_disk(path, wanted) if is_given else None

    return find


def file_date(timestamp: float) -> datetime | None:
    """Tools that keep no dates write 1970 or 1980 in their place."""
    return datetime.fromtimestamp(timestamp, UTC) if _YEAR_1981 <= timestamp < _YEAR_3000 else None


def path_name(path: Path) -> str:
    """The whole path, so that namesakes in different folders stay apart, with `~` in place of the user's name."""
    path, home = path.parent.resolve() / path.name, Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (never raises)
    if home != home.parent and path.is_relative_to(home):
        path = "~" / path.relative_to(home)
    return decoded_path(os.fsencode(path.as_posix().lstrip("/")))


def decoded_path(path: bytes) -> str:
    return "/".join(encodings.decode_names([part])[0] for part in path.split(b"/"))


def source_id(raw: str) -> str:
    """Make any text a valid id. Where that loses something, a digest keeps different texts apart."""
    if raw.strip() and len(raw) <= MAX_ID_CHARS and storable(raw) == raw:
        return raw
    return f"{digest(raw)}-{storable(raw)[-(MAX_ID_CHARS - 20) :].strip()}"


def digest(*parts: str) -> str:
    return hashlib.sha256("\x1f".join(parts).encode(errors="surrogatepass")).hexdigest()[:16]


class RecordIds:
    """Ids for the records of one file. Their own, such as 1, 2, 3, mean nothing outside it and may repeat."""

    def __init__(self, file: File) -> None:
        self._file_id = file.id
        self._taken: set[str] = set()
        self._repeats: dict[str, int] = {}

    def take(self, own: str) -> str:
        """A record without an id goes by its number, so that an edit of its text replaces it."""
        unique = own = own or str(len(self._taken) + 1)
        while unique in self._taken:
            self._repeats[own] = self._repeats.get(own, 1) + 1
            unique = f"{own}~{self._repeats[own]}"
        self._taken.add(unique)
        return source_id(f"{self._file_id}#{unique}")
