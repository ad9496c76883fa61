"""Files too large or too slow for one request: they go straight to the bucket, and the worker indexes them."""

from functools import cache
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from youju.db.sources.origins import ItemState, Origins
from youju.errors import InvalidRequestError, SourceNotFoundError, YoujuError
from youju.limits import MAX_UPLOAD_BYTES
from youju.runtime import Runtime
from youju.web.auth.guard import AdminKey
from youju_ingest.api.file_names import beside_connectors
from youju_ingest.connectors.s3.bucket import Address, Bucket

_SIGNATURE_SECONDS = 900
_MAX_KEY_BYTES = 1024


class UploadRequest(BaseModel):
    filename: str
    overtake: bool = Field(True, description="false: refuse while another file of this name waits to be indexed")


class NameInUseError(YoujuError):
    code, status = "name_in_use", 409


class PresignedUpload(BaseModel):
    """POST a multipart form to `url` with every one of `fields` and then, last, the field `file`."""

    url: str
    fields: dict[str, str]
    key: str
    max_bytes: int = MAX_UPLOAD_BYTES
    expires_in: int = _SIGNATURE_SECONDS


class UploadStatus(BaseModel):
    """`sources` counts those written so far and `failed` the bad ones among them, of which `error` tells the first."""

    status: Literal["queued", "indexing", "indexed", "failed"]
    sources: int = 0
    failed: int = 0
    error: str | None = None


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge/{name}/uploads", tags=["ingest"])
    bucket = cache(Bucket)

    def status_of(address: Address) -> UploadStatus | None:
        if (stored := bucket().find(address)) is None:
            return None
        progress = Origins(runtime.database).items(address.origin).get(address.path, ItemState())
        return _status(progress) if progress.version == stored.version else UploadStatus(status="queued")

    @routes.post("")
    def presign_upload(name: str, request: UploadRequest, caller: AdminKey) -> PresignedUpload:
        """Sign a direct upload to the bucket."""
        address = _address(runtime, name, request.filename)
        [(beside, connector)] = beside_connectors(runtime, address.knowledge, [address.path])
        if connector:
            raise InvalidRequestError(
                f'"{connector}/" belongs to the connector "{connector}". Upload it as "{beside}".'
            )
        if not request.overtake and (earlier := status_of(address)) and earlier.status in ("queued", "indexing"):
            raise NameInUseError(f'Another "{address.path}" waits to be indexed. Try again once it is listed.')
        return PresignedUpload(**bucket().presign(address, _SIGNATURE_SECONDS), key=address.key)

    @routes.get("/{filename:path}")
    def upload_status(name: str, filename: str, caller: AdminKey) -> UploadStatus:
        """How far the worker has come with the file as it now stands in the bucket."""
        address = _address(runtime, name, filename)
        if (status := status_of(address)) is None:
            raise SourceNotFoundError(address.knowledge, filename)
        return status

    return routes


def _address(runtime: Runtime, name: str, filename: str) -> Address:
    if not runtime.settings.bucket:
        raise InvalidRequestError(
            "No bucket is configured. Send the file to /api/knowledge/{name}/files, or set YOUJU_BUCKET."
        )
    address = Address.of_file(runtime.settings.bucket, name, filename)
    if {"", ".", ".."} & set(filename.split("/")) or min(filename) < " ":
        raise InvalidRequestError("A filename is a relative path such as manuals/x200.pdf, without control characters.")
    # S3 would put the form's own file name in its place, so the signature would cover a whole prefix.
    if "${filename}" in address.key:
        raise InvalidRequestError("S3 gives ${filename} a meaning of its own. Choose another name.")
    if len(address.key.encode()) > _MAX_KEY_BYTES:
        raise InvalidRequestError(f"S3 allows {_MAX_KEY_BYTES:,} bytes in a key. Shorten the filename.")
    return address


def _status(progress: ItemState) -> UploadStatus:
    status = UploadStatus(status="indexing", sources=progress.sources, failed=progress.failed, error=progress.error)
    if progress.finished and progress.sources > progress.failed:
        status.status = "indexed"
    elif progress.finished:
        status.status, status.error = "failed", progress.error or "The file holds nothing that can be indexed."
    return status
