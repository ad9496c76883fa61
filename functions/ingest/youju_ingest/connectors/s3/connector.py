"""Makes the index match what an S3 object is now: a connector with one item.

An event only says where to look. The object is read while its lease is held, so whatever the order and number of
events, the last worker to run sees the last state.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from youju.db.catalog import Catalog
from youju.db.sources.origins import ItemState, Origins
from youju.errors import TooLargeError, UnsupportedFormatError
from youju.runtime import Runtime
from youju.sources import Source, Unread
from youju_ingest.connectors.base import Connector, Item
from youju_ingest.connectors.s3.bucket import Address, Bucket, StoredObject
from youju_ingest.connectors.s3.invocation import Invocation, OutOfTimeError
from youju_ingest.connectors.sync.loop import Sync
from youju_ingest.connectors.sync.runner import Result
from youju_ingest.readers import READER_VERSION
from youju_ingest.readers.files import File
from youju_ingest.readers.reading import Reading


def sync_object(runtime: Runtime, bucket: Bucket, address: Address, invocation: Invocation) -> Result:
    """After `unfinished` or `busy`, call again later. A passing fault raises."""
    address = replace(address, knowledge=Catalog(runtime.database).name_now(address.knowledge, address.origin))
    origins = Origins(runtime.database)
    with origins.hold(address.origin, invocation.lease_seconds()) as lease:
        if lease is None:
            return "busy"
        if (stored := bucket.find(address)) is None:
            # Outdated first, or the same bytes put back after a fault here would pass for indexed.
            origins.outdate(address.origin)
            Catalog(runtime.database).delete_origin(address.knowledge, address.origin)
            lease.forget()
            return "done"
        sync = Sync(runtime, address.knowledge, lease, invocation)
        try:
            sync.run(_ObjectConnector(bucket, address, stored, origins), create=True)
        except OutOfTimeError:
            return "unfinished"
        return "done"


class _ObjectConnector(Connector):
    keeps_chats = False
    restores_sources = False

    def __init__(self, bucket: Bucket, address: Address, stored: StoredObject, origins: Origins) -> None:
        self._bucket, self._address, self._stored, self._origins = bucket, address, stored, origins

    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        yield Item(self._address.path, self._stored.version, self._address.path)

    def open(self, item: Item) -> Iterator[Source | Unread]:
        try:
            with self._bucket.open(self._address, self._stored) as stream:
                file = File.from_stream(stream, item.path, modified=self._stored.modified)
                for position, source in enumerate(Reading([file])):
                    if position == 0 and isinstance(source, Unread) and source.id == item.path:
                        # A file skipped as a whole would leave no trace in the base, and there is no caller to tell.
                        source = replace(source, status="failed")
                    yield source
        except (TooLargeError, UnsupportedFormatError) as error:
            yield Unread(item.path, "failed", error.message)

    def inherited(self) -> Mapping[str, Sequence[str]]:
        """Before a new reading, all that the object has given, since its record may not list the ids."""
        address = self._address
        state = self._origins.items(address.origin).get(address.path, ItemState())
        if state.is_current(self._stored.version) and state.reader == READER_VERSION:
            return {}
        return {address.path: list(self._origins.sources(address.knowledge, address.origin))}
