"""Objects in S3. The one at `knowledge/{name}/{path}` belongs to the base `name`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any, BinaryIO, Self

from botocore.exceptions import ClientError

from youju import s3
from youju.errors import InvalidRequestError, TooLargeError
from youju.limits import MAX_UPLOAD_BYTES
from youju.text.names import identifier, knowledge_name

_PREFIX = "knowledge"


@dataclass(frozen=True, slots=True)
class Address:
    """`knowledge` is the base's name as it is stored, which the key may spell otherwise."""

    bucket: str
    key: str
    knowledge: str
    path: str

    @classmethod
    def of_key(cls, bucket: str, key: str) -> Self:
        match key.split("/", 2):
            case [prefix, name, path] if prefix == _PREFIX:
                return cls(bucket, key, knowledge_name(name), identifier(path))
        raise InvalidRequestError(f"The key {key!r} names no base. Put files at {_PREFIX}/NAME/PATH.")

    @classmethod
    def of_file(cls, bucket: str, knowledge: str, path: str) -> Self:
        return cls.of_key(bucket, f"{_PREFIX}/{knowledge_name(knowledge)}/{path}")

    @property
    def origin(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


@dataclass(frozen=True, slots=True)
class StoredObject:
    """`version` changes with every write, also of the same bytes."""

    version: str
    etag: str
    size: int
    modified: datetime


class Bucket:
    def __init__(self) -> None:
        self._s3 = s3.client()

    def find(self, address: Address) -> StoredObject | None:
        with s3.translated():
            try:
                head = self._s3.head_object(Bucket=address.bucket, Key=address.key)
            except ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                    return None
                raise
        version = f"{head['ETag']} {head.get('VersionId') or head['LastModified'].timestamp()}"
        return StoredObject(version, head["ETag"], head["ContentLength"], head["LastModified"])

    @contextmanager
    def open(self, address: Address, stored: StoredObject) -> Iterator[BinaryIO]:
        """A temporary copy of exactly that content."""
        if stored.size > MAX_UPLOAD_BYTES:
            raise TooLargeError(f"The file is larger than {MAX_UPLOAD_BYTES // 2**20:,} MiB. Split it.")
        with TemporaryFile() as copy:
            with s3.translated():
                reply = self._s3.get_object(Bucket=address.bucket, Key=address.key, IfMatch=stored.etag)
                shutil.copyfileobj(reply["Body"], copy)
            copy.seek(0)
            yield copy

    def presign(self, address: Address, seconds: int) -> dict[str, Any]:
        """The `url` and form `fields` of a POST that may write this one key."""
        with s3.translated():
            size = ["content-length-range", 0, MAX_UPLOAD_BYTES]
            return self._s3.generate_presigned_post(address.bucket, address.key, Conditions=[size], ExpiresIn=seconds)
