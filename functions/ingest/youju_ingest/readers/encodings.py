"""From bytes in an unknown encoding to text, and the recognition of text that is already garbled."""

import io
import re
from typing import IO

from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.limits import MAX_TEXT_BYTES

# Each further code page would take some short Chinese or Western files for its own.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp1252", "cp932", "cp949"),
)
# ASCII fits every encoding, and at length it would outvote the few Chinese comments of a source file.
_ASCII_STRETCH = re.compile(rb"([\x01-\x7f]{6})[\x01-\x7f]+([\x01-\x7f]{6})")
_GARBLED = re.compile(
    "[\ufffd\x00-\x08\x0e-\x1a\x80-\x9f\ue000-\uf8ff]|锟斤拷|[\xa1-\xff]{5,}|(?:[ä-é][\x80-\xbfŒ-™]{2})+"
)


def detect(stream: IO[bytes]) -> str | None:
    """Name the encoding of a stream, or None if it is not text. Only an export is longer than what is read here."""
    import chardet

    data = _ASCII_STRETCH.sub(rb"\1 \2", stream.read(MAX_TEXT_BYTES))
    return chardet.detect(data, max_bytes=MAX_TEXT_BYTES, include_encodings=_ENCODINGS, compat_names=False)["encoding"]


def decode(data: bytes, encoding: str) -> str:
    """Return the text with plain line endings, refusing any byte that does not fit the encoding."""
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.end >= len(error.object) and re.search("unexpected end|incomplete|truncated", error.reason):
            raise UnreadableError(
                "The file is truncated: it ends in the middle of a character. Copy it again.", "damaged"
            ) from None
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(
            f"Line {line} is not in the encoding of the rest ({encoding}) and is garbled. Save the file as UTF-8.",
            "garbled",
        ) from None
    return re.sub(r"\r\r?\n|\r", "\n", text.replace("\ufeff", "")).rstrip("\x00\x1a")


def decode_names(names: list[bytes]) -> list[str]:
    """Decode file names that do not state their encoding. Together they tell more than each alone."""
    try:
        return [name.decode() for name in names]
    except UnicodeDecodeError:
        encoding = detect(io.BytesIO(b"\n".join(names) + b"\n")) or "cp437"
        return [name.decode(encoding, "backslashreplace") for name in names]


def is_garbled(text: str) -> bool:
    """Whether much of a text is what a wrong decoding leaves behind."""
    sample = "".join(text[:200_000].replace("\x00", "").split())
    if sum(map(len, _GARBLED.findall(text[:200_000].replace("\x00", "")))) > len(sample) / 8 + 1:
        return True
    han = _han(sample)
    return han >= 8 and _han(sample.encode("gb18030", "ignore").decode("utf-8", "ignore")) > han / 2


def _han(text: str) -> int:
    return len(re.findall("[一-鿿]", text))
