"""Objects in S3. The one at `knowledge/{name}/{path}` belongs to the base `name`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any, BinaryIO, Self

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from youju.errors import InvalidRequestError, TooLargeError, UnavailableError, UnsupportedFormatError
from youju.limits import MAX_UPLOAD_BYTES
from youju.text.names import identifier, knowledge_name

AWS_CONFIG = Config(connect_timeout=5, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 2})

_PREFIX = "knowledge"


class BucketUnavailableError(UnavailableError):
    code = "bucket_unavailable"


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
        session = boto3.Session()
        config = AWS_CONFIG.merge(Config(signature_version="s3v4"))
        self._s3 = session.client("s3", config=config)
        if self._s3.meta.endpoint_url.endswith(".amazonaws.com"):
            # Otherwise uploads are signed for the global host, whose redirects to a new bucket browsers do not follow.
            self._s3 = session.client("s3", config=config.merge(Config(s3={"addressing_style": "virtual"})))

    def find(self, address: Address) -> StoredObject | None:
        with _translated():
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
            with _translated():
                reply = self._s3.get_object(Bucket=address.bucket, Key=address.key, IfMatch=stored.etag)
                shutil.copyfileobj(reply["Body"], copy)
            copy.seek(0)
            yield copy

    def presign(self, address: Address, seconds: int) -> dict[str, Any]:
        """The `url` and form `fields` of a POST that may write this one key."""
        with _translated():
            size = ["content-length-range", 0, MAX_UPLOAD_BYTES]
            return self._s3.generate_presigned_post(address.bucket, address.key, Conditions=[size], ExpiresIn=seconds)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        cause = error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__
        if cause == "InvalidObjectState":
            raise UnsupportedFormatError(
                "The object is archived. Copy it to a storage class that can be read."
            ) from error
        raise BucketUnavailableError(
            f"S3 did not serve the request ({cause}). Try again, or check YOUJU_BUCKET and the AWS credentials."
        ) from error
