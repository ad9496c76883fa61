"""One request's way from question to evidence, as a LlamaIndex retriever and node postprocessors.

question -> candidates by vector and keyword -> fusion -> focus -> reranker -> top k, or the evidence gate
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from pydantic import InstanceOf

from youju.db.catalog import Catalog, StoredMessage
from youju.passages import model_text
from youju.runtime import Runtime
from youju.terms import query_terms
from youju_chat import focus, ranking
from youju_chat.closeness import Closeness
from youju_chat.coverage import Coverage
from youju_chat.evidence import DEFAULT_THRESHOLD, Gate
from youju_chat.inquiry import Candidate, Hit, Inquiry, Verdict
from youju_chat.question import interpret
from youju_chat.ranking import Finding, Place
from youju_chat.recall import page_keys, recall
from youju_chat.results import show

_SHORTLIST = 10
_PREVIEW_CHARS = 80
# In bytes, since a token is three to five of them in Chinese and in English.
_RERANKED_TURN_BYTES = 640
_RERANKED_LABEL_BYTES = 200
_RERANKED_QUESTION_BYTES = 400


class FindingNode(TextNode):
    """Carries a finding through the query engine. `turn` holds a conversation's messages at that place."""

    finding: InstanceOf[Finding]
    turn: InstanceOf[list]  # type: ignore[type-arg]
    strategy: str


def hits(nodes: Sequence[NodeWithScore]) -> list[Hit]:
    return [show(node.finding, node.turn, node.strategy) for node in _carriers(nodes)]  # type: ignore[arg-type]


class Retrieval:
    """With `for_answer`, the gate comes last and lets nothing through unless its verdict is to answer."""

    def __init__(self, runtime: Runtime, inquiry: Inquiry, *, for_answer: bool) -> None:
        self._runtime = runtime
        self._inquiry = inquiry
        self._findings: list[Finding] = []
        self._turns: dict[Place, list[StoredMessage]] = {}
        self.question = interpret(inquiry)
        self.coverage = Coverage("")
        self.sufficient: list[Finding] = []
        self.verdict = Verdict("refused", 0.0, DEFAULT_THRESHOLD, "Nothing was searched.")
        self.retriever: BaseRetriever = _Retriever(lambda: self._nodes(self._retrieve()))
        self.postprocessors: list[BaseNodePostprocessor] = [
            self._stage(self._rerank),
            self._stage(self._gate if for_answer else self._cut),
        ]

    @property
    def query(self) -> str:
        return self.question.text

    @property
    def candidates(self) -> list[Candidate]:
        return [
            Candidate(
                knowledge=finding.place[0],
                source_id=finding.place[1],
                kind=finding.match.metadata["kind"],
                turn_index=finding.match.metadata.get("turn_index"),
                preview=" ".join(finding.match.text.split())[:_PREVIEW_CHARS],
                scores={stage: round(score, 4) for stage, score in {**finding.stages, "final": finding.score}.items()},
            )
            for finding in self._findings
        ]

    def _retrieve(self) -> list[Finding]:
        runtime, inquiry, question = self._runtime, self._inquiry, self.question
        if inquiry.knowledge == ():
            return []
        keys = page_keys(inquiry.context)
        terms = question.terms
        if inquiry.context.product_id:
            # Passages that only mention the product should be among the candidates too.
            terms = dict.fromkeys(query_terms(inquiry.context.product_id), 0.1) | terms
        unresolved = keys and question.points and not question.subject
        embedding = runtime.embedder.embed_query((unresolved and question.asked.strip()) or question.text)
        found = recall(runtime.store, inquiry, embedding, terms)
        findings = ranking.fuse(found.matches, found.statistics, terms, whole_turns=inquiry.strategy != "message")
        self.question = focus.resolve(question, findings, inquiry.context, keys)
        findings = focus.refocus(findings, self.question, inquiry.context, keys)[: max(inquiry.top_k, _SHORTLIST)]
        self._statistics = found.statistics
        self._closeness = Closeness(runtime.embedder, embedding)
        if spoken := [finding.place for finding in findings if finding.match.metadata["kind"] != "chunk"]:
            self._turns = runtime.store.turn_messages(spoken)
        self._findings = findings
        return findings

    def _rerank(self, findings: list[Finding]) -> list[Finding]:
        if findings and (reranker := self._runtime.reranker):
            passages = [self._passage(finding) for finding in findings[: ranking.contenders(findings)]]
            logits = reranker.score(_clip(self.query, _RERANKED_QUESTION_BYTES), passages)
            self._findings = findings = ranking.rerank(findings, logits)
        return findings

    def _passage(self, finding: Finding) -> str:
        """What the reranker reads: a short turn whole, otherwise the node that matched."""
        text, label = finding.match.text, finding.label
        turn = self._turns.get(finding.place, ())
        whole = "\n\n".join(message.content[:_RERANKED_TURN_BYTES] for message in turn)
        if whole and self._inquiry.strategy != "message" and len(whole.encode()) < _RERANKED_TURN_BYTES:
            text, label = whole, finding.match.metadata.get("title", "")
        return model_text(f"{_clip(label, _RERANKED_LABEL_BYTES)}\n{text}" if label else text)

    def _cut(self, findings: list[Finding]) -> list[Finding]:
        return findings[: self._inquiry.top_k]

    def _gate(self, findings: list[Finding]) -> list[Finding]:
        if not findings:
            self.verdict = replace(self.verdict, reason="The selected knowledge bases hold nothing to search.")
            return []
        self.coverage = Coverage(self.question.asked, self._statistics.frequencies, self._statistics.selected)
        gate = Gate(self.question, self.coverage, self._threshold(), self._closeness)
        self._findings = findings = gate.weigh(findings)
        self.verdict = gate.decide(findings)
        if self.verdict.status != "answered":
            return []
        self.sufficient = [finding for finding in findings if gate.passes(finding)]
        background = [finding for finding in findings if not gate.passes(finding) and not finding.rival]
        return self._cut(self.sufficient + background)

    def _threshold(self) -> float:
        threshold = self._runtime.settings.gate_threshold
        if threshold is None:
            threshold = Catalog(self._runtime.database).gate_threshold()
        return DEFAULT_THRESHOLD if threshold is None else threshold

    def _stage(self, step: Callable[[list[Finding]], list[Finding]]) -> BaseNodePostprocessor:
        return _Stage(step=lambda nodes: self._nodes(step([node.finding for node in _carriers(nodes)])))

    def _nodes(self, findings: Sequence[Finding]) -> list[NodeWithScore]:
        return [
            NodeWithScore(
                node=FindingNode(
                    id_=finding.match.id,
                    text=finding.match.text,
                    finding=finding,
                    turn=self._turns.get(finding.place, []),
                    strategy=self._inquiry.strategy,
                ),
                score=finding.score,
            )
            for finding in findings
        ]


class _Retriever(BaseRetriever):
    def __init__(self, search: Callable[[], list[NodeWithScore]]) -> None:
        super().__init__()
        self._search = search

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return self._search()


class _Stage(BaseNodePostprocessor):
    step: Callable[[list[NodeWithScore]], list[NodeWithScore]]

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return self.step(nodes)


def _carriers(nodes: Sequence[NodeWithScore]) -> list[FindingNode]:
    return [scored.node for scored in nodes if isinstance(scored.node, FindingNode)]


def _clip(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
