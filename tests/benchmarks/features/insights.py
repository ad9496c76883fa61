"""GET /api/insights over a large log, and what logging a declined question costs then.

python -m tests.benchmarks.features.insights [QUESTIONS]
"""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.scale.library import runtime_for
from tests.support.models.stand_in import StandInEmbedder
from tests.support.service import add_documents, client_for
from youju.db.connection import long_statements
from youju_chat.insights.log import log_question
from youju_cli.postgres.server import EmbeddedServer

SOURCES = 1000

# Each question has a session. Three in ten are declined, in gaps of very unequal size, and one in twenty is rated.
FILL = f"""
    WITH asked AS MATERIALIZED (
        SELECT n, gen_random_uuid() AS session, gen_random_uuid() AS reply, n %% 10 < 3 AS declined,
               floor(10000 * random() ^ 4) AS gap, now() - (1 - n::float / %(count)s) * interval '29 days' AS at
        FROM generate_series(1, %(count)s) n
    ), made AS (
        INSERT INTO sessions (id, title) SELECT session, 'A question' FROM asked
    ), said AS (
        INSERT INTO session_messages (session_id, exchange, role, id, content)
        SELECT session, n, role, CASE role WHEN 'user' THEN gen_random_uuid() ELSE reply END, repeat('Some text. ', 20)
        FROM asked, unnest(ARRAY['user', 'assistant']) role
    ), rated AS (
        INSERT INTO ratings (message, rating) SELECT reply, 'down' FROM asked WHERE n %% 20 = 7
    )
    INSERT INTO questions
        (message, asked_at, status, knowledge, cited_knowledge, cited_ids, question, url, gap, model, embedding)
    SELECT reply, at, CASE WHEN declined THEN 'refused' ELSE 'answered' END, '{{docs}}',
           CASE WHEN declined THEN '{{}}' ELSE ARRAY['docs', 'docs'] END,
           CASE WHEN declined THEN '{{}}' ELSE ARRAY['page-' || n %% {SOURCES // 2}, 'page-' || n %% 37] END,
           'What do your documents say about subject ' || gap || ', in wording ' || n %% 97 || '?',
           'https://shop.example/products/' || n %% 211,
           CASE WHEN declined THEN gap END, CASE WHEN declined THEN 'stand-in' END,
           CASE WHEN declined THEN %(vector)s::real[]::halfvec END
    FROM asked
"""


def median_ms(action):
    def once():
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    return statistics.median(once() for _ in range(7))


def measure(runtime, count):
    client, text = client_for(runtime), "Is there a ferry to the island?"
    add_documents(client, "docs", *({"id": f"page-{n}", "text": f"Page {n}."} for n in range(SOURCES)))
    vector = runtime.embedder.embed_query(text).tolist()
    with long_statements(), runtime.database.connection() as connection:
        connection.execute(FILL, {"count": count, "vector": vector})
        connection.execute("ANALYZE")
    report = client.get("/api/insights").json()
    print(f"{report['questions']:,} questions, {report['total_gaps']:,} gaps, {report['downvotes']:,} downvotes")
    for path in ("/api/insights", "/api/insights?knowledge=docs"):
        print(f"GET {path}: {median_ms(partial(client.get, path)):.0f} ms")
    asked = {"question": text, "query": text, "embedding": vector, "knowledge": ["docs"], "status": "refused"}
    declining = partial(log_question, runtime, message_id="", session_id=None, **asked)
    print(f"Logging a declined question: {median_ms(declining):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, EmbeddedServer(Path(home)) as server:
        runtime = runtime_for(server.url(), StandInEmbedder())
        measure(runtime, int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
        runtime.database.release()
