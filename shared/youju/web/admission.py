"""The one access check. It runs before a body is read, for every route and wire format, and it drives CORS."""

import contextlib

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from youju import logs
from youju.access import LOCAL, Caller, web_origin
from youju.db.keys import Keys
from youju.errors import ForbiddenError, UnauthorizedError, UnavailableError, YoujuError
from youju.settings import Settings
from youju.web.errors import error_response
from youju.web.origins import Provenance
from youju.web.visitors import Network, visitor

ADMISSION = "youju.admission"
"""The scope key that holds the Caller, or on an EventSource route the outage that kept them from being identified."""

_EVENT_SOURCE_ROUTES = "/api/v1/ai/"


class AdmissionMiddleware:
    def __init__(
        self, app: ASGIApp, keys: Keys, settings: Settings, proxies: tuple[Network, ...], open_locally: bool
    ) -> None:
        self._app = app
        self._keys = keys
        self._origins = tuple(map(web_origin, settings.allowed_origins))
        self._proxies = proxies
        self._open_locally = open_locally

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_public(scope):
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        provenance = Provenance.of(request.headers)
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
            caller = self._identify(request, provenance)
            logs.note(key=caller.key_id)
            shared = shared or provenance.is_among(caller.origins)
            if caller.origins and provenance.cross_site and not shared:
                raise ForbiddenError(f"This key may not be used from {provenance.origin or 'another site'}.")
            # The visitor first: what they send beyond their own rate must not count against everyone else.
            if caller.visitor_requests_per_minute is not None:
                self._keys.count_visit(caller, visitor(request.scope, self._proxies))
            self._keys.count_request(caller)
        except UnavailableError as error:
            # The keys' origins are out of reach too, and the reply tells of nothing but the outage.
            request.scope[ADMISSION] = error
            return self._app if path.startswith(_EVENT_SOURCE_ROUTES) else error_response(path, error), True
        except UnauthorizedError as error:
            with contextlib.suppress(YoujuError):
                shared = self._is_known(provenance)
            return error_response(path, error), shared
        except YoujuError as error:
            return error_response(path, error), shared
        request.scope[ADMISSION] = caller
        return self._app, shared

    def _identify(self, request: Request, provenance: Provenance) -> Caller:
        if self._open_locally and not self._keys.any_exist():
            return self._local_caller(provenance)
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        in_url = not secret and request.scope["path"].startswith(_EVENT_SOURCE_ROUTES)
        secret = request.query_params.get("key", "") if in_url else secret.strip()
        if not secret or not (in_url or scheme.lower() == "bearer"):
            raise UnauthorizedError(
                "This server needs a key, sent as `Authorization: Bearer KEY`. `youju keys create` makes one."
            )
        caller = self._keys.holder(secret)
        if caller is None:
            raise UnauthorizedError("The key is unknown or was revoked. `youju keys create` makes a new one.")
        if in_url and caller.is_admin:
            raise ForbiddenError("An admin key is not accepted in a URL, where others may see it. Use a chat key.")
        return caller

    def _local_caller(self, provenance: Provenance) -> Caller:
        if not provenance.names_this_machine(self._origins):
            raise ForbiddenError(
                "Without keys, this server answers only at localhost or 127.0.0.1. "
                "Create a key with `youju keys create`, or add this address to YOUJU_ALLOWED_ORIGINS."
            )
        if provenance.cross_site and not provenance.is_among(self._origins):
            raise ForbiddenError(
                f"Without keys, this server refuses requests from {provenance.origin or 'other sites'}. "
                "Create a key with `youju keys create --origin`, or add the site to YOUJU_ALLOWED_ORIGINS."
            )
        return LOCAL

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
            "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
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
    """The page, its assets, the OpenAPI document and the health check. None of them touches the database."""
    path: str = scope["path"]
    return scope["method"] in ("GET", "HEAD") and (
        path == "/api/health" or not path.startswith(("/api/", "/v1/", "/mcp"))
    )
