"""The parts that a process holds for its whole life. Models load on first use, so that other routes start fast."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from youju import providers
from youju.db.connection import Database
from youju.db.team.connected_llm import ConnectedLLM, LLMStore
from youju.errors import SetupError
from youju.settings import Settings

if TYPE_CHECKING:
    from youju.db.vector_store import YoujuVectorStore
    from youju.providers.base import Embedder, Reranker
    from youju.providers.llm import ChatModel

T = TypeVar("T")


class Runtime:
    def __init__(self, settings: Settings, database: Database, *, embedder: "Embedder | None" = None) -> None:
        self.settings = settings
        self.database = database
        self._parts: dict[str, Any] = {} if embedder is None else {"embedder": embedder}
        self._loading = threading.RLock()
        self._connected: dict[str, ConnectedLLM] = {}

    @property
    def embedder(self) -> "Embedder":
        return self._once("embedder", lambda: providers.load_embedder(self.settings))

    @property
    def reranker(self) -> "Reranker | None":
        return self._once("reranker", lambda: providers.load_reranker(self.settings))

    def models(self) -> tuple[str, ...]:
        """The LLMs that a request may name now, the default first. Empty: answers are quoted."""
        return self.settings.models or self.models_with(LLMStore(self.database).get())

    def models_with(self, connected: ConnectedLLM | None) -> tuple[str, ...]:
        """As `models`, for a caller that has just read the page's LLM along with something else."""
        if self.settings.models or connected is None:
            return self.settings.models
        self._connected[connected.model] = connected
        return (connected.model,)

    def llm(self, model: str) -> "ChatModel":
        """One that `models` named."""
        if llm := self._connected.get(model):
            return self._once(
                repr(llm), lambda: providers.connect_llm(self.settings, llm.base_url, self.key_of(llm), model)
            )
        return self._once(f"llm {model}", lambda: providers.load_llm(self.settings, model))

    def key_of(self, llm: ConnectedLLM) -> str:
        from youju.encryption import decrypt

        if (key := decrypt(self.settings, llm.encrypted_key) if llm.encrypted_key else "") is None:
            raise SetupError("The model's key was stored under another secret key. Enter it again on the Model page.")
        return key

    @property
    def store(self) -> "YoujuVectorStore":
        from youju.db.vector_store import YoujuVectorStore

        return self._once("store", lambda: YoujuVectorStore(self.database, self.embedder.model_name))

    def _once(self, name: str, load: Callable[[], T]) -> T:
        if name not in self._parts:
            with self._loading:
                if name not in self._parts:
                    self._parts[name] = load()
        part: T = self._parts[name]
        return part
