"""Asks a question the way a user would and, where that goes wrong, finds the first stage that lost it."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from youju.access import LOCAL
from youju.db.catalog import SourceInfo
from youju.errors import KnowledgeNotFoundError
from youju.limits import MAX_TOP_K
from youju_chat.schemas import ChatRequest, ChatResponse, Context, SearchRequest
from youju_cli import terminal
from youju_cli.client.backend import Backend
from youju_cli.evaluation.questions import LabelledQuestion
from youju_cli.evaluation.results import Miss, QuestionResult

USUAL_TOP_K = 5

Place = tuple[str, str]
"""A knowledge base's name and a source's id."""


class Grader:
    def __init__(
        self,
        service: Backend,
        questions: Sequence[LabelledQuestion],
        knowledge: Sequence[str] | None,
        top_k: int | None,
    ) -> None:
        self._service = service
        self._knowledge = list(LOCAL.selection(knowledge)) if knowledge else None
        self._top_k = top_k or USUAL_TOP_K
        # Left to itself, an LLM is shown as many passages as fit.
        self._limit: dict[str, Any] = {"top_k": top_k} if top_k else {}
        bases = [base.name for base in service.knowledge()]
        if missing := [name for name in self._knowledge or () if name not in bases]:
            raise KnowledgeNotFoundError(*missing)
        wanted = {_folded(name) for question in questions for name in question.sources}
        self._named: dict[str, dict[Place, SourceInfo]] = defaultdict(dict)
        for base in bases:
            for source in service.sources(base):
                for name in wanted.intersection(_names_of(source)):
                    self._named[name][base, source.id] = source

    def results(self, answering: Backend, questions: Sequence[LabelledQuestion], label: str) -> list[QuestionResult]:
        """Of some or all of its questions. `answering` has the same data, but may have another gate."""
        results = []
        with terminal.progress_bar(label) as bar:
            for question in questions:
                results.append(self._grade(answering, question))
                bar.show(len(results), len(questions))
        return results

    def _expected(self, question: LabelledQuestion) -> dict[Place, SourceInfo]:
        """What its source names stand for: a whole id or, failing that, the end of one or a title."""
        expected: dict[Place, SourceInfo] = {}
        for name in question.sources:
            named = self._named[_folded(name)]
            exact_in = {base for base, source_id in named if source_id == name}
            expected |= {
                place: source for place, source in named.items() if place[1] == name or place[0] not in exact_in
            }
        return expected

    def _grade(self, answering: Backend, question: LabelledQuestion) -> QuestionResult:
        request = ChatRequest(
            message=question.text, language="auto", explain=True, **self._scope(question), **self._limit
        )
        reply = answering.chat(request, keep=False)
        # A curated answer does not pass the gate, and is given under any threshold.
        gate = reply.explain and reply.explain.gate
        score, threshold = (gate.score, gate.threshold) if gate else (1, 0)
        found, miss = self._judge(question, reply)
        return QuestionResult(question, reply.status == "answered", found, score, threshold, miss, tuple(reply.claims))

    def _judge(self, question: LabelledQuestion, reply: ChatResponse) -> tuple[bool, Miss | None]:
        """Whether an expected source was among the top results, and what went wrong."""
        gate = reply.explain and reply.explain.gate
        standing = f"score {gate.score:.3f}, threshold {gate.threshold:.3f}" if gate else "a curated answer"
        cited = [(reference.knowledge, reference.source_id) for reference in reply.references]
        instead = f"the answer cites {', '.join(dict.fromkeys(source_id for _, source_id in cited))}"
        if not question.sources:
            return False, Miss("passed the gate", f"{standing}; {instead}") if cited else None
        expected = self._expected(question)
        if expected.keys() & cited:
            return True, _wording_miss(question.answers, reply.answer)
        if miss := self._absence(question, expected):
            return False, miss
        if not (rank := self._rank(question, expected, self._top_k)):
            rank = self._rank(question, expected, MAX_TOP_K)
            place = f"ranked {_ordinal(max(rank, self._top_k + 1))}" if rank else f"not in the first {MAX_TOP_K}"
            return False, Miss("ranked too low", f"{place}, and only the top {self._top_k} are sure to be used")
        if gate and gate.status != "answered":
            return True, Miss("stopped by the gate", f"ranked {_ordinal(rank)}; {standing}; {gate.reason}")
        return True, Miss(
            "not cited", f"ranked {_ordinal(rank)}, but {instead if cited else 'the model declined or was not backed'}"
        )

    def _absence(self, question: LabelledQuestion, expected: dict[Place, SourceInfo]) -> Miss | None:
        bases = {base for (base, _), source in expected.items() if source.nodes}
        if not bases:
            failures = (f"{source.id} failed: {source.error}" for source in expected.values() if source.error)
            return Miss("not ingested", next(failures, f"no source is named {' or '.join(question.sources)}"))
        if self._knowledge and bases.isdisjoint(self._knowledge):
            return Miss("base not selected", f"the source is in {', '.join(sorted(bases))}")
        return None

    def _rank(self, question: LabelledQuestion, expected: dict[Place, SourceInfo], top_k: int) -> int | None:
        results = self._service.search(SearchRequest(query=question.text, top_k=top_k, **self._scope(question))).results
        return next((rank for rank, hit in enumerate(results, 1) if (hit.knowledge, hit.source_id) in expected), None)

    def _scope(self, question: LabelledQuestion) -> dict[str, Any]:
        return {"knowledge": self._knowledge, "context": Context(product_id=question.product_id)}


def _wording_miss(wanted: Sequence[str], answer: str) -> Miss | None:
    if not wanted or any(_folded(text) in _folded(answer) for text in wanted):
        return None
    return Miss("answer lacks the expected text", f"{' or '.join(wanted)} is not in: {' '.join(answer.split())}")


def _names_of(source: SourceInfo) -> set[str]:
    """`docs/a.md` is also `a.md`, and the record `faq.json#7` is also `7` and `faq.json`."""
    ids = {source.id, source.id.partition("#")[0]}
    endings = {id_[at + 1 :] for id_ in ids for at, character in enumerate(id_) if character in "/#"}
    return set(map(_folded, {source.title, *ids, *endings}))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _ordinal(number: int) -> str:
    suffix = "th" if 10 <= number % 100 <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
