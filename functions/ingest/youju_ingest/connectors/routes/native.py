"""Adding, listing, syncing and removing a base's connectors."""

from collections.abc import Callable
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel

from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey
from youju.web.fields import Deleted
from youju_ingest.connectors.library import ConnectorInfo, ConnectorLibrary
from youju_ingest.connectors.targets import NewConnector, spec_of


class ConnectorList(BaseModel):
    connectors: list[ConnectorInfo]


class RemovedConnector(Deleted):
    """`sources` counts those that were deleted with it."""

    sources: int


def router(library: ConnectorLibrary, submit: Callable[[UUID], None]) -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge/{name}/connectors", tags=["connectors"])

    @routes.post("")
    def add_connector(caller: AdminKey, name: str, request: NewConnector) -> ConnectorInfo:
        """Follow a git repository or a site, and start the first sync. The same target again changes its settings."""
        record = library.add(knowledge_name(name), spec_of(request), request.name)
        return ConnectorInfo.of(library.request_sync(record, submit))

    @routes.get("")
    def list_connectors(caller: AdminKey, name: str) -> ConnectorList:
        return ConnectorList(connectors=list(map(ConnectorInfo.of, library.all(knowledge_name(name)))))

    @routes.post("/{connector}/sync")
    def sync_connector(caller: AdminKey, name: str, connector: str, full: bool = False) -> ConnectorInfo:
        """Returns at once. `full` reads every file again, changed or not."""
        return ConnectorInfo.of(library.request_sync(library.named(knowledge_name(name), connector), submit, full=full))

    @routes.post("/{connector}/cancel")
    def cancel_sync(caller: AdminKey, name: str, connector: str) -> ConnectorInfo:
        """What the sync has written stays, and nothing is deleted."""
        return ConnectorInfo.of(library.cancel(library.named(knowledge_name(name), connector)))

    @routes.delete("/{connector}")
    def remove_connector(caller: AdminKey, name: str, connector: str, keep_sources: bool = False) -> RemovedConnector:
        """Its documents are deleted with it, unless `keep_sources`. Chats stay."""
        record = library.named(knowledge_name(name), connector)
        return RemovedConnector(sources=library.remove(record, keep_sources=keep_sources))

    return routes
