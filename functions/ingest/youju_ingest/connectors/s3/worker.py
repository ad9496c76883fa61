"""The queue's messages: S3's notifications, and connectors' syncs."""

import json
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote_plus, unquote_plus

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from youju import logs
from youju.db.sources.connectors import Connectors, origin_of
from youju.db.sources.origins import Origins
from youju.errors import InvalidRequestError, SetupError, YoujuError
from youju.runtime import Runtime
from youju.s3 import AWS_CONFIG
from youju_ingest.connectors.s3.bucket import Address, Bucket
from youju_ingest.connectors.s3.connector import sync_object
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.connectors.s3.queue import Queue, Schedule, SyncMessage
from youju_ingest.connectors.sync.runner import Result, Runner

QueueMessage = Mapping[str, Any]
_Job = Address | SyncMessage

_FIRST_RETRY_SECONDS = 30
_LONGEST_RETRY_SECONDS = 1800
_BUSY_SECONDS = 20


class Worker:
    """Only a try that gets no further counts towards the dead-letter queue. Any other goes on as a new message."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._bucket = Bucket()
        self._schedule = Schedule(runtime.settings.bucket) if runtime.settings.bucket else None
        self._sqs = boto3.Session().client("sqs", config=AWS_CONFIG)

    def handle(self, event: Mapping[str, Any], invocation: Invocation) -> dict[str, list[dict[str, str]]]:
        """The partial batch response: only the messages that met a passing fault come back."""
        failed = [message for message in event["Records"] if not self._settle(message, invocation)]
        return {"batchItemFailures": [{"itemIdentifier": message["messageId"]} for message in failed]}

    def queue_due_syncs(self, now: datetime | None = None) -> int:
        """Never touches the database."""
        if not (self._schedule and (url := self._runtime.settings.queue_url)):
            raise SetupError("Scheduled syncs need YOUJU_BUCKET and YOUJU_QUEUE_URL.")
        return self._schedule.queue_due(Queue(url), now or datetime.now(UTC))

    def _settle(self, message: QueueMessage, invocation: Invocation) -> bool:
        settled = True
        for job in _jobs(message["body"]):
            with logs.request_log() as log:
                try:
                    # Lambda may have ended the last try without warning.
                    if invocation.is_ending() or (_earlier_tries(message) and self._has_advanced(job)):
                        result: Result = "unfinished"
                    elif isinstance(job, Address):
                        result = sync_object(self._runtime, self._bucket, job, invocation)
                    else:
                        result, job = self._sync(job, invocation)
                    if result != "done":
                        self._send_again(message, job, _BUSY_SECONDS if result == "busy" else 0)
                    logs.event("object", origin=_origin(job), result=result, stages_ms=log.stages_ms)
                    continue
                except YoujuError as error:
                    logs.event("object_failed", logging.WARNING, origin=_origin(job), error=error.message)
                except Exception:  # noqa: BLE001 (a bug that one file meets must not fail the others)
                    logs.logger.exception("object_failed", extra={"fields": {"origin": _origin(job)}})
                settled &= self._goes_on_after_fault(message, job)
        if not settled:
            self._hasten_retry(message)
        return settled

    def _sync(self, job: SyncMessage, invocation: Invocation) -> tuple[Result, SyncMessage]:
        """Also gives the message that would go on with it."""
        connectors = Connectors(self._runtime.database)
        record = connectors.get(job.sync)
        every_seconds = record.spec.every_seconds if record else None
        if self._schedule:
            self._schedule.set(job.sync, every_seconds)
        if job.scheduled and record and every_seconds and not record.is_leased:
            connectors.request(job.sync)
        began = job.since or time.time()
        result = Runner(self._runtime, invocation).run(job.sync, since=job.since)
        return result, SyncMessage(sync=job.sync, since=began if result == "unfinished" else job.since)

    def _has_advanced(self, job: _Job) -> bool:
        return Origins(self._runtime.database).take_advance(_origin(job))

    def _goes_on_after_fault(self, message: QueueMessage, job: _Job) -> bool:
        with suppress(YoujuError, BotoCoreError, ClientError):
            if self._has_advanced(job):
                self._send_again(message, job, _FIRST_RETRY_SECONDS)
                return True
        return False

    def _send_again(self, message: QueueMessage, job: _Job, delay: int) -> None:
        if isinstance(job, Address):
            record = {"s3": {"bucket": {"name": job.bucket}, "object": {"key": quote_plus(job.key)}}}
            body = json.dumps({"Records": [record]})
        else:
            body = job.model_dump_json()
        self._sqs.send_message(QueueUrl=self._queue_url(message), MessageBody=body, DelaySeconds=delay)

    def _hasten_retry(self, message: QueueMessage) -> None:
        """Where this fails, the message still returns after the queue's own, much longer, timeout."""
        with suppress(BotoCoreError, ClientError, KeyError):
            self._sqs.change_message_visibility(
                QueueUrl=self._queue_url(message),
                ReceiptHandle=message["receiptHandle"],
                VisibilityTimeout=min(_FIRST_RETRY_SECONDS * 2 ** _earlier_tries(message), _LONGEST_RETRY_SECONDS),
            )

    def _queue_url(self, message: QueueMessage) -> str:
        return self._sqs.get_queue_url(QueueName=message["eventSourceARN"].rpartition(":")[2])["QueueUrl"]


def _earlier_tries(message: QueueMessage) -> int:
    return int(message.get("attributes", {}).get("ApproximateReceiveCount", 1)) - 1


def _origin(job: _Job) -> str:
    return job.origin if isinstance(job, Address) else origin_of(job.sync)


def _jobs(body: str) -> Iterator[_Job]:
    """A sync, or the files that a notification names. S3's test event names none, and a folder is not one."""
    try:
        if "sync" in (content := json.loads(body)):
            yield SyncMessage.model_validate(content)
            return
        entries = [record["s3"] for record in content.get("Records", ())]
        objects = [(entry["bucket"]["name"], unquote_plus(entry["object"]["key"])) for entry in entries]
    except (ValueError, LookupError, TypeError, AttributeError):
        logs.event("message_ignored", logging.WARNING, reason="It is not an S3 notification.")
        return
    for bucket, key in dict.fromkeys(objects):
        try:
            if not key.endswith("/"):
                yield Address.of_key(bucket, key)
        except InvalidRequestError as error:
            logs.event("object_ignored", logging.WARNING, key=key, reason=error.message)
