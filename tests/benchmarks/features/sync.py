"""A first sync beside one in which nothing has changed: `python -m tests.benchmarks.features.sync [ITEMS]`."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import corpus
from tests.benchmarks.scale.library import runtime_for, scratch_database
from tests.benchmarks.timing import report
from tests.support.hosts import Repository
from youju import providers
from youju.settings import Settings
from youju_cli.postgres.server import EmbeddedServer
from youju_ingest.connectors.service import ConnectorInfo, ConnectorService
from youju_ingest.connectors.sync.runner import Runner
from youju_ingest.connectors.targets import NewConnector, spec_of


def compare_syncs(server, items=2000):
    """Files of one chunk each. The repository has an instant embedder, which makes its ratio the harder one."""
    documents = enumerate(corpus.documents("sync", items, 1))
    files = {f"part-{number % 40}/{number}.md": document.text for number, document in documents}
    with TemporaryDirectory() as folder, Repository(Path(folder, "handbook")).serving() as repository:
        repository.commit(files)
        _compare(server, "folder, local model", str(repository.root), providers.load_embedder(Settings()), items)
        _compare(server, "git, instant embedder", repository.url, corpus.InstantEmbedder(), items)


def _compare(server, label, target, embedder, items):
    with scratch_database(server) as url:
        runtime = runtime_for(url, embedder, sync_allowed_hosts="127.0.0.1")
        library = ConnectorService(runtime)
        record = library.add("a", spec_of(NewConnector(target=target), local=True))

        def sync():
            started = time.perf_counter()
            Runner(runtime).run(record.id, only_if_wanted=False)
            return time.perf_counter() - started, ConnectorInfo.of(library.get(record.id))

        (first, added), (second, again) = sync(), sync()
        runtime.database.release()
    assert (added.added, again.unchanged) == (items, items), added.error or again.error
    figures = f"first {first:.1f} s, unchanged {second:.2f} s ({second / first:.1%}), embedding {again.embedded} texts"
    report(f"Sync of {items:,} items, {label}", figures)


if __name__ == "__main__":
    with TemporaryDirectory() as home, EmbeddedServer(Path(home)) as embedded:
        compare_syncs(embedded, *map(int, sys.argv[1:]))
