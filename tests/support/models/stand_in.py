"""An embedder for tests in which the model does not matter."""

import threading

import numpy as np
from pydantic import Field, PrivateAttr

from tests.support.models.wire import TOKEN, hashed_vector
from youju.providers.base import Embedder


class StandInEmbedder(Embedder):
    """Instant and deterministic. Texts that share words or CJK characters get a higher cosine."""

    model_name: str = "stand-in"
    max_tokens: int = 126
    dimension: int = 384
    embedded: int = Field(0, description="How many passages it has embedded. Queries are not counted.")
    _counting: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def count_tokens(self, texts):
        return [len(TOKEN.findall(text)) for text in texts]

    def embed_passages(self, texts):
        with self._counting:
            self.embedded += len(texts)
        return np.array([self.embed_query(text) for text in texts], dtype=np.float32).reshape(-1, self.dimension)

    def embed_query(self, text):
        return hashed_vector(text, self.dimension)
