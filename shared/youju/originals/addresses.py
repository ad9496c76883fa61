"""The addresses of originals, pages and pictures, relative to the service."""

import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from youju.db.sources.originals import StoredOriginal

Span = tuple[int, int]

_SPAN = re.compile(r"(\d+)-(\d+)")


@dataclass(frozen=True, slots=True)
class Citation:
    """Where a passage and its cited words stand in the text of a page.

    Its token holds no words, since addresses get into logs. It is signed with the file's digest, which nobody knows
    who lacks the file, so a caller who was shown one passage cannot make the token of another.
    """

    passage: Sequence[Span]
    marks: Sequence[Span]

    @classmethod
    def of(cls, page_text: str, passage: str, quotes: Sequence[str]) -> Self:
        """Without `quotes` that stand in the passage, all of it is marked."""
        spans = locate(page_text, passage, 0)
        quoted = (span for quote in quotes for span in locate(page_text, quote, spans[0][0])) if spans else ()
        marks = {(low, high) for low, high in quoted if any(start <= low and high <= end for start, end in spans)}
        return cls(spans, sorted(marks) or spans)

    @classmethod
    def from_token(cls, token: str, original: StoredOriginal) -> Self | None:
        """None if it is forged, or the file or the page has changed."""
        places, _, signature = token.rpartition(".")
        if not hmac.compare_digest(signature.encode(errors="replace"), _signature(places, original).encode()):
            return None
        return cls(*([(int(start), int(end)) for start, end in _SPAN.findall(part)] for part in places.split(".")))

    def token(self, original: StoredOriginal) -> str:
        places = ".".join("_".join(f"{start}-{end}" for start, end in spans) for spans in (self.passage, self.marks))
        return f"{places}.{_signature(places, original)}"


def original_url(knowledge: str, source_id: str) -> str:
    return _url(knowledge, "originals", source_id)


def page_url(knowledge: str, source_id: str, page: int, token: str | None = None) -> str:
    return f"{_url(knowledge, 'pages', source_id)}?page={page}{f'&cited={token}' if token else ''}"


def picture_url(knowledge: str, digest: str) -> str:
    return _url(knowledge, "pictures", digest)


def _url(knowledge: str, kind: str, name: str) -> str:
    return f"/api/knowledge/{quote(knowledge, safe='')}/{kind}/{quote(name, safe='')}"


def _signature(places: str, original: StoredOriginal) -> str:
    message = f"{places}\n{original.page_text}".encode(errors="replace")
    return hmac.new(original.file.digest.encode(), message, "sha256").hexdigest()[:24]


def locate(text: str, words: str, start: int) -> list[Span]:
    """Where the words stand from `start` on. If not in one piece, as under a repeated header, then by line."""
    words = words.strip()
    spans: list[Span] = []
    for part in filter(None, map(str.strip, [words] if words in text[start:] else words.split("\n"))):
        if (at := text.find(part, start)) >= 0:
            goes_on = spans and not text[start:at].strip()
            spans.append((spans.pop()[0] if goes_on else at, start := at + len(part)))
    return spans
