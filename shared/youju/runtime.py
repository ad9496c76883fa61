"""The parts that a process holds for its whole life. Models load on first use, so that other routes start fast."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from youju import providers
from youju.db.connection import Database
from youju.settings import Settings

if TYPE_CHECKING:
    from youju.db.index.vector_store import YoujuVectorStore
    from youju.providers.base import Embedder, Reranker
    from youju.providers.llm import ChatModel

T = TypeVar("T")


class Runtime:
    def __init__(self, settings: Settings, database: Database, *, embedder: "Embedder | None" = None) -> None:
        self.settings = settings
        self.database = database
        self._parts: dict[str, Any] = {} if embedder is None else {"embedder": embedder}
        self._loading = threading.RLock()

    @property
    def embedder(self) -> "Embedder":
        return self._once("embedder", lambda: providers.load_embedder(self.settings))

    @property
    def reranker(self) -> "Reranker | None":
        return self._once("reranker", lambda: providers.load_reranker(self.settings))

    def llm(self, model: str) -> "ChatModel":
        return self._once(f"llm {model}", lambda: providers.load_llm(self.settings, model))

    @property
    def store(self) -> "YoujuVectorStore":
        from youju.db.index.vector_store import YoujuVectorStore

        return self._once("store", lambda: YoujuVectorStore(self.database, self.embedder.model_name))

    def _once(self, name: str, load: Callable[[], T]) -> T:
        if name not in self._parts:
            with self._loading:
                if name not in self._parts:
                    self._parts[name] = load()
        part: T = self._parts[name]
        return part
