"""From bytes in an unknown encoding to text."""

import io
import re
from typing import IO

from youju_ingest.readers.limits import MAX_TEXT_BYTES

# They fit every encoding, and rows of figures would outvote the Chinese header of a table.
_ASCII_LINES = re.compile(rb"(?m)^[\x01-\x09\x0b-\x7f]*+\n")


def detect(stream: IO[bytes]) -> str | None:
    """Name the encoding of a stream, or None if it is not text. Only an export is longer than what is read here."""
    import chardet

    data = _ASCII_LINES.sub(b"", stream.read(MAX_TEXT_BYTES))
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, encoding_era=era, max_bytes=MAX_TEXT_BYTES, compat_names=False)["encoding"]


def decode(data: bytes, encoding: str) -> str:
    """The text with plain line endings."""
    return re.sub(r"\r\r?\n|\r", "\n", data.decode(encoding).replace("\ufeff", "")).rstrip("\x00\x1a")


def decode_names(names: list[bytes]) -> list[str]:
    """Decode file names that do not state their encoding. Together they tell more than each alone."""
    try:
        return [name.decode() for name in names]
    except UnicodeDecodeError:
        encoding = detect(io.BytesIO(b"\n".join(names) + b"\n")) or "cp437"
        return [name.decode(encoding, "backslashreplace") for name in names]
