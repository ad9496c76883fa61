"""Holds a sync that looks like a passing fault: a share that is not mounted, a site that shows one notice."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from youju.db.sources.connectors import ConnectorRecord
from youju.db.sources.origins import Origins
from youju.sources import Document
from youju_ingest.connectors.base import HeldError

_MANY = 5
_FEW = 3
"""So many count as many where they are all that the connector has."""


class Guard:
    """Judges the changes of one sync by the documents that its connector had when it began."""

    def __init__(self, origins: Origins, record: ConnectorRecord) -> None:
        self._origins, self._record = origins, record
        self.before = origins.documents(record.knowledge, record.origin).keys()

    def check_texts(self, documents: Iterable[Document]) -> None:
        """Files that were copies of each other already may change together."""
        by_text = defaultdict(list)
        for document in documents:
            by_text[document.text].append(document.id)
        least = min(_MANY, max(_FEW, len(self.before)))
        for text, ids in by_text.items():
            if len(ids) >= least and len(set(self._digests(ids).values())) >= least:
                start = " ".join(text.split())[:80]
                raise HeldError(f'{len(ids):,} sources would all turn into one text: "{start}".', "same_text", len(ids))

    def check_losses(self, ids: Collection[str], unwritten: Iterable[Document]) -> None:
        """A source whose text has turned up under a new id has only moved."""
        if not self._is_much(len(lost := self.before & set(ids))):
            return
        from youju_ingest.indexing.admission import admit

        now = self._origins.documents(self._record.knowledge, self._record.origin)
        new = (admit(document) for document in unwritten if document.id not in self.before)
        arrived = {_digest(document.text) for document in new if isinstance(document, Document)}
        arrived.update(self._digests(now.keys() - self.before).values())
        if self._is_much(count := sum(digest not in arrived for digest in self._digests(lost).values())):
            raise HeldError(
                f"{count:,} of its {len(self.before):,} sources are gone or out of reach, such as {min(lost)}.",
                "many_gone",
                count,
            )

    def _is_much(self, count: int) -> bool:
        """What a held sync has added must not make the same loss look small to the next one."""
        return count >= _MANY and (3 * count >= len(self.before) or self._record.state == "held")

    def _digests(self, ids: Iterable[str]) -> Mapping[str, bytes]:
        return self._origins.digests(self._record.knowledge, ids)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
