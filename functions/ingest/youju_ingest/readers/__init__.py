"""Files in, sources out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from youju.sources import Document, Source, Unread


class Reading:
    def __init__(self, paths: list[Path]) -> None:
        self._paths = [f for p in paths for f in (sorted(p.rglob("*")) if p.is_dir() else [p]) if f.is_file()]
        self.total_bytes = sum(path.stat().st_size for path in self._paths)
        self.bytes_read = 0

    def __iter__(self) -> Iterator[Source | Unread]:
        for path in self._paths:
            with path.open("rb") as stream:
                yield from read_stream(stream, path.resolve().as_posix().lstrip("/"))
            self.bytes_read += path.stat().st_size


def read_stream(stream: BinaryIO, name: str) -> Iterator[Source | Unread]:
    try:
        text = stream.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        yield Unread(name, "failed", "The file is not UTF-8 text.")
        return
    yield Document(name, text, Path(name).stem) if text.strip() else Unread(name, "failed", "The file is empty.")


def read_paths(paths: Iterable[Path]) -> Reading:
    return Reading(list(paths))
