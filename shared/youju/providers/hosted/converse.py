"""Amazon Bedrock's Converse and ConverseStream."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from botocore.eventstream import EventStreamBuffer, ParserError
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from youju.providers.chat import Finish, Prompt, PromptMessage, Reasoning, ReplyPart, TokenCount, ToolCall, merged
from youju.providers.hosted.bedrock import BedrockServer, model_path
from youju.providers.hosted.service import NonsenseError, ReportedError, Service
from youju.usage import Usage


class _ToolUse(BaseModel):
    id: str = Field("", alias="toolUseId")
    name: str = ""
    input: Any = ""


class _Thought(BaseModel):
    text: str = Field("", validation_alias=AliasChoices("text", AliasPath("reasoningText", "text")))
    signature: str = Field("", validation_alias=AliasChoices("signature", AliasPath("reasoningText", "signature")))
    redacted: str = Field("", alias="redactedContent")


class _Block(BaseModel):
    """A block of content, or a piece of one."""

    text: str = ""
    tool_use: _ToolUse | None = Field(None, alias="toolUse")
    thought: _Thought | None = Field(None, alias="reasoningContent")


class _ConverseUsage(BaseModel):
    prompt: TokenCount = Field(alias="inputTokens")
    completion: TokenCount = Field(alias="outputTokens")


class _Ending(BaseModel):
    stop_reason: str = Field("", alias="stopReason")
    usage: _ConverseUsage | None = None

    def parts(self) -> Iterator[ReplyPart]:
        if self.stop_reason:
            yield Finish(self.stop_reason)
        if self.usage:
            yield Usage(self.usage.prompt, self.usage.completion)


class _Event(_Ending):
    index: int = Field(0, alias="contentBlockIndex")
    piece: _Block = Field(_Block(), validation_alias=AliasChoices("delta", "start"))


class _Answer(_Ending):
    content: list[_Block] = Field(validation_alias=AliasPath("output", "message", "content"))


class BedrockChat:
    def __init__(self, model: str, patience: float, extra_body: Mapping[str, Any]) -> None:
        self._service = Service("LLM provider", BedrockServer("LLM", "bedrock-runtime"), patience)
        self._model = model
        self._extra_body = extra_body

    def reply(self, prompt: Prompt, *, stream: bool) -> Generator[ReplyPart, None, None]:
        if prompt.tool_choice == "none":  # Converse has no such choice, and takes past calls only beside the tools.
            prompt = prompt.without_tools()
        sides = groupby(prompt.turns, lambda turn: "assistant" if turn.role == "assistant" else "user")
        messages = [
            {"role": role, "content": [block for turn in turns for block in _content(turn)]} for role, turns in sides
        ]
        body: dict[str, Any] = {"inferenceConfig": {"maxTokens": prompt.max_tokens}}
        if prompt.system:
            body["system"] = [{"text": prompt.system}]
        if prompt.temperature is not None:
            body["inferenceConfig"]["temperature"] = prompt.temperature
        if prompt.tools:
            body["toolConfig"] = {"tools": [{"toolSpec": _specification(**tool)} for tool in prompt.tools]}
        body = merged(body, self._extra_body) | {"messages": messages}
        operation, parse = ("converse-stream", _read_events) if stream else ("converse", _read_answer)
        return self._service.stream(model_path(self._model, operation), body, parse)

    def context_window(self) -> None:
        """Bedrock does not tell."""


def _specification(name: str, description: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": name, "description": description or name, "inputSchema": {"json": parameters}}


def _content(turn: PromptMessage) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = [
        {"image": {"format": picture.media_type.removeprefix("image/"), "source": {"bytes": picture.base64}}}
        for picture in turn.pictures
    ]
    if turn.text.strip():  # Converse rejects a blank text.
        blocks.append({"text": turn.text})
    if turn.role == "tool":
        return [{"toolResult": {"toolUseId": turn.call_id, "content": blocks or [{"text": "(empty)"}]}}]
    calls = ({"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.kwargs or {}}} for call in turn.calls)
    return [*turn.reasoning.get("blocks", ()), *blocks, *calls]


def _read_answer(chunks: Iterator[bytes]) -> Iterator[ReplyPart]:
    answer = _Answer.model_validate_json(b"".join(chunks))
    yield "".join(block.text for block in answer.content)
    yield from answer.parts()
    yield from _calls([block] for block in answer.content)


def _read_events(chunks: Iterator[bytes]) -> Iterator[ReplyPart]:
    frames, finished = EventStreamBuffer(), False
    blocks: dict[int, list[_Block]] = defaultdict(list)
    for chunk in chunks:
        frames.add_data(chunk)
        try:
            messages: list[Any] = list(frames)  # botocore's stubs mistype the headers.
        except ParserError:
            raise NonsenseError("something other than an event stream") from None
        for message in messages:
            if message.headers.get(":message-type") != "event":
                raise ReportedError(message.payload)
            finished = finished or message.headers.get(":event-type") == "messageStop"
            event = _Event.model_validate_json(message.payload)
            blocks[event.index].append(event.piece)
            if event.piece.text:
                yield event.piece.text
            yield from event.parts()
    if not finished:
        raise NonsenseError("a stream that stops before the answer's end")
    yield from _calls(blocks.values())


def _calls(blocks: Iterable[Sequence[_Block]]) -> Iterator[ReplyPart]:
    """The tool calls and the reasoning in a reply's blocks, each given as its pieces."""
    reasoning = []
    for pieces in blocks:
        if uses := [piece.tool_use for piece in pieces if piece.tool_use]:
            texts = (use.input if isinstance(use.input, str) else json.dumps(use.input) for use in uses)
            yield ToolCall(uses[0].id, uses[0].name, "".join(texts))
        if thoughts := [piece.thought for piece in pieces if piece.thought]:
            said = {"text": "".join(thought.text for thought in thoughts)}
            said |= {"signature": signature} if (signature := "".join(t.signature for t in thoughts)) else {}
            redacted = "".join(thought.redacted for thought in thoughts)
            reasoning.append(
                {"reasoningContent": {"redactedContent": redacted} if redacted else {"reasoningText": said}}
            )
    yield Reasoning({"blocks": reasoning})
