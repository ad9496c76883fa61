"""The LlamaIndex query engine behind every search and answer: retriever, postprocessors, synthesizer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from llama_index.core.base.response.schema import StreamingResponse
from llama_index.core.callbacks import CallbackManager
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.types import TokenGen

from youju.runtime import Runtime
from youju.usage import Usage
from youju_chat import extractive
from youju_chat.answer import prompts
from youju_chat.answer.draft import Draft
from youju_chat.answer.generation import Generation
from youju_chat.inquiry import Hit, Inquiry
from youju_chat.retrieval import Retrieval, hits
from youju_chat.schemas import Explanation


class CitingSynthesizer(BaseSynthesizer):
    """Writes into `draft` from the nodes that passed the gate: by the LLM, or without one by quoting them."""

    def __init__(self, inquiry: Inquiry, retrieval: Retrieval, generation: Generation | None, draft: Draft) -> None:
        # The base constructor is skipped because it takes an LLM and a tokenizer from the global Settings.
        self._callback_manager = CallbackManager()
        self._inquiry = inquiry
        self._retrieval = retrieval
        self._generation = generation
        self._draft = draft

    def synthesize(self, query: QueryBundle | str, nodes: list[NodeWithScore], *_: Any, **__: Any) -> StreamingResponse:
        return StreamingResponse(self.get_response(self._inquiry.query, (), evidence=hits(nodes)), nodes)

    def get_response(self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any) -> TokenGen:
        evidence: list[Hit] = response_kwargs["evidence"]
        draft, inquiry = self._draft, self._inquiry
        if not evidence:
            yield from draft.decline(self._retrieval.verdict)
        elif self._generation is None:
            yield from draft.quote(extractive.quote(self._retrieval, evidence), evidence)
        else:
            prompt = prompts.answer_prompt(query_str, evidence, inquiry.history, inquiry.context, draft.language)
            yield from draft.write(self._generation.stream(prompt), evidence)

    async def aget_response(self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any) -> TokenGen:
        return self.get_response(query_str, text_chunks, **response_kwargs)

    def _get_prompts(self) -> dict[str, Any]:
        return {}

    def _update_prompts(self, prompts_dict: dict[str, Any]) -> None:
        """The prompts are fixed: the citation checks depend on their wording."""


class Engine:
    """Serves one request. `model` is None where answers are extractive."""

    def __init__(self, runtime: Runtime, inquiry: Inquiry, model: str | None) -> None:
        self._runtime = runtime
        self._inquiry = replace(inquiry, history=prompts.recent(inquiry.history, runtime.settings.history_tokens))
        self._generation = None if model is None else Generation(runtime.llm(model))
        self._retrieval: Retrieval | None = None
        self._gated = False

    @property
    def usage(self) -> Usage:
        return self._generation.usage if self._generation else Usage()

    def search(self) -> list[Hit]:
        engine = self._assemble(Draft(self._inquiry.query, "en"), for_answer=False)
        return hits(engine.retrieve(QueryBundle(self._inquiry.query)))

    def answer(self, draft: Draft) -> TokenGen:
        response = self._assemble(draft, for_answer=True).query(self._inquiry.query)
        assert isinstance(response, StreamingResponse)
        return response.response_gen

    def chat(self, draft: Draft) -> TokenGen:
        """An answer without retrieval."""
        assert self._generation is not None
        prompt = prompts.plain_prompt(self._inquiry.query, self._inquiry.history, draft.language)
        yield from draft.chat(self._generation.stream(prompt))

    def explanation(self) -> Explanation | None:
        if (retrieval := self._retrieval) is None:
            return None
        gate = retrieval.verdict if self._gated else None
        return Explanation(query=retrieval.query, candidates=retrieval.candidates, gate=gate)

    def _assemble(self, draft: Draft, *, for_answer: bool) -> RetrieverQueryEngine:
        self._retrieval = retrieval = Retrieval(self._runtime, self._standalone(), for_answer=for_answer)
        self._gated = for_answer
        synthesizer = CitingSynthesizer(self._inquiry, retrieval, self._generation, draft)
        return RetrieverQueryEngine(retrieval.retriever, synthesizer, list(retrieval.postprocessors))

    def _standalone(self) -> Inquiry:
        """A follow-up as the LLM rewrites it. Failing that, retrieval resolves it from the history itself."""
        inquiry = self._inquiry
        if self._generation and inquiry.history:
            query = self._generation.standalone_query(inquiry.query, inquiry.history)
            if query is not None:
                return replace(inquiry, query=query, history=())
        return inquiry
