"""The S3 client, and its failures as Youju's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from youju.errors import UnavailableError, UnsupportedFormatError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

AWS_CONFIG = Config(connect_timeout=5, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 2})


class BucketUnavailableError(UnavailableError):
    code = "bucket_unavailable"


def client() -> "S3Client":
    session = boto3.Session()
    config = AWS_CONFIG.merge(Config(signature_version="s3v4"))
    s3 = session.client("s3", config=config)
    if s3.meta.endpoint_url.endswith(".amazonaws.com"):
        # Otherwise addresses are signed for the global host, whose redirects to a new bucket browsers do not follow.
        return session.client("s3", config=config.merge(Config(s3={"addressing_style": "virtual"})))
    return s3


@contextmanager
def translated() -> Iterator[None]:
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
