"""What a search of the index hands back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from llama_index.core.schema import TextNode
from llama_index.core.vector_stores.types import VectorStoreQueryResult
from pydantic_core import from_json


@dataclass(frozen=True)
class Match:
    """A node with both its scores."""

    id: str
    text: str
    metadata_json: str
    attributes_json: str
    cosine: float = 0.0
    bm25: float = 0.0

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return from_json(self.metadata_json)  # type: ignore[no-any-return]

    @cached_property
    def node(self) -> TextNode:
        return TextNode(id_=self.id, text=self.text, metadata=self.metadata, **from_json(self.attributes_json))


@dataclass(frozen=True, slots=True)
class Candidates:
    """`idf` and `frequencies` cover every query term and describe the selected bases, whatever else the filter asks.

    `selected` counts the nodes that pass the whole filter. Where it is large, it and `mean_cosine` are estimates.
    """

    matches: list[Match]
    idf: dict[str, float]
    frequencies: dict[str, int]
    selected: int = 0
    mean_cosine: float = 0.0


@dataclass
class HybridResult(VectorStoreQueryResult):
    """`similarities` are the nodes' cosines and `bm25` their keyword scores. The rest is as in Candidates."""

    bm25: list[float] = field(default_factory=list)
    idf: dict[str, float] = field(default_factory=dict)
    frequencies: dict[str, int] = field(default_factory=dict)
    selected: int = 0
    mean_cosine: float = 0.0
