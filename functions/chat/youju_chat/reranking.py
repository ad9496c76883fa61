"""A second opinion on the leading findings, from a model that reads question and passage together."""

from collections.abc import Sequence
from itertools import groupby

from pydantic import InstanceOf

from youju.logs import stage
from youju.providers.base import Reranker
from youju.text.passages import model_text
from youju_chat.findings import Finding, FindingPostprocessor, by_points
from youju_chat.retriever import HybridRetriever
from youju_chat.statements import statements

_POINTS_PER_LOGIT = 0.6
_MIN_DEPTH = 4
_MAX_DEPTH = 10
_MAX_PASSES = 12
_SECOND_LOOK_FINDINGS = 2
# A finding further behind the first than this hardly ever overtakes it.
_REACH_POINTS = 6.0
# In bytes, since a token is three to five of them in Chinese and English alike.
_TOTAL_BYTES = 6400
_TURN_BYTES = 640
_LABEL_BYTES = 200
_QUESTION_BYTES = 400


class Reranking(FindingPostprocessor):
    """Adds the reranker's logit to the points of the contenders. The rest keep their order, behind them."""

    reranker: InstanceOf[Reranker]
    retriever: InstanceOf[HybridRetriever]

    def process(self, findings: list[Finding]) -> list[Finding]:
        if not findings:
            return []
        passages = [_passage(finding) for finding in findings[: _depth(findings)]]
        while len(passages) > _MIN_DEPTH and len("".join(passages).encode()) > _TOTAL_BYTES:
            passages.pop()
        logits = self._score(self.retriever.question.text, passages)
        judged = [
            finding.scored(finding.points + _POINTS_PER_LOGIT * logit, rerank=logit)
            for finding, logit in zip(findings, logits, strict=False)
        ]
        lowest = _POINTS_PER_LOGIT * min(logits)
        return by_points(judged) + [finding.scored(finding.points + lowest) for finding in findings[len(judged) :]]

    def by_sentence(self, judged: Sequence[Finding]) -> list[Finding]:
        """Add the stage `sentence` to the leaders: the best logit of their likeliest sentences, each read alone.

        The reranker underrates a passage in which one sentence answers and the others speak of something else.
        A story or a second question misleads it likewise, so it is asked only the part that the passage fits.
        """
        leaders = [at for at, finding in enumerate(judged) if not finding.rival][:_SECOND_LOOK_FINDINGS]
        sentences = [(at, sentence) for at in leaders for sentence in self._likeliest_sentences(judged[at])]
        del sentences[_MAX_PASSES - len(judged) :]
        asked = {at: self.retriever.asked_of(judged[at]) for at in leaders}
        looked_at = list(judged)
        # One call for each question, since a hosted reranker costs a round trip.
        for question, group in groupby(sentences, key=lambda pair: asked[pair[0]]):
            batch = list(group)
            logits = self._score(question, [_labelled(judged[at].label, sentence) for at, sentence in batch])
            for logit, (at, _) in sorted(zip(logits, batch, strict=True)):
                looked_at[at] = judged[at].scored(judged[at].points, sentence=logit)
        return looked_at

    def _likeliest_sentences(self, finding: Finding) -> list[str]:
        coverage, text = self.retriever.coverage(finding), finding.match.text
        said = [statement.text for statement in statements(text) if statement.kind != "cue"]
        if len(said) < 2 and not self.retriever.question.parts:
            return []
        return said if coverage.is_foreign_to(text) else sorted(said, key=coverage.of, reverse=True)[:2]

    def _score(self, question: str, passages: Sequence[str]) -> list[float]:
        with stage("rerank"):
            return self.reranker.score(_clip(question, _QUESTION_BYTES), passages)


def _depth(findings: Sequence[Finding]) -> int:
    """The clearer the ranking, the fewer passages are worth the reranker's time."""
    within_reach = sum(finding.points > findings[0].points - _REACH_POINTS for finding in findings[:_MAX_DEPTH])
    return max(within_reach, _MIN_DEPTH)


def _passage(finding: Finding) -> str:
    """What the reranker reads: a short turn whole, otherwise the node that matched."""
    text, label = finding.match.text, finding.label
    whole = "\n\n".join(message.content[:_TURN_BYTES] for message in finding.turn)
    if whole and finding.strategy != "message" and len(whole.encode()) < _TURN_BYTES:
        text, label = whole, finding.match.metadata.get("title", "")
    return _labelled(label, text)


def _labelled(label: str, text: str) -> str:
    return model_text(f"{_clip(label, _LABEL_BYTES)}\n{text}" if label else text)


def _clip(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
