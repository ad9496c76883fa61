"""Builds an HTTP app around any set of routers."""

from collections.abc import Iterable

from fastapi import APIRouter, FastAPI
from starlette.middleware import Middleware

from youju.db.keys import Keys
from youju.runtime import Runtime
from youju.web import errors, readiness
from youju.web.auth.admission import AdmissionMiddleware
from youju.web.auth.callers import Callers
from youju.web.auth.guard import PUBLIC
from youju.web.bodies import BodyLimitsMiddleware
from youju.web.capacity import Capacity
from youju.web.pictures import PicturesMiddleware
from youju.web.requests import RequestMiddleware


def create_app(runtime: Runtime, routers: Iterable[APIRouter], *, open_locally: bool = False) -> FastAPI:
    """`open_locally` lets this machine in while there is no key and no sign-in. Set it only on loopback."""
    settings = runtime.settings
    app = FastAPI(
        title="Youju",
        summary="Cited answers from a team's documents and past AI chats",
        version="1",
        # The documentation pages load their scripts from other sites, and a redirect would lose a path prefix.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={status: {"model": errors.ErrorBody, "description": "Failure"} for status in ("4XX", "5XX")},
        middleware=[
            Middleware(RequestMiddleware, runtime),
            Middleware(AdmissionMiddleware, Callers(settings, runtime.database, open_locally), Keys(runtime.database)),
            Middleware(PicturesMiddleware),
            Middleware(BodyLimitsMiddleware),
        ],
    )
    app.state.settings = settings
    app.state.capacity = Capacity(settings.max_waiting_requests)
    errors.install(app)

    @app.get("/api/health", dependencies=[PUBLIC], tags=["service"])
    async def health() -> dict[str, str]:
        """Answers without touching the database or loading a model."""
        return {"status": "ok"}

    for router in (readiness.router(runtime), *routers):
        app.include_router(router)
    return app
