"""Peak memory of `youju serve` with both local models: on a first start, which converts them, and on a later one.

It sums the resident memory of the server and its Python children every 20 ms. PostgreSQL is not counted. Linux only.
"""

import os
import re
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import httpx
from huggingface_hub.constants import HF_HOME

from tests.benchmarks import corpus
from tests.support.cli import Installation


def kilobytes(pid, field):
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) if found else 0


def with_children(pid):
    total = kilobytes(pid, "VmRSS")
    with suppress(OSError):  # A child or a thread may end at any moment.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                if b"youju.providers" in Path(f"/proc/{child}/cmdline").read_bytes():
                    total += kilobytes(child, "VmRSS")
    return total


def work(url, seed):
    documents = [{"id": item.id, "text": item.text} for item in corpus.documents(seed, 40, 5)]
    with httpx.Client(base_url=url, timeout=900) as client, ThreadPoolExecutor(4) as clients:
        client.post("/api/knowledge/papers/documents", json={"documents": documents}).raise_for_status()
        for reply in clients.map(
            lambda text: client.post("/api/chat", json={"message": text}), corpus.questions()[:20]
        ):
            reply.raise_for_status()


def peak_megabytes(installation, seed):
    with installation.serving() as (server, url), ThreadPoolExecutor() as pool:
        threading.Thread(target=server.stderr.read, daemon=True).start()
        working, peak = pool.submit(work, url, seed), 0
        while wait([working], timeout=0.02).not_done:
            peak = max(peak, with_children(server.pid))
        working.result()
        return max(peak, kilobytes(server.pid, "VmHWM")) * 1024 / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # Only Youju's own cache starts empty, so the models are converted but not downloaded again.
        env = {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": f"{folder}/cache", "YOUJU_HOME": f"{folder}/home"}
        for seed, start in enumerate(("First start", "Later start")):
            print(f"{start}: {peak_megabytes(Installation({**os.environ, **env}), seed):.0f} MB")
