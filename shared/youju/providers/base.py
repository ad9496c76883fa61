"""The three kinds of model, as the rest of Youju sees them.

Every call respects `Deadline.current()` and reports a vendor's failure as `ProviderUnavailableError`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from llama_index.core.base.embeddings.base import BaseEmbedding
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Prefixes:
    """What the operator has an embedder read before each text. They are never guessed from a model's name."""

    query: str = ""
    passage: str = ""

    def vector_space(self, model: str) -> str:
        """Stored vectors depend on the passages' prefix alone."""
        return f"{model} with the passage prefix {self.passage!r}" if self.passage else model


NO_PREFIXES = Prefixes()


class Embedder(BaseEmbedding):
    """`model_name` identifies the vector space: the store records it and refuses another."""

    max_tokens: int

    # Not marked abstract: LlamaIndex would trace every override, which costs more than counting a text's tokens.
    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """Each text's length in the units of `max_tokens`, which leaves room for special tokens."""
        raise NotImplementedError

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row per text, for any number of texts."""
        raise NotImplementedError

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.embed_passages([text])[0]
        return vector

    def _get_query_embedding(self, query: str) -> list[float]:
        return self.embed_query(query).tolist()  # type: ignore[no-any-return]

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_query_embedding(query)

    def _get_text_embedding(self, text: str) -> list[float]:
        return self._get_text_embeddings([text])[0]

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return self.embed_passages(texts).tolist()  # type: ignore[no-any-return]


class Reranker(ABC):
    model_name: str
    calibrated: bool = False
    """Whether its scores are the logits that the gate was fitted on. Any other reranker's give only an order."""

    @abstractmethod
    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Each passage's relevance on the model's own scale, where higher is better."""
