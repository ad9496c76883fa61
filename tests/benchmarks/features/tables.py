"""`query_table` beside loading the CSV with csv and sqlite3: `python -m tests.benchmarks.features.tables [ROWS]`."""

import csv
import io
import random
import sqlite3
import statistics
import sys
import tracemalloc
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import corpus
from tests.benchmarks.scale.library import runtime_for, scratch_database
from tests.benchmarks.timing import report, seconds
from youju.access import LOCAL
from youju.sources import Document
from youju_chat.inquiry import Question
from youju_chat.tools.query_table import query_table
from youju_chat.tools.scope import Scope
from youju_cli.postgres.server import EmbeddedServer
from youju_ingest.readers import read_stream
from youju_ingest.service import IngestService

_SUM = "SELECT count(*), sum(Amount) FROM t1 WHERE Region = 'South'"
_GROUPS = "SELECT Region, sum(Amount) FROM t1 GROUP BY 1"


def orders(count):
    draw, regions = random.Random(1), ["North", "South", "East", "West"]
    rows = [
        (
            f"{at:07}",
            draw.choice(regions),
            date(2026, 1, 1) + timedelta(draw.randrange(365)),
            draw.randrange(10**6) / 100,
        )
        for at in range(count)
    ]
    buffer = io.StringIO()
    total = ["Total", "", "", f"{sum(row[3] for row in rows):.2f}"]
    csv.writer(buffer).writerows([["Id", "Region", "Day", "Amount"], *rows, total])
    return buffer.getvalue()


def load_plainly(content):
    rows, connection = csv.reader(io.StringIO(content)), sqlite3.connect(":memory:")
    next(rows)
    connection.execute("CREATE TABLE t1 (Id TEXT, Region TEXT, Day TEXT, Amount REAL)")
    connection.executemany("INSERT INTO t1 VALUES (?, ?, ?, ?)", rows)
    connection.execute(_SUM).fetchall()


def measure(runtime, count, rounds):
    """Medians, through the tool and from PostgreSQL. The text is put in place unindexed, since no query uses chunks."""
    content = orders(count)
    [document] = read_stream(io.BytesIO(content.encode()), "orders.csv")
    scope = Scope(runtime, LOCAL, Question("", None), 4000)

    def store():
        with runtime.database.connection() as connection:
            connection.execute("UPDATE sources SET text = %s", (document.text,))

    def ask(sql):
        return query_table(scope, "orders.csv", sql)

    times = []
    for _ in range(rounds):
        store()
        works = (lambda: load_plainly(content), lambda: ask(_SUM), lambda: ask(_SUM), lambda: ask(_GROUPS))
        times.append([seconds(work) * 1000 for work in works])
    plain, first, second, grouped = map(statistics.median, zip(*times, strict=True))
    store()
    tracemalloc.start()
    assert ask("SELECT count(*) FROM t1").rows == [[count]]
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    report(f"{count:,} rows, first query", f"{first:.0f} ms, csv and sqlite3 {plain:.0f} ms: {first / plain:.2f}x")
    report(f"{count:,} rows, second query", f"{second:.1f} ms ({second / first:.0%}); GROUP BY {grouped:.1f} ms")
    report(f"{count:,} rows, Python's memory at its peak", f"{peak:.0f} MiB")


def main(count=50_000):
    with TemporaryDirectory() as home, EmbeddedServer(Path(home)) as server, scratch_database(server) as url:
        runtime = runtime_for(url, corpus.InstantEmbedder())
        list(IngestService(runtime).write("a", [Document("orders.csv", "To be replaced.")]))
        measure(runtime, count, 7)
        measure(runtime, 10 * count, 3)
        runtime.database.release()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
