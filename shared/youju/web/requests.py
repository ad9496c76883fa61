"""What surrounds every request: its id, its deadline, its log line, and a reply even when there is a bug."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from youju import logs
from youju.deadline import Deadline
from youju.runtime import Runtime
from youju.web.capacity import WRITES
from youju.web.errors import error_response, public_error


class RequestMiddleware:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime
        self._on_lambda = runtime.settings.on_lambda

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), None

        async def send_observed(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"] = log.id
                headers["X-Content-Type-Options"] = "nosniff"
            elif self._on_lambda and not message.get("more_body"):
                # Lambda may freeze the process as soon as the last byte is out.
                self._runtime.database.release()
            await send(message)

        with logs.request_log() as log, self._deadline(scope).active():
            try:
                await self._app(scope, receive, send_observed)
            except Exception as error:
                shown = public_error(error)
                if status is not None:
                    raise
                await error_response(scope["path"], shown)(scope, receive, send_observed)
            finally:
                # The route's pattern and not the URL, which can hold a key, a question or a session id.
                logs.event(
                    "request",
                    logging.DEBUG
                    if scope["method"] == "GET" and not scope["path"].startswith("/api/")
                    else logging.INFO,
                    method=scope["method"],
                    route=getattr(scope.get("route"), "path_format", None),
                    status=status,
                    ms=round((time.perf_counter() - started) * 1000, 1),
                    stages_ms=log.stages_ms,
                    **log.fields,
                )

    def _deadline(self, scope: Scope) -> Deadline:
        """Away from API Gateway, a write may take as long as its input needs."""
        is_write = f"{scope['method']} {scope['path']}".startswith(WRITES)
        return Deadline(self._runtime.settings.request_timeout, renewing=is_write and not self._on_lambda)
