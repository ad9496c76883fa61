"""Adding, listing, syncing and removing a base's connectors."""

from collections.abc import Callable
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey
from youju.web.fields import Deleted, Text
from youju_ingest.connectors.service import ConnectorInfo, ConnectorService
from youju_ingest.connectors.targets import ConnectorChange, NewConnector, spec_of


class ConnectorList(BaseModel):
    connectors: list[ConnectorInfo]


class RemovedConnector(Deleted):
    """`sources` counts those that were deleted with it."""

    sources: int


class Restoration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sources: list[Text] | None = Field(None, description="Ids among its `excluded_sources`. Default: all")


def router(service: ConnectorService, submit: Callable[[UUID], None]) -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge/{name}/connectors", tags=["connectors"])

    @routes.post("")
    def add_connector(caller: AdminKey, name: str, request: NewConnector) -> ConnectorInfo:
        """Follow a git repository or a site, and start its sync. The same target again changes what it names."""
        record = service.add(knowledge_name(name), spec_of(request), request.name, request.named())
        return ConnectorInfo.of(service.request_sync(record, submit))

    @routes.get("")
    def list_connectors(caller: AdminKey, name: str) -> ConnectorList:
        return ConnectorList(connectors=list(map(ConnectorInfo.of, service.all(knowledge_name(name)))))

    @routes.patch("/{connector}")
    def change_connector(caller: AdminKey, name: str, connector: str, request: ConnectorChange) -> ConnectorInfo:
        """Change the fields that are named, and start a sync."""
        record = service.change(service.named(knowledge_name(name), connector), request)
        return ConnectorInfo.of(service.request_sync(record, submit))

    @routes.post("/{connector}/sync")
    def sync_connector(
        caller: AdminKey, name: str, connector: str, full: bool = False, accept: bool = False
    ) -> ConnectorInfo:
        """Returns at once. With `accept` it is not held. `full` accepts too, and reads every file again."""
        record = service.named(knowledge_name(name), connector)
        if accept or full:
            service.accept(record, full=full)
        return ConnectorInfo.of(service.request_sync(record, submit))

    @routes.post("/{connector}/restore")
    def restore_sources(caller: AdminKey, name: str, connector: str, request: Restoration) -> ConnectorInfo:
        """Bring back sources that were deleted by hand."""
        record = service.restore(service.named(knowledge_name(name), connector), request.sources)
        return ConnectorInfo.of(service.request_sync(record, submit))

    @routes.post("/{connector}/cancel")
    def cancel_sync(caller: AdminKey, name: str, connector: str) -> ConnectorInfo:
        """What the sync has written stays, and nothing is deleted."""
        return ConnectorInfo.of(service.cancel(service.named(knowledge_name(name), connector)))

    @routes.delete("/{connector}")
    def remove_connector(caller: AdminKey, name: str, connector: str, keep_sources: bool = False) -> RemovedConnector:
        """Its documents are deleted with it, unless `keep_sources`. Chats stay."""
        record = service.named(knowledge_name(name), connector)
        return RemovedConnector(sources=service.remove(record, keep_sources=keep_sources))

    return routes
