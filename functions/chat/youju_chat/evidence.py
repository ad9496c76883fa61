"""The evidence gate: answer, ask which topic was meant, or refuse."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from youju.terms import normalise
from youju_chat.codes import codes
from youju_chat.coverage import Coverage
from youju_chat.inquiry import Verdict
from youju_chat.question import Question
from youju_chat.ranking import Finding, sigmoid

DEFAULT_THRESHOLD = 0.5

_WEIGHED = 5
_CLARIFY_SHARE = 0.4
_MAX_TOPICS = 3
_TOPIC_CHARS = 40
_EXACT_CODE_EVIDENCE = 0.9
# A short code turns up by chance, as X200 does all through its manual.
_TELLING_CODE_CHARS = 6
_LOOK_ALIKE_POINTS = 2.0
_LOOK_ALIKE_PRODUCTS = 4


@dataclass(frozen=True, slots=True)
class Gate:
    """`closeness` puts a cosine on a scale that holds for any embedder; it is asked only where nothing was reranked."""

    question: Question
    coverage: Coverage
    threshold: float
    closeness: Callable[[float], float]

    def weigh(self, findings: Sequence[Finding]) -> list[Finding]:
        """Add the stage `evidence`: from 0 to 1, how likely each of the leading findings is to hold the answer."""
        reranked = any("rerank" in finding.stages for finding in findings)
        return [
            finding.scored(finding.points, **self._signals(finding))
            if ("rerank" in finding.stages if reranked else rank < _WEIGHED)
            else finding
            for rank, finding in enumerate(findings)
        ]

    def passes(self, finding: Finding) -> bool:
        return not finding.rival and finding.stages.get("evidence", -1.0) >= self.threshold

    def decide(self, findings: Sequence[Finding]) -> Verdict:
        best = max((finding.stages.get("evidence", 0.0) for finding in findings if not finding.rival), default=0.0)
        passing = [finding for finding in findings if self.passes(finding)]
        question = self.question

        def clarify(reason: str) -> Verdict:
            return Verdict("clarify", best, self.threshold, reason, _topics(findings))

        if not findings:
            return Verdict("refused", best, self.threshold, "The selected knowledge bases hold nothing to search.")
        if (
            question.is_bare
            and not (question.codes or question.subject)
            and not (passing and self._is_quoted(passing[0]))
        ):
            return clarify("The question names nothing to look for.")
        if passing and self._is_ambiguous(passing):
            return clarify("Several sources fit equally well, and the question does not say which it means.")
        if passing:
            exact = self._has_exact_code(passing[0])
            reason = "A passage holds the exact code." if exact else "The evidence reaches the threshold."
            return Verdict("answered", best, self.threshold, reason)
        if any(finding.stages.get("evidence", 0.0) >= self.threshold for finding in findings):
            return clarify("The passages that fit are about another product or code.")
        if best >= self.threshold * _CLARIFY_SHARE:
            return clarify("The evidence is close to the threshold, but below it.")
        if question.points and not question.subject and len(question.asked.encode()) < 30:
            return clarify("The question points to something that was not named.")
        return Verdict("refused", best, self.threshold, "The evidence is far below the threshold.")

    def _signals(self, finding: Finding) -> dict[str, float]:
        wording = f"{finding.label}\n{finding.match.text}"
        coverage = self.coverage.of(wording)
        if "rerank" in finding.stages:
            evidence = sigmoid(0.6 * finding.stages["rerank"] + 3 * coverage - 1)
        else:
            evidence = sigmoid(8 * (coverage - 0.5))
            if evidence < self.threshold:
                evidence = max(evidence, sigmoid(20 * (self.closeness(finding.match.cosine) - 0.55)))
        if self._has_exact_code(finding):
            evidence = max(evidence, _EXACT_CODE_EVIDENCE)
        return {"coverage": coverage, "evidence": evidence}

    def _has_exact_code(self, finding: Finding) -> bool:
        """A code that the whole source is about, such as its product's, is evidence only if nothing more is asked."""
        asked = codes(self.question.asked)
        if not asked:
            return False
        metadata, text = finding.match.metadata, normalise(finding.match.text)
        about = normalise(" ".join(metadata.get(key, "") for key in ("title", "product_id", "sku_id")))
        if self.question.is_bare:
            return asked[0].is_in(f"{about} {normalise(finding.label)} {text}")
        return any(
            len(code.text) >= _TELLING_CODE_CHARS and code.is_in(text) and not code.is_in(about) for code in asked
        )

    def _is_quoted(self, finding: Finding) -> bool:
        """Common words are a fair question where a source is headed with them, as in an FAQ."""
        typed = self.question.typed.rstrip("?!.。 ").casefold()
        return len(typed.encode()) > 12 and typed in normalise(f"{finding.label}\n{finding.match.text}").casefold()

    def _is_ambiguous(self, passing: Sequence[Finding]) -> bool:
        first = passing[0]
        if first.focus:
            return False
        tied = [finding for finding in passing if first.points - finding.points < _LOOK_ALIKE_POINTS]
        products = {finding.match.metadata.get("product_id") for finding in tied} - {None}
        unresolved = self.question.points and not self.question.subject
        return len(products) >= (2 if unresolved else _LOOK_ALIKE_PRODUCTS)


def _topics(findings: Sequence[Finding]) -> tuple[str, ...]:
    """The nearest titles, or the nearest sections where all is from one source."""
    nearest = [finding.match for finding in findings]
    one_source = len({finding.place[:2] for finding in findings}) == 1
    names = (
        (one_source and match.metadata.get("section")) or match.metadata.get("title") or match.metadata["source_id"]
        for match in nearest
    )
    return tuple(dict.fromkeys(" ".join(name.split())[:_TOPIC_CHARS] for name in names))[:_MAX_TOPICS]
