"""A hosted chat model as a LlamaIndex `FunctionCallingLLM`."""

import asyncio
import json
import logging
import math
import re
import secrets
from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from contextlib import closing
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseAsyncGen,
    CompletionResponseGen,
    ImageBlock,
    LLMMetadata,
    ToolCallBlock,
)
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from pydantic import PrivateAttr

from youju import logs
from youju.deadline import Deadline
from youju.errors import ProviderUnavailableError
from youju.providers.chat import (
    ChatApi,
    EncodedPicture,
    Finish,
    Prompt,
    PromptMessage,
    Reasoning,
    ReplyPart,
    ToolCall,
    alternating,
)
from youju.providers.hosted.service import FilteredError, RejectedError
from youju.usage import Usage, estimate_tokens

if TYPE_CHECKING:
    from llama_index.core.tools import BaseTool

T = TypeVar("T")
FinishReason = Literal["stop", "length", "content_filter"]

ASSUMED_WINDOW = 32_000
_ASK_AGAIN_SECONDS = 30
_ABOUT_TOOLS = re.compile("tool|function", re.IGNORECASE)

# OpenAI's, Bedrock's and Gemini's codes, and those that compatible servers add. Any other code is a natural end.
_CUT_SHORT: dict[str, FinishReason] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "malformed_model_output": "length",
    "insufficient_system_resource": "length",
    "content_filter": "content_filter",
    "content_filtered": "content_filter",
    "guardrail_intervened": "content_filter",
    "sensitive": "content_filter",
    "safety": "content_filter",
    "recitation": "content_filter",
    "prohibited_content": "content_filter",
    "blocklist": "content_filter",
    "spii": "content_filter",
}


class ChatModel(FunctionCallingLLM):
    """The last response of every call has "usage" and "finish_reason" in its `additional_kwargs`.

    Calls take the keywords `max_tokens`, `temperature`, `tools` and `tool_choice` ("auto" or "none"). The last
    response's message holds the tool calls, and is to be sent back as it is.
    """

    model: str
    max_tokens: int
    refuses_tools: bool = False
    refuses_pictures: bool = False
    _api: ChatApi = PrivateAttr()
    _window: int = PrivateAttr()
    _ask_window_at: float = PrivateAttr()

    def __init__(self, api: ChatApi, model: str, max_tokens: int, context_window: int | None = None) -> None:
        super().__init__(model=model, max_tokens=max_tokens)
        self._api = api
        self._window = context_window or ASSUMED_WINDOW
        self._ask_window_at = math.inf if context_window else -math.inf

    @property
    def metadata(self) -> LLMMetadata:
        if monotonic() >= self._ask_window_at:
            try:
                self._window, self._ask_window_at = self._api.context_window() or ASSUMED_WINDOW, math.inf
            except OSError:
                self._ask_window_at = monotonic() + _ASK_AGAIN_SECONDS
        return LLMMetadata(
            model_name=self.model, context_window=self._window, is_chat_model=True, is_function_calling_model=True
        )

    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        *_, last = self._responses(self._prompt(messages, **kwargs), stream=False)
        return last

    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        return self._responses(self._prompt(messages, **kwargs), stream=True)

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return _as_completion(self.chat([ChatMessage(prompt)], **kwargs))

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        return (_as_completion(response) for response in self.stream_chat([ChatMessage(prompt)], **kwargs))

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        return await asyncio.to_thread(self.chat, messages, **kwargs)

    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseAsyncGen:
        return _off_the_loop(self.stream_chat(messages, **kwargs))

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return await asyncio.to_thread(self.complete, prompt, **kwargs)

    async def astream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseAsyncGen:
        return _off_the_loop(self.stream_complete(prompt, **kwargs))

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> list[ToolSelection]:
        calls = _turn(response.message).calls
        if error_on_no_tool_call and not calls:
            raise ValueError("The model called no tool.")
        return [ToolSelection(tool_id=call.id, tool_name=call.name, tool_kwargs=call.kwargs or {}) for call in calls]

    def _prepare_chat_with_tools(
        self,
        tools: Sequence["BaseTool"],
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        verbose: bool = False,
        allow_parallel_tool_calls: bool = False,
        tool_required: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        asked = [ChatMessage(user_msg) if isinstance(user_msg, str) else user_msg] if user_msg else []
        return {"messages": [*(chat_history or ()), *asked], "tools": tools, **kwargs}

    def _prompt(
        self,
        messages: Sequence[ChatMessage],
        max_tokens: int | None = None,
        temperature: float | None = None,
        tools: Sequence["BaseTool"] | None = None,
        tool_choice: str = "auto",
    ) -> Prompt:
        turns = [_turn(message) for message in messages]
        return Prompt(
            "\n\n".join(turn.text for turn in turns if turn.role == "system" and turn.text.strip()),
            alternating(turn for turn in turns if turn.role in ("user", "assistant", "tool")),
            max_tokens or self.max_tokens,
            temperature,
            [tool.metadata.to_openai_tool(skip_length_check=True)["function"] for tool in tools or ()],
            tool_choice,
        )

    def _parts(self, prompt: Prompt, *, stream: bool) -> Generator[ReplyPart, None, None]:
        """The reply to the fullest form of the prompt that the server takes."""
        if self.refuses_pictures:
            prompt = prompt.without_tool_pictures()
        plain = self.refuses_tools or not prompt.tools
        try:
            yield from self._api.reply(prompt.without_tools() if plain else prompt, stream=stream)
        except FilteredError:
            yield Finish("content_filter")
        except RejectedError as error:
            if prompt.has_tool_pictures:
                yield from self._parts(prompt.without_tool_pictures(), stream=stream)
                self.refuses_pictures = True
            elif not plain:
                yield from self._parts(prompt.without_tools(), stream=stream)
                logs.event("tools_refused", logging.WARNING, cause=error.message)
                # A prompt that was too long, or one bad round, says nothing about the next question.
                self.refuses_tools |= not prompt.has_calls and bool(_ABOUT_TOOLS.search(error.detail))
            else:
                raise

    def _responses(self, prompt: Prompt, *, stream: bool, spent: Usage | None = None) -> ChatResponseGen:
        text, usage = "", None
        calls: list[ToolCall] = []
        kept: dict[str, Any] = {}
        finish_reason: FinishReason = "stop"
        with closing(self._parts(prompt, stream=stream)) as parts:
            for part in parts:
                if isinstance(part, Usage):
                    usage = part
                elif isinstance(part, Finish):
                    finish_reason = _CUT_SHORT.get(part.code.partition(":")[0].lower(), finish_reason)
                elif isinstance(part, ToolCall):
                    calls.append(part)
                elif isinstance(part, Reasoning):
                    kept["reasoning"] = part.fields
                elif delta := part.replace("\0", ""):
                    text += delta
                    yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=delta)
        if usage is None or not usage.total_tokens:
            usage = _estimated(prompt, PromptMessage("assistant", text, calls=tuple(calls)))
        usage += spent or Usage()
        if calls and (prompt.tool_choice == "none" or not prompt.tools):
            if prompt.tools and not text.strip():  # Ollama, for one, ignores "none".
                yield from self._responses(prompt.without_tools(), stream=stream, spent=usage)
                return
            calls = []
        # A filter that withholds the whole reply is no outage: trying again would change nothing.
        if not (text.strip() or calls or finish_reason == "content_filter"):
            raise ProviderUnavailableError(
                "The LLM replied with no text. If it is a reasoning model, raise YOUJU_LLM_MAX_TOKENS."
            )
        message = ChatMessage(text, role="assistant", additional_kwargs=kept if calls else {})
        message.blocks += _blocks(calls, taken={call.id for turn in prompt.turns for call in turn.calls})
        ending = {"usage": usage, "finish_reason": finish_reason}
        yield ChatResponse(message=message, delta="", additional_kwargs=ending)


def _turn(message: ChatMessage) -> PromptMessage:
    calls = (
        ToolCall(
            block.tool_call_id or "",
            block.tool_name,
            given if isinstance(given := block.tool_kwargs, str) else json.dumps(given, ensure_ascii=False),
        )
        for block in message.blocks
        if isinstance(block, ToolCallBlock)
    )
    return PromptMessage(
        message.role.value,
        message.content or "",
        tuple(EncodedPicture.of(block) for block in message.blocks if isinstance(block, ImageBlock)),
        tuple(calls),
        message.additional_kwargs.get("tool_call_id", ""),
        message.additional_kwargs.get("reasoning", {}),
    )


def _blocks(calls: Sequence[ToolCall], taken: set[str]) -> Iterator[ToolCallBlock]:
    """Some servers give their calls no ids, or the same one."""
    for call in calls:
        call_id = call.id if call.id and call.id not in taken else f"call_{secrets.token_hex(6)}"
        taken.add(call_id)
        arguments = call.arguments if call.kwargs is None else call.kwargs
        yield ToolCallBlock(tool_call_id=call_id, tool_name=call.name or "unnamed", tool_kwargs=arguments)


def _estimated(prompt: Prompt, reply: PromptMessage) -> Usage:
    def tokens(turn: PromptMessage) -> int:
        return estimate_tokens(turn.text + "".join(call.name + call.arguments for call in turn.calls))

    opening = prompt.system + "".join(json.dumps(tool, ensure_ascii=False) for tool in prompt.tools)
    return Usage(estimate_tokens(opening) + sum(map(tokens, prompt.turns)), tokens(reply), estimated=True)


async def _off_the_loop(responses: Iterator[T]) -> AsyncGenerator[T, None]:
    """Each read waits on a thread. A reader that leaves hangs up."""

    def read() -> T | None:
        with deadline.active():
            return next(responses, None)

    with Deadline.branch() as deadline:
        while (response := await asyncio.to_thread(read)) is not None:
            yield response


def _as_completion(response: ChatResponse) -> CompletionResponse:
    text = response.message.content or ""
    return CompletionResponse(text=text, delta=response.delta, additional_kwargs=response.additional_kwargs)
