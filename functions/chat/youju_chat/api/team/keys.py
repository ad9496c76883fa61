"""Creating, listing and revoking keys: any key for an admin, and their own for a member."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from youju.access import Caller, KeyRole
from youju.db.keys import KeyRecord, Keys
from youju.db.team.base_readers import BaseReaders
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju.web.auth.guard import AdminKey, SignedIn
from youju.web.fields import Deleted

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _KeyNotFoundError(YoujuError):
    code, status = "key_not_found", 404


class PersonalKeyRequest(BaseModel):
    # A misspelt limit must not yield a key without it.
    model_config = ConfigDict(extra="forbid")

    name: str


class KeyRequest(PersonalKeyRequest):
    role: KeyRole
    knowledge: Names | None = Field(None, description="Left out or empty: every base that is open to all members")
    origins: Names = Field([], validation_alias=AliasChoices("origins", "origin"))
    read_sources: bool = False
    requests_per_minute: int | None = None
    visitor_requests_per_minute: int | None = None
    daily_tokens: int | None = None
    assistant: str | None = Field(None, description="The one assistant that it may ask")
    attachments: bool = Field(False, description="Lets a key with origins attach files, as any other may")


class KeyInfo(BaseModel):
    id: str
    name: str
    role: KeyRole
    knowledge: list[str] | None
    origins: list[str]
    read_sources: bool
    requests_per_minute: int | None
    visitor_requests_per_minute: int | None
    daily_tokens: int | None
    assistant: str | None
    attachments: bool
    owner_id: str | None
    owner: str | None = Field(description="Whose personal key it is")
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyInfo):
    key: str = Field(description="The secret. It cannot be shown again")
    restricted_knowledge: list[str] = Field(description="The bases that it names although they have a list of readers")


class KeyList(BaseModel):
    keys: list[KeyInfo]


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["keys"])
    keys = Keys(runtime.database)

    @routes.get("/keys")
    def list_keys(caller: AdminKey) -> KeyList:
        """Personal and revoked ones too."""
        return _listed(keys.list())

    @routes.post("/keys")
    def create_key(caller: AdminKey, request: KeyRequest) -> NewKey:
        """From the first key on, a server that was open asks every caller for one.

        A key with origins must name its bases, and has default limits in place of those that are left out.
        """
        return _new(runtime, *keys.create(**request.model_dump()))

    @routes.delete("/keys/{key_id}")
    def revoke_key(caller: AdminKey, key_id: str) -> Deleted:
        return _revoke(keys, key_id, keys.list())

    @routes.get("/me/keys")
    def list_personal_keys(person: SignedIn) -> KeyList:
        return _listed(key for key in keys.list(person.id) if key.revoked_at is None)

    @routes.post("/me/keys")
    def create_personal_key(person: SignedIn, request: PersonalKeyRequest) -> NewKey:
        """A key for MCP and scripts. It reads what its owner may read, and spends from their budget."""
        return _new(runtime, *keys.create_personal(request.name, person))

    @routes.delete("/me/keys/{key_id}")
    def revoke_personal_key(person: SignedIn, key_id: str) -> Deleted:
        return _revoke(keys, key_id, keys.list(person.id))

    return routes


def _fields(record: KeyRecord) -> dict[str, Any]:
    key = record.caller
    owner = key.person.label if key.person else None
    return {**asdict(record), **asdict(key), "id": key.key_id, "owner": owner, "owner_id": key.person_id}


def _listed(records: Iterable[KeyRecord]) -> KeyList:
    return KeyList(keys=[KeyInfo.model_validate(_fields(record)) for record in records])


def _new(runtime: Runtime, secret: str, key: Caller) -> NewKey:
    record = next(record for record in Keys(runtime.database).list(key.person_id) if record.caller.key_id == key.key_id)
    restricted = sorted(BaseReaders(runtime.database, runtime.settings).all().keys() & set(key.knowledge or ()))
    return NewKey.model_validate({**_fields(record), "key": secret, "restricted_knowledge": restricted})


def _revoke(keys: Keys, key_id: str, among: Iterable[KeyRecord]) -> Deleted:
    if not any(record.caller.key_id == key_id and record.revoked_at is None for record in among):
        raise _KeyNotFoundError("No active key has this id. List the keys for their ids.")
    keys.revoke(key_id)
    return Deleted()
