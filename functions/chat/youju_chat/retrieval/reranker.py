"""A second opinion on the leading hits, from a model that reads question and passage together."""

from collections.abc import Sequence

from pydantic import InstanceOf

from youju.errors import ProviderUnavailableError
from youju.logs import stage
from youju.providers.base import Reranker
from youju.text.passages import model_text
from youju_chat.types.hits import LOGIT_WEIGHT, Hit, Stage, by_score
from youju_chat.types.query import Query

# Between the first and the last, where only a reranker's order is used.
_ORDER_WEIGHT = 4.0
_MIN_DEPTH, _USUAL_DEPTH, _MAX_DEPTH = 4, 8, 12
_BEYOND_TOP_K = 3
# At the usual depth, a hit further behind the first than this hardly ever overtakes it.
_REACH_MARGIN = 5.0
# In bytes, since a token is three to five of them in Chinese and English alike.
_TOTAL_BYTES = 6400
_TURN_BYTES = 640
_LABEL_BYTES = 200
_QUESTION_BYTES = 400


class Rerank(Stage):
    """Adds the reranker's opinion to the scores of the contenders. The rest keep their order, behind them.

    Only the default model's scores are known to be logits. Providers have scales of their own, so of any other model
    only the order counts. If the reranker fails, the ranking stands and the hits say why.
    """

    reranker: InstanceOf[Reranker]

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        passages = [_passage(hit) for hit in hits[: _depth(hits, query)]]
        while len(passages) > _MIN_DEPTH and len("".join(passages).encode()) > _TOTAL_BYTES:
            passages.pop()
        try:
            scores = self._score([hit.asked(query) for hit in hits[: len(passages)]], passages, query)
        except ProviderUnavailableError as error:
            return [hit.noted(warning=f"Ranked without the reranker. {error.message}") for hit in hits]
        if self.reranker.calibrated:
            gains = [LOGIT_WEIGHT * score for score in scores]
        else:
            gains = [_ORDER_WEIGHT * (sum(score > other for other in scores) / len(scores) - 0.5) for score in scores]
        judged = [
            hit.scored(gain, rerank=score).noted(calibrated=self.reranker.calibrated)
            for hit, gain, score in zip(hits, gains, scores, strict=False)
        ]
        return by_score([*judged, *(hit.scored(min(gains)) for hit in hits[len(judged) :])])

    def _score(self, questions: Sequence[str], passages: Sequence[str], query: Query) -> list[float]:
        """A hosted reranker costs a round trip and may be throttled, so it gets the whole question in one call."""
        if not self.reranker.calibrated:
            questions = [query.query_str] * len(passages)
        scores: dict[int, float] = {}
        with stage("rerank"):
            for question in dict.fromkeys(questions):
                own = [at for at, asked in enumerate(questions) if asked == question]
                found = self.reranker.score(_clip(question, _QUESTION_BYTES), [passages[at] for at in own])
                scores.update(zip(own, found, strict=True))
        return [scores[at] for at in range(len(passages))]


def _depth(hits: Sequence[Hit], query: Query) -> int:
    """The clearer the ranking, the fewer passages are worth the reranker's time."""
    if query.parts:
        return _MAX_DEPTH
    most = min(max(query.top_k + _BEYOND_TOP_K, _USUAL_DEPTH), _MAX_DEPTH)
    reach = _REACH_MARGIN * most / _USUAL_DEPTH
    return max(sum(hit.raw_score > hits[0].raw_score - reach for hit in hits[:most]), _MIN_DEPTH)


def _passage(hit: Hit) -> str:
    """What the reranker reads: a short turn whole, otherwise the node that matched."""
    text, names = hit.text, [hit.path, hit.title, hit.section]
    whole = "\n\n".join(message.content[:_TURN_BYTES] for message in hit.messages)
    if whole and hit.note("strategy") != "message" and len(whole.encode()) < _TURN_BYTES:
        text, names = whole, [hit.title]
    label = _clip(" > ".join(filter(None, names)), _LABEL_BYTES)
    return model_text(f"{label}\n{text}" if label else text)


def _clip(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
