"""Signing in by OpenID Connect, and out again."""

import base64
import contextlib
import math
import re
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal
from urllib.parse import quote, urlsplit

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from youju import logs
from youju.access import web_origin
from youju.db.team.people import People
from youju.errors import DatabaseUnavailableError, ForbiddenError, UnauthorizedError, YoujuError
from youju.runtime import Runtime
from youju.web.auth.cookies import SIGN_IN, Cookies
from youju.web.auth.guard import PUBLIC
from youju.web.auth.membership import Membership
from youju.web.errors import error_response

if TYPE_CHECKING:
    from youju.web.auth.oidc import Provider

_ATTEMPT_SECONDS = 900
# Each tab has an attempt of its own, and a gateway takes only so many bytes of cookies.
_OPEN_ATTEMPTS = 3
_ATTEMPT_COOKIE = re.compile("attempt_[0-9a-f]{16}")
_RETURN_ADDRESS = re.compile(r"(?!//)[/?#].{0,1000}")
_REDIRECT: dict[int | str, dict[str, Any]] = {303: {"description": "To the provider, or back to the page"}}


class _NotConfiguredError(YoujuError):
    code, status = "not_found", 404


class _RefusedError(YoujuError):
    """`reason` is what the page is told."""

    reason: ClassVar[str]


class _StaleAttemptError(_RefusedError, UnauthorizedError):
    reason = "attempt_expired"

    def __init__(self, home: str) -> None:
        super().__init__(f"This attempt was used before, is too old, or began elsewhere. Start at {home}/auth/login.")


class _DeniedError(_RefusedError, UnauthorizedError):
    reason = "denied"


class _StrangerError(_RefusedError, ForbiddenError):
    reason = "not_a_member"


class _UnverifiedError(_RefusedError, ForbiddenError):
    reason = "unverified_email"


class _TooManyGroupsError(_RefusedError, ForbiddenError):
    reason = "too_many_groups"


class SignedOut(BaseModel):
    signed_out: Literal[True] = True


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/auth", tags=["sign-in"])
    flow = _Flow(runtime)

    @routes.get("/login", dependencies=[PUBLIC], response_class=Response, status_code=303, responses=_REDIRECT)
    def login(
        request: Request,
        return_to: Annotated[str, Query(alias="next", description="A path under YOUJU_PUBLIC_URL")] = "/",
        prompt: Literal["login", "select_account"] | None = None,
        moved: Annotated[bool, Query(include_in_schema=False)] = False,
    ) -> Response:
        """Sends the browser to the provider."""
        try:
            return flow.begin(request, return_to, prompt, moved)
        except YoujuError as error:
            return flow.failure(request, error)

    @routes.get("/callback", dependencies=[PUBLIC], response_class=Response, status_code=303, responses=_REDIRECT)
    def callback(request: Request, state: str = "", code: str = "") -> Response:
        """Where the provider sends the browser back. A failure leads a browser to the page with `sign_in_error`."""
        try:
            response = flow.finish(request, state, code)
        except YoujuError as error:
            response = flow.failure(request, error)
        if _ATTEMPT_COOKIE.fullmatch(name := _cookie_name(state)):
            flow.cookies.delete(response, name)
        return response

    @routes.post("/logout", dependencies=[PUBLIC])
    def logout(request: Request, response: Response) -> SignedOut:
        """Ends this browser's sign-in on the server, if it has not ended yet. The provider's own sign-in stays."""
        if runtime.settings.oidc_issuer and (secret := flow.cookies.of(request).get(SIGN_IN)):
            flow.cookies.require_own_page(request)
            if sign_in := flow.people.find(secret):
                flow.people.end(sign_in.id)
            flow.cookies.delete(response, SIGN_IN)
        return SignedOut()

    return routes


class _Flow:
    def __init__(self, runtime: Runtime) -> None:
        self._settings = runtime.settings
        self._membership = Membership(runtime.settings)
        self._provider = cache(self._load_provider)
        self.cookies = Cookies(runtime.settings)
        self.people = People(runtime.database)

    def begin(self, request: Request, return_to: str, prompt: str | None, moved: bool) -> Response:
        provider, home = self._provider(), self.cookies.home
        # The attempt's cookie must be set where the provider sends the browser back. Once only: a proxy may hide Host.
        if not moved and request.headers.get("host", "").lower() != urlsplit(web_origin(home)).netloc:
            return _redirect(f"{home}/auth/login?{request.url.include_query_params(moved=1).query}")
        from youju.web.auth.oidc import Attempt

        response = _redirect(provider.authorization_url(attempt := Attempt(), prompt))
        earlier = list(filter(_ATTEMPT_COOKIE.fullmatch, self.cookies.of(request)))
        for name in earlier[: 1 - _OPEN_ATTEMPTS]:
            self.cookies.delete(response, name)
        address = base64.urlsafe_b64encode(_on_this_site(return_to).encode()).decode().rstrip("=")
        self.cookies.set(response, _cookie_name(attempt.state), f"{attempt.secret}.{address}", _ATTEMPT_SECONDS)
        return response

    def finish(self, request: Request, state: str, code: str) -> Response:
        provider, cookies, home = self._provider(), self.cookies.of(request), self.cookies.home
        from youju.web.auth.oidc import Attempt

        if not code:
            raise _DeniedError(f"The provider did not sign you in. Try again at {home}/auth/login.")
        secret, _, address = cookies.get(_cookie_name(state), "").partition(".")
        if not secret or (attempt := Attempt(secret)).state != state or self.people.has_used(state):
            raise _StaleAttemptError(home)
        person, groups_left_out = provider.redeem(attempt, code)
        logs.note(person=person.id)
        if self._membership.role(person) is None:
            self.people.turn_away(person)
            if groups_left_out:
                raise _TooManyGroupsError(
                    "The provider left out your groups, because you are in too many. An admin can have it send only "
                    "the groups that are assigned to Youju, or app roles with YOUJU_OIDC_GROUPS_CLAIM=roles."
                )
            if person.email is None and not person.groups:
                raise _UnverifiedError("The provider has not verified your address. Verify it there, or ask an admin.")
            raise _StrangerError(f"{person.label} is not a member. An admin can add you to YOUJU_OIDC_MEMBERS.")
        if (new := self.people.sign_in(person, state, self._settings.sign_in_hours)) is None:
            raise _StaleAttemptError(home)
        if SIGN_IN in cookies and (former := self.people.find(cookies[SIGN_IN])):
            self.people.end(former.id)
        return_to = "/"
        with contextlib.suppress(ValueError):
            return_to = _on_this_site(base64.urlsafe_b64decode(f"{address}==").decode())
        response = _redirect(home + return_to)
        self.cookies.set(response, SIGN_IN, new, math.ceil(self._settings.sign_in_hours * 3600))
        return response

    def failure(self, request: Request, error: YoujuError) -> Response:
        """A browser goes back to the page, which words the reason in its reader's language."""
        if isinstance(error, _NotConfiguredError) or "text/html" not in request.headers.get("accept", ""):
            return error_response(request.scope["path"], error, {"Cache-Control": "no-store"})
        outage = "unavailable" if isinstance(error, DatabaseUnavailableError) else "provider_failed"
        logs.note(error=(reason := error.reason if isinstance(error, _RefusedError) else outage))
        return _redirect(f"{self.cookies.home}/?sign_in_error={reason}")

    def _load_provider(self) -> "Provider":
        if not self._settings.oidc_issuer:
            raise _NotConfiguredError("Sign-in is off on this server. YOUJU_OIDC_ISSUER turns it on.")
        from youju.web.auth.oidc import Provider

        return Provider(self._settings)


def _cookie_name(state: str) -> str:
    return f"attempt_{state[:16]}"


def _on_this_site(address: str) -> str:
    """A path to put after the public address. Whatever could lead elsewhere becomes the page itself."""
    quoted = quote(address, safe="/?#&=%+:,@", errors="replace")
    path = re.split("[?#]", quoted)[0].lower().replace("%2e", ".")
    if not _RETURN_ADDRESS.fullmatch(quoted) or ".." in path or "%" in path or path.startswith("/auth/"):
        return "/"
    return quoted if quoted.startswith("/") else f"/{quoted}"


def _redirect(url: str) -> Response:
    # With a body, because an empty one can hang Lambda Web Adapter.
    return PlainTextResponse("See Other", 303, {"Location": url, "Cache-Control": "no-store"})
