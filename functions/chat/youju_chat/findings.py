"""What passes from stage to stage of retrieval, and how LlamaIndex's query engine carries it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from pydantic import InstanceOf

from youju.db.catalog import StoredMessage
from youju.db.index.candidates import Match
from youju.sources import Strategy

# The points that are reported as a score of one half, and how gently the score rises.
_MIDDLE_POINTS = 4.0
_POINTS_SCALE = 5.0

Place = tuple[str, str, int]
"""A base, a source, and a chunk's position or a turn's index."""


@dataclass(frozen=True, slots=True)
class Finding:
    """A chunk or a turn with its best node. It is ranked by `points`; `stages` holds its score at each stage so far.

    `focus` is above 0 for what the question or its page names. A `rival` is about something else of that kind.
    `strategy` is the search's, or under `hybrid` the one that its conversation was written with.
    """

    place: Place
    match: Match
    points: float
    stages: Mapping[str, float]
    focus: float = 0.0
    rival: bool = False
    turn: Sequence[StoredMessage] = ()
    strategy: Strategy = "hybrid"

    @property
    def score(self) -> float:
        return sigmoid((self.points - _MIDDLE_POINTS) / _POINTS_SCALE)

    @property
    def label(self) -> str:
        metadata = self.match.metadata
        return " > ".join(filter(None, (metadata.get("title"), metadata.get("section"))))

    @property
    def identity(self) -> str:
        """What its whole source is about."""
        return " ".join(self.match.metadata.get(key, "") for key in ("product_id", "sku_id", "title"))

    @property
    def wording(self) -> str:
        return f"{self.identity}\n{self.match.metadata.get('section', '')}\n{self.match.text}"

    def scored(self, points: float, **stages: float) -> "Finding":
        return replace(self, points=points, stages={**self.stages, **stages})


class FindingNode(TextNode):
    finding: InstanceOf[Finding]


class FindingPostprocessor(BaseNodePostprocessor):
    """A postprocessor that works on findings."""

    @abstractmethod
    def process(self, findings: list[Finding]) -> list[Finding]: ...

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return as_nodes(self.process(findings_of(nodes)))


def as_nodes(findings: Iterable[Finding]) -> list[NodeWithScore]:
    return [
        NodeWithScore(node=FindingNode(id_=found.match.id, text=found.match.text, finding=found), score=found.score)
        for found in findings
    ]


def findings_of(nodes: Iterable[NodeWithScore]) -> list[Finding]:
    return [scored.node.finding for scored in nodes if isinstance(scored.node, FindingNode)]


def place(match: Match) -> Place:
    """All the nodes of a turn share a place, and so make one result."""
    metadata = match.metadata
    return metadata["knowledge"], metadata["source_id"], metadata.get("turn_index", metadata.get("position", 0))


def by_points(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (-finding.points, finding.place))


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
