"""Putting declined questions into gaps, and closing the gaps that curated answers fill."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from youju.db.insights.curated import CuratedQuestions
from youju.db.insights.questions import Meaning, NearGap, QuestionLog
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju.similarity import closeness, is_same_question, unrelated_cosine

if TYPE_CHECKING:
    from youju.providers.base import Vectors

T = TypeVar("T")

_JUDGED = 5
_AT_ONCE = 100

_catching_up = threading.Lock()


def meaning_of(runtime: Runtime, question: str, embedding: "Sequence[float] | Vectors") -> Meaning:
    model, vector = runtime.embedder.model_name, [float(value) for value in embedding]
    near = QuestionLog(runtime.database).near_gaps(model, vector, _JUDGED)
    return Meaning(model, vector, next(iter(_asking_the_same(runtime, question, vector, near)), None))


def close_filled(runtime: Runtime) -> None:
    """Close the gaps that new curated questions fill."""
    curated = CuratedQuestions(runtime.database)
    curated.close_same_wording()
    for new in _each(curated.unapplied):
        curated.apply(new.key, _asking_the_same(runtime, new.question, new.vector, curated.near_gaps(new.key, _JUDGED)))


def catch_up_in_background(runtime: Runtime) -> None:
    """Group the questions that lack a vector from the present embedder. What an outage leaves, the next call does."""
    log = QuestionLog(runtime.database)

    def work() -> None:
        try:
            with contextlib.suppress(YoujuError):
                for question in _each(log.ungrouped):
                    log.group(question, meaning_of(runtime, question, runtime.embedder.embed_query(question)))
                close_filled(runtime)
        finally:
            _catching_up.release()

    if (log.ungrouped(1) or CuratedQuestions(runtime.database).unapplied(1)) and _catching_up.acquire(blocking=False):
        threading.Thread(target=work, name="gaps", daemon=True).start()


def _asking_the_same(runtime: Runtime, question: str, vector: Sequence[float], near: Sequence[NearGap]) -> list[int]:
    unrelated = unrelated_cosine(runtime.embedder, vector) if near else 0.0
    return [one.gap for one in near if is_same_question(question, one.question, closeness(one.cosine, unrelated))]


def _each(next_batch: Callable[[int], list[T]]) -> Iterator[T]:
    last = None
    while (batch := next_batch(_AT_ONCE)) and batch != last:
        yield from (last := batch)
