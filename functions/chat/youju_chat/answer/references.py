"""Hits as they go over the wire: search results, references, related passages and `explain`'s candidates."""

import math
from collections.abc import Sequence
from typing import Any

from youju.sources import Role
from youju.text.coverage import Coverage
from youju.text.sentences import sentences
from youju_chat.answer import turns
from youju_chat.answer.originals import CitedPassage
from youju_chat.schemas import Claim, Reference, Related, SearchResult
from youju_chat.types.hits import Hit
from youju_chat.types.verdict import Candidate

# The raw score that is reported as one half, and how gently the reported one rises.
_MIDDLE_SCORE = 4.0
_SCORE_SCALE = 5.0
SNIPPET_CHARS = 1200
_TELLING_CHARS = 20
_PREVIEW_CHARS = 80


def result(hit: Hit) -> SearchResult:
    return SearchResult(**_fields(hit))


def related(hit: Hit) -> Related:
    return Related(**_fields(hit), snippet=hit.text[:SNIPPET_CHARS])


def cited(hits: Sequence[Hit], answer: str, claims: Sequence[Claim] = ()) -> list[Reference]:
    """`[n]` in the answer cites `hits[n - 1]`."""
    return [
        _reference(index, hit, answer, [claim.quote for claim in claims if claim.quote and index in claim.citations])
        for index, hit in enumerate(hits, 1)
    ]


def _reference(index: int, hit: Hit, answer: str, quotes: Sequence[str]) -> Reference:
    """The snippet is the part of the passage that holds the `quotes`, or else is closest to the answer."""
    fields = _fields(hit)
    if hit.note("sql"):
        return Reference(**fields | {"kind": "table"}, index=index, snippet=hit.text, sql=hit.note("sql"))
    if (snippet := hit.note("snippet")) is not None:
        shape = CitedPassage if hit.note("is_picture") else Reference
        return shape.model_validate(fields | {"index": index, "snippet": snippet, "quotes": ()})
    coverage = Coverage(answer[: 2 * SNIPPET_CHARS])
    sides = filter(None, (fields["ai_message"], fields["user_message"]))
    text = max(sides, key=lambda side: (any(one in side for one in quotes), coverage.of(side)), default=fields["text"])
    if len(text) > SNIPPET_CHARS:
        quoted = (sentence for sentence in sentences(text) if len(sentence) > _TELLING_CHARS and sentence in answer)
        telling = [one for one in quotes if one in text] or [
            next(quoted, "") or max(sentences(text), key=coverage.of, default=text)
        ]
        start, end = min(map(text.find, telling)), max(text.find(one) + len(one) for one in telling)
        # A short way back to the start of the line keeps a list's mark or a table's row whole.
        line = text.rfind("\n", 0, start) + 1
        start = line if start - line < SNIPPET_CHARS // 4 else start
        text = text[start : max(end if quotes else 0, start + SNIPPET_CHARS)]
    return CitedPassage(**fields, index=index, snippet=text, quotes=quotes)


def candidate(hit: Hit) -> Candidate:
    return Candidate(
        *hit.source,
        kind=hit.kind,
        turn_index=hit.metadata.get("turn_index"),
        preview=" ".join(hit.text.split())[:_PREVIEW_CHARS],
        scores={stage: round(score, 4) for stage, score in {**hit.scores, "final": _score(hit)}.items()},
    )


def _fields(hit: Hit) -> dict[str, Any]:
    kind, said = turns.shown(hit)

    def side(role: Role) -> str | None:
        return "\n\n".join(text for message, text in said if message.role == role and kind == "turn") or None

    return {
        **{key: hit.metadata.get(key) for key in ("url", "page", "project", "created_at", "turn_index")},
        "kind": kind,
        "copies": hit.note("copies", []),
        "knowledge": hit.source[0],
        "source_id": hit.source[1],
        "title": hit.title,
        "section": hit.section if kind == "chunk" else "",
        "text": "\n\n".join(text for _, text in said) or hit.text,
        "score": _score(hit),
        "user_message": side("user"),
        "ai_message": side("assistant"),
        "role": said[0][0].role if said and kind == "message" else None,
        "message_ids": [message.id for message, _ in said],
        "passage": "" if kind == "chunk" else hit.text,
    }


def _score(hit: Hit) -> float:
    """From 0 to 1."""
    return (1 + math.tanh((hit.raw_score - _MIDDLE_SCORE) / _SCORE_SCALE / 2)) / 2
