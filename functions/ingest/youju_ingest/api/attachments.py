"""Files for one conversation. The routes are this function's because the chat function has no readers."""

from typing import Annotated

from fastapi import APIRouter, Depends, File, UploadFile
from pydantic import BaseModel

from youju.access import Caller
from youju.db.attachments import Attachments
from youju.errors import ForbiddenError
from youju.runtime import Runtime
from youju.sources import Syntax
from youju.web.auth.guard import AnyKey
from youju.web.fields import Deleted
from youju_ingest.schemas import Attached


class AttachedFiles(BaseModel):
    attachments: list[Attached]


class AttachmentText(BaseModel):
    id: str
    title: str
    text: str
    syntax: Syntax


async def _attacher(caller: AnyKey) -> Caller:
    if not caller.may_attach:
        raise ForbiddenError("A key with origins is public, and may not attach files. Create one with --attachments.")
    return caller


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api/attachments", tags=["chat"])

    @routes.post("")
    def attach_files(
        caller: Annotated[Caller, Depends(_attacher)], file: Annotated[list[UploadFile], File()]
    ) -> AttachedFiles:
        """Name the ids in a question's `attachments` within a day. They then belong to its session."""
        from youju_ingest.attachments import attach

        files = [(upload.file, (upload.filename or "").replace("%22", '"')) for upload in file]
        return AttachedFiles(attachments=list(attach(runtime, caller, files)))

    @routes.get("/{attachment_id}")
    def read_attachment(caller: AnyKey, attachment_id: str) -> AttachmentText:
        """For its uploader alone."""
        found = Attachments(runtime.database, caller).get(attachment_id)
        return AttachmentText(id=found.id, title=found.name, text=found.text, syntax=found.syntax)

    @routes.delete("/{attachment_id}")
    def delete_attachment(caller: AnyKey, attachment_id: str) -> Deleted:
        Attachments(runtime.database, caller).delete(attachment_id)
        return Deleted()

    return routes
