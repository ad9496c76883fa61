"""Makes the index match what an S3 object is now.

An event only says where to look. The object is read while its lease is held, so whatever the order and number of
events, the last worker to run sees the last state.
"""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Literal

from youju.db.catalog import Catalog
from youju.db.objects import HeldObject, Objects, Progress
from youju.errors import TooLargeError, UnsupportedFormatError
from youju.runtime import Runtime
from youju.sources import Outcome, Source, Unread
from youju_ingest.connectors.s3.bucket import Address, Bucket, StoredObject
from youju_ingest.connectors.s3.invocation import Invocation, OutOfTimeError
from youju_ingest.connectors.s3.resumption import ParkingEmbedder, Remainder
from youju_ingest.readers import read_stream
from youju_ingest.service import IngestService

Result = Literal["indexed", "deleted", "current", "unfinished", "busy"]

_SAVE_EVERY = 200


class Mirror:
    def __init__(self, runtime: Runtime, bucket: Bucket) -> None:
        self._runtime = runtime
        self._bucket = bucket
        self._catalog = Catalog(runtime.database)

    def follow(self, address: Address, invocation: Invocation) -> Result:
        """After `unfinished` or `busy`, call again later. A passing fault raises."""
        with Objects(self._runtime.database).hold(address.origin, invocation.lease_seconds()) as held:
            if held is None:
                return "busy"
            stored = self._bucket.find(address)
            if stored is None:
                # Cleared first, or the same bytes put back after a fault here would pass for indexed.
                held.save(Progress())
                self._catalog.delete_origin(address.knowledge, address.origin)
                held.forget()
                return "deleted"
            if held.progress.version != stored.version:
                held.save(Progress(stored.version))
            if held.progress.finished:
                return "current"
            with closing(self._read(address, stored)) as items:
                self._write(address, held, Remainder(items, held.progress.position, invocation), invocation)
            return "indexed" if held.progress.finished else "unfinished"

    def _read(self, address: Address, stored: StoredObject) -> Generator[Source | Unread, None, None]:
        try:
            with self._bucket.open(address, stored) as stream:
                for position, item in enumerate(read_stream(stream, address.path)):
                    if position == 0 and isinstance(item, Unread) and item.id == address.path:
                        # A file skipped as a whole would leave no trace in the base, and there is no caller to tell.
                        item = replace(item, status="failed")
                    yield item
        except (TooLargeError, UnsupportedFormatError) as error:
            yield Unread(address.path, "failed", error.message)

    def _write(self, address: Address, held: HeldObject, items: Remainder, invocation: Invocation) -> None:
        embedder = ParkingEmbedder(self._runtime.embedder, held, invocation)
        service = IngestService(Runtime(self._runtime.settings, self._runtime.database, embedder=embedder))
        progress = held.progress
        try:
            for outcome in service.write(address.knowledge, items, origin=address.origin):
                progress = _advanced(progress, outcome)
                if progress.position % _SAVE_EVERY == 0:
                    held.save(progress)
        except OutOfTimeError:
            return
        finally:
            held.save(progress)
        if items.exhausted:
            # A file that could not be read says nothing about which of its earlier sources are gone.
            if address.path not in items.unreadable:
                self._catalog.delete_origin(address.knowledge, address.origin, keep=items.ids)
            held.save(replace(progress, finished=True))


def _advanced(progress: Progress, outcome: Outcome) -> Progress:
    first_failure = outcome.status == "failed" and not progress.failed
    return replace(
        progress,
        position=progress.position + 1,
        sources=progress.sources + (outcome.status != "skipped"),
        failed=progress.failed + (outcome.status == "failed"),
        error=outcome.error if first_failure else progress.error,
    )
