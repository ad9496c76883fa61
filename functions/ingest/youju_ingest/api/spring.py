"""The Spring AI service's routes for counting and deleting a base, which it calls a tag."""

from typing import Annotated

from fastapi import APIRouter

from youju.db.catalog import Catalog
from youju.errors import KnowledgeNotFoundError
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey, AnyKey
from youju.web.fields import Envelope
from youju_ingest.api.parameters import query_or_form

RagTag = Annotated[str, query_or_form("ragTag")]


def router(catalog: Catalog) -> APIRouter:
    routes = APIRouter(prefix="/api/v1/rag", tags=["Spring AI"])

    @routes.get("/tag_count")
    def spring_count(caller: AnyKey, tag: RagTag) -> Envelope[int]:
        """The base's number of nodes."""
        name = caller.readable(tag)
        for base in catalog.knowledge([name]):
            return Envelope(data=base.nodes)
        raise KnowledgeNotFoundError(name)

    @routes.post("/delete_rag_tag")
    def spring_delete(caller: AdminKey, tag: RagTag) -> Envelope[bool]:
        catalog.delete(knowledge_name(tag))
        return Envelope(data=True)

    return routes
