"""One request's way from question to evidence, assembled from a LlamaIndex retriever and node postprocessors."""

from collections.abc import Sequence

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore
from pydantic import SkipValidation

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_chat.evidence import DEFAULT_THRESHOLD, EvidenceGate
from youju_chat.findings import Finding, FindingPostprocessor, findings_of
from youju_chat.inquiry import Candidate, Hit, Inquiry, Verdict
from youju_chat.reranking import Reranking
from youju_chat.results import as_candidate, as_hit
from youju_chat.retriever import HybridRetriever


class TopResults(FindingPostprocessor):
    top_k: int
    weighed: SkipValidation[Sequence[Finding]] = ()

    def process(self, findings: list[Finding]) -> list[Finding]:
        self.weighed = findings
        return findings[: self.top_k]


class Retrieval:
    """With `for_answer` the evidence gate comes last. The properties tell how it went, once the engine has run."""

    def __init__(self, runtime: Runtime, inquiry: Inquiry, *, for_answer: bool) -> None:
        self.retriever = HybridRetriever(runtime.store, runtime.embedder, inquiry)
        reranking = Reranking(reranker=runtime.reranker, retriever=self.retriever) if runtime.reranker else None
        self._last: EvidenceGate | TopResults = (
            EvidenceGate(
                retriever=self.retriever, reranking=reranking, threshold=_threshold(runtime), top_k=inquiry.top_k
            )
            if for_answer
            else TopResults(top_k=inquiry.top_k)
        )
        self.postprocessors: list[BaseNodePostprocessor] = [reranking, self._last] if reranking else [self._last]

    @property
    def query(self) -> str:
        return self.retriever.question.text

    @property
    def candidates(self) -> list[Candidate]:
        return [as_candidate(finding) for finding in self._last.weighed]

    @property
    def verdict(self) -> Verdict:
        assert isinstance(self._last, EvidenceGate) and self._last.verdict
        return self._last.verdict

    @property
    def sufficient(self) -> list[Finding]:
        """The findings that passed the gate on their own. They lead the evidence."""
        assert isinstance(self._last, EvidenceGate)
        return self._last.sufficient


def hits(nodes: Sequence[NodeWithScore]) -> list[Hit]:
    return [as_hit(finding) for finding in findings_of(nodes)]


def _threshold(runtime: Runtime) -> float:
    threshold = runtime.settings.gate_threshold
    if threshold is None:
        threshold = Catalog(runtime.database).gate_threshold()
    return DEFAULT_THRESHOLD if threshold is None else threshold
