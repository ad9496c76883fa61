"""The local embedder and reranker."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from pydantic import PrivateAttr

from youju.errors import SetupError
from youju.providers.base import NO_PREFIXES, Embedder, Prefixes, Reranker, Vectors
from youju.providers.local.cache import DEFAULT_EMBEDDER, DEFAULT_RERANKER, prepared_folder
from youju.providers.local.card import ModelCard
from youju.providers.local.network import Network

_DEFAULT_RERANKERS_FINGERPRINT = "da25246137965d51"

_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda tokens: tokens[0],
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}


def _open(name: str) -> tuple[ModelCard, Network]:
    # The defaults' own ONNX files are float32: four times the size of the conversion, and slower.
    folder = prepared_folder(name, prefer_shipped_graph=name not in (DEFAULT_EMBEDDER, DEFAULT_RERANKER))
    card = ModelCard.read(folder)
    return card, Network(folder, card)


class LocalEmbedder(Embedder):
    _card: ModelCard = PrivateAttr()
    _network: Network = PrivateAttr()

    def __init__(self, name: str = DEFAULT_EMBEDDER, prefixes: Prefixes = NO_PREFIXES) -> None:
        card, network = _open(name)
        if card.is_classifier:
            raise SetupError(f"{name} is a reranker. Set YOUJU_EMBEDDING_MODEL to an embedding model.")
        if card.extra_modules or card.pooling not in _POOLINGS:
            needs = ", ".join(card.extra_modules) or f"{card.pooling} pooling"
            raise SetupError(f"The model {name} needs {needs}, which Youju lacks. Serve it and set the base URL.")
        space = name if prefixes.passage == card.passage_prompt else prefixes.vector_space(name)
        card = replace(
            card,
            query_prompt=prefixes.query or card.query_prompt,
            passage_prompt=prefixes.passage or card.passage_prompt,
        )
        reserved = len(network.tokenizer.encode(card.passage_prompt)[0])
        super().__init__(model_name=space, max_tokens=card.window - reserved)
        self._card, self._network = card, network

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._network.tokenizer.count(texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return np.array(self._network.run([self._card.passage_prompt + text for text in texts], self._pool))

    def embed_query(self, text: str) -> Vectors:
        return self._network.run([self._card.query_prompt + text], self._pool)[0]

    def _pool(self, output: Vectors) -> Vectors:
        vector = _POOLINGS[self._card.pooling](output) if output.ndim == 2 else output
        return vector / np.linalg.norm(vector)


class LocalReranker(Reranker):
    def __init__(self, name: str = DEFAULT_RERANKER) -> None:
        self.model_name = name
        card, self._network = _open(name)
        self.calibrated = card.fingerprint == _DEFAULT_RERANKERS_FINGERPRINT
        if not card.is_classifier:
            raise SetupError(f"{name} does not score pairs of texts. Set YOUJU_RERANK_MODEL to a cross-encoder.")

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        outputs = self._network.run([(query, passage) for passage in passages], lambda logits: logits)
        # A model with two labels scores irrelevant first, then relevant.
        return [float(logits[-1] - logits[:-1].sum()) for logits in outputs]
