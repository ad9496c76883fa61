"""Why a file gave no source. A message is a sentence for the user, naming the cause and the fix."""

import errno
from typing import ClassVar, Literal

from youju.isolation import WorkerError, out_of_memory
from youju.sources import Unread, UnreadCode

ENCRYPTED = "The document is encrypted with a password. Save a copy without it."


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


def explained(error: Exception) -> ReaderError:
    """What to report of anything that a parser or the system raised."""
    if isinstance(error, ReaderError):
        return error
    number = error.errno if isinstance(error, OSError) else None
    if ended := error if isinstance(error, WorkerError) else out_of_memory(error):
        return UnreadableError(str(ended), ended.code, transient=ended.code != "damaged")
    if isinstance(error, RecursionError):
        return UnreadableError("The file's content is nested too deeply to read. Flatten it.", "too_large")
    if isinstance(error, UnicodeDecodeError):
        return UnreadableError("The text is truncated or mixes encodings. Save the file as UTF-8.", "garbled")
    if number == errno.ENOSPC:
        return UnreadableError("The disk for temporary files is full. Make room and try again.", transient=True)
    if isinstance(error, OSError) and number:
        message = f"It cannot be read: {error.strerror}. Check the path and its permissions."
        return UnreadableError(message, "inaccessible", transient=True)
    cause = " ".join(str(error).split())[:120] or type(error).__name__
    return UnreadableError(f"The file is damaged or truncated ({cause}). Save or copy it again.", "damaged")
