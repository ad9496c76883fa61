"""LlamaIndex's synthesizer interface, for one that needs no LLM."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.response.schema import Response, StreamingResponse
from llama_index.core.callbacks import CallbackManager
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from youju_chat.types.hits import Hit
from youju_chat.types.query import Query


class Synthesizer(BaseSynthesizer):
    def __init__(self) -> None:
        # The base constructor is skipped because it takes an LLM and a tokenizer from the global Settings.
        self._callback_manager = CallbackManager()

    @abstractmethod
    def respond(self, query: Query, hits: list[Hit]) -> Response | StreamingResponse: ...

    def synthesize(
        self, query: QueryBundle | str, nodes: list[NodeWithScore], *_: Any, **__: Any
    ) -> Response | StreamingResponse:
        return self.respond(Query.of(query), Hit.all(nodes))

    def get_response(self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any) -> str:
        return str(self.respond(Query(query_str), [Hit(node=TextNode(text=text)) for text in text_chunks]))

    async def aget_response(self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any) -> str:
        return self.get_response(query_str, text_chunks)

    def _get_prompts(self) -> dict[str, Any]:
        return {}

    def _update_prompts(self, prompts_dict: dict[str, Any]) -> None:
        """There are none."""
