"""The wire format of the Spring AI service that Youju replaces, for pages that were written against it."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from sse_starlette import ServerSentEvent

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju.web.auth.guard import AnyKey, KeyOrOutage
from youju.web.fields import Envelope
from youju_chat.answer import replies
from youju_chat.api.compatible import transcripts
from youju_chat.api.compatible.text_streams import settled
from youju_chat.api.sse import STREAM_IN_OPENAPI, event_stream, json_event, reportable
from youju_chat.schemas import ChatRequest, OptionalText, Question
from youju_chat.service import EXTRACTIVE, ChatService, Exchange

_CONFIG_ID = "default"
_OUTCOME = {"references", "related", "claims", "status", "finish_reason", "token_usage"}


class StreamQuery(BaseModel):
    message: Question
    model: OptionalText = None
    key: str | None = None


class RagStreamQuery(StreamQuery):
    ragTags: list[str] = []  # noqa: N815
    ragTag: list[str] = []  # noqa: N815


class LLMConfig(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    id: str
    name: str
    provider_type: str
    models: list[str]
    default_model: str


def router(runtime: Runtime, service: ChatService) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", tags=["Spring AI"])
    catalog = Catalog(runtime.database)

    @routes.get("/ai/generate_stream", response_class=Response, responses=STREAM_IN_OPENAPI)
    def generate_stream(caller: KeyOrOutage, query: Annotated[StreamQuery, Query()]) -> Response:
        """Plain chat. `key` takes a chat key, since EventSource cannot send headers."""
        return _stream(service, caller, query, [])

    @routes.get("/ai/generate_stream_rag", response_class=Response, responses=STREAM_IN_OPENAPI)
    def generate_stream_rag(caller: KeyOrOutage, query: Annotated[RagStreamQuery, Query()]) -> Response:
        """A cited answer from the bases in `ragTags`, repeated or separated by commas. None: plain chat."""
        tags = [tag for value in (*query.ragTags, *query.ragTag) for tag in value.split(",") if tag.strip()]
        return _stream(service, caller, query, tags)

    @routes.get("/rag/query_rag_tag_list")
    def tag_list(caller: AnyKey) -> Envelope[list[str]]:
        return Envelope(data=[base.name for base in catalog.knowledge(caller.knowledge)])

    @routes.get("/llm/configs")
    def llm_configs(caller: AnyKey) -> Envelope[list[LLMConfig]]:
        return Envelope(data=[_config(runtime)])

    @routes.get("/llm/configs/active")
    def active_llm_config(caller: AnyKey) -> Envelope[LLMConfig]:
        return Envelope(data=_config(runtime))

    @routes.post("/llm/configs/{id}/activate")
    def activate_llm_config(caller: AnyKey, config_id: Annotated[str, Path(alias="id")]) -> Envelope[LLMConfig | None]:
        """Changes nothing: the settings define the one configuration there is."""
        if config_id != _CONFIG_ID:
            return Envelope(code="4000", info=f'The only configuration has the id "{_CONFIG_ID}".', data=None)
        return Envelope(data=_config(runtime))

    return routes


def _config(runtime: Runtime) -> LLMConfig:
    configured = runtime.models()
    provider = runtime.settings.llm_provider if configured else EXTRACTIVE
    models = list(configured or [EXTRACTIVE])
    return LLMConfig(
        id=_CONFIG_ID, name="Youju", provider_type=provider.upper(), models=models, default_model=models[0]
    )


def _stream(service: ChatService, caller: Caller | YoujuError, query: StreamQuery, tags: list[str]) -> Response:
    """EventSource cannot read an error body, so only a bad request gets an HTTP status."""
    request = ChatRequest(message=query.message, model=query.model, knowledge=tags, language="auto")
    try:
        if isinstance(caller, YoujuError):
            raise caller
        exchange = service.begin(caller, request)
    except YoujuError as error:
        if error.status < 500:
            raise
        failure = list(_failure(error, request.message, after_text=False))
        return event_stream(lambda: iter(failure))
    return event_stream(lambda: _events(exchange, request.message))


def _events(exchange: Exchange, question: str) -> Iterator[ServerSentEvent]:
    sent = False
    try:
        for event in settled(exchange.events()):
            if isinstance(event, str):
                sent = True
                yield _chunk(event)
            else:
                if rest := transcripts.appendix(event, exchange.language):
                    yield _chunk(rest)
                # The pages close their stream on STOP alone, so a cut answer's reason stands beside it.
                yield _chunk("", "STOP", **event.model_dump(mode="json", include=_OUTCOME))
    except Exception as error:  # noqa: BLE001
        yield from _failure(error, question, after_text=sent)


def _failure(error: Exception, question: str, *, after_text: bool) -> Iterator[ServerSentEvent]:
    message = reportable(error).message
    apology = replies.outage(replies.language_of(question, "auto"), message)
    yield _chunk(f"\n\n{apology}" if after_text else apology)
    yield _event({"code": "5000", "info": message}, "error")


def _chunk(text: str, finish: str | None = None, **top_level: Any) -> ServerSentEvent:
    ending = {"finishReason": finish}
    output = {"messageType": "ASSISTANT", "text": text, "content": text, "properties": ending}
    return _event({"result": {"output": output, "metadata": ending}, **top_level})


def _event(data: object, name: str | None = None) -> ServerSentEvent:
    event = json_event(data, name)
    # A known client splits raw data at "}{". In one JSON value, that pair can occur only inside a string.
    event.data = str(event.data).replace("}{", "}\\u007b")
    return event
