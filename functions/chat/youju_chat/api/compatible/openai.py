"""Chat in OpenAI's wire format. The model's name chooses the knowledge: `youju`, `youju/a,b`, or an assistant's."""

import contextlib
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from sse_starlette import ServerSentEvent

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.db.team.assistants import AssistantNotFoundError
from youju.errors import InvalidRequestError, LLMNotConfiguredError, TooLargeError, YoujuError
from youju.limits import MAX_HISTORY_MESSAGES, MAX_MESSAGE_CHARS
from youju.usage import Usage
from youju.web.auth.guard import AnyKey
from youju.web.errors import error_body
from youju.web.fields import Text
from youju_chat.api.compatible import transcripts
from youju_chat.api.compatible.text_streams import settled
from youju_chat.api.sse import STREAM_IN_OPENAPI, event_stream, json_event, reportable
from youju_chat.api.team.assistants import offered
from youju_chat.inquiry import Language, Remark
from youju_chat.schemas import ChatRequest, ChatResponse, Context, TokenUsage
from youju_chat.service import EXTRACTIVE, ChatService

_EVERY_BASE = "youju"
# Open WebUI asks the chat's model for titles, tags and follow-ups in prompts of this form.
_TASK = re.compile(r"### Task:.*\n")


class _ModelNotFoundError(YoujuError):
    code, status = "model_not_found", 404

    def __init__(self, model: str) -> None:
        super().__init__(f"No model is named {model[:100]!r}. Use youju, or one from GET /v1/models.")


class ContentPart(BaseModel):
    """Only text is read."""

    text: Text | None = None


class CompletionMessage(BaseModel):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: Text | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    """System messages are the request's `instructions`. Tools and sampling options are accepted and ignored."""

    model: Text = Field(description="youju for every base that the key may read, youju/a,b for some, or an assistant")
    messages: list[CompletionMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    context: Context | None = None


class Model(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "youju"


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


def router(service: ChatService, catalog: Catalog) -> APIRouter:
    routes = APIRouter(prefix="/v1", tags=["OpenAI"])

    def assistants(caller: Caller) -> list[str]:
        return [assistant.name for assistant in offered(catalog.database, caller)]

    @routes.get("/models")
    def list_models(caller: AnyKey) -> ModelList:
        """`youju`, and one model for each base and each assistant that the key may use."""
        names = [_EVERY_BASE, *(f"{_EVERY_BASE}/{base.name}" for base in catalog.knowledge(caller.knowledge))]
        return ModelList(data=[Model(id=name) for name in names + assistants(caller)])

    @routes.get("/models/{model:path}")
    def read_model(caller: AnyKey, model: str) -> Model:
        knowledge, assistant = _choice(model)
        if assistant is not None and assistant not in assistants(caller):
            raise _ModelNotFoundError(model)
        catalog.require(caller.selection(knowledge or ()))
        return Model(id=model)

    @routes.post("/chat/completions", responses=STREAM_IN_OPENAPI)
    def complete(caller: AnyKey, request: CompletionRequest) -> Response:
        """The answer ends with a list of its sources. `status`, `references` and `claims` are as in /api/chat."""
        (question, history), (knowledge, assistant) = _conversation(request.messages), _choice(request.model)
        if _TASK.match(question):
            completion = _CompletionWriter(request, _task(service, caller, question))
        elif len(question) > MAX_MESSAGE_CHARS:
            raise TooLargeError(f"messages: a question has at most {MAX_MESSAGE_CHARS} characters. Shorten it.")
        else:
            chat = ChatRequest(
                message=question,
                knowledge=knowledge,
                context=request.context,
                language="auto",
                assistant=assistant,
                instructions=_instructions(request.messages),
            )
            try:
                exchange = service.begin(caller, chat, history, keep=False)
            except AssistantNotFoundError:
                raise _ModelNotFoundError(request.model) from None
            completion = _CompletionWriter(request, exchange.events(), exchange.language)
        return event_stream(completion.chunks) if request.stream else JSONResponse(completion.whole())

    return routes


def _choice(model: str) -> tuple[list[str] | None, str | None]:
    """The bases or the assistant that a model's name stands for."""
    family, slash, names = model.partition("/")
    if family == _EVERY_BASE:
        return names.split(",") if slash else None, None
    if slash or not model:
        raise _ModelNotFoundError(model)
    return None, model


def _instructions(messages: list[CompletionMessage]) -> str:
    text = "\n\n".join(message.text for message in messages if message.role in ("system", "developer")).strip()
    if len(text) > MAX_MESSAGE_CHARS:
        raise TooLargeError(f"messages: the system messages have at most {MAX_MESSAGE_CHARS} characters. Shorten them.")
    return text


def _conversation(messages: list[CompletionMessage]) -> tuple[str, list[Remark]]:
    spoken = [message for message in messages if message.role in ("user", "assistant")]
    while spoken and spoken[-1].role == "assistant":
        spoken.pop()
    if not spoken or not (question := spoken[-1].text.strip()):
        raise InvalidRequestError("messages: the last user message must hold text.")
    history = [
        Remark("user", message.text) if message.role == "user" else transcripts.earlier_answer(message.text)
        for message in spoken[-MAX_HISTORY_MESSAGES - 1 : -1]
    ]
    return question, history


def _task(service: ChatService, caller: Caller, prompt: str) -> Iterable[object]:
    """A front end's own prompt goes to the LLM without a search. Where none may, `{}` leaves it to its defaults."""
    chat = ChatRequest(message=prompt[:MAX_MESSAGE_CHARS], knowledge=[], language="auto")
    if not caller.assistant:
        with contextlib.suppress(LLMNotConfiguredError):
            return service.begin(caller, chat, [], keep=False, log=False).events()
    nothing = ChatResponse(
        session_id="",
        message_id="",
        model=EXTRACTIVE,
        status="ungrounded",
        answer="{}",
        references=[],
        token_usage=TokenUsage.model_validate(Usage()),
    )
    return [nothing]


class _CompletionWriter:
    def __init__(
        self,
        request: CompletionRequest,
        events: Iterable[object],
        language: Language | None = None,
    ) -> None:
        """Without a `language`, the reply is for a program and has no appendix."""
        self._events = events
        self._language = language
        self._usage_apart = bool(request.stream_options and request.stream_options.include_usage)
        self._identity = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": request.model}

    def whole(self) -> dict[str, Any]:
        *_, response = self._events
        assert isinstance(response, ChatResponse)
        message = {"role": "assistant", "content": response.answer + self._appendix(response)}
        choice = {"index": 0, "message": message, "finish_reason": response.finish_reason}
        return {**self._identity, "object": "chat.completion", "choices": [choice], **_outcome(response)}

    def chunks(self) -> Iterator[ServerSentEvent]:
        yield self._chunk({"role": "assistant", "content": ""})
        try:
            for event in settled(self._events):
                yield from [self._chunk({"content": event})] if isinstance(event, str) else self._closing(event)
        except Exception as error:  # noqa: BLE001
            yield json_event(error_body(reportable(error), openai=True))
        yield ServerSentEvent("[DONE]", sep="\n")

    def _closing(self, response: ChatResponse) -> Iterator[ServerSentEvent]:
        if rest := self._appendix(response):
            yield self._chunk({"content": rest})
        outcome = _outcome(response)
        usage = outcome.pop("usage") if self._usage_apart else None
        yield self._chunk({}, response.finish_reason, **outcome)
        if usage:
            yield self._chunk({}, choices=[], usage=usage)

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None, **fields: Any) -> ServerSentEvent:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return json_event({**self._identity, "object": "chat.completion.chunk", "choices": [choice], **fields})

    def _appendix(self, response: ChatResponse) -> str:
        return transcripts.appendix(response, self._language) if self._language else ""


def _outcome(response: ChatResponse) -> dict[str, Any]:
    body = response.model_dump(mode="json", include={"status", "references", "related", "claims"})
    return body | {"usage": response.token_usage.model_dump()}
