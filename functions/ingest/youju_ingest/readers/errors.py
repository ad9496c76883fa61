"""Why a file gave no source. A message is a sentence for the user, naming the cause and the fix."""

import errno
import re
from typing import ClassVar, Literal

from youju.sources import Unread, UnreadCode

ENCRYPTED = "The document is encrypted with a password. Save a copy without it."
OUT_OF_MEMORY = "Memory ran out while the file was read. Free some and try again, or split the file."

# As C++, Rust, ONNX Runtime, OpenCV, OpenBLAS and the loader put it.
_NO_MEMORY = re.compile(
    r"bad.alloc|memory allocation|(?:cannot|failed to|unable to) allocate|(?:insufficient|out of) memory|"
    r"failed to map segment",
    re.IGNORECASE,
)


class ReaderError(Exception):
    """`transient` says that the cause may pass."""

    status: ClassVar[Literal["failed", "skipped"]]

    def __init__(self, message: str, code: UnreadCode | None = None, *, transient: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.transient = transient

    def unread(self, source_id: str) -> Unread:
        return Unread(source_id, self.status, str(self), code=self.code, transient=self.transient)


class UnreadableError(ReaderError):
    """The file may hold text, but it cannot be read."""

    status = "failed"


class NothingToIndexError(ReaderError):
    """The file is sound, but holds nothing for a knowledge base."""

    status = "skipped"


def tells_of_no_memory(message: str) -> bool:
    return bool(_NO_MEMORY.search(message))


def explained(error: Exception) -> ReaderError:
    """What to report of anything that a parser or the system raised."""
    if isinstance(error, ReaderError):
        return error
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM or tells_of_no_memory(str(error)):
        return UnreadableError(OUT_OF_MEMORY, "out_of_memory", transient=True)
    if isinstance(error, RecursionError):
        return UnreadableError("The file's content is nested too deeply to read. Flatten it.", "too_large")
    if number == errno.ENOSPC:
        return UnreadableError("The disk for temporary files is full. Make room and try again.", transient=True)
    if isinstance(error, OSError) and number:
        message = f"It cannot be read: {error.strerror}. Check the path and its permissions."
        return UnreadableError(message, "inaccessible", transient=True)
    cause = " ".join(str(error).split())[:120] or type(error).__name__
    return UnreadableError(f"The file is damaged or truncated ({cause}). Save or copy it again.", "damaged")
