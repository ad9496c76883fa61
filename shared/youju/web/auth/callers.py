"""Works out who sent a request, and what they may read at this moment."""

from dataclasses import replace
from functools import cache

from starlette.requests import Request

from youju.access import LOCAL, Caller, Person, web_origin
from youju.db.connection import Database
from youju.db.keys import Keys
from youju.db.team.assistants import Assistants
from youju.db.team.base_readers import BaseReaders
from youju.db.team.people import People
from youju.errors import ForbiddenError, UnauthorizedError
from youju.settings import Settings
from youju.web.auth.cookies import SIGN_IN, Cookies
from youju.web.auth.membership import Membership, names_of
from youju.web.auth.origins import Provenance
from youju.web.auth.visitors import trusted_networks, visitor
from youju.web.errors import NoKeyError

EVENT_SOURCE_ROUTES = "/api/v1/ai/"

CURRENT_SIGN_IN = "youju.sign_in"
"""The scope key that holds the `SignIn` of a caller who came with a cookie."""


class Callers:
    def __init__(self, settings: Settings, database: Database, open_locally: bool) -> None:
        self.allowed_origins = tuple(map(web_origin, settings.allowed_origins))
        self._settings = settings
        self._open_locally = open_locally and not settings.on_lambda and not settings.oidc_issuer
        self._proxies = trusted_networks(settings.trusted_proxies)
        self._membership = Membership(settings)
        self._cookies = Cookies(settings)
        self._keys, self._people, self._readers = Keys(database), People(database), BaseReaders(database, settings)
        self._assistants = Assistants(database)
        self._note_sign_in = cache(self._readers.note_sign_in)

    def identify(self, request: Request, provenance: Provenance) -> Caller:
        self._note_sign_in()
        if self._open_locally and not self._keys.any_exist():
            return self._local_caller(provenance)
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secret.strip():
            return self._key_holder(secret.strip())
        if request.scope["path"].startswith(EVENT_SOURCE_ROUTES) and (secret := request.query_params.get("key", "")):
            if (caller := self._key_holder(secret)).is_admin or caller.person:
                kind = "A personal" if caller.person else "An admin"
                raise ForbiddenError(f"{kind} key is not accepted in a URL, where others may see it. Use a chat key.")
            return caller
        if self._settings.oidc_issuer:
            return self._signed_in(request)
        raise NoKeyError("This server needs a key, sent as `Authorization: Bearer KEY`. `youju keys create` makes one.")

    def count(self, request: Request, caller: Caller) -> None:
        """The visitor first: what they send beyond their own rate must not count against everyone else."""
        if caller.visitor_requests_per_minute is not None:
            self._keys.count_visit(caller, visitor(request.scope, self._proxies))
        self._keys.count_request(caller)

    def _key_holder(self, secret: str) -> Caller:
        caller = self._keys.holder(secret)
        if caller is None:
            raise UnauthorizedError("The key is unknown or was revoked. `youju keys create` makes a new one.")
        if caller.person:
            return replace(self._member(caller.person), key_id=caller.key_id, name=caller.name, role="chat")
        if not caller.is_admin and caller.knowledge is None:
            caller = replace(caller, knowledge=self._readers.open_to(()))
        if caller.assistant and (bases := self._assistants.get(caller.assistant).knowledge):
            caller = replace(caller, knowledge=tuple(filter(caller.may_read, bases)))
        return caller

    def _signed_in(self, request: Request) -> Caller:
        secret, home = self._cookies.of(request).get(SIGN_IN), self._cookies.home
        if not secret:
            raise NoKeyError(f"Sign in at {home}/auth/login, or send a key as `Authorization: Bearer KEY`.")
        # The EventSource routes are GETs that store a session and spend tokens.
        if request.method not in ("GET", "HEAD") or request.scope["path"].startswith(EVENT_SOURCE_ROUTES):
            self._cookies.require_own_page(request)
        if (sign_in := self._people.find(secret)) is None:
            raise UnauthorizedError(f"This sign-in has expired or was ended. Sign in again at {home}/auth/login.")
        request.scope[CURRENT_SIGN_IN] = sign_in
        return self._member(sign_in.person)

    def _member(self, person: Person) -> Caller:
        if (role := self._membership.role(person)) is None:
            raise UnauthorizedError(f"{person.label} is no longer a member. Ask an admin.")
        return Caller(
            key_id=None,
            name=person.label,
            role="admin" if role == "admin" else "chat",
            knowledge=None if role == "admin" else self._readers.open_to(names_of(person)),
            read_sources=True,
            daily_tokens=self._settings.member_daily_tokens,
            person=person,
        )

    def _local_caller(self, provenance: Provenance) -> Caller:
        if provenance.forwarded:
            raise ForbiddenError(
                "This request came through a proxy, and without keys this server answers only its own machine. "
                "Create a key with `youju keys create --name me --role admin`."
            )
        if not provenance.names_this_machine(self.allowed_origins):
            raise ForbiddenError(
                "Without keys, this server answers only at localhost or 127.0.0.1. "
                "Create a key with `youju keys create`, or add this address to YOUJU_ALLOWED_ORIGINS."
            )
        if provenance.cross_site and not provenance.is_among(self.allowed_origins):
            raise ForbiddenError(
                f"Without keys, this server refuses requests from {provenance.origin or 'other sites'}. "
                "Create a key with `youju keys create --origin`, or add the site to YOUJU_ALLOWED_ORIGINS."
            )
        return LOCAL
