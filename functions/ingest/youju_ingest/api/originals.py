"""Serving originals, their pages and their pictures."""

from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from pydantic import BaseModel, Field

from youju.db.catalog import Catalog
from youju.db.sources.files import Files
from youju.db.sources.originals import Originals
from youju.originals.pages import OriginalNotFoundError, Pages, visible_original
from youju.runtime import Runtime
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey, AnyKey

# A browser saves such a file and never shows it. The policy stops its scripts even if one did.
_DOWNLOAD = "application/octet-stream"
_HEADERS = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "private, no-store"}
_MOST_PAGES = 10**6


class OriginalsInfo(BaseModel):
    kept: bool = Field(description="Whether new files are kept: YOUJU_KEEP_ORIGINALS")
    files: int = Field(description="Originals and pictures. Equal content counts once")
    bytes: int


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge/{name}", tags=["originals"])
    originals, files, pages = Originals(runtime.database), Files(runtime.database), Pages(runtime.database)

    @routes.get("/originals")
    def originals_info(caller: AdminKey, name: str) -> OriginalsInfo:
        """What the base's originals take."""
        Catalog(runtime.database).require([name := knowledge_name(name)])
        storage = originals.storage(name)
        return OriginalsInfo(kept=runtime.settings.keep_originals, files=storage.files, bytes=storage.bytes)

    @routes.get("/originals/{source_id:text}", response_class=Response)
    def download_original(caller: AnyKey, name: str, source_id: str) -> Response:
        """The file as it was given, for whoever may read the whole source. From a bucket, by a redirect."""
        caller.require_whole_sources()
        original = visible_original(originals, caller, name, source_id)
        disposition = f"attachment; filename*=UTF-8''{quote(PurePosixPath(original.name).name, safe='')}"
        if original.file.object:
            return RedirectResponse(files.objects.link(original.file.object, _DOWNLOAD, disposition), headers=_HEADERS)
        headers = {**_HEADERS, "Content-Disposition": disposition, "Content-Length": str(original.file.size)}
        return StreamingResponse(files.read(original.file), media_type=_DOWNLOAD, headers=headers)

    @routes.get("/pages/{source_id:text}", response_class=Response)
    def page_picture(
        caller: AnyKey,
        name: str,
        source_id: str,
        page: Annotated[int, Query(ge=1, le=_MOST_PAGES)] = 1,
        cited: Annotated[str | None, Query(description="As in a reference's page_image_url")] = None,
    ) -> Response:
        """A page of a PDF or a scan as a JPEG. A caller who may not read whole sources gets the cited passage only."""
        return Response(pages.picture(caller, name, source_id, page, cited), media_type="image/jpeg", headers=_HEADERS)

    @routes.get("/pictures/{digest}", response_class=Response)
    def picture(caller: AnyKey, name: str, digest: str) -> Response:
        """A picture of a reference. Its digest is known only to those who were shown its passage."""
        if (file := originals.picture(caller.readable(name), digest)) is None:
            raise OriginalNotFoundError("The picture's source has changed or was deleted.")
        content = b"".join(files.read(file))
        media_type = "image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
        return Response(content, media_type=media_type, headers=_HEADERS)

    return routes
