"""MCP over stateless streamable HTTP."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.types import Message, Receive, Scope, Send

from youju.errors import InvalidRequestError
from youju.runtime import Runtime
from youju.web.auth.guard import AnyKey

if TYPE_CHECKING:
    from mcp.server import MCPServer

_JSON_OBJECT = {"content": {"application/json": {"schema": {"type": "object"}}}}


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(tags=["MCP"])

    @routes.post(
        "/mcp",
        response_class=Response,
        responses={200: _JSON_OBJECT, 202: {"description": "A notification was taken"}, "4XX": _JSON_OBJECT},
        openapi_extra={"requestBody": _JSON_OBJECT},
    )
    def mcp(caller: AnyKey, body: Annotated[bytes, Depends(_body)]) -> Response:
        """One JSON-RPC message. The tools are those that the LLM gets, and `ask` and `list_knowledge`."""
        from youju_chat.api.mcp_server import build_server

        return _Exchange(build_server(runtime, caller), body)

    return routes


async def _body(request: Request) -> bytes:
    """Read before the SDK sees it, so that a body over the limits or of another type gets an error in JSON."""
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise InvalidRequestError("Send the message as JSON, with the header Content-Type: application/json.")
    return await request.body()


class _Exchange(Response):
    """Runs the server for one request. The SDK's session manager can run only once, and Mangum has no lifespan."""

    def __init__(self, server: "MCPServer", message: bytes) -> None:
        super().__init__()
        self._server = server
        self._unread: list[Message] = [{"type": "http.request", "body": message}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        async def replay() -> Message:
            return self._unread.pop() if self._unread else await receive()

        # Admission has checked the host and origin. The SDK's own check would refuse every deployed address.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
        async with self._server.session_manager.run():
            await self._server.session_manager.handle_request(scope, replay, send)
