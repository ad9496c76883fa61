"""Sources that were deleted by hand stay out, also after their files have moved."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from youju.db.sources.connectors import Connectors
from youju.runtime import Runtime
from youju.sources import Document, Source, Unread
from youju.text.names import storable

_EXCLUDED = "It was deleted by hand, so the connector leaves it out."


class Exclusions:
    def __init__(self, runtime: Runtime, origin: str) -> None:
        self._connectors, self._origin = Connectors(runtime.database), origin
        self._redacts = runtime.settings.redact_credentials
        self._excluded = self._connectors.excluded_sources(origin)
        self._digests = set(filter(None, self._excluded.values()))

    def applied(self, sources: Iterable[Source | Unread], earlier_ids: Sequence[str]) -> Iterator[Source | Unread]:
        """An excluded text under a new id is excluded under that too, where it can be seen and restored."""
        earlier = set(earlier_ids)
        for source in sources:
            source_id = storable(source.id)
            is_new = self._digests and isinstance(source, Document) and source_id not in earlier
            if (
                is_new
                and source_id not in self._excluded
                and (digest := stored_digest(source, self._redacts)) in self._digests
            ):
                self._connectors.exclude(self._origin, source_id, digest)
                self._excluded[source_id] = digest
            yield Unread(source.id, "skipped", _EXCLUDED) if source_id in self._excluded else source


def stored_digest(source: Source | Unread, redacts: bool) -> str:
    """The SHA-256 of a document's text as it would be stored. Empty for anything else."""
    from youju_ingest.indexing.admission import admit
    from youju_ingest.indexing.redaction import redact_document

    if not isinstance(document := admit(source), Document):
        return ""
    return hashlib.sha256((redact_document(document) if redacts else document).text.encode()).hexdigest()
