"""A base's name and readers. `youju.web.auth.callers` holds every route to the readers."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from youju.access import Caller
from youju.db.catalog import Catalog, KnowledgeInfo
from youju.db.connection import Database
from youju.db.keys import Keys
from youju.db.renaming import rename
from youju.db.team.base_readers import BaseReaders
from youju.db.team.people import People
from youju.text.names import knowledge_name
from youju.web.auth import membership
from youju.web.auth.guard import AdminKey

MAX_READERS = 1_000


class ReadersRequest(BaseModel):
    readers: list[str] | None = Field(
        max_length=MAX_READERS,
        description="ann@example.com, @example.com or group:hr. Null: every member. Empty: admins only",
    )


class RenameRequest(BaseModel):
    name: str


class NamedKey(BaseModel):
    id: str | None
    name: str


class Readers(BaseModel):
    readers: list[str] | None
    unmatched: list[str] = Field(description="The readers that name no one who has signed in so far")
    keys: list[NamedKey] = Field(description="Chat keys that name the base, and so read it whatever the list says")
    shut_out_keys: list[NamedKey] = Field(description="Chat keys that name no base, and cannot read a restricted one")


def router(database: Database) -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge/{name}", tags=["knowledge"])

    def current(lists: BaseReaders, name: str) -> list[str] | None:
        """A deleted base's list can still be read."""
        if (readers := lists.all().get(name)) is None:
            Catalog(database).require([name])
        return readers

    def report(name: str, readers: list[str] | None) -> Readers:
        active = [record.caller for record in Keys(database).list() if record.revoked_at is None]
        shared = [key for key in active if not key.is_admin and key.person is None]
        known = {entry for person in People(database).all() for entry in membership.names_of(person)}
        return Readers(
            readers=readers,
            unmatched=[entry for entry in readers or () if entry not in known],
            keys=[_named(key) for key in shared if name in (key.knowledge or ())],
            shut_out_keys=[_named(key) for key in shared if key.knowledge is None],
        )

    @routes.get("/readers")
    def read_readers(caller: AdminKey, name: str, request: Request) -> Readers:
        return report(name := knowledge_name(name), current(BaseReaders(database, request.app.state.settings), name))

    @routes.put("/readers")
    def set_readers(caller: AdminKey, name: str, body: ReadersRequest, request: Request) -> Readers:
        """Makes the base if it is missing. Holds from the next request on, also for answers in someone's history."""
        readers = None if body.readers is None else membership.entries(body.readers)
        BaseReaders(database, request.app.state.settings).set(name := knowledge_name(name), readers)
        return report(name, readers)

    @routes.patch("")
    def rename_knowledge(caller: AdminKey, name: str, body: RenameRequest) -> KnowledgeInfo:
        """Its keys, readers, connectors, assistants and sessions follow. Nothing is embedded anew."""
        rename(database, knowledge_name(name), new := knowledge_name(body.name))
        return Catalog(database).knowledge([new])[0]

    return routes


def _named(key: Caller) -> NamedKey:
    return NamedKey(id=key.key_id, name=key.name)
