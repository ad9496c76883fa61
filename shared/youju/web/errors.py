"""The one place where failures become HTTP replies."""

import errno
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from youju import logs
from youju.errors import (
    InternalError,
    InvalidRequestError,
    StorageError,
    UnauthorizedError,
    YoujuError,
    from_faults,
)
from youju.text.names import storable

_DIFY_CODES = {401: 1002, 403: 1002, 404: 2001}
_MESSAGE_CHARS = 1000
_FAILED_WRITES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ErrorDetail(BaseModel):
    code: str
    message: str = Field(description="The cause and the fix")
    request_id: str | None
    session_id: str | None = Field(None, description="The session that stored the failed question, if one did")


class ErrorBody(BaseModel):
    error: ErrorDetail


class NoKeyError(UnauthorizedError):
    """The request has no key at all, which Dify tells from a wrong one."""


class _NoSuchRouteError(YoujuError):
    code, status = "not_found", 404


class _WrongMethodError(YoujuError):
    code, status = "method_not_allowed", 405


def public_error(error: BaseException) -> YoujuError:
    """Any failure as the caller may be told of it. A bug is logged."""
    if isinstance(error, YoujuError):
        return error
    if isinstance(error, OSError) and error.errno in _FAILED_WRITES:
        return _storage_error(error)
    logs.logger.error("unexpected_error", exc_info=error)
    return InternalError()


def error_body(error: YoujuError, *, openai: bool = False) -> dict[str, Any]:
    detail = ErrorDetail(
        code=error.code,
        message=storable(error.message[:_MESSAGE_CHARS]),
        request_id=logs.request_id(),
        session_id=error.session_id,
    ).model_dump(exclude_defaults=True)
    if openai:
        kind = "server_error" if error.status >= 500 else _OPENAI_TYPES.get(error.status, "invalid_request_error")
        detail |= {"type": kind, "param": None}
    return {"error": detail}


def error_response(path: str, error: YoujuError, headers: Mapping[str, str] | None = None) -> JSONResponse:
    logs.note(error=error.code)
    openai = path.startswith("/v1/")
    status = 400 if openai and error.status == 422 else error.status
    body = error_body(error, openai=openai)
    if path == "/retrieval":
        # Dify takes a 401 for a working endpoint, and would save a wrong key.
        status = 403 if status == 401 else status
        code = 1001 if isinstance(error, NoKeyError) else _DIFY_CODES.get(error.status, error.status)
        body |= {"error_code": code, "error_msg": body["error"]["message"]}
    response = JSONResponse(body, status, headers)
    if error.retry_after is not None:
        response.headers["Retry-After"] = str(error.retry_after)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def install(app: FastAPI) -> None:
    @app.exception_handler(YoujuError)
    async def ours(request: Request, error: YoujuError) -> JSONResponse:
        return error_response(request.scope["path"], error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return error_response(request.scope["path"], _from_validation(error))

    @app.exception_handler(HTTPException)
    async def frameworks(request: Request, error: HTTPException) -> JSONResponse:
        return error_response(request.scope["path"], _from_framework(request, error), error.headers)


def _from_validation(error: RequestValidationError) -> YoujuError:
    if isinstance(error.body, bytes):
        return InvalidRequestError("Send the body as JSON, with the header Content-Type: application/json.")
    faults = error.errors()
    if faults[0]["type"] == "json_invalid":
        return InvalidRequestError(
            f"The body is not valid JSON: {faults[0]['ctx']['error']} at character {faults[0]['loc'][-1]}."
        )
    return from_faults(faults, skip=1)


def _from_framework(request: Request, error: HTTPException) -> YoujuError:
    if isinstance(error.__cause__, YoujuError):  # FastAPI wraps what is raised while it reads a body.
        return error.__cause__
    if isinstance(error.__cause__, OSError):  # It could not spool an upload.
        return _storage_error(error.__cause__)
    if error.status_code == 404:
        return _NoSuchRouteError("No route has this path. /openapi.json lists the routes.")
    if error.status_code == 405:
        return _WrongMethodError(f"This route does not take {request.method}. /openapi.json lists the routes.")
    if isinstance(error.__cause__, UnicodeDecodeError):
        return InvalidRequestError("The body is not UTF-8. Encode it as UTF-8.")
    return InvalidRequestError(f"The body could not be read. {error.detail}")


def _storage_error(error: OSError) -> StorageError:
    logs.logger.error("storage_failed", exc_info=error)
    return StorageError(
        f"The server cannot write a temporary file ({error.strerror}). "
        "Its operator must make room in its temporary folder, or point TMPDIR at another."
    )
