"""Search time and recall at a million chunks. The first run loads them, which takes up to 10 GB and 45 minutes."""

from contextlib import ExitStack

from tests.benchmarks import corpus
from tests.benchmarks.scale import retrieval
from tests.benchmarks.scale.library import library
from tests.benchmarks.timing import race, report
from youju.db.catalog import Catalog
from youju_ingest.service import IngestService


def main():
    with ExitStack() as stack:
        runtimes = {size: stack.enter_context(library(size))[1] for size in (10_000, 100_000, 1_000_000)}
        retrieval.compare_sizes(runtimes)
        _search_eight_chunks(runtimes[1_000_000])
        retrieval.measure_recall(runtimes[1_000_000], " at 1,000,000", questions=100)


def _search_eight_chunks(runtime):
    list(IngestService(runtime).write("eight", corpus.documents("eight", 8, 1)))
    search, counts = retrieval.searcher(runtime), []
    [latency] = race(
        [(text, ("eight",)) for text in corpus.questions()], lambda *case: counts.append(len(search(*case)))
    )
    Catalog(runtime.database).delete("eight")
    report("Eight chunks among a million", f"at least {min(counts)} of 5 results, median {latency.median:.1f} ms")


if __name__ == "__main__":
    main()
