"""Text that was decoded wrongly before it came here, or that a PDF's fonts misname."""

import re

_GARBLED = re.compile(
    "[\ufffd\x00-\x08\x0e-\x1a\x80-\x9f\ue000-\uf8ff]|锟斤拷|[\xa1-\xff]{5,}|(?:[ä-é][\x80-\xbfŒ-™]{2})+"
)


def is_garbled(text: str) -> bool:
    """Whether much of a text is what a wrong decoding leaves behind."""
    sample = "".join(text[:200_000].replace("\x00", "").split())
    if sum(map(len, _GARBLED.findall(text[:200_000].replace("\x00", "")))) > len(sample) / 8 + 1:
        return True
    han = _han(sample)
    return han >= 8 and _han(sample.encode("gb18030", "ignore").decode("utf-8", "ignore")) > han / 2


def _han(text: str) -> int:
    return len(re.findall("[一-鿿]", text))
