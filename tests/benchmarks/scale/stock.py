"""The stock stack: an unmodified PGVectorStore with hybrid search, HNSW and an index on the base."""

from llama_index.core import VectorStoreIndex
from llama_index.core.vector_stores.types import FilterCondition, MetadataFilter, MetadataFilters
from llama_index.vector_stores.postgres import PGVectorStore

from tests.benchmarks import corpus
from tests.benchmarks.scale.library import BASES, warm_up


def in_bases(names):
    if names is None:
        return None
    filters = [MetadataFilter(key="knowledge", value=name) for name in names]
    return MetadataFilters(filters=filters, condition=FilterCondition.OR)


def vector_store(url, *, graph=True):
    return PGVectorStore.from_params(
        connection_string=url.replace("postgresql:", "postgresql+psycopg2:"),
        async_connection_string=url.replace("postgresql:", "postgresql+asyncpg:"),
        table_name="stock",
        embed_dim=corpus.DIMENSION,
        hybrid_search=True,
        hnsw_kwargs={"hnsw_m": 16, "hnsw_ef_construction": 64, "hnsw_ef_search": 40} if graph else None,
        indexed_metadata_keys={("knowledge", "text")},
    )


def index_beside(server, runtime):
    """The library's own nodes and vectors in the stock table, vacuumed and analysed, which Youju's tables are not."""
    loaded = server.home / "stock-loaded"
    if not loaded.exists():
        store = vector_store(server.url(), graph=False)
        store.clear()
        for base in BASES:
            store.add(runtime.store.get_nodes(filters=in_bases([base])))
        with runtime.database.connection() as connection:
            connection.execute("VACUUM ANALYZE data_stock")
        loaded.touch()
    store = vector_store(server.url())
    store.add([])  # Its first use builds the graph.
    warm_up(runtime, "data_stock|stock")
    return VectorStoreIndex.from_vector_store(store, runtime.embedder)
