"""The evidence gate: answer, ask which topic was meant, or refuse."""

import math
from collections.abc import Sequence

from pydantic import InstanceOf, SkipValidation

from youju.terms import normalise
from youju_chat.codes import codes
from youju_chat.coverage import Coverage
from youju_chat.findings import Finding, FindingPostprocessor, sigmoid
from youju_chat.inquiry import Verdict
from youju_chat.retriever import HybridRetriever

DEFAULT_THRESHOLD = 0.5

# Evidence is the sigmoid of a weighted sum, shifted so that one threshold serves with a reranker and without.
_COVERAGE_LOGITS, _ENOUGH_LOGITS, _LOGIT_SLOPE = 4.0, 1.1, 0.6
_CLOSENESS_COVERAGE, _ENOUGH_COVERAGE, _COVERAGE_SLOPE = 0.5, 0.76, 7.0
# A question and a passage in different languages share no words, which says nothing either way.
_UNKNOWN_COVERAGE = 0.5
# A weak embedder must not outvote the words.
_LEAST_CLOSENESS = 0.3
# The fewer the passages, the less likely is a match by chance, and the more likely a word that none happens to use.
_SMALL_BASE_COVERAGE, _SMALL_BASE_PASSAGES = 0.2, 200
_EXACT_CODE_EVIDENCE = 0.9
# A short code turns up by chance, as X200 does all through its manual.
_TELLING_CODE_CHARS = 6
_UNRERANKED_DEPTH = 5

_CLARIFY_SHARE = 0.4
_LOOK_ALIKE_POINTS = 2.0
_LOOK_ALIKE_PRODUCTS = 4
_SHORT_QUESTION_BYTES = 30
_QUOTED_QUESTION_BYTES = 13
_MAX_TOPICS = 3
_TOPIC_CHARS = 40


class EvidenceGate(FindingPostprocessor):
    """Lets nothing through unless its `verdict` is to answer. Then the `sufficient` findings come first."""

    retriever: InstanceOf[HybridRetriever]
    threshold: float
    top_k: int
    weighed: SkipValidation[Sequence[Finding]] = ()
    verdict: InstanceOf[Verdict] | None = None

    @property
    def sufficient(self) -> list[Finding]:
        return [finding for finding in self.weighed if self._passes(finding)]

    def process(self, findings: list[Finding]) -> list[Finding]:
        depth = sum("rerank" in finding.stages for finding in findings) or _UNRERANKED_DEPTH
        coverage = self.retriever.coverage
        self.weighed = [self._weigh(finding, coverage) for finding in findings[:depth]] + findings[depth:]
        self.verdict = self._decide()
        if self.verdict.status != "answered":
            return []
        background = [finding for finding in self.weighed if not self._passes(finding) and not finding.rival]
        return (self.sufficient + background)[: self.top_k]

    def _weigh(self, finding: Finding, coverage: Coverage) -> Finding:
        """Add the stage `evidence`: from 0 to 1, how likely the finding is to hold the answer."""
        covered = coverage.of(finding.wording)
        if coverage.is_foreign_to(finding.match.text):
            covered = max(covered, _UNKNOWN_COVERAGE)
            least_closeness = allowance = 0.0
        else:
            smallness = max(0.0, 1 - math.log(max(coverage.rows, 1), _SMALL_BASE_PASSAGES))
            least_closeness, allowance = _LEAST_CLOSENESS, _SMALL_BASE_COVERAGE * smallness
        if "rerank" in finding.stages:
            evidence = sigmoid(_LOGIT_SLOPE * (finding.stages["rerank"] + _COVERAGE_LOGITS * covered - _ENOUGH_LOGITS))
        else:
            closeness = max(self.retriever.closeness(finding.match.cosine), least_closeness)
            surplus = covered + _CLOSENESS_COVERAGE * closeness + allowance - _ENOUGH_COVERAGE
            evidence = sigmoid(_COVERAGE_SLOPE * surplus)
        if self._has_exact_code(finding):
            evidence = max(evidence, _EXACT_CODE_EVIDENCE)
        return finding.scored(finding.points, coverage=covered, evidence=evidence)

    def _passes(self, finding: Finding) -> bool:
        return not finding.rival and finding.stages.get("evidence", -1.0) >= self.threshold

    def _decide(self) -> Verdict:
        findings, sufficient, question = self.weighed, self.sufficient, self.retriever.question
        best = max((finding.stages.get("evidence", 0.0) for finding in findings if not finding.rival), default=0.0)

        def clarify(reason: str) -> Verdict:
            return Verdict("clarify", best, self.threshold, reason, _topics(findings))

        if not findings:
            return Verdict("refused", best, self.threshold, "The selected knowledge bases hold nothing to search.")
        if question.is_bare and not (question.codes or question.subject or any(map(self._is_quoted, sufficient))):
            return clarify("The question names nothing to look for.")
        if sufficient and self._is_ambiguous(sufficient):
            return clarify("Several products fit equally well, and the question does not say which it means.")
        if sufficient:
            exact = self._has_exact_code(sufficient[0])
            reason = "A passage holds the exact code." if exact else "The evidence reaches the threshold."
            return Verdict("answered", best, self.threshold, reason)
        if any(finding.stages.get("evidence", -1.0) >= self.threshold for finding in findings):
            return clarify("The passages that fit are about another product or code.")
        if best >= self.threshold * _CLARIFY_SHARE:
            return clarify("The evidence is close to the threshold, but below it.")
        if question.points and not question.subject and len(question.asked.encode()) < _SHORT_QUESTION_BYTES:
            return clarify("The question points to something that was not named.")
        return Verdict("refused", best, self.threshold, "The evidence is far below the threshold.")

    def _has_exact_code(self, finding: Finding) -> bool:
        """A code that the whole source is about, such as its product's, is evidence only if nothing more is asked."""
        question = self.retriever.question
        asked = codes(question.asked)
        if asked and question.is_bare:
            return asked[0].is_in(finding.wording)
        title, product, sku = (finding.match.metadata.get(key, "") for key in ("title", "product_id", "sku_id"))
        return any(
            code.is_in(sku) or (code.is_in(finding.match.text) and not code.is_in(title))
            for code in asked
            if len(code.text) >= _TELLING_CODE_CHARS and not code.is_in(product)
        )

    def _is_quoted(self, finding: Finding) -> bool:
        """Common words are a fair question where a source has them just so, as an FAQ may."""
        typed = self.retriever.question.typed.rstrip("?!.。 ").casefold()
        return len(typed.encode()) >= _QUOTED_QUESTION_BYTES and typed in normalise(finding.wording).casefold()

    def _is_ambiguous(self, sufficient: Sequence[Finding]) -> bool:
        first, question = sufficient[0], self.retriever.question
        tied = (finding for finding in sufficient if first.points - finding.points < _LOOK_ALIKE_POINTS)
        products = {finding.match.metadata.get("product_id") for finding in tied} - {None}
        unresolved = question.points and not question.subject
        return not first.focus and len(products) >= (2 if unresolved else _LOOK_ALIKE_PRODUCTS)


def _topics(findings: Sequence[Finding]) -> tuple[str, ...]:
    """The nearest titles, or the nearest sections where all is from one source."""
    one_source = len({finding.place[:2] for finding in findings}) == 1
    names = (
        (one_source and metadata.get("section")) or metadata.get("title") or metadata["source_id"]
        for metadata in (finding.match.metadata for finding in findings)
    )
    return tuple(dict.fromkeys(" ".join(name.split())[:_TOPIC_CHARS] for name in names))[:_MAX_TOPICS]
