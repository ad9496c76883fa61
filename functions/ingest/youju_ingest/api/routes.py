"""Writing, listing, reading and deleting knowledge."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.convertors import PathConvertor, register_url_convertor

from youju.access import Caller
from youju.db.catalog import Catalog, KnowledgeInfo, SourceInfo, SourceOrder
from youju.db.connection import Database
from youju.db.sources.originals import Originals
from youju.originals.addresses import original_url, page_url
from youju.runtime import Runtime
from youju.sources import Outcome, Pairing, Source, Strategy
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey, AnyKey
from youju.web.fields import Deleted
from youju_ingest.schemas import (
    ConversationBatch,
    DocumentBatch,
    KnowledgeList,
    ListedSource,
    SourceList,
    WholeSource,
    Written,
)


class _AnyText(PathConvertor):
    """Takes slashes and line breaks too: an id may hold them, and a name that does deserves a 422, not a 404."""

    regex = r"[\s\S]+"


register_url_convertor("text", _AnyText())


def write_router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])

    def write(
        name: str, items: Iterable[Source], strategy: Strategy = "hybrid", pairing: Pairing = "merge"
    ) -> list[Outcome]:
        from youju_ingest.service import IngestService

        return list(IngestService(runtime).write(name, items, strategy=strategy, pairing=pairing))

    @routes.post("/knowledge/{name:text}/documents")
    def write_documents(caller: AdminKey, name: str, batch: DocumentBatch) -> Written:
        """Returns once the documents are searchable. An id that exists is replaced."""
        return Written(sources=write(name, (document.source() for document in batch.documents)))

    @routes.post("/knowledge/{name:text}/conversations")
    def write_conversations(caller: AdminKey, name: str, batch: ConversationBatch) -> Written:
        """Returns once the conversations are searchable. Only new text is embedded."""
        conversations = (conversation.source() for conversation in batch.conversations)
        return Written(sources=write(name, conversations, batch.strategy, batch.pairing))

    return routes


def catalog_router(database: Database) -> APIRouter:
    routes, catalog = APIRouter(prefix="/api/knowledge", tags=["knowledge"]), Catalog(database)

    def listed(caller: Caller, name: str, sources: list[SourceInfo]) -> list[ListedSource]:
        originals = [each.original for each in Originals(database).find([(name, one.id, None) for one in sources])]
        shown = []
        for source, original in zip(sources, originals, strict=True):
            is_open = original and original.opens_to(caller)
            shown.append(
                ListedSource(
                    **asdict(source),
                    original_url=original_url(name, source.id) if is_open else None,
                    page_image_url=page_url(name, source.id, 1)
                    if original and is_open and original.has_pages
                    else None,
                )
            )
        return shown

    @routes.get("")
    def list_knowledge(caller: AnyKey) -> KnowledgeList:
        return KnowledgeList(knowledge=catalog.knowledge(caller.knowledge))

    @routes.get("/{name}/sources")
    def list_sources(
        caller: AnyKey,
        name: str,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        q: Annotated[str, Query(description="Only sources with this in their id or title, in either case")] = "",
        sort: Annotated[SourceOrder, Query(description="updated: the latest first. status: failures first")] = "id",
    ) -> SourceList:
        sources, next_cursor = catalog.sources(name := caller.readable(name), cursor, limit, containing=q, order=sort)
        return SourceList(sources=listed(caller, name, sources), next_cursor=next_cursor)

    @routes.get("/{name}/sources/{source_id:text}")
    def read_source(caller: AnyKey, name: str, source_id: str) -> WholeSource:
        """For admin keys, and chat keys made with --read-sources."""
        caller.require_whole_sources()
        source = catalog.source(name := caller.readable(name), source_id)
        return WholeSource(
            **asdict(listed(caller, name, [source.info])[0]),
            metadata=source.metadata,
            text=source.text,
            syntax=source.syntax,
            messages=source.messages if source.info.kind == "conversation" else None,
        )

    @routes.delete("/{name}/sources/{source_id:text}")
    def delete_source(caller: AdminKey, name: str, source_id: str) -> Deleted:
        catalog.delete_source(knowledge_name(name), source_id)
        return Deleted()

    @routes.put("/{name:text}")
    def create_knowledge(caller: AdminKey, name: str) -> KnowledgeInfo:
        """Make an empty base, unless it exists. A first write does the same."""
        catalog.create(name := knowledge_name(name))
        return next(iter(catalog.knowledge([name])), KnowledgeInfo(name, 0, 0))

    @routes.delete("/{name:text}")
    def delete_knowledge(caller: AdminKey, name: str) -> Deleted:
        catalog.delete(knowledge_name(name))
        return Deleted()

    return routes
