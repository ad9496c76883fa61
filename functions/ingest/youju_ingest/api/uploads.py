"""Files that are sent in a request, and the names under which they are stored."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, File, Form, Request, UploadFile
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from youju.db.sources.names import FileNames, comes_from
from youju.deadline import Deadline
from youju.errors import InvalidRequestError
from youju.runtime import Runtime
from youju.sources import Outcome, Pairing, Strategy
from youju.text.names import knowledge_name, storable
from youju.web.auth.guard import AdminKey
from youju.web.fields import Envelope
from youju_ingest.api.file_names import Placement, beside_connectors, placements
from youju_ingest.schemas import Id, Written

Files = Annotated[list[UploadFile], File(description="Recognised by content")]

_MOST_NAMES = 200_000


class Names(BaseModel):
    names: list[Annotated[str, Field(min_length=1, max_length=4096)]] = Field(max_length=_MOST_NAMES)


class Placements(BaseModel):
    files: list[Placement]


class MaybeMoved(BaseModel):
    gone: list[Id] = Field(description="The ids of documents whose files have gone")
    present: list[Id] = Field(description="The ids that the files give now")


class Moved(BaseModel):
    moved: dict[str, str] = Field(description="Each id that was deleted, with the one that has its content")


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])

    @routes.post("/knowledge/{name:text}/files")
    async def write_files(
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
        prune: Annotated[
            bool, Form(description="true: members and records that only an earlier file of the name had are deleted")
        ] = False,
        picture: Annotated[
            list[UploadFile] | None, File(description="Pictures that a file links to, each named by its path")
        ] = None,
    ) -> Written:
        """A file that cannot be read is `failed`, and the others go on. A cancelled request stores nothing."""
        if file_names and len(file_names) != len(file):
            raise InvalidRequestError(f"There are {len(file_names)} names for {len(file)} files. Send one for each.")
        outcomes = await _while_connected(
            request,
            lambda: _write(
                runtime, name, file, file_names, strategy, pairing, create=create, prune=prune, pictures=picture or ()
            ),
        )
        return Written(sources=outcomes)

    @routes.post("/v1/rag/file/upload", tags=["Spring AI"])
    async def spring_upload(
        caller: AdminKey, request: Request, tag: Annotated[str, Form(alias="ragTag")], file: Files
    ) -> Envelope[list[Outcome]]:
        """`code` is "4000", and `info` gives the reasons, if a file failed or nothing was indexed."""
        outcomes = await _while_connected(request, lambda: _write(runtime, tag, file))
        unread = [outcome for outcome in outcomes if outcome.status in ("failed", "skipped")]
        if len(unread) < len(outcomes) and all(outcome.status == "skipped" for outcome in unread):
            return Envelope(data=outcomes)
        return Envelope(code="4000", info=" ".join(f"{item.id}: {item.error}" for item in unread[:10]), data=outcomes)

    @routes.post("/knowledge/{name}/placements")
    def place_files(caller: AdminKey, name: str, files: Names) -> Placements:
        """For files that are about to be uploaded together: what each would replace, and a name that is free."""
        return Placements(files=placements(runtime, knowledge_name(name), list(map(storable, files.names))))

    @routes.post("/knowledge/{name}/moves")
    def merge_moved(caller: AdminKey, name: str, ids: MaybeMoved) -> Moved:
        """For a client that reads a folder: delete the documents whose files have only moved."""
        return Moved(moved=FileNames(runtime.database).merge_moved(knowledge_name(name), ids.gone, ids.present))

    return routes


async def _while_connected(request: Request, work: Callable[[], list[Outcome]]) -> list[Outcome]:
    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        Deadline.current().cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await run_in_threadpool(work)
    finally:
        watcher.cancel()


def _write(
    runtime: Runtime,
    knowledge: str,
    files: Sequence[UploadFile],
    names: Sequence[str] | None = None,
    strategy: Strategy = "hybrid",
    pairing: Pairing = "merge",
    *,
    create: bool = True,
    prune: bool = False,
    pictures: Sequence[UploadFile] = (),
) -> list[Outcome]:
    from youju_ingest.readers import read_streams
    from youju_ingest.service import IngestService

    knowledge = knowledge_name(knowledge)
    given = [*(names or map(_name, files)), *map(_name, pictures)]
    placed = beside_connectors(runtime, knowledge, [name or "upload" for name in given])
    named = [(upload.file, name) for upload, (name, _) in zip([*files, *pictures], placed, strict=True)]
    items = read_streams(named[: len(files)], named[len(files) :])
    # Lambda is not told that a client has left, and its time may run out, so there each step is kept.
    at_once = not runtime.settings.on_lambda
    outcomes = list(
        IngestService(runtime).write(
            knowledge, items, strategy=strategy, pairing=pairing, create=create, at_once=at_once
        )
    )
    for name, connector in placed[: len(files)]:
        if prune:
            _prune(runtime, knowledge, name, outcomes)
        if connector:
            remark = f'"{connector}/" belongs to the connector "{connector}", so this upload is kept apart from it.'
            outcomes = [
                replace(each, warning=f"{remark} {each.warning or ''}".strip()) if comes_from(each.id, name) else each
                for each in outcomes
            ]
    return outcomes


def _name(upload: UploadFile) -> str:
    """A multipart header cannot hold a quotation mark, so browsers and curl send %22 for it."""
    return (upload.filename or "").replace("%22", '"')


def _prune(runtime: Runtime, knowledge: str, name: str, outcomes: Sequence[Outcome]) -> None:
    """A file that failed, even in part, or that gave nothing, deletes nothing."""
    own = [outcome for outcome in outcomes if comes_from(outcome.id, name)]
    statuses = {outcome.status for outcome in own}
    if statuses - {"skipped"} and "failed" not in statuses:
        FileNames(runtime.database).delete_rest(knowledge, storable(name), (outcome.id for outcome in outcomes))
