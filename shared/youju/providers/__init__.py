"""Embedders, rerankers and LLMs, local and hosted. Each is imported only once the settings choose it."""

from typing import TYPE_CHECKING

from youju.settings import Settings

if TYPE_CHECKING:
    from youju.providers.base import Embedder, Reranker


def load_embedder(settings: Settings) -> "Embedder":
    from youju.providers.local.models import DEFAULT_EMBEDDER, LocalEmbedder

    return LocalEmbedder(settings.embedding_model or DEFAULT_EMBEDDER)


def load_reranker(settings: Settings) -> "Reranker | None":
    if settings.rerank_provider == "none":
        return None
    from youju.providers.local.models import DEFAULT_RERANKER, LocalReranker

    return LocalReranker(settings.rerank_model or DEFAULT_RERANKER)
