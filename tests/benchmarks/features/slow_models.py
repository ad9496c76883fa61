"""The page and search, alone and while the LLM keeps every place for questions taken.

Exits 1 if a request fails, or if the questions turned away are not exactly those past the limit.
"""

import argparse
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.benchmarks.features.load import PRODUCTS, manual, served
from tests.support.models import ModelServer, Reply
from tests.support.service import add_documents, eventually

QUESTION = "How long is the warranty of the K7 kettle?"


def timings(client, rounds, status, method, path, **options):
    taken = []
    for _ in range(rounds):
        started = time.perf_counter()
        reply = client.request(method, path, **options)
        taken.append((time.perf_counter() - started) * 1000)
        assert reply.status_code == status, reply.text
    return f"median {statistics.median(taken):.1f} ms, slowest {max(taken):.0f} ms"


def probe(client, rounds):
    return {
        "page": timings(client, rounds, 200, "GET", "/"),
        "widget.js": timings(client, rounds, 200, "GET", "/widget.js"),
        "search": timings(client, rounds, 200, "POST", "/api/search", json={"query": QUESTION}),
    }


def run(client, models, waiting, rounds):
    add_documents(client, "manuals", *(manual(product, 2) for product in range(PRODUCTS)))
    probe(client, 3)
    alone = probe(client, rounds)
    answer = threading.Event()
    models.chat.always(lambda _: answer.wait() and Reply())
    with ThreadPoolExecutor(waiting) as pool:
        try:
            chats = [pool.submit(client.post, "/api/chat", json={"message": QUESTION}) for _ in range(waiting)]
            eventually(lambda: len(models.chat.requests) == waiting)
            beside = probe(client, rounds)
            refusal = timings(client, rounds, 503, "POST", "/api/chat", json={"message": QUESTION})
        finally:
            answer.set()
    for route in alone:
        print(f"{route}: alone {alone[route]}; beside {waiting} waiting chats {beside[route]}")
    print(f"a chat past the limit is turned away: {refusal}")
    print(f"{(answered := sum(chat.result().is_success for chat in chats))} of {waiting} waiting chats were answered")
    return answered == waiting


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    limits = {"YOUJU_MAX_WAITING_REQUESTS": str(options.waiting), "YOUJU_REQUEST_TIMEOUT": "120"}
    with (
        ModelServer() as models,
        served(models, **limits) as url,
        httpx.Client(base_url=url, timeout=120, limits=httpx.Limits(max_connections=None)) as client,
    ):
        return 0 if run(client, models, options.waiting, options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
