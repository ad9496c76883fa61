"""A page of a source as a picture, for whoever may see it."""

import threading
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from youju import isolation
from youju.access import Caller
from youju.db.connection import Database
from youju.db.sources.files import Files, StoredFile
from youju.db.sources.originals import Originals, StoredOriginal
from youju.errors import ForbiddenError, UnsupportedFormatError, YoujuError
from youju.originals.addresses import Citation
from youju.text.names import identifier

_DRAWING_SECONDS = 25
_COPIES = 3
_COPY_SECONDS = 120


class OriginalNotFoundError(YoujuError):
    code, status = "original_not_found", 404


class Pages:
    def __init__(self, database: Database) -> None:
        self._originals, self._files = Originals(database), Files(database)
        self._copies: dict[str, IO[bytes]] = {}
        self._lock = threading.Lock()

    def picture(self, caller: Caller, knowledge: str, source_id: str, page: int, cited: str | None = None) -> bytes:
        """A JPEG. `cited` is a citation's token: its words are marked, and it opens its passage to any reader."""
        from youju.originals.drawing import draw

        if cited is None:
            caller.require_whole_sources()
        original = visible_original(self._originals, caller, knowledge, source_id, page)
        if not original.has_pages:
            raise OriginalNotFoundError("Only PDFs and scans have pages that can be shown as pictures.")
        citation = None if cited is None else Citation.from_token(cited, original)
        if cited is not None and citation is None:
            raise OriginalNotFoundError("The source has changed since this passage was cited. Ask again.")
        copy = self._copy(original.file)
        arguments = (original.page_text, original.scanned_lines, citation, not original.opens_to(caller))
        try:
            jpeg = isolation.call(draw, Path(copy.name), page, *arguments, seconds=_DRAWING_SECONDS)
        except isolation.WorkerError as error:
            raise UnsupportedFormatError(f"The page cannot be drawn. {error}") from None
        if jpeg is None:
            raise OriginalNotFoundError(f"The file has no page {page}, or the passage cannot be placed on it.")
        return jpeg

    def _copy(self, file: StoredFile) -> IO[bytes]:
        """Kept for a short while, since a reader pages on. It is deleted once nothing refers to it."""
        if copy := self._copies.get(file.digest):
            return copy
        copy = NamedTemporaryFile(prefix="youju-")  # noqa: SIM115
        copy.writelines(self._files.read(file))
        copy.flush()
        with self._lock:
            self._copies = dict([*self._copies.items(), (file.digest, copy)][-_COPIES:])
        expiry = threading.Timer(_COPY_SECONDS, self._forget, [file.digest])
        expiry.daemon = True
        expiry.start()
        return copy

    def _forget(self, digest: str) -> None:
        with self._lock:
            self._copies.pop(digest, None)


def visible_original(
    originals: Originals, caller: Caller, knowledge: str, source_id: str, page: int | None = None
) -> StoredOriginal:
    original = originals.find([(caller.readable(knowledge), identifier(source_id), page)])[0].original
    if original is None:
        raise OriginalNotFoundError("No original is kept of this source. If it came from a file, ingest that again.")
    if not original.shows_to(caller):
        raise ForbiddenError("The file holds hidden content or credentials that were left out. Only admins may see it.")
    return original
