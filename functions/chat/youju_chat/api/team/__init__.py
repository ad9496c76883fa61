"""Who may use the service: signing in, the people who have, and keys."""

from fastapi import APIRouter

from youju.runtime import Runtime
from youju_chat.api.team import keys, people, sign_in


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter()
    routes.include_router(sign_in.router(runtime))
    routes.include_router(people.router(runtime))
    routes.include_router(keys.router(runtime.database))
    return routes
