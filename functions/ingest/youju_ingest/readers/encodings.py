"""From bytes in an unknown encoding to text, and the recognition of text that is already garbled."""

import codecs
import re
from typing import IO

from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.likelihood import bits

_SAMPLE_BYTES = 2**15
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_BINARY_MARKS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x7fELF", b"7z\xbc\xaf", b"Rar!\x1a")
# Each encoding's handicap in bits, and the most bits a character outside ASCII may take on average.
# Korean and Japanese are here because they also decode as everyday Chinese characters.
_CANDIDATES = {
    "utf-8": (-6, 99),
    "gb18030": (0, 15),
    "cp950": (1, 15),
    "big5hkscs": (2, 15),
    "cp1252": (0, 9),
    "utf-16-le": (6, 15),
    "utf-16-be": (8, 15),
    "euc_kr": (16, 12),
    "euc_jp": (16, 14),
    "cp932": (24, 14),
}
_OTHER_ENCODINGS = ["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8_r"]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_TELLING = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f\x80-\xff]")
_RARE_LETTER = re.compile("[^\\x00-žΆ-ώЁ-ѕא-תء-ي]")
_GARBLED = re.compile(
    "[\ufffd\x00-\x08\x0e-\x1a\x80-\x9f\ue000-\uf8ff]|锟斤拷|[\xa1-\xff]{5,}|(?:[ä-é][\x80-\xbfŒ-™]{2})+"
)


def detect(stream: IO[bytes]) -> str | None:
    """Name the encoding of a stream, or None if it is not text."""
    block = stream.read(_SAMPLE_BYTES)
    if block.startswith(_BINARY_MARKS):
        return None
    for mark, encoding in _MARKS:
        if block.startswith(mark):
            return encoding
    while block and block.isascii() and b"\x00" not in block and (following := stream.read(_SAMPLE_BYTES)):
        block = following
    if not (telling := _TELLING.search(block)):
        return "utf-8"
    start = max(0, telling.start() - 64) // 2 * 2
    return _likeliest(block[start:] + stream.read(start))


def decode(data: bytes, encoding: str) -> str:
    """Return the text with plain line endings, refusing any byte that does not fit the encoding."""
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.end >= len(error.object) and re.search("unexpected end|incomplete|truncated", error.reason):
            raise UnreadableError(
                "The file is truncated: it ends in the middle of a character. Copy it again."
            ) from None
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(
            f"Line {line} is not in the encoding of the rest ({encoding}) and would be garbled. Save the file as UTF-8."
        ) from None
    return (
        _repaired(text)
        .replace("\ufeff", "")
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace("\r", "\n")
        .rstrip("\x00\x1a")
    )


def decode_names(names: list[bytes]) -> list[str]:
    """Decode file names that do not state their encoding. Together they tell more than each alone."""
    try:
        return [name.decode() for name in names]
    except UnicodeDecodeError:
        together = b"\n".join(name for name in names if not name.isascii())[:_SAMPLE_BYTES]
        encoding = min(("gb18030", "cp950", "cp1252", "cp437"), key=lambda one: bits(together.decode(one, "replace")))
        return [name.decode(encoding, "backslashreplace") for name in names]


def is_garbled(text: str) -> bool:
    """Whether much of a text is what a wrong decoding leaves behind."""
    sample = "".join(text[:200_000].replace("\x00", "").split())
    if sum(map(len, _GARBLED.findall(text[:200_000].replace("\x00", "")))) > len(sample) / 8 + 1:
        return True
    han = _han(sample)
    return han >= 8 and _han(sample.encode("gb18030", "ignore").decode("utf-8", "ignore")) > han / 2


def _likeliest(sample: bytes) -> str | None:
    controls = len(_CONTROL.findall(sample))
    if controls <= len(sample) // 50 and _is_surely_utf8(sample):
        return "utf-8"
    # Control bytes mean UTF-16 or a binary, either of which shows at once.
    sample = sample[:1024] if controls > len(sample) / 50 else sample
    texts = {encoding: sample.decode(encoding, "replace") for encoding in _CANDIDATES}
    best = min(texts, key=lambda encoding: bits(texts[encoding]) + _CANDIDATES[encoding][0])
    text = texts[best]
    wide = sum(not character.isascii() for character in text)
    if len(_CONTROL.findall(text.encode())) > max(2, len(text) / 10):
        return None
    if best == "utf-8":
        if text[:-1].count("\ufffd") <= wide / 3:  # The last character may only be cut short.
            return best
    elif bits(text) - bits(text.encode("ascii", "ignore").decode()) <= _CANDIDATES[best][1] * wide + 16:
        return best
    return None if controls else _other_encoding(sample)


def _is_surely_utf8(sample: bytes) -> bool:
    """A few GBK characters can be valid UTF-8 by chance, as 学习 is. They then read as letters that nobody uses."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(sample)
    except UnicodeDecodeError:
        return False
    wide = {character for character in text if not character.isascii()}
    is_whole = text.encode() == sample or len(sample) >= _SAMPLE_BYTES
    return len(wide) > 4 or (is_whole and (max(wide, default="") >= "\u0800" or not _RARE_LETTER.search(text)))


def _other_encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    whole_lines = sample[: sample.rfind(b"\n") + 1] or sample
    match = from_bytes(whole_lines, cp_isolation=_OTHER_ENCODINGS, threshold=0.1).best()
    if match is None or match.coherence < 0.3 or len(_TELLING.findall(sample)) < 60:
        raise UnreadableError("The file's encoding is not recognised, so its text would be garbled. Save it as UTF-8.")
    return match.encoding


def _repaired(text: str) -> str:
    """Undo one round of UTF-8 opened as Windows-1252 and saved again, where nothing was lost by it."""
    if not re.search("[Ââ-éÃï][\x80-\xbfŒ-™]", text):
        return text
    as_bytes = {
        ord(character): code for code in range(128, 160) for character in bytes([code]).decode("cp1252", "ignore")
    }
    try:
        return text.translate(as_bytes).encode("latin-1").decode()
    except UnicodeError:
        return text


def _han(text: str) -> int:
    return len(re.findall("[一-鿿]", text))
