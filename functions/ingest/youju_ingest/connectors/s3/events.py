"""S3's notifications, as SQS delivers them to the worker."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote_plus, unquote_plus

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from youju import logs
from youju.errors import InvalidRequestError, YoujuError
from youju_ingest.connectors.s3.bucket import AWS_CONFIG, Address
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.connectors.s3.mirror import Mirror

QueueMessage = Mapping[str, Any]

_FIRST_RETRY_SECONDS = 30
_LONGEST_RETRY_SECONDS = 1800
_BUSY_SECONDS = 20


class Worker:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._sqs = boto3.Session().client("sqs", config=AWS_CONFIG)

    def handle(self, event: Mapping[str, Any], invocation: Invocation) -> dict[str, list[dict[str, str]]]:
        """The partial batch response: only the messages that met a passing fault come back."""
        failed = [message for message in event["Records"] if not self._settle(message, invocation)]
        return {"batchItemFailures": [{"itemIdentifier": message["messageId"]} for message in failed]}

    def _settle(self, message: QueueMessage, invocation: Invocation) -> bool:
        settled = True
        for address in _addresses(message["body"]):
            with logs.request_log() as log:
                try:
                    result = "unfinished" if invocation.is_ending() else self._mirror.follow(address, invocation)
                    if result in ("unfinished", "busy"):
                        self._send_again(message, address, _BUSY_SECONDS if result == "busy" else 0)
                    logs.event("object", origin=address.origin, result=result, stages_ms=log.stages_ms)
                except YoujuError as error:
                    logs.event("object_failed", logging.WARNING, origin=address.origin, error=error.message)
                    settled = False
                except Exception:  # noqa: BLE001 (a bug that one file meets must not fail the others)
                    logs.logger.exception("object_failed", extra={"fields": {"origin": address.origin}})
                    settled = False
        if not settled:
            self._hasten_retry(message)
        return settled

    def _send_again(self, message: QueueMessage, address: Address, delay: int) -> None:
        """A new message, since a returned one would count towards the dead-letter queue."""
        record = {"s3": {"bucket": {"name": address.bucket}, "object": {"key": quote_plus(address.key)}}}
        body = json.dumps({"Records": [record]})
        self._sqs.send_message(QueueUrl=self._queue_url(message), MessageBody=body, DelaySeconds=delay)

    def _hasten_retry(self, message: QueueMessage) -> None:
        """Where this fails, the message still returns after the queue's own, much longer, timeout."""
        with suppress(BotoCoreError, ClientError, KeyError):
            earlier_attempts = int(message["attributes"]["ApproximateReceiveCount"]) - 1
            self._sqs.change_message_visibility(
                QueueUrl=self._queue_url(message),
                ReceiptHandle=message["receiptHandle"],
                VisibilityTimeout=min(_FIRST_RETRY_SECONDS * 2**earlier_attempts, _LONGEST_RETRY_SECONDS),
            )

    def _queue_url(self, message: QueueMessage) -> str:
        return self._sqs.get_queue_url(QueueName=message["eventSourceARN"].rpartition(":")[2])["QueueUrl"]


def _addresses(body: str) -> Iterator[Address]:
    """The files that a notification names. S3's test event names none, and a folder is not one."""
    try:
        entries = [record["s3"] for record in json.loads(body).get("Records", ())]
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
