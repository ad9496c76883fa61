"""Syncs on AWS: a queue carries them to the worker, and the bucket remembers when each is due.

The schedule is kept out of the database, since every look into that keeps Aurora from pausing for five minutes.
"""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from uuid import UUID

import boto3
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel

from youju.errors import UnavailableError
from youju.s3 import AWS_CONFIG

_PREFIX = "schedule/"


class QueueUnavailableError(UnavailableError):
    code = "queue_unavailable"


class SyncMessage(BaseModel):
    """`since` is when the sync began, in a message that continues one."""

    sync: UUID
    scheduled: bool = False
    since: float | None = None


class Queue:
    def __init__(self, url: str) -> None:
        self._url = url
        self._sqs = boto3.Session().client("sqs", config=AWS_CONFIG)

    def submit(self, connector: UUID, *, scheduled: bool = False) -> None:
        try:
            body = SyncMessage(sync=connector, scheduled=scheduled).model_dump_json()
            self._sqs.send_message(QueueUrl=self._url, MessageBody=body)
        except (BotoCoreError, ClientError) as error:
            raise QueueUnavailableError(
                f"The sync could not be queued ({type(error).__name__}). Try again, or check YOUJU_QUEUE_URL."
            ) from error


class Schedule:
    """One small object for each connector that has an interval."""

    def __init__(self, bucket: str) -> None:
        self._bucket = bucket
        self._s3 = boto3.Session().client("s3", config=AWS_CONFIG)

    def set(self, connector: UUID, every_seconds: int | None, now: datetime | None = None) -> None:
        """Due at the next multiple of its interval, so that connectors share the times when the database wakes."""
        key = f"{_PREFIX}{connector}"
        if every_seconds is None:
            self._s3.delete_object(Bucket=self._bucket, Key=key)
            return
        due = ((now or datetime.now(UTC)).timestamp() // every_seconds + 1) * every_seconds
        self._s3.put_object(Bucket=self._bucket, Key=key, Body=json.dumps({"every": every_seconds, "due": due}))

    def queue_due(self, queue: Queue, now: datetime) -> int:
        """Return how many were due."""
        due = [(connector, entry["every"]) for connector, entry in self._entries() if entry["due"] <= now.timestamp()]
        for connector, every_seconds in due:
            queue.submit(connector, scheduled=True)
            self.set(connector, every_seconds, now)
        return len(due)

    def _entries(self) -> Iterator[tuple[UUID, dict[str, int]]]:
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=_PREFIX):
            for key in (stored["Key"] for stored in page.get("Contents", ())):
                try:
                    entry = json.load(self._s3.get_object(Bucket=self._bucket, Key=key)["Body"])
                    yield UUID(key.removeprefix(_PREFIX)), entry
                except (self._s3.exceptions.NoSuchKey, ValueError):
                    continue
