"""A request's calls to its LLM: their text without reasoning, and the tokens and the time that they cost."""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Literal

from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.tools import FunctionTool
from llama_index.core.types import TokenGen

from youju import logs
from youju.deadline import Deadline
from youju.errors import CancelledError, ProviderUnavailableError
from youju.providers.llm import ChatModel
from youju.text.names import storable
from youju.usage import Usage, estimate_tokens
from youju_chat.answer.reasoning import ReasoningFilter, Restart
from youju_chat.schemas import FinishReason

# How many of a model's tokens one estimated token is taken for, until a call has told, and at most.
_LEAST_SCALE, _MOST_SCALE = 1.15, 2.0


class EmptyReplyError(ProviderUnavailableError):
    def __init__(self) -> None:
        super().__init__(
            "The model's reply held no answer. If it spent its tokens on reasoning, raise YOUJU_LLM_MAX_TOKENS."
        )


class Generation:
    """`usage` is the sum over all calls. `message`, `finish_reason` and `last_usage` are of the latest."""

    def __init__(self, llm: ChatModel) -> None:
        self._llm = llm
        self._scale = _LEAST_SCALE
        self.usage = self.last_usage = Usage()
        self.message = ChatMessage(role="assistant")
        self.finish_reason: FinishReason = "stop"
        self.slowest_seconds = 0.0

    @property
    def calls(self) -> list[ToolCallBlock]:
        return [block for block in self.message.blocks if isinstance(block, ToolCallBlock)]

    @property
    def takes_pictures(self) -> bool:
        return not self._llm.refuses_pictures

    @property
    def prompt_tokens(self) -> int:
        """The longest prompt, by `size`, that leaves room in the window for a reply. Some servers keep none."""
        return int((self._window - self._least_reply) / self._scale)

    def stream(
        self,
        prompt: Sequence[ChatMessage],
        tools: Sequence[FunctionTool] = (),
        tool_choice: Literal["auto", "none"] = "auto",
    ) -> TokenGen:
        """The reply as it is made. A call that breaks off is counted by estimate, since it was billed all the same."""
        reasoning, received, reported, abandoned = ReasoningFilter(), [], None, False
        self.finish_reason, asked, started = "stop", size(prompt, tools), time.monotonic()
        longest = min(self._llm.max_tokens, max(self._window - int(asked * _MOST_SCALE), self._least_reply))
        Deadline.current().raise_if_cancelled()
        try:
            chunks = self._llm.stream_chat(prompt, tools=tools, tool_choice=tool_choice, max_tokens=longest)
            with logs.stage("llm"), closing(chunks):
                for chunk in chunks:
                    self.message = chunk.message
                    reported = chunk.additional_kwargs.get("usage", reported)
                    self.finish_reason = chunk.additional_kwargs.get("finish_reason") or self.finish_reason
                    if chunk.delta:
                        received.append(chunk.delta)
                        Deadline.current().raise_if_cancelled()
                        yield from reasoning.feed(storable(chunk.delta))
            yield from reasoning.feed("", final=True)
        except CancelledError:
            abandoned = True
            raise
        finally:
            if reported is None and (received or abandoned):
                reported = Usage(asked, estimate_tokens("".join(received)), estimated=True)
            self.last_usage = reported or Usage()
            self.usage += self.last_usage
            self._scale = min(max(self._scale, 1.05 * self.last_usage.prompt_tokens / max(asked, 1)), _MOST_SCALE)
            self.slowest_seconds = max(self.slowest_seconds, time.monotonic() - started)

    def complete(self, prompt: Sequence[ChatMessage]) -> str:
        text = ""
        for piece in self.stream(prompt):
            text = "" if isinstance(piece, Restart) else text + piece
        return text

    @cached_property
    def _window(self) -> int:
        return self._llm.metadata.context_window

    @property
    def _least_reply(self) -> int:
        return min(self._llm.max_tokens, self._window // 4)


def size(prompt: Sequence[ChatMessage], tools: Sequence[FunctionTool] = ()) -> int:
    """A prompt's tokens, by estimate."""
    calls = (str(block.tool_kwargs) for one in prompt for block in one.blocks if isinstance(block, ToolCallBlock))
    offers = (f"{tool.metadata.description} {tool.metadata.get_parameters_dict()}" for tool in tools)
    return sum(map(estimate_tokens, (*(message.content or "" for message in prompt), *calls, *offers)))
