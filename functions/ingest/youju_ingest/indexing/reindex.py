"""Indexing the stored sources again, for a new embedding model or chunker, or to remove credentials. No file is needed.

Each source records what indexed it, so an interrupted run loses one batch, and writes may go on beside it.
"""

from collections.abc import Callable, Iterator
from functools import partial

from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.db.index.loose_nodes import LooseNodes
from youju.db.index.node_rows import NodeRow, passage
from youju.db.index.search_index import SearchIndex
from youju.db.sources.backlog import Backlog, Outdated, Renewal
from youju.db.sources.store import SourceStore
from youju.providers.base import Embedder
from youju.sources import Document
from youju_ingest.indexing.admission import fingerprint
from youju_ingest.indexing.embedding import embed, embed_sources
from youju_ingest.indexing.nodes import CHUNKER_VERSION, build_nodes
from youju_ingest.indexing.redaction import redact_document

_BATCH_NODES = 256


def reindex(
    database: Database, embedder: Embedder, on_progress: Callable[[int, int], None], *, redacts: bool = True
) -> int:
    """`on_progress` is told how many sources are done, and how many there are."""
    index, backlog = SearchIndex(database), Backlog(database, embedder.model_name, CHUNKER_VERSION)
    # Asked first, so that a model that does not work leaves the index as it was.
    dimension = len(embedder.embed_query("dimension"))
    index.adopt(embedder.model_name, dimension, replace=True)
    if redacts:
        backlog.outdate([key for key, document in backlog.documents() if redact_document(document).redactions])
    done = 0
    while (total := done + backlog.count()) > done or not index.complete():
        on_progress(done, total)
        for base in Catalog(database).knowledge():
            for batch in backlog.batches(base.name, _BATCH_NODES):
                backlog.commit(base.name, list(_renewals(database, embedder, base.name, batch, redacts)))
                done += len(batch)
                on_progress(done, max(done, total))
    index.tidy()
    return done


def _renewals(
    database: Database, embedder: Embedder, knowledge: str, batch: list[Outdated], redacts: bool
) -> Iterator[Renewal]:
    """Sources are chunked anew, since the new model's window may be smaller. Ready-made nodes stay as they came."""
    whole = [
        (each, redact_document(each.source) if redacts and isinstance(each.source, Document) else each.source)
        for each in batch
        if each.source
    ]
    nodes = [build_nodes(knowledge, source, embedder, each.strategy, each.pairing) for each, source in whole]
    reusable = partial(SourceStore(database, embedder.model_name).vectors, knowledge)
    for (outdated, source), (rows, _) in zip(whole, embed_sources(embedder, nodes, reusable), strict=True):
        cleaned = source if isinstance(source, Document) and source.redactions else None
        yield Renewal(outdated, fingerprint(source, outdated.strategy, outdated.pairing), rows, cleaned)
    for outdated in batch:
        if outdated.source is None:
            loose = LooseNodes(database, embedder.model_name).of_source(outdated.key)
            vectors = embed(embedder, [passage(node) for node in loose])
            yield Renewal(outdated, None, list(map(NodeRow.whole, loose, vectors)))
