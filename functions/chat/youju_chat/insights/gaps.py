"""Putting declined questions into gaps, and closing the gaps that curated answers fill."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from youju.db.insights.curated import CuratedQuestions, NewQuestion
from youju.db.insights.questions import Meaning, QuestionLog
from youju.deadline import Deadline
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju_chat.insights.curated import MATCH
from youju_chat.insights.paraphrases import Wording, probability
from youju_chat.insights.space import Space, unit

if TYPE_CHECKING:
    from youju.providers.base import Vectors

T = TypeVar("T")

# Lower than for an answer: an owner sees a gap's wordings, so a stray one costs less than a gap split in two.
SAME_GAP = 0.25

_JUDGED = 5
_AT_ONCE = 100


def meaning_of(runtime: Runtime, question: str, embedding: "Sequence[float] | Vectors") -> Meaning:
    embedder, asked = runtime.embedder, Wording(question, unit(embedding))
    least = Space.of(embedder, len(asked.vector)).least_near(asked.vector)
    near = QuestionLog(runtime.database).near_gaps(embedder.model_name, asked.vector.tolist(), least, _JUDGED)
    scores = {each.gap: probability(asked, Wording(each.question, unit(each.vector)), embedder) for each in near}
    gap = max((gap for gap in scores if scores[gap] >= SAME_GAP), key=scores.__getitem__, default=None)
    return Meaning(embedder.model_name, asked.vector.tolist(), gap)


def catch_up(runtime: Runtime, seconds: float) -> None:
    """Group the questions that were stored without a vector, and apply new curated answers to the gaps.

    Models load only if there is such work. What `seconds` or an outage leave undone, the next call does.
    """
    log, curated = QuestionLog(runtime.database), CuratedQuestions(runtime.database)
    curated.close_same_wording()
    with contextlib.suppress(YoujuError):
        for question in _for_a_while(log.ungrouped, seconds):
            log.group(question, meaning_of(runtime, question, runtime.embedder.embed_query(question)))
        for new in _for_a_while(curated.unapplied, seconds):
            curated.apply(new.key, _gaps_filled(runtime, curated, new))


def _gaps_filled(runtime: Runtime, curated: CuratedQuestions, new: NewQuestion) -> list[int]:
    known, filled = Wording(new.question, unit(new.vector)), []
    for near in curated.near_gaps(new.key, _JUDGED):
        embedder, asked = runtime.embedder, Wording(near.question, unit(near.vector))
        if asked.vector @ known.vector < Space.of(embedder, len(asked.vector)).least_near(asked.vector):
            break
        if probability(asked, known, embedder, runtime.reranker, new.answer) >= MATCH:
            filled.append(near.gap)
    return filled


def _for_a_while(next_batch: Callable[[int], list[T]], seconds: float) -> Iterator[T]:
    """The clock starts after the first item, which may have to load a model."""
    clock, last = None, None
    while (batch := next_batch(_AT_ONCE)) and batch != last:
        for item in (last := batch):
            yield item
            clock = clock or Deadline(seconds)
            if not clock.remaining():
                return
