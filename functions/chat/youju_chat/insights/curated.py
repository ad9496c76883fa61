"""Finding the curated answer to a question: the one with the nearest wordings, if it is near enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from youju.db.insights.curated import CuratedQuestions, NearAnswer
from youju.runtime import Runtime
from youju.similarity import closeness, is_lookalike, is_same_question, unrelated_cosine
from youju.text.identifiers import Identifier, identifiers, without

if TYPE_CHECKING:
    from youju.providers.base import Vectors

# Many wordings mark out a topic, and the answer is for whatever falls within it. A few state one question.
_TOPIC_WORDINGS = 5
# For a topic: the mean closeness of its two nearest wordings, plus its lead over the next answer.
_IN_TOPIC = 0.67
_MOST_LEAD = 0.2
# What the next answer scores in a well-stocked base. A lone answer leads by no more than it would there.
_USUAL_RUNNER_UP = 0.5
_NEAREST = 4


@dataclass(frozen=True, slots=True)
class CuratedAnswer:
    """`is_exact` if the question is one of its wordings, but for spaces, letter case and closing punctuation."""

    knowledge: str
    source_id: str
    title: str
    url: str | None
    text: str
    is_exact: bool


@dataclass(frozen=True, slots=True)
class CuratedMatch:
    """`has_candidates` says that there were any answers to choose from."""

    answer: CuratedAnswer | None = None
    has_candidates: bool = True


class CuratedAnswers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._questions = CuratedQuestions(runtime.database)

    def match(
        self,
        query: str,
        embedding: "Sequence[float] | Vectors",
        knowledge: Sequence[str] | None,
        product_id: str | None = None,
    ) -> CuratedMatch:
        """`knowledge` is None for all bases. `product_id` is the page's.

        An answer for one product is given on its page, or away from all product pages to a question that names it.
        """
        named = identifiers(query)
        page = Identifier(product_id) if product_id else None
        if page and page.has_kin_in(query) and not page.is_in(query):
            page, products = None, []
        else:
            products = [page.text] if page else [name.text for name in named]
        near = self._nearest(query, embedding, knowledge, products)
        found = self._chosen(query, embedding, near)
        if not (near and products) or (found and (found.product_id or not any(one.product_id for one in near))):
            return CuratedMatch(_as_answer(found) if found else None, bool(near))
        # The owner may have named the product where the visitor does not, or the other way round.
        if page and not page.is_in(query):
            other = f"{page.text} {query}"
        else:
            other = without([name for name in named if not page or page.is_in(name.text)], query).strip() or query
        vector = self._runtime.embedder.embed_query(other)
        again = self._chosen(other, vector, self._nearest(other, vector, knowledge, products))
        found = again if again and (again.product_id or (page and not found)) else found
        return CuratedMatch(_as_answer(found) if found else None)

    def _nearest(
        self, text: str, vector: "Sequence[float] | Vectors", knowledge: Sequence[str] | None, products: Sequence[str]
    ) -> list[NearAnswer]:
        return self._questions.nearest(self._runtime.embedder, text, [*vector], knowledge, products, _NEAREST)

    def _chosen(self, text: str, vector: "Sequence[float] | Vectors", near: Sequence[NearAnswer]) -> NearAnswer | None:
        """A product's own answer goes before one for all products."""
        unrelated = unrelated_cosine(self._runtime.embedder, vector) if near else 0.0
        return choose(text, [one for one in near if one.product_id], unrelated) or choose(text, near, unrelated)


def choose(question: str, near: Sequence[NearAnswer], unrelated: float) -> NearAnswer | None:
    def nearness(answer: NearAnswer) -> float:
        return closeness(fmean(answer.cosines[: 2 if len(answer.wordings) >= _TOPIC_WORDINGS else 1]), unrelated)

    if not near:
        return None
    best, *others = sorted(near, key=lambda answer: (not answer.is_exact, -nearness(answer)))
    nearest, wordings = best.wordings[0], "\n".join(best.wordings)
    if best.is_exact:
        return best
    if len(best.wordings) < _TOPIC_WORDINGS:
        return best if is_same_question(question, nearest, nearness(best), wordings) else None
    lead = min(nearness(best) - max([_USUAL_RUNNER_UP, *map(nearness, others)]), _MOST_LEAD)
    names_another = any(name.has_kin_in(wordings) and not name.is_in(wordings) for name in identifiers(question))
    fits = nearness(best) + lead >= _IN_TOPIC and not names_another and not is_lookalike(question, nearest, wordings)
    return best if fits else None


def _as_answer(near: NearAnswer) -> CuratedAnswer:
    return CuratedAnswer(near.knowledge, near.source_id, near.title, near.url, near.answer, near.is_exact)
