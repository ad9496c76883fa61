"""The one access check. It runs before a body is read, for every route and wire format, and it drives CORS."""

import contextlib

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from youju import logs
from youju.db.keys import Keys
from youju.errors import ForbiddenError, UnauthorizedError, UnavailableError, YoujuError
from youju.web.auth.callers import EVENT_SOURCE_ROUTES, Callers
from youju.web.auth.origins import Provenance
from youju.web.errors import error_response

ADMISSION = "youju.admission"
"""The scope key that holds the Caller, or on an EventSource route the outage that kept them from being identified."""


class AdmissionMiddleware:
    def __init__(self, app: ASGIApp, callers: Callers, keys: Keys) -> None:
        self._app = app
        self._callers = callers
        self._keys = keys
        self._origins = callers.allowed_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_public(scope):
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        provenance = Provenance.of(request.headers, scope.get("http_version", "1.1"))
        if request.method == "OPTIONS" and provenance.origin:
            reply, shared = await run_in_threadpool(self._preflight, request, provenance)
        else:
            reply, shared = await run_in_threadpool(self._admit, request, provenance)

        async def send_with_cors(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.add_vary_header("Origin")
                headers.setdefault("Cache-Control", "no-store")
                if shared and provenance.origin:
                    headers["Access-Control-Allow-Origin"] = provenance.origin
                    headers["Access-Control-Expose-Headers"] = "Retry-After, X-Request-Id"
            await send(message)

        await reply(scope, receive, send_with_cors)

    def _admit(self, request: Request, provenance: Provenance) -> tuple[ASGIApp, bool]:
        """What should reply, and whether the calling page may read that reply."""
        path, shared = request.scope["path"], provenance.is_among(self._origins)
        try:
            caller = self._callers.identify(request, provenance)
            logs.note(key=caller.key_id, **({"person": caller.person_id} if caller.person else {}))
            shared = shared or provenance.is_among(caller.origins)
            if caller.origins and provenance.cross_site and not shared:
                raise ForbiddenError(f"This key may not be used from {provenance.origin or 'another site'}.")
            self._callers.count(request, caller)
        except UnavailableError as error:
            # The keys' origins are out of reach too, and the reply tells of nothing but the outage.
            request.scope[ADMISSION] = error
            return self._app if path.startswith(EVENT_SOURCE_ROUTES) else error_response(path, error), True
        except UnauthorizedError as error:
            with contextlib.suppress(YoujuError):
                shared = self._is_known(provenance)
            return error_response(path, error), shared
        except YoujuError as error:
            return error_response(path, error), shared
        request.scope[ADMISSION] = caller
        return self._app, shared

    def _preflight(self, request: Request, provenance: Provenance) -> tuple[ASGIApp, bool]:
        """A preflight carries no key, so any key's origin passes. The request itself is held to its own key."""
        try:
            if not self._is_known(provenance):
                raise ForbiddenError(
                    f"No key allows the origin {provenance.origin}. Create one with `youju keys create --origin`."
                )
        except UnavailableError:
            pass  # The request that follows is told of the outage, which a failed preflight would hide from the page.
        except YoujuError as error:
            return error_response(request.scope["path"], error), False
        headers = {
            "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
            "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers")
            or "Authorization, Content-Type",
            "Access-Control-Max-Age": "600",
        }
        # With a body, because an empty one can hang Lambda Web Adapter.
        return PlainTextResponse("OK", headers=headers), True

    def _is_known(self, provenance: Provenance) -> bool:
        origin = provenance.origin
        return provenance.is_among(self._origins) or (origin is not None and self._keys.any_allows(origin))


def _is_public(scope: Scope) -> bool:
    """The page, its assets, the OpenAPI document, the health checks, and signing in and out."""
    path: str = scope["path"]
    if path == "/auth/logout":
        return True
    return scope["method"] in ("GET", "HEAD") and (
        path in ("/api/health", "/api/ready") or not path.startswith(("/api/", "/v1/", "/mcp"))
    )
