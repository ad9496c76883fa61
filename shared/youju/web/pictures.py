"""Chat clients resend every earlier picture on each turn. Youju reads none, so none counts toward a body's limit."""

import re

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from youju.errors import TooLargeError
from youju.limits import MAX_QUESTION_BYTES

_ROUTE = "/v1/chat/completions"
_MOST_SENT_BYTES = 256 * 2**20
_KEPT = 1024  # A short data URL in a question stays whole.
# Some JSON writers escape "/", "+" and "=".
_ESCAPE = rb"\\/|\\u00(?:2[bBfF]|3[dD])"
_PAYLOAD = re.compile(rb"(;base64,(?:[A-Za-z0-9+/=]|%b){%d})(?:[A-Za-z0-9+/=]++|%b)++" % (_ESCAPE, _KEPT, _ESCAPE))
_OVERLAP = 8 * _KEPT


class PicturesMiddleware:
    """Cuts the payload of each data URL as the body arrives, so that memory holds little more than the text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] != _ROUTE:
            await self._app(scope, receive, send)
            return
        scope["headers"] = [header for header in scope["headers"] if header[0] != b"content-length"]

        async def receive_without_pictures() -> Message:
            body, sent = bytearray(), 0
            while (message := await receive())["type"] == "http.request":
                if (sent := sent + len(chunk := message.get("body", b""))) > _MOST_SENT_BYTES:
                    raise TooLargeError(
                        f"The conversation's pictures exceed {_MOST_SENT_BYTES // 2**20} MiB. Start a new one."
                    )
                body[-_OVERLAP:] = _PAYLOAD.sub(rb"\1", body[-_OVERLAP:] + chunk)
                if not message.get("more_body") or len(body) > MAX_QUESTION_BYTES:
                    return {**message, "body": bytes(body)}
            return message

        await self._app(scope, receive_without_pictures, send)
