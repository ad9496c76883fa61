"""Server-sent events from synchronous code, with heartbeats, and stopped when the client leaves."""

import asyncio
import contextvars
import json
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import anyio
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from youju import logs
from youju.deadline import Deadline
from youju.errors import YoujuError
from youju.web.errors import public_error

HEARTBEAT_SECONDS = 10

STREAM_IN_OPENAPI: dict[int | str, dict[str, Any]] = {
    200: {"description": "Server-sent events", "content": {"text/event-stream": {}}}
}


def json_event(data: object, name: str | None = None) -> ServerSentEvent:
    # Clients that split lines as Python does would also break at these three.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return ServerSentEvent(text, event=name, sep="\n")


def reportable(error: Exception) -> YoujuError:
    """A failure as it may be told inside a stream, where no exception handler runs."""
    shown = public_error(error)
    logs.note(error=shown.code)
    return shown


def event_stream(produce: Callable[[], Iterator[ServerSentEvent]]) -> Response:
    """`produce` runs to its end on a thread of its own, under a deadline that is cancelled if the client leaves."""
    return _ThreadedEvents(produce)


class _ThreadedEvents(EventSourceResponse):
    def __init__(self, produce: Callable[[], Iterator[ServerSentEvent]]) -> None:
        self._produce = produce
        self._queue: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()
        self._finished = asyncio.Event()
        super().__init__(self._drain(), ping=HEARTBEAT_SECONDS, sep="\n")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = Deadline(scope["app"].state.settings.stream_timeout)
        arguments = (self._work, deadline, asyncio.get_running_loop())
        threading.Thread(target=contextvars.copy_context().run, args=arguments, name="youju-stream").start()
        try:
            await super().__call__(scope, receive, send)
        finally:
            deadline.cancel()
            # The partial answer is stored before the request counts as over.
            with anyio.CancelScope(shield=True):
                await self._finished.wait()

    def _work(self, deadline: Deadline, loop: asyncio.AbstractEventLoop) -> None:
        try:
            with deadline.active():
                for event in self._produce():
                    loop.call_soon_threadsafe(self._queue.put_nowait, event)
        finally:
            loop.call_soon_threadsafe(self._queue.put_nowait, None)
            loop.call_soon_threadsafe(self._finished.set)

    async def _drain(self) -> AsyncIterator[ServerSentEvent]:
        while (event := await self._queue.get()) is not None:
            yield event
