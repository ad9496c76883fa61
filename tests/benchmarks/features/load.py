"""50 clients send 2,000 mixed requests to `youju serve`, whose models are a loopback server.

Exits 1 on any error, or if the stored token totals differ from those that the model server reported.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from tests.support.cli import PROGRAM
from tests.support.models import ModelServer
from tests.support.service import add_documents, sse_events

CLIENTS, REQUESTS, PRODUCTS = 50, 2000, 40
BASES = ["manuals", "产品文档"]


def manual(product, years):
    return {
        "id": f"K{product}",
        "title": f"K{product} kettle",
        "text": f"The K{product} kettle has a warranty of {years} years.",
    }


def visit(url, seed):
    """One client's requests, as (kind, seconds, fault or None). Its chats share sessions, so follow-ups occur."""
    draw, session, results = random.Random(seed), None, []
    with httpx.Client(base_url=url, timeout=120) as client:
        for _ in range(REQUESTS // CLIENTS):
            kind, product = draw.choices(["chat", "stream", "ingest"], [2, 2, 1])[0], draw.randrange(PRODUCTS)
            question = {
                "message": f"How long is the warranty of the K{product} kettle?",
                "knowledge": BASES,
                "session_id": session,
            }
            started = time.perf_counter()
            if kind == "ingest":
                documents = [manual(draw.randrange(PRODUCTS), draw.randrange(2, 99)) for _ in range(3)]
                reply = client.post(f"/api/knowledge/{draw.choice(BASES)}/documents", json={"documents": documents})
                succeeded = reply.is_success and all(source["status"] != "failed" for source in reply.json()["sources"])
            else:
                reply = client.post("/api/chat" if kind == "chat" else "/api/chat/stream", json=question)
                body = sse_events(reply.text)[-1][1] if kind == "stream" and reply.is_success else reply.json()
                succeeded = "answer" in body
                session = body.get("session_id") if draw.random() < 0.5 else None
            results.append((kind, time.perf_counter() - started, None if succeeded else reply.text[-300:]))
    return results


def run(url, models):
    with httpx.Client(base_url=url, timeout=120) as client:
        for base in BASES:
            add_documents(client, base, *(manual(product, 2) for product in range(PRODUCTS)))
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            results = [
                result for visited in pool.map(lambda seed: visit(url, seed), range(CLIENTS)) for result in visited
            ]
        seconds = time.perf_counter() - started
        usage = client.get("/api/usage").json()["usage"]

    times = defaultdict(list)
    for kind, taken, _ in results:
        times[kind].append(taken * 1000)
    for kind, taken in sorted(times.items()):
        print(f"{kind}: {len(taken)} requests, median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")
    faults = [fault for *_, fault in results if fault]
    stored = tuple(sum(day[field] for day in usage) for field in ("prompt_tokens", "completion_tokens"))
    reported = (models.prompt_tokens, models.completion_tokens)
    print(f"{len(results)} requests in {seconds:.1f} s, {len(faults)} errors", *faults[:5], sep="\n")
    print(f"prompt and completion tokens: stored {stored}, reported {reported}")
    return not faults and stored == reported


@contextmanager
def served(models, **variables):
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("YOUJU_")}
        env |= models.env_for("llm", "embedding", "rerank") | {"YOUJU_HOME": home, "YOUJU_LOG_LEVEL": "warning"}
        with subprocess.Popen(
            [PROGRAM, "serve", "--port", "0"], env=env | variables, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                yield next(word for word in server.stdout.readline().split() if word.startswith("http://"))
            finally:
                server.terminate()


def main():
    with ModelServer() as models, served(models) as url:
        return 0 if run(url, models) else 1


if __name__ == "__main__":
    sys.exit(main())
