"""The peak memory of `youju serve` with both local models, through an ingest and some questions. Linux only."""

import os
import re
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx

from tests.benchmarks import corpus
from tests.benchmarks.timing import report
from tests.support.service import add_documents, eventually


def measure_serve():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [Path(sys.executable).with_name("youju"), "serve", "--demo", "--port", str(port)]
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            command, env={**os.environ, "YOUJU_HOME": home}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client,
    ):
        try:
            eventually(lambda: _answers(client), seconds=600)
            documents = ({"id": each.id, "text": each.text} for each in corpus.documents("memory", 100, 10))
            add_documents(client, "papers", *documents)
            with ThreadPoolExecutor(4) as pool:
                for reply in pool.map(
                    lambda text: client.post("/api/chat", json={"message": text}), corpus.questions()[:40]
                ):
                    reply.raise_for_status()
            peak = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())
        finally:
            server.terminate()
    report("Peak memory of serve, both local models", f"{int(peak[1]) * 1024 / 1e6:.0f} MB")


def _answers(client):
    with suppress(httpx.TransportError):
        return client.get("/api/health").is_success
    return False
