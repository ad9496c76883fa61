"""S3, SQS and the rest of AWS as a moto server on loopback."""

import json
import logging
import uuid
from contextlib import contextmanager

import pytest


class Account:
    """A new bucket whose events go to a new queue, as in the stack."""

    def __init__(self, url):
        self.url = url
        self.s3, self.sqs = self.client("s3"), self.client("sqs")
        self.bucket = f"youju-{uuid.uuid4().hex}"
        self.queue_url = self.sqs.create_queue(QueueName=self.bucket)["QueueUrl"]
        attributes = self.sqs.get_queue_attributes(QueueUrl=self.queue_url, AttributeNames=["QueueArn"])
        self.queue_arn = attributes["Attributes"]["QueueArn"]
        self.s3.create_bucket(Bucket=self.bucket)
        watch = {"QueueArn": self.queue_arn, "Events": ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]}
        self.s3.put_bucket_notification_configuration(
            Bucket=self.bucket, NotificationConfiguration={"QueueConfigurations": [watch]}
        )

    def client(self, service):
        import boto3

        return boto3.client(service, endpoint_url=self.url)

    def put(self, key, content):
        self.s3.put_object(Bucket=self.bucket, Key=key, Body=content)

    def delete(self, key):
        self.s3.delete_object(Bucket=self.bucket, Key=key)

    def queued(self):
        """Take the waiting messages, as the event that Lambda would make of them."""
        received = self.sqs.receive_message(QueueUrl=self.queue_url, MaxNumberOfMessages=10).get("Messages", [])
        return {"Records": [self.message(message["Body"], message["ReceiptHandle"]) for message in received]}

    def message(self, body, receipt="made-by-hand"):
        return {
            "messageId": str(uuid.uuid4()),
            "receiptHandle": receipt,
            "body": body,
            "attributes": {"ApproximateReceiveCount": "1"},
            "eventSource": "aws:sqs",
            "eventSourceARN": self.queue_arn,
        }

    def notification(self, encoded_key, name="ObjectCreated:Put"):
        """An event as S3 itself writes it, which moto's are not quite."""
        entry = {"bucket": {"name": self.bucket}, "object": {"key": encoded_key, "sequencer": "0055AED6DCD90281E5"}}
        body = json.dumps({"Records": [{"eventSource": "aws:s3", "eventName": name, "s3": entry}]})
        return {"Records": [self.message(body)]}


class Clock:
    """A Lambda context whose time runs out when the test says so."""

    def __init__(self, is_ending=lambda: False):
        self.is_ending = is_ending

    @classmethod
    def ending_once_used(cls, embedder):
        before = embedder.embedded
        return cls(lambda: embedder.embedded > before)

    def get_remaining_time_in_millis(self):
        return 200_000 if self.is_ending() else 900_000


@contextmanager
def moto_server():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        yield "http://{}:{}".format(*server.get_host_and_port())
    finally:
        server.stop()


@pytest.fixture(scope="session")
def moto_url():
    with moto_server() as url:
        yield url


@pytest.fixture
def aws(moto_url, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    return Account(moto_url)
