"""The caller's own account, and an admin's view of who is signed in."""

from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from youju.db.team.base_readers import BaseReaders
from youju.db.team.people import People, SignIn
from youju.db.usage import UsageLedger
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju.text.names import identifier
from youju.web.auth.callers import CURRENT_SIGN_IN
from youju.web.auth.guard import AdminKey, AnyKey
from youju.web.auth.membership import MemberRole, Membership, names_of
from youju.web.fields import Deleted


class _SignInNotFoundError(YoujuError):
    code, status = "sign_in_not_found", 404


class Me(BaseModel):
    email: str | None = Field(description="Null for a shared key, and where the provider has not verified it")
    name: str
    role: MemberRole
    groups: list[str]
    signed_in: bool = Field(description="False for a key")
    expires_at: datetime | None
    daily_tokens: int | None
    tokens_today: int


class SignInInfo(BaseModel):
    id: str
    person_id: str
    email: str | None
    name: str
    role: MemberRole
    created_at: datetime
    expires_at: datetime
    current: bool = Field(description="Whether this request came with it")


class SignInList(BaseModel):
    sign_ins: list[SignInInfo]


class PersonInfo(BaseModel):
    id: str
    email: str | None
    name: str
    names: list[str] = Field(description="The entries of a list of readers that name them")


class PersonList(BaseModel):
    people: list[PersonInfo]


class Restrictions(BaseModel):
    restricted: dict[str, list[str]] = Field(description="The readers of each base that has a list")


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["sign-in"])
    people, membership = People(runtime.database), Membership(runtime.settings)

    @routes.get("/me")
    def me(caller: AnyKey, request: Request) -> Me:
        sign_in: SignIn | None = request.scope.get(CURRENT_SIGN_IN)
        return Me(
            email=caller.person.email if caller.person else None,
            name=caller.person.name if caller.person else caller.name,
            role="admin" if caller.is_admin else "member",
            groups=list(caller.person.groups) if caller.person else [],
            signed_in=caller.signed_in,
            expires_at=sign_in.expires_at if sign_in else None,
            daily_tokens=caller.daily_tokens,
            tokens_today=UsageLedger(runtime.database).spent_today(caller),
        )

    @routes.get("/sign-ins")
    def list_sign_ins(caller: AdminKey, request: Request) -> SignInList:
        """Those that still let someone in, the latest first."""
        current: SignIn | None = request.scope.get(CURRENT_SIGN_IN)
        return SignInList(
            sign_ins=[
                SignInInfo(
                    id=found.id,
                    person_id=found.person.id,
                    email=found.person.email,
                    name=found.person.name,
                    role=role,
                    created_at=found.created_at,
                    expires_at=found.expires_at,
                    current=current is not None and found.id == current.id,
                )
                for found in people.active()
                if (role := membership.role(found.person))
            ]
        )

    @routes.delete("/sign-ins/{sign_in_id}")
    def end_sign_in(caller: AdminKey, sign_in_id: str) -> Deleted:
        if not people.end(identifier(sign_in_id)):
            raise _SignInNotFoundError("No active sign-in has this id. GET /api/sign-ins lists them.")
        return Deleted()

    @routes.get("/people")
    def list_people(caller: AdminKey) -> PersonList:
        """Everyone who has ever signed in."""
        return PersonList(
            people=[PersonInfo(id=one.id, email=one.email, name=one.name, names=names_of(one)) for one in people.all()]
        )

    @routes.delete("/people/{person_id}/access")
    def end_access(caller: AdminKey, person_id: str) -> Deleted:
        """Ends all of a person's sign-ins and revokes their personal keys. A member can still sign in anew."""
        if not people.shut_out(identifier(person_id)):
            raise _SignInNotFoundError("Nobody with this id has signed in. GET /api/people lists those who have.")
        return Deleted()

    @routes.get("/readers")
    def list_restrictions(caller: AdminKey) -> Restrictions:
        return Restrictions(restricted=BaseReaders(runtime.database, runtime.settings).all())

    return routes
