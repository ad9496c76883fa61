"""The evidence gate: answer, ask which topic was meant, or refuse."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import InstanceOf, SkipValidation

from youju.text.terms import normalise
from youju_chat import courtesy, likelihood, quantities
from youju_chat.codes import codes
from youju_chat.findings import Finding, FindingPostprocessor
from youju_chat.inquiry import Verdict
from youju_chat.reranking import Reranking
from youju_chat.retriever import HybridRetriever

DEFAULT_THRESHOLD = 0.5

_EXACT_CODE_EVIDENCE = 0.9
# A short code may be a model's name, which is all through its manual, unless the question calls it a fault.
_TELLING_CODE_CHARS = 6
_FAULT = re.compile(r"错误|报错|故障|代码|显示|提示|\b(?:error|fault|code|shows?|displays?)\b", re.IGNORECASE)
_STATED_QUANTITY_COVERAGE = 0.6
_MISSING_QUANTITY_SHARE = 0.3
_UNRERANKED_DEPTH = 5

# Not tied to the threshold in use, since calibration needs scores that do not depend on it.
_WORTH_A_SECOND_LOOK = 0.1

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
    reranking: InstanceOf[Reranking] | None
    threshold: float
    top_k: int
    weighed: SkipValidation[Sequence[Finding]] = ()
    verdict: InstanceOf[Verdict] | None = None

    @property
    def sufficient(self) -> list[Finding]:
        return [finding for finding in self.weighed if self._passes(finding)]

    def process(self, findings: list[Finding]) -> list[Finding]:
        depth = sum("rerank" in finding.stages for finding in findings) or _UNRERANKED_DEPTH
        judged = [self._weigh(finding) for finding in findings[:depth]]
        leader = next((finding.stages["evidence"] for finding in judged if not finding.rival), 0.0)
        is_promising = leader >= _WORTH_A_SECOND_LOOK or self.retriever.question.parts
        if self.reranking and is_promising and leader < DEFAULT_THRESHOLD:
            looked_at = self.reranking.by_sentence(judged)
            judged = [self._weigh(finding) if "sentence" in finding.stages else finding for finding in looked_at]
        self.weighed = judged + findings[depth:]
        self.verdict = self._decide()
        if self.verdict.status != "answered":
            return []
        background = [finding for finding in self.weighed if not self._passes(finding) and not finding.rival]
        return (self.sufficient + background)[: self.top_k]

    def _weigh(self, finding: Finding) -> Finding:
        """Add the stage `evidence`: from 0 to 1, how likely the finding is to hold the answer."""
        coverage, stages = self.retriever.coverage(finding), finding.stages
        named = any(product.is_in(finding.wording) for product in self.retriever.products)
        stated = quantities.is_stated(self.retriever.question.asked, finding.wording)
        resemblance = likelihood.Resemblance(
            max(coverage.of(finding.wording), _STATED_QUANTITY_COVERAGE if named and stated else 0.0),
            self.retriever.closeness(finding.match.cosine),
            coverage.is_foreign_to(finding.match.text),
        )
        if "rerank" in stages:
            logit = max(stages["rerank"], stages.get("sentence", -math.inf))
            evidence = likelihood.by_reranker(logit, resemblance, words=coverage.length, product_named=named)
        else:
            evidence = likelihood.by_likeness(resemblance, rows=coverage.rows)
        if self._has_exact_code(finding):
            evidence = max(evidence, _EXACT_CODE_EVIDENCE)
        if stated is False:
            evidence *= _MISSING_QUANTITY_SHARE
        return finding.scored(finding.points, coverage=resemblance.coverage, evidence=evidence)

    def _passes(self, finding: Finding) -> bool:
        return not finding.rival and finding.stages.get("evidence", -1.0) >= self.threshold

    def _decide(self) -> Verdict:
        findings, sufficient, question = self.weighed, self.sufficient, self.retriever.question
        best = max((finding.stages.get("evidence", 0.0) for finding in findings if not finding.rival), default=0.0)

        def clarify(reason: str) -> Verdict:
            return Verdict("clarify", best, self.threshold, reason, _topics(findings))

        if not findings:
            return Verdict("refused", best, self.threshold, "The selected knowledge bases hold nothing to search.")
        if not courtesy.stripped(question.typed):
            return replace(clarify("The message is only a greeting or thanks."), only_courtesy=True)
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
            return any(code.is_in(finding.wording) for code in (asked[0], *self.retriever.products))
        title, product, sku = (finding.match.metadata.get(key, "") for key in ("title", "product_id", "sku_id"))
        return any(
            code.is_in(sku) or (code.is_in(finding.match.text) and not code.is_in(title))
            for code in asked
            if (len(code.text) >= _TELLING_CODE_CHARS or _FAULT.search(question.asked)) and not code.is_in(product)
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
