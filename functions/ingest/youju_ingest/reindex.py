"""Indexing the stored sources again, after a change of embedding model or of chunker. No original file is needed.

Each source records what indexed it, so an interrupted run loses one batch, and writes may go on beside it.
"""

from collections.abc import Callable, Iterator, Sequence

from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.db.loose_nodes import LooseNodes
from youju.db.node_rows import NodeRow, passage
from youju.db.search_index import SearchIndex
from youju.db.source_store import Outdated, SourceStore
from youju.providers.base import Embedder
from youju_ingest.admission import fingerprint
from youju_ingest.embedding import embed, embed_sources
from youju_ingest.nodes import RECIPE, build_nodes

_BATCH_NODES = 256


def reindex(database: Database, embedder: Embedder, on_progress: Callable[[int, int], None] | None) -> int:
    """`on_progress` is told how many sources are done, and how many there are."""
    index, store = SearchIndex(database), SourceStore(database, embedder.model_name)
    # Asked first, so that a model that does not work leaves the index as it was.
    dimension = len(embedder.embed_query("dimension"))
    index.adopt(embedder.model_name, dimension, replace=True)
    done = 0
    while (total := done + store.count_outdated(RECIPE)) > done or not index.complete():
        if on_progress:
            on_progress(done, total)
        for knowledge, batch in _batches(database, store):
            store.renew(knowledge, list(_renewals(database, store, embedder, knowledge, batch)), RECIPE)
            done += len(batch)
            if on_progress:
                on_progress(done, max(done, total))
    index.tidy()
    return done


def _batches(database: Database, store: SourceStore) -> Iterator[tuple[str, list[Outdated]]]:
    for base in Catalog(database).knowledge():
        batch, after = store.outdated(base.name, RECIPE, "", _BATCH_NODES)
        while batch:
            yield base.name, batch
            batch, after = store.outdated(base.name, RECIPE, after, _BATCH_NODES)


def _renewals(
    database: Database, store: SourceStore, embedder: Embedder, knowledge: str, batch: list[Outdated]
) -> Iterator[tuple[Outdated, bytes | None, Sequence[NodeRow]]]:
    """Sources are chunked anew, since the new model's window may be smaller. Ready-made nodes stay as they came."""
    whole = [(outdated, outdated.source) for outdated in batch if outdated.source]
    nodes = [build_nodes(knowledge, source, embedder, each.strategy, each.pairing) for each, source in whole]
    embedded = embed_sources(embedder, nodes, store.vectors([outdated.key for outdated, _ in whole]))
    for (outdated, source), (rows, _) in zip(whole, embedded, strict=True):
        yield outdated, fingerprint(source, outdated.strategy, outdated.pairing), rows
    for outdated in batch:
        if outdated.source is None:
            loose = LooseNodes(database, embedder.model_name).of_source(outdated.key)
            yield outdated, None, list(map(NodeRow.whole, loose, embed(embedder, list(map(passage, loose)))))
