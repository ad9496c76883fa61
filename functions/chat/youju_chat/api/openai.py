"""Chat in OpenAI's wire format. The model's name chooses the knowledge: `youju`, or `youju/a,b`."""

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
from youju.errors import InvalidRequestError, LLMNotConfiguredError, TooLargeError, YoujuError
from youju.limits import MAX_HISTORY_MESSAGES, MAX_MESSAGE_CHARS
from youju.usage import Usage
from youju.web.auth.guard import AnyKey
from youju.web.errors import error_body
from youju.web.fields import Text
from youju_chat.api import transcripts
from youju_chat.api.sse import STREAM_IN_OPENAPI, event_stream, json_event, reportable
from youju_chat.api.text_streams import settled
from youju_chat.schemas import ChatRequest, ChatResponse, Context, TokenUsage
from youju_chat.service import EXTRACTIVE, ChatService
from youju_chat.types.question import Language, PastMessage

_EVERY_BASE = "youju"
# Open WebUI asks the chat's model for titles, tags and follow-ups in prompts of this form.
_TASK = re.compile(r"### Task:.*\n")


class _ModelNotFoundError(YoujuError):
    code, status = "model_not_found", 404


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
    """System messages, tools and sampling options are accepted and ignored: the citation checks fix the prompt."""

    model: Text = Field(description="youju for every base that the key may read, or youju/a,b for those named")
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

    @routes.get("/models")
    def list_models(caller: AnyKey) -> ModelList:
        """`youju`, and one model for each base that the key may read."""
        names = [_EVERY_BASE, *(f"{_EVERY_BASE}/{base.name}" for base in catalog.knowledge(caller.knowledge))]
        return ModelList(data=[Model(id=name) for name in names])

    @routes.get("/models/{model:path}")
    def read_model(caller: AnyKey, model: str) -> Model:
        catalog.require(caller.selection(_knowledge(model) or ()))
        return Model(id=model)

    @routes.post("/chat/completions", responses=STREAM_IN_OPENAPI)
    def complete(caller: AnyKey, request: CompletionRequest) -> Response:
        """The answer ends with a list of its sources. `status`, `references` and `claims` are as in /api/chat."""
        (question, history), knowledge = _conversation(request.messages), _knowledge(request.model)
        if _TASK.match(question):
            completion = _Completion(request, _task(service, caller, question))
        elif len(question) > MAX_MESSAGE_CHARS:
            raise TooLargeError(f"messages: a question has at most {MAX_MESSAGE_CHARS} characters. Shorten it.")
        else:
            chat = ChatRequest(message=question, knowledge=knowledge, context=request.context, language="auto")
            exchange = service.begin(caller, chat, history, keep=False)
            completion = _Completion(request, exchange.events(), exchange.language)
        return event_stream(completion.chunks) if request.stream else JSONResponse(completion.whole())

    return routes


def _knowledge(model: str) -> list[str] | None:
    family, slash, names = model.partition("/")
    if family != _EVERY_BASE:
        raise _ModelNotFoundError(f"No model is named {model[:100]!r}. Use youju, or one from GET /v1/models.")
    return names.split(",") if slash else None


def _conversation(messages: list[CompletionMessage]) -> tuple[str, list[PastMessage]]:
    spoken = [message for message in messages if message.role in ("user", "assistant")]
    while spoken and spoken[-1].role == "assistant":
        spoken.pop()
    if not spoken or not (question := spoken[-1].text.strip()):
        raise InvalidRequestError("messages: the last user message must hold text.")
    history = [
        PastMessage("user", message.text) if message.role == "user" else transcripts.earlier_answer(message.text)
        for message in spoken[-MAX_HISTORY_MESSAGES - 1 : -1]
    ]
    return question, history


def _task(service: ChatService, caller: Caller, prompt: str) -> Iterable[object]:
    """A front end's own prompt goes to the LLM without a search. With no LLM, `{}` leaves it to its defaults."""
    chat = ChatRequest(message=prompt[:MAX_MESSAGE_CHARS], knowledge=[], language="auto")
    try:
        return service.begin(caller, chat, [], keep=False, log=False).events()
    except LLMNotConfiguredError:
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


class _Completion:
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
