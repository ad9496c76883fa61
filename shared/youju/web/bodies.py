"""Refuses a body that is too large or too deeply nested before anything parses it."""

import re
from itertools import accumulate

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from youju.access import Caller
from youju.errors import InvalidRequestError, TooLargeError
from youju.limits import MAX_ATTACHMENT_BYTES, MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_QUESTION_BYTES, MAX_UPLOAD_BYTES
from youju.web.auth.admission import ADMISSION

_ATTACHMENTS = "/api/attachments"
# The closing quote is optional so that an unterminated string is scanned once.
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


class BodyLimitsMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        is_upload = scope["path"].endswith(("/files", "/file/upload", _ATTACHMENTS))
        limit = _limit(scope, is_upload)
        declared = headers.get("content-length", "")
        received, parts = 0, []

        async def receive_within_limits() -> Message:
            nonlocal received
            if declared.isdecimal() and float(declared) > limit:
                raise _too_large(limit)
            message = await receive()
            if message["type"] == "http.request":
                received += len(chunk := message.get("body", b""))
                if received > limit:
                    raise _too_large(limit)
                if not is_upload:
                    parts.append(chunk)
                    if not message.get("more_body"):
                        _require_shallow(b"".join(parts))
                        parts.clear()
            return message

        await self._app(scope, receive_within_limits, send)


def _limit(scope: Scope, is_upload: bool) -> int:
    caller = scope.get(ADMISSION)
    if scope["path"] == _ATTACHMENTS and isinstance(caller, Caller) and caller.may_attach:
        return MAX_ATTACHMENT_BYTES
    if not (isinstance(caller, Caller) and caller.is_admin):
        return MAX_QUESTION_BYTES
    if is_upload:
        return MAX_UPLOAD_BYTES
    return MAX_JSON_BYTES if scope["path"].startswith("/api/knowledge/") else MAX_QUESTION_BYTES


def _too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"The body is larger than this route's limit of {limit // 2**20} MiB. Send it in parts.")


def _require_shallow(body: bytes) -> None:
    if b"\x00" in body:  # Also UTF-16, which Python's parser would take and this scan would misread.
        raise InvalidRequestError("The body holds a NUL byte. Send JSON in UTF-8.")
    if body.count(b"[") + body.count(b"{") <= MAX_JSON_DEPTH:
        return
    brackets = _STRING.sub(b"", body).translate(None, _NOT_BRACKETS)
    if any(depth > MAX_JSON_DEPTH for depth in accumulate(1 if byte in b"[{" else -1 for byte in brackets)):
        raise InvalidRequestError(f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep. Flatten it.")
