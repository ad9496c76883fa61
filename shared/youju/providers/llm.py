"""A hosted chat model as a LlamaIndex `LLM`."""

from base64 import b64encode
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseGen,
    ImageBlock,
    LLMMetadata,
)
from llama_index.core.llms.custom import CustomLLM
from pydantic import Field, PrivateAttr

from youju.errors import ProviderUnavailableError
from youju.usage import Usage, estimate_tokens

TokenCount = Annotated[int, Field(ge=0, lt=2**30)]
FinishReason = Literal["stop", "length", "content_filter"]

# OpenAI's and Bedrock's codes, and those that compatible servers add. Any other code is a natural end.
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
}


@dataclass(frozen=True, slots=True)
class Picture:
    media_type: str
    base64: str

    @classmethod
    def of(cls, block: ImageBlock) -> "Picture":
        return cls(block.image_mimetype or "image/png", b64encode(block.resolve_image().read()).decode())


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    messages: list[tuple[str, str]]
    """Roles and texts. The user speaks first and the roles alternate, as Bedrock and many chat templates demand."""
    max_tokens: int
    temperature: float | None
    pictures: list[Picture]
    """Shown before the text of the last message."""


@dataclass(frozen=True, slots=True)
class Finish:
    """Why the model stopped, in the provider's own code."""

    code: str


ReplyPart = str | Usage | Finish


class ChatApi(Protocol):
    def reply(self, prompt: Prompt, *, stream: bool) -> Generator[ReplyPart, None, None]:
        """The answer's text, without reasoning fields, and its end and usage whenever the provider reports them."""


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """A request with the operator's fields laid over it, object by object."""
    result = dict(body)
    for name, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(body.get(name), dict)
        result[name] = merged(body[name], value) if both_objects else value
    return result


class ChatModel(CustomLLM):
    """The last response of every call has "usage" and "finish_reason" in its `additional_kwargs`.

    Calls take the keywords `max_tokens` and `temperature`. The last message may hold pictures beside its text.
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
        pictures = [
            Picture.of(block) for last in messages[-1:] for block in last.blocks if isinstance(block, ImageBlock)
        ]
        return Prompt(system, turns, max_tokens or self.max_tokens, temperature, pictures)

    def _responses(self, prompt: Prompt, *, stream: bool) -> ChatResponseGen:
        text, usage = "", None
        finish_reason: FinishReason = "stop"
        with closing(self._api.reply(prompt, stream=stream)) as parts:
            for part in parts:
                if isinstance(part, Usage):
                    usage = part
                elif isinstance(part, Finish):
                    finish_reason = _CUT_SHORT.get(part.code.lower(), finish_reason)
                elif delta := part.replace("\0", ""):
                    text += delta
                    yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=delta)
        # A filter that withholds the whole reply is no outage: trying again would change nothing.
        if not text.strip() and finish_reason != "content_filter":
            raise ProviderUnavailableError(
                "The LLM replied with no text. If it is a reasoning model, raise YOUJU_LLM_MAX_TOKENS."
            )
        if usage is None or not usage.total_tokens:
            sent = estimate_tokens(prompt.system) + sum(estimate_tokens(content) for _, content in prompt.messages)
            usage = Usage(sent, estimate_tokens(text), estimated=True)
        ending = {"usage": usage, "finish_reason": finish_reason}
        yield ChatResponse(message=ChatMessage(text, role="assistant"), delta="", additional_kwargs=ending)


def _as_completion(response: ChatResponse) -> CompletionResponse:
    text = response.message.content or ""
    return CompletionResponse(text=text, delta=response.delta, additional_kwargs=response.additional_kwargs)
