"""The scored passage that goes from the retriever to the answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle

from youju.db.catalog import ConversationMessage
from youju.sources import NodeKind
from youju.text.coverage import Coverage
from youju.text.passages import path_words
from youju_chat.types.query import Query

Place = tuple[str, str, int]
"""A base, a source, and a chunk's position or a turn's index."""

CERTAIN_SCORE = 20.0
"""The score of a passage that was looked up and not ranked."""

LOGIT_WEIGHT = 0.6
"""What one logit of the default reranker adds to a score."""

NOTES = "notes"
"""The key in a node's metadata under which the stages record what they found. No model is shown it."""


class Hit(NodeWithScore):
    """A view of a NodeWithScore that adds no fields, so stock LlamaIndex components can stand between the stages.

    Its score is raw (see retrieval/fusion.py). A stage makes new hits and leaves those that it was given.
    """

    @classmethod
    def all(cls, nodes: Iterable[NodeWithScore]) -> list[Self]:
        return [found if isinstance(found, cls) else cls(node=found.node, score=found.score) for found in nodes]

    def noted(self, score: float | None = None, text: str | None = None, **notes: Any) -> "Hit":
        metadata = self.node.metadata
        update: dict[str, Any] = {"metadata": metadata | {NOTES: metadata.get(NOTES, {}) | notes}}
        node = self.node.model_copy(update=update if text is None else update | {"text": text})
        return Hit(node=node, score=self.score if score is None else score)

    def scored(self, added: float = 0.0, **scores: float) -> "Hit":
        return self.noted(self.raw_score + added, scores={**self.scores, **scores})

    def note(self, name: str, default: Any = None) -> Any:
        return self.node.metadata.get(NOTES, {}).get(name, default)

    @property
    def raw_score(self) -> float:
        return self.score or 0.0

    @property
    def scores(self) -> Mapping[str, float]:
        """Its score at each stage so far."""
        return self.note("scores", {})  # type: ignore[no-any-return]

    @property
    def evidence(self) -> float:
        return self.scores.get("evidence", 0.0)

    @property
    def off_target(self) -> bool:
        """Whether it is about another product or code than the one that is meant."""
        return bool(self.note("off_target"))

    @property
    def messages(self) -> Sequence[ConversationMessage]:
        """Of a match in a conversation, its whole turn."""
        return self.note("messages", ())  # type: ignore[no-any-return]

    @property
    def matches(self) -> Sequence["Hit"]:
        """Of a passage that was widened, the hits in it, the best first."""
        return self.note("matches", [self])  # type: ignore[no-any-return]

    def asked(self, query: QueryBundle) -> str:
        """The question, or the part of it that this hit fits best."""
        return str(self.note("asked", query.query_str))

    def coverage(self, question: str) -> Coverage:
        """A question's words, weighed by their rarity in the bases that this hit was found in."""
        return Coverage(question, self.note("rarity"))

    @property
    def kind(self) -> NodeKind:
        return self.metadata.get("kind", "chunk")  # type: ignore[no-any-return]

    @property
    def source(self) -> tuple[str, str]:
        return self.node.metadata.get("knowledge", ""), self.node.metadata.get("source_id") or self.node_id

    @property
    def place(self) -> Place:
        return place(self.metadata)

    @property
    def title(self) -> str:
        return str(self.metadata.get("title", ""))

    @property
    def section(self) -> str:
        return str(self.metadata.get("section", ""))

    @property
    def path(self) -> str:
        """The names of its file and folders, as words."""
        return path_words(self.metadata)

    @property
    def identity(self) -> str:
        """What its whole source is about."""
        get = self.node.metadata.get
        return f"{get('product_id', '')} {get('sku_id', '')} {get('title', '')} {self.path}"

    @property
    def wording(self) -> str:
        return f"{self.identity}\n{self.section}\n{self.text}"


class Stage(BaseNodePostprocessor):
    """A node postprocessor that is written in terms of Hit and Query."""

    # Not marked abstract, or LlamaIndex would trace each stage twice.
    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        raise NotImplementedError

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return list(self.process(Hit.all(nodes), Query.of(query_bundle))) if nodes else []


def place(metadata: Mapping[str, Any]) -> Place:
    """All the nodes of a turn share a place, and so make one result."""
    position = metadata["turn_index"] if "turn_index" in metadata else metadata.get("position", 0)
    return metadata.get("knowledge", ""), metadata.get("source_id", ""), position


def by_score(hits: Iterable[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.raw_score, hit.place))
