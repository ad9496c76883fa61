"""Files in the bucket. An object is named `bucket/originals/ID`, and no name is used twice."""

from collections.abc import Iterator
from typing import IO
from uuid import uuid4

from youju import s3

_LINK_SECONDS = 60


class Objects:
    def __init__(self) -> None:
        self._s3 = s3.client()

    @staticmethod
    def new_name(bucket: str) -> str:
        return f"{bucket}/originals/{uuid4()}"

    def put(self, name: str, stream: IO[bytes]) -> None:
        bucket, key = name.split("/", 1)
        with s3.translated():
            self._s3.put_object(Bucket=bucket, Key=key, Body=stream)

    def read(self, name: str, part_bytes: int) -> Iterator[bytes]:
        bucket, key = name.split("/", 1)
        with s3.translated():
            yield from self._s3.get_object(Bucket=bucket, Key=key)["Body"].iter_chunks(part_bytes)

    def delete(self, name: str) -> None:
        bucket, key = name.split("/", 1)
        with s3.translated():
            self._s3.delete_object(Bucket=bucket, Key=key)

    def link(self, name: str, media_type: str, disposition: str) -> str:
        """An address from which anyone can download the object, for a minute."""
        bucket, key = name.split("/", 1)
        reply = {"ResponseContentType": media_type, "ResponseContentDisposition": disposition}
        with s3.translated():
            return self._s3.generate_presigned_url("get_object", {"Bucket": bucket, "Key": key, **reply}, _LINK_SECONDS)
