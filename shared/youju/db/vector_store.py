"""The vector store's public import path."""

from youju.db.index.vector_store import DEFAULT_KNOWLEDGE, YoujuVectorStore

__all__ = ["DEFAULT_KNOWLEDGE", "YoujuVectorStore"]
