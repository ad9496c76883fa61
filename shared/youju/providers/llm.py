"""A hosted chat model as a LlamaIndex `LLM`."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseGen,
    LLMMetadata,
)
from llama_index.core.llms.custom import CustomLLM
from pydantic import Field, PrivateAttr

from youju.errors import ProviderUnavailableError
from youju.usage import Usage, estimate_tokens

TokenCount = Annotated[int, Field(ge=0, lt=2**30)]


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    messages: list[tuple[str, str]]
    """Roles and texts. The user speaks first and the roles alternate, as Bedrock and many chat templates demand."""
    max_tokens: int
    temperature: float | None


class ChatApi(Protocol):
    def reply(self, prompt: Prompt, *, stream: bool) -> Generator[str | Usage, None, None]:
        """The answer's text, without reasoning fields, and the usage whenever the provider reports it."""


class ChatModel(CustomLLM):
    """The last response of every call has a `Usage` in `additional_kwargs["usage"]`.

    Calls take the keywords `max_tokens` and `temperature`.
    """

    model: str
    max_tokens: int
    _api: ChatApi = PrivateAttr()

    def __init__(self, api: ChatApi, model: str, max_tokens: int) -> None:
        super().__init__(model=model, max_tokens=max_tokens)
        self._api = api

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(model_name=self.model, is_chat_model=True)

    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        *_, last = self._responses(self._prompt(messages, **kwargs), stream=False)
        return last

    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        return self._responses(self._prompt(messages, **kwargs), stream=True)

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return _as_completion(self.chat([ChatMessage(prompt)], **kwargs))

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        return (_as_completion(response) for response in self.stream_chat([ChatMessage(prompt)], **kwargs))

    def _prompt(
        self, messages: Sequence[ChatMessage], max_tokens: int | None = None, temperature: float | None = None
    ) -> Prompt:
        spoken = [(message.role.value, text) for message in messages if (text := message.content or "").strip()]
        turns: list[tuple[str, str]] = []
        for role, text in spoken:
            if turns and turns[-1][0] == role:
                turns[-1] = (role, f"{turns[-1][1]}\n\n{text}")
            elif role == "user" or (role == "assistant" and turns):
                turns.append((role, text))
        system = "\n\n".join(text for role, text in spoken if role == "system")
        return Prompt(system, turns, max_tokens or self.max_tokens, temperature)

    def _responses(self, prompt: Prompt, *, stream: bool) -> ChatResponseGen:
        text, usage = "", None
        with closing(self._api.reply(prompt, stream=stream)) as parts:
            for part in parts:
                if isinstance(part, Usage):
                    usage = part
                elif delta := part.replace("\0", ""):
                    text += delta
                    yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=delta)
        if not text.strip():
            raise ProviderUnavailableError(
                "The LLM replied with no text. If it is a reasoning model, raise YOUJU_LLM_MAX_TOKENS."
            )
        if usage is None or not usage.total_tokens:
            sent = estimate_tokens(prompt.system) + sum(estimate_tokens(content) for _, content in prompt.messages)
            usage = Usage(sent, estimate_tokens(text), estimated=True)
        yield ChatResponse(message=ChatMessage(text, role="assistant"), delta="", additional_kwargs={"usage": usage})


def _as_completion(response: ChatResponse) -> CompletionResponse:
    text = response.message.content or ""
    return CompletionResponse(text=text, delta=response.delta, additional_kwargs=response.additional_kwargs)
