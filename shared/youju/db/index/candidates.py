"""What a search of the index hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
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


class HybridResult(VectorStoreQueryResult):
    """`similarities` are the nodes' cosines. `found` has all else. A node is made only when it is read."""

    def __init__(self, found: Candidates) -> None:
        matches = found.matches
        super().__init__(_Nodes(matches), [match.cosine for match in matches], [match.id for match in matches])
        self.found = found


class _Nodes(Sequence[TextNode]):
    def __init__(self, matches: list[Match]) -> None:
        self._matches = matches

    def __len__(self) -> int:
        return len(self._matches)

    def __getitem__(self, at: Any) -> Any:
        return _Nodes(self._matches[at]) if isinstance(at, slice) else self._matches[at].node
