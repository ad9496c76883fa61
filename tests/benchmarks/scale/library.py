"""Loaded databases, kept in the user's cache folder between runs. Delete that folder to load them afresh."""

import sys
from contextlib import contextmanager

import platformdirs

from tests.benchmarks import corpus
from tests.support.postgres import copy_of
from youju.db import migrate
from youju.db.catalog import Catalog
from youju.db.connection import Database, long_statements
from youju.db.index import graph
from youju.db.index.search_index import SearchIndex
from youju.runtime import Runtime
from youju.settings import Settings
from youju_cli.postgres.server import EmbeddedServer
from youju_ingest.service import IngestService

FOLDER = platformdirs.user_cache_path("youju") / "benchmarks"
BASES = [f"base-{number}" for number in range(100)]
CHUNKS_PER_DOCUMENT = 10
_MOST_CHUNKS_INSERTED_LIVE = 100_000


def runtime_for(url, embedder=None, **settings):
    """A migrated database with instant models."""
    database = Database(lambda: url)
    migrate.upgrade(database)
    return Runtime(
        Settings(rerank_provider="none", **settings), database, embedder=embedder or corpus.InstantEmbedder()
    )


@contextmanager
def library(chunks):
    """A server whose database has this many chunks in 100 equal bases, written by Youju's own write path."""
    with EmbeddedServer(FOLDER / str(chunks)) as server:
        runtime = runtime_for(server.url())
        loaded = server.home / "loaded"
        if not loaded.exists():
            _load(runtime, chunks)
            loaded.touch()
        warm_up(runtime, "nodes|frequencies")
        yield server, runtime
        runtime.database.release()


def warm_up(runtime, prefixes):
    """Read tables and their indexes into the server's buffers, where a server in use would have them."""
    with runtime.database.connection() as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
        query = "SELECT pg_prewarm(oid) FROM pg_class WHERE relkind IN ('r', 'i') AND relname ~ %s"
        connection.execute(query, (f"^({prefixes})",))


@contextmanager
def scratch_database(server, template="template0"):
    """The address of a database that is dropped afterwards."""
    with copy_of(server, template) as name:
        yield server.url(name)


def _load(runtime, chunks):
    """The largest library gets its graph in one build at the end, as after a reindex: inserting takes an hour."""
    live = chunks <= _MOST_CHUNKS_INSERTED_LIVE
    if not live:
        SearchIndex(runtime.database).adopt(runtime.embedder.model_name, corpus.DIMENSION)
        with runtime.database.connection() as connection:
            connection.execute("DROP INDEX IF EXISTS nodes_graph")
    each = chunks // len(BASES)
    done = {base.name for base in Catalog(runtime.database).knowledge() if base.nodes == each}
    for base in BASES:
        if base not in done:
            print(f"Loading {chunks:,} chunks: {base}", end="\r", file=sys.stderr)
            documents = corpus.documents(base, each // CHUNKS_PER_DOCUMENT, CHUNKS_PER_DOCUMENT)
            assert sum(outcome.nodes for outcome in IngestService(runtime).write(base, documents)) == each
    if not live:
        with long_statements(), runtime.database.transaction() as connection:
            graph.build(connection, corpus.DIMENSION)
