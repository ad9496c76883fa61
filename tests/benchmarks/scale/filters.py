"""Search under filters, the list of conversations, and a one-line write beside a large one.

`python -m tests.benchmarks.scale.filters [NODES]`. The graph is built at the end, since loading is not timed.
"""

import random
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from llama_index.core.vector_stores.types import MetadataFilters

from tests.benchmarks import corpus
from tests.benchmarks.scale.library import runtime_for
from tests.benchmarks.timing import report, seconds
from tests.support.index import candidates, write
from youju.db.connection import long_statements
from youju.db.index import graph
from youju.db.index.search_index import SearchIndex
from youju.db.sources.conversations import Conversations
from youju.sources import Conversation, Document, Message
from youju_chat.types.filters import Filter, metadata_filters
from youju_cli.postgres.server import EmbeddedServer

START = datetime(2025, 1, 1, tzinfo=UTC)
WORDS = [f"w{number}" for number in range(5000)]
FILTERS = {
    "no filter": {},
    "one week": {"after": "2025-06-02", "before": "2025-06-09"},
    "one month": {"after": "2025-06-01", "before": "2025-07-01"},
    "half a year": {"after": "2025-07-01"},
    "a folder": {"path": "folder-7/"},
    "a metadata value": {"metadata": {"team": "team-3"}},
}


def sources(nodes, chance):
    """Over one year, half of them chats. Each has ten nodes."""
    for number in range(nodes // 10):
        time = START + timedelta(days=chance.uniform(0, 365))
        texts = [" ".join(chance.choices(WORDS, k=12)) for _ in range(10)]
        if number % 2:
            said = (Message(f"m{at}", "user", text, time + timedelta(hours=at)) for at, text in enumerate(texts))
            yield Conversation(f"chat-{number}", tuple(said))
        else:
            metadata = {"team": f"team-{number % 7}"}
            yield Document(
                f"folder-{number % 49}/{number}", "\f".join(texts), "", None, metadata, paged=True, created_at=time
            )


def median(work):
    return f"{statistics.median(seconds(work) for _ in range(21)) * 1000:7.1f} ms"


def main(nodes):
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as home, EmbeddedServer(Path(home)) as server:
        runtime = runtime_for(server.url())
        SearchIndex(runtime.database).adopt(runtime.embedder.model_name, corpus.DIMENSION)
        with runtime.database.connection() as connection:
            connection.execute("DROP INDEX nodes_graph")
        write(runtime, *sources(nodes, chance), strategy="message")
        with long_statements(), runtime.database.transaction() as connection:
            graph.build(connection, corpus.DIMENSION)
        for name, parts in FILTERS.items():
            filters = MetadataFilters(filters=metadata_filters(Filter(**parts), UTC))
            search = lambda filters=filters: candidates(runtime, " ".join(chance.sample(WORDS, 3)), filters, 32)  # noqa: E731
            report(f"Search of {nodes:,} nodes, {name}", median(search))
        week = {"after": START + timedelta(days=100), "before": START + timedelta(days=107)}
        report("A week's conversations", median(lambda: Conversations(runtime.database).list(None, **week)))
        large = Document("large", "\n\n".join(" ".join(chance.choices(WORDS, k=70)) for _ in range(nodes // 8)))
        with ThreadPoolExecutor() as pool:
            writing, waits = pool.submit(write, runtime, large, knowledge="new"), []
            while not writing.done():
                line = Document(str(len(waits)), f"line {len(waits)}")
                waits.append(seconds(lambda line=line: write(runtime, line, knowledge="new")))
            writing.result()
        report(f"Slowest one-line write beside one of {len(large.text) / 1e6:.1f} MB", f"{max(waits) * 1000:7.1f} ms")
        runtime.database.release()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30_000)
