"""Writing, listing, reading and deleting knowledge."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Annotated

from anyio import from_thread
from fastapi import APIRouter, File, Form, Query, Request, UploadFile
from starlette.convertors import PathConvertor, register_url_convertor

from youju.db.catalog import Catalog, KnowledgeInfo, SourceOrder
from youju.errors import CancelledError, InvalidRequestError
from youju.runtime import Runtime
from youju.sources import Outcome, Pairing, Source, Strategy, Unread
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey, AnyKey
from youju.web.fields import Deleted, Envelope
from youju_ingest.schemas import ConversationBatch, DocumentBatch, KnowledgeList, SourceList, WholeSource, Written

Files = Annotated[list[UploadFile], File(description="Recognised by content")]


class _AnyText(PathConvertor):
    """Takes slashes and line breaks too: an id may hold them, and a name that does deserves a 422, not a 404."""

    regex = r"[\s\S]+"


register_url_convertor("text", _AnyText())


def write_router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])

    def write(
        name: str,
        items: Iterable[Source | Unread],
        strategy: Strategy = "hybrid",
        pairing: Pairing = "merge",
        create: bool = True,
    ) -> list[Outcome]:
        from youju_ingest.service import IngestService

        return list(IngestService(runtime).write(name, items, strategy=strategy, pairing=pairing, create=create))

    @routes.post("/knowledge/{name:text}/documents")
    def write_documents(caller: AdminKey, name: str, batch: DocumentBatch) -> Written:
        """Returns once the documents are searchable. An id that exists is replaced."""
        return Written(sources=write(name, (document.source() for document in batch.documents)))

    @routes.post("/knowledge/{name:text}/conversations")
    def write_conversations(caller: AdminKey, name: str, batch: ConversationBatch) -> Written:
        """Returns once the conversations are searchable. Only new text is embedded."""
        conversations = (conversation.source() for conversation in batch.conversations)
        return Written(sources=write(name, conversations, batch.strategy, batch.pairing))

    @routes.post("/knowledge/{name:text}/files")
    def write_files(
        caller: AdminKey,
        request: Request,
        name: str,
        file: Files,
        strategy: Annotated[Strategy, Form()] = "hybrid",
        pairing: Annotated[Pairing, Form()] = "merge",
        file_names: Annotated[
            list[str] | None, Form(alias="name", description="An id for each file, in place of its file name")
        ] = None,
        create: Annotated[
            bool, Form(description="false: a base that is missing, or is deleted meanwhile, is a 404")
        ] = True,
    ) -> Written:
        """A file that cannot be read is reported as `failed`, and the others go on."""
        if file_names and len(file_names) != len(file):
            raise InvalidRequestError(f"There are {len(file_names)} names for {len(file)} files. Send one for each.")
        items = _while_connected(request, _read(file, file_names))
        return Written(sources=write(name, items, strategy, pairing, create))

    @routes.post("/v1/rag/file/upload", tags=["Spring AI"])
    def spring_upload(
        caller: AdminKey, tag: Annotated[str, Form(alias="ragTag")], file: Files
    ) -> Envelope[list[Outcome]]:
        """`code` is "4000", and `info` gives the reasons, if a file failed or nothing was indexed."""
        outcomes = write(tag, _read(file))
        unread = [outcome for outcome in outcomes if outcome.status in ("failed", "skipped")]
        if len(unread) < len(outcomes) and all(outcome.status == "skipped" for outcome in unread):
            return Envelope(data=outcomes)
        return Envelope(code="4000", info=" ".join(f"{item.id}: {item.error}" for item in unread[:10]), data=outcomes)

    return routes


def catalog_router(catalog: Catalog) -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge", tags=["knowledge"])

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
        sources, next_cursor = catalog.sources(caller.readable(name), cursor, limit, containing=q, order=sort)
        return SourceList(sources=sources, next_cursor=next_cursor)

    @routes.get("/{name}/sources/{source_id:text}")
    def read_source(caller: AnyKey, name: str, source_id: str) -> WholeSource:
        """For admin keys, and chat keys made with --read-sources."""
        caller.require_whole_sources()
        source = catalog.source(caller.readable(name), source_id)
        return WholeSource(
            **asdict(source.info),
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


def _read(files: list[UploadFile], names: list[str] | None = None) -> Iterator[Source | Unread]:
    from youju_ingest.readers import read_streams

    # A multipart header cannot hold a quotation mark, so browsers and curl send %22 for it.
    names = names or [(upload.filename or "").replace("%22", '"') for upload in files]
    yield from read_streams((upload.file, name or "upload") for upload, name in zip(files, names, strict=True))


def _while_connected(request: Request, items: Iterable[Source | Unread]) -> Iterator[Source | Unread]:
    """An upload that is cancelled stops at its next source."""
    for item in items:
        if from_thread.run(request.is_disconnected):
            raise CancelledError
        yield item
