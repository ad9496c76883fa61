"""Search and chat in Youju's own wire format."""

import time
from collections.abc import Iterator
from dataclasses import asdict

from fastapi import APIRouter, Response
from sse_starlette import ServerSentEvent

from youju.web.auth.guard import AnyKey
from youju.web.errors import error_body
from youju_chat.answer import markup
from youju_chat.api.sse import STREAM_IN_OPENAPI, event_stream, json_event, reportable
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest, SearchResponse, Step
from youju_chat.service import ChatService, Delta, Exchange, Meta

_RENDER_EVERY_SECONDS = 0.08


def router(service: ChatService) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["chat"])

    @routes.post("/search")
    def search(caller: AnyKey, request: SearchRequest) -> SearchResponse:
        """The best `top_k` passages and turns, in one ranking across the selected bases."""
        return service.search(caller, request)

    @routes.post("/chat")
    def chat(caller: AnyKey, request: ChatRequest) -> ChatResponse:
        """A cited answer, a clarifying question or a refusal. `knowledge: []` is plain chat."""
        return service.chat(caller, request)

    @routes.post("/chat/stream", response_class=Response, responses=STREAM_IN_OPENAPI)
    def chat_stream(caller: AnyKey, request: ChatRequest) -> Response:
        """Events `meta`, `step` and `delta`, and then `done` with the body of /api/chat, or `error`.

        A delta that cites a source for the first time has the `references` so far. One with `restart` replaces
        those before it.
        """
        exchange = service.begin(caller, request)
        return event_stream(lambda: _events(exchange, request.render))

    return routes


def _events(exchange: Exchange, render: bool) -> Iterator[ServerSentEvent]:
    rendered_at, has_text = 0.0, False
    try:
        for event in exchange.events():
            if isinstance(event, Meta):
                yield json_event(asdict(event), "meta")
            elif not isinstance(event, Delta):
                yield json_event(event.model_dump(mode="json"), "step" if isinstance(event, Step) else "done")
            else:
                delta: dict[str, object] = {"text": event.text}
                if has_text and event.text == event.answer:
                    delta["restart"], rendered_at = True, 0.0
                has_text = True
                if event.references:
                    delta["references"] = [reference.model_dump(mode="json") for reference in event.references]
                if render and time.monotonic() - rendered_at >= _RENDER_EVERY_SECONDS:
                    delta["html"] = markup.render(event.answer)
                    rendered_at = time.monotonic()
                yield json_event(delta, "delta")
    except Exception as error:  # noqa: BLE001
        yield json_event(error_body(reportable(error)), "error")
