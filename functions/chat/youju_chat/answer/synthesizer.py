"""LlamaIndex's synthesizer interface, and the synthesizer that has an LLM write."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.response.schema import Response, StreamingResponse
from llama_index.core.callbacks import CallbackManager
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from youju_chat.answer import prompts
from youju_chat.answer.generation import Generation
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query
from youju_chat.types.question import Language, Question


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
        """The prompts are fixed: the citation checks depend on their wording."""


class LlmSynthesizer(Synthesizer):
    """Streams the model's own words, in which [n] is the nth of `source_nodes`."""

    def __init__(self, generation: Generation, question: Question, language: Language) -> None:
        super().__init__()
        self._generation = generation
        self._question = question
        self._language = language

    def respond(self, query: Query, hits: list[Hit]) -> StreamingResponse:
        prompt = prompts.answer_prompt(self._question, hits, self._language, overview=query.overview)
        return StreamingResponse(self._generation.stream(prompt), [*hits])
