"""How a route states who may call it. The caller was identified by `youju.web.auth.admission`."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from youju.access import Caller, Person
from youju.errors import ForbiddenError, YoujuError
from youju.web.auth.admission import ADMISSION
from youju.web.capacity import Capacity

_bearer_in_openapi = HTTPBearer(auto_error=False, description="A key from `youju keys create`")


async def _key_or_outage(
    request: Request, _: Annotated[object, Depends(_bearer_in_openapi)]
) -> AsyncIterator[Caller | YoujuError]:
    """Holds the request's place from when its body has arrived until its reply, streamed or not, has been sent."""
    capacity: Capacity = request.app.state.capacity
    with capacity.place(request.method, request.scope["path"]) as overloaded:
        yield overloaded or request.scope[ADMISSION]


KeyOrOutage = Annotated[Caller | YoujuError, Depends(_key_or_outage)]
"""For EventSource routes, which must report even a database outage or an overload inside the stream."""


async def _any_key(admission: KeyOrOutage) -> Caller:
    if isinstance(admission, YoujuError):
        raise admission
    return admission


AnyKey = Annotated[Caller, Depends(_any_key)]


def require_admin(caller: Caller) -> None:
    if not caller.is_admin:
        raise ForbiddenError(
            "Only an admin may do this. Ask one." if caller.person else "A chat key may not do this. Use an admin key."
        )


async def _admin_key(caller: AnyKey) -> Caller:
    require_admin(caller)
    return caller


AdminKey = Annotated[Caller, Depends(_admin_key)]


async def _signed_in(caller: AnyKey) -> Person:
    if caller.person is None or not caller.signed_in:
        raise ForbiddenError("This is for someone who has signed in, and not for a key. Sign in on the page.")
    return caller.person


SignedIn = Annotated[Person, Depends(_signed_in)]


async def _public() -> None:
    """Marks a route as meant for everyone, which a test tells from a forgotten guard."""


PUBLIC = Depends(_public)
