"""Who may use the service: signing in, the people who have, keys, and assistants."""

from fastapi import APIRouter

from youju.runtime import Runtime
from youju_chat.api.team import assistants, keys, people, sign_in


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter()
    routes.include_router(sign_in.router(runtime))
    routes.include_router(people.router(runtime))
    routes.include_router(keys.router(runtime))
    routes.include_router(assistants.router(runtime))
    return routes
