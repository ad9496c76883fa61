"""What passes between `ChatModel` and a vendor's API, in no vendor's format."""

import json
from base64 import b64encode
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Protocol

from llama_index.core.base.llms.types import ImageBlock
from pydantic import Field

from youju.usage import Usage

TokenCount = Annotated[int, Field(ge=0, lt=2**30)]


@dataclass(frozen=True, slots=True)
class EncodedPicture:
    media_type: str
    base64: str

    @classmethod
    def of(cls, block: ImageBlock) -> "EncodedPicture":
        return cls(block.image_mimetype or "image/png", b64encode(block.resolve_image().read()).decode())


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str

    @property
    def kwargs(self) -> dict[str, Any] | None:
        """None if the arguments are no JSON object."""
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(self.arguments.strip() or "{}"), dict):
                return parsed
        return None


@dataclass(frozen=True, slots=True)
class PromptMessage:
    role: str
    text: str
    pictures: tuple[EncodedPicture, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call that a tool's turn answers."""
    reasoning: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    turns: list[PromptMessage]
    max_tokens: int
    temperature: float | None
    tools: list[dict[str, Any]]
    """Each has a name, a description and parameters."""
    tool_choice: str

    @property
    def has_calls(self) -> bool:
        return any(turn.calls for turn in self.turns)

    @property
    def has_tool_pictures(self) -> bool:
        return any(turn.pictures for turn in self.turns if turn.role == "tool")

    def without_tools(self) -> "Prompt":
        """The results so far become the user's text. Calls do not become the model's, or it would write more."""
        calls = {call.id: f"Result of {call.name} {call.arguments}:\n" for turn in self.turns for call in turn.calls}
        turns = (
            PromptMessage("user", calls.get(turn.call_id, "") + turn.text, turn.pictures)
            if turn.role == "tool"
            else PromptMessage(turn.role, turn.text, turn.pictures)
            for turn in self.turns
        )
        return replace(self, turns=alternating(turns), tools=[])

    def without_tool_pictures(self) -> "Prompt":
        turns = [
            replace(turn, text=f"{turn.text}\n(You cannot see the picture.)", pictures=())
            if turn.role == "tool" and turn.pictures
            else turn
            for turn in self.turns
        ]
        return replace(self, turns=turns)


def alternating(turns: Iterable[PromptMessage]) -> list[PromptMessage]:
    """The user speaks first and nobody twice in a row, as Bedrock and many chat templates demand."""
    result: list[PromptMessage] = []
    for turn in turns:
        if not (turn.text.strip() or turn.pictures or turn.calls or turn.role == "tool"):
            continue
        if result and result[-1].role == turn.role != "tool":
            last = result.pop()
            text = "\n\n".join(filter(None, (last.text, turn.text)))
            result.append(replace(turn, text=text, pictures=last.pictures + turn.pictures))
        elif result or turn.role == "user":
            result.append(turn)
    return result


@dataclass(frozen=True, slots=True)
class Reasoning:
    """Thoughts and their signatures, in the vendor's own form. They must return with the tool calls they led to."""

    fields: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Finish:
    """Why the model stopped, in the provider's own code."""

    code: str


ReplyPart = str | ToolCall | Reasoning | Usage | Finish


class ChatApi(Protocol):
    def reply(self, prompt: Prompt, *, stream: bool) -> Generator[ReplyPart, None, None]:
        """The answer's text as it comes, whole tool calls, and its end and usage whenever the provider reports them."""

    def context_window(self) -> int | None:
        """None if the server does not tell. Raises `OSError` if it could not be asked."""


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """A request with the operator's fields laid over it, object by object."""
    result = dict(body)
    for name, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(body.get(name), dict)
        result[name] = merged(body[name], value) if both_objects else value
    return result
