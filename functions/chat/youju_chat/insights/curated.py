"""Finding the curated answer to a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from youju.db.insights.curated import CuratedQuestions
from youju.runtime import Runtime
from youju_chat.insights.paraphrases import Wording, probability
from youju_chat.insights.space import Space, unit

if TYPE_CHECKING:
    from youju.providers.base import Vectors

MATCH = 0.5

_NEAREST = 8
_JUDGED = 3


@dataclass(frozen=True, slots=True)
class CuratedAnswer:
    knowledge: str
    source_id: str
    title: str
    url: str | None
    text: str
    score: float


@dataclass(frozen=True, slots=True)
class Match:
    """`lookalikes` are the bases and ids of curated answers whose questions are near this one, but another."""

    answer: CuratedAnswer | None = None
    lookalikes: frozenset[tuple[str, str]] = frozenset()


class CuratedAnswers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._questions = CuratedQuestions(runtime.database)

    def match(self, query: str, embedding: "Sequence[float] | Vectors", knowledge: Sequence[str] | None) -> Match:
        """No model is called unless a curated question is near. `knowledge` is None for all bases."""
        embedder, asked = self._runtime.embedder, Wording(query, unit(embedding))
        near = self._questions.nearest(embedder, query, asked.vector.tolist(), knowledge, _NEAREST)
        if near and not near[0].same:
            least = Space.of(embedder, len(asked.vector)).least_near(asked.vector)
            near = [each for each in near if each.cosine >= least]
        if not near:
            return Match()
        scores = (
            [1.0]
            if near[0].same
            else [
                probability(
                    asked, Wording(each.question, unit(each.vector)), embedder, self._runtime.reranker, each.answer
                )
                for each in near[:_JUDGED]
            ]
        )
        if (score := max(scores)) < MATCH:
            return Match(lookalikes=frozenset((each.knowledge, each.source_id) for each in near))
        best = near[scores.index(score)]
        return Match(CuratedAnswer(best.knowledge, best.source_id, best.title, best.url, best.answer, score))
