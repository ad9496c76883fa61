"""OpenAI's `/chat/completions`, as many servers offer it."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from youju.http_client import lines
from youju.providers.chat import Finish, Prompt, PromptMessage, Reasoning, ReplyPart, TokenCount, ToolCall, merged
from youju.providers.hosted.compatible import CompatibleServer
from youju.providers.hosted.service import NonsenseError, RejectedError, ReportedError, Service
from youju.usage import Usage

_LOOK_UP_SECONDS = 2
_LOAD_SECONDS = 120


class _Part(BaseModel):
    text: str = ""


class _Call(BaseModel):
    """A tool call, or a piece of one."""

    index: int | None = None
    id: str | None = None
    name: str | None = Field(None, validation_alias=AliasPath("function", "name"))
    arguments: Any = Field(None, validation_alias=AliasPath("function", "arguments"))
    extra_content: Any = None
    """Gemini's thought signature."""

    @property
    def text(self) -> str:
        if isinstance(self.arguments, str | None):
            return self.arguments or ""
        return json.dumps(self.arguments, ensure_ascii=False)


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    reasoning_details: Any = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class _Choice(BaseModel):
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    total_tokens: TokenCount | None = None


class _Completion(BaseModel):
    """A whole reply, or one chunk of a stream."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None

    @classmethod
    def read(cls, data: bytes) -> "_Completion":
        completion = cls.model_validate_json(data)
        if completion.error:
            raise ReportedError(data)
        return completion


# llama.cpp, vLLM, OpenRouter and Ollama, Groq, Mistral.
_WINDOW = AliasChoices(
    AliasPath("meta", "n_ctx"), "max_model_len", "context_length", "context_window", "max_context_length"
)


class _Served(BaseModel):
    name: str = Field(validation_alias=AliasChoices("id", "name"))
    window: TokenCount | None = Field(None, validation_alias=_WINDOW)


class _Listing(BaseModel):
    models: list[_Served] = Field(validation_alias=AliasChoices("data", "models"))


def served_models(server: CompatibleServer) -> list[str]:
    listing = Service("LLM provider", server, optional=True).call("/models", {}, _Listing.model_validate_json)
    return sorted({model.name for model in listing.models})


class CompatibleChat:
    def __init__(self, server: CompatibleServer, model: str, patience: float, extra_body: Mapping[str, Any]) -> None:
        self._service = Service("LLM provider", server, patience)
        self._model = model
        self._extra_body = extra_body
        self._unsupported: frozenset[str] = frozenset()

    def reply(self, prompt: Prompt, *, stream: bool) -> Generator[ReplyPart, None, None]:
        """Leave out each optional parameter that the server rejects by name, and remember what worked."""
        required = {"model": self._model, "messages": list(_messages(prompt)), "stream": stream}
        if prompt.tools:
            required["tools"] = [{"type": "function", "function": tool} for tool in prompt.tools]
            required |= {"tool_choice": "none"} if prompt.tool_choice == "none" else {}
        unsupported = self._unsupported
        while True:
            wanted = {
                "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens": prompt.max_tokens,
                "temperature": prompt.temperature,
                "stream_options": {"include_usage": True} if stream else None,
            }
            optional = {name: value for name, value in wanted.items() if value is not None and name not in unsupported}
            body = merged(optional, self._extra_body) | required
            try:
                yield from self._service.stream("/chat/completions", body, _read_chat)
            except RejectedError as error:
                detail = error.detail.replace("include_usage", "stream_options")
                if not (named := {name for name in optional if name in detail}):
                    raise
                unsupported |= named
            else:
                self._unsupported |= unsupported
                return

    def context_window(self) -> int | None:
        listed = self._listed("/models")
        if (
            listed
            and not listed.window
            and ":" in listed.name
            and self._service.look_up("/../api/ps", _LOOK_UP_SECONDS)
        ):
            # Ollama knows what it serves only once it has loaded the model, which the question waits for anyway.
            self._service.look_up("/../api/generate", _LOAD_SECONDS, {"model": self._model})
            listed = self._listed("/../api/ps")
        return listed.window if listed else None

    def _listed(self, path: str) -> _Served | None:
        with suppress(ValidationError):
            models = _Listing.model_validate_json(self._service.look_up(path, _LOOK_UP_SECONDS)).models
            names = self._model.lower(), f"{self._model.lower()}:latest"
            # A server of one model answers to any name.
            return next((model for model in models if model.name.lower() in names or len(models) == 1), None)
        return None


def _messages(prompt: Prompt) -> Iterator[dict[str, Any]]:
    if prompt.system:
        yield {"role": "system", "content": prompt.system}
    shown: list[PromptMessage] = []  # A tool's message holds only text, so its pictures follow in the user's.
    for role, group in groupby(prompt.turns, lambda turn: turn.role):
        turns = list(group)
        if shown and role != "user":
            yield _from_user(shown)
        if role == "tool":
            yield from ({"role": role, "tool_call_id": turn.call_id, "content": turn.text} for turn in turns)
        else:
            yield _from_user(shown + turns) if role == "user" else _from_model(turns[0])
        shown = [PromptMessage("user", "", turn.pictures) for turn in turns if role == "tool" and turn.pictures]
    if shown:
        yield _from_user(shown)


def _from_user(turns: Sequence[PromptMessage]) -> dict[str, Any]:
    urls = (f"data:{picture.media_type};base64,{picture.base64}" for turn in turns for picture in turn.pictures)
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    text = turns[-1].text or "The pictures of these results."
    return {"role": "user", "content": [*parts, {"type": "text", "text": text}] if parts else text}


def _from_model(turn: PromptMessage) -> dict[str, Any]:
    message = {"role": "assistant", "content": turn.text, **turn.reasoning}
    signatures = dict(enumerate(message.pop("signatures", ())))
    for place, call in enumerate(turn.calls):
        # A server whose chat template parses the arguments fails on broken ones.
        function = {"name": call.name, "arguments": call.arguments if call.kwargs else "{}"}
        signed = {"extra_content": signatures[place]} if signatures.get(place) else {}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function, **signed})
    return message


def _read_chat(chunks: Iterator[bytes]) -> Iterator[ReplyPart]:
    pieces: list[_Call] = []
    thoughts: dict[str, list[Any]] = defaultdict(list)
    for completion in _completions(chunks):
        for choice in (completion.choices or ())[:1]:
            if message := choice.delta or choice.message:
                if message.text:
                    yield message.text
                pieces += message.tool_calls or ()
                for name in ("reasoning_content", "reasoning", "reasoning_details"):
                    if isinstance(thought := getattr(message, name), str | list):
                        thoughts[name].append(thought)
            if choice.finish_reason:
                yield Finish(choice.finish_reason)
        if (usage := completion.usage) and usage.prompt_tokens is not None and usage.completion_tokens is not None:
            # Gemini counts its thinking in the total alone.
            written = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
            yield Usage(usage.prompt_tokens, written)
    if calls := _by_call(pieces):
        yield from (_joined(call) for call in calls)
        signatures = [next(filter(None, (piece.extra_content for piece in call)), None) for call in calls]
        yield Reasoning({name: _concatenated(parts) for name, parts in thoughts.items()} | {"signatures": signatures})


def _concatenated(parts: Sequence[Any]) -> Any:
    return "".join(parts) if all(isinstance(part, str) for part in parts) else list(chain.from_iterable(parts))


def _by_call(pieces: Iterable[_Call]) -> list[list[_Call]]:
    """Some servers leave `index` out, and some give every call the index 0, with or without an id of its own."""
    calls: list[list[_Call]] = []
    for piece in pieces:
        same = (
            call
            for call in reversed(calls)
            if piece.index in (None, call[0].index) and (not (piece.id and piece.name) or piece.id == call[0].id)
        )
        call = next(same, None)
        opens_another = call and piece.name and piece.text.startswith("{") and _is_whole(call)
        if call is None or opens_another:
            calls.append(call := [])
        call.append(piece)
    return calls


def _is_whole(pieces: Sequence[_Call]) -> bool:
    call = _joined(pieces)
    return bool(call.arguments) and call.kwargs is not None


def _joined(pieces: Sequence[_Call]) -> ToolCall:
    name = next((piece.name for piece in pieces if piece.name), "")
    return ToolCall(pieces[0].id or "", name, "".join(piece.text for piece in pieces))


def _completions(chunks: Iterator[bytes]) -> Iterable[_Completion]:
    """Servers answer in either form, whichever was asked for and whatever their content type says."""
    first = next(filter(bytes.strip, chunks), b"").removeprefix(b"\xef\xbb\xbf")
    chunks = chain([first], chunks)
    if not first.lstrip().startswith(b"{"):
        return _read_events(chunks)
    completion = _Completion.read(b"".join(chunks))
    if not completion.choices:
        raise NonsenseError("JSON that holds no answer")
    return [completion]


def _read_events(chunks: Iterable[bytes]) -> Iterator[_Completion]:
    began = finished = False
    for line in lines(chunks):
        if not line.startswith(b"data:") or not (data := line.removeprefix(b"data:").strip()):
            continue
        if data == b"[DONE]":
            return
        completion = _Completion.read(data)
        began = True
        finished = finished or any(choice.finish_reason for choice in completion.choices or ())
        yield completion
    if not finished:
        raise NonsenseError(
            "a stream that stops before the answer's end" if began else "neither JSON nor an event stream"
        )
