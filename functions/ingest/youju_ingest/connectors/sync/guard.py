"""Holds a sync that looks like a passing fault: a share that is not mounted, a site that shows one notice."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from youju.db.sources.connectors import ConnectorRecord
from youju.db.sources.origins import Origins
from youju.runtime import Runtime
from youju.sources import Document
from youju_ingest.connectors.base import HeldError
from youju_ingest.connectors.sync.exclusions import stored_digest

LONGEST_NOTICE = 50_000
_MANY = 5
_FEW = 3
"""So many count as many where they are all that the connector has."""
# Shares of words in common: from the first on, texts are one notice, and below the second a text is no mere edit.
_ALIKE, _EDITED = 0.65, 0.5
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")


class SyncGuard:
    """Judges the changes of one sync by the documents that its connector had when it began."""

    def __init__(self, runtime: Runtime, record: ConnectorRecord) -> None:
        self._origins, self._record = Origins(runtime.database), record
        self._redacts = runtime.settings.redact_credentials
        self.before = self._origins.documents(record.knowledge, record.origin).keys()

    def check_texts(self, documents: Iterable[Document]) -> None:
        """A notice may differ by a request's id, a time or its path. Pages that were alike may be edited together."""
        texts = {document.id: document.text for document in documents if document.id in self.before}
        if len(texts) < (least := min(_MANY, max(_FEW, len(self.before)))):
            return
        earlier, repeats = self._origins.texts(self._record.knowledge, texts, LONGEST_NOTICE), Counter(texts.values())
        words = {id_: _words(texts[id_]) for id_ in earlier}
        replaced = [
            id_ for id_ in earlier if repeats[texts[id_]] > 1 or _overlap(words[id_], _words(earlier[id_])) < _EDITED
        ]
        for one in replaced:
            alike = [id_ for id_ in replaced if _overlap(words[one], words[id_]) >= _ALIKE]
            if len({earlier[id_] for id_ in alike}) >= least:
                start, count = " ".join(texts[one].split())[:80], len(alike)
                raise HeldError(f'{count:,} sources would all turn into one text: "{start}".', "same_text", count)

    def check_losses(self, ids: Collection[str], unwritten: Iterable[Document]) -> None:
        """A source whose text has turned up under a new id has only moved."""
        if not self._is_much(len(lost := self.before & set(ids))):
            return
        now = self._origins.documents(self._record.knowledge, self._record.origin)
        arrived = {stored_digest(document, self._redacts) for document in unwritten if document.id not in self.before}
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

    def _digests(self, ids: Iterable[str]) -> Mapping[str, str]:
        return self._origins.digests(self._record.knowledge, ids)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _overlap(one: set[str], other: set[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)
