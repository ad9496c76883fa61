"""Peak memory of importing a large ChatGPT export and a large Cursor database, with the stand-in embedder.

As in real files, most of the bytes are tool output. Each import runs in a process of its own, and the files and
the database live in a temporary folder. Exits with 1 if an import takes more memory than the limit.
"""

import argparse
import json
import multiprocessing
import random
import resource
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

from tests.support.files.chats import chatgpt_chat, chatgpt_message, composer_rows, put_rows
from youju_cli.postgres.server import EmbeddedServer

MB = 10**6
LIMIT_MB = 500
TURNS = 5
WORDS = "index query cache retry token schema deploy rollback latency shard 索引 查询 缓存 部署 延迟 回滚".split()  # noqa: SIM905
TOOL_LINE = 'src/shop/orders.py:120:    total = sum(line["price"] for line in order.lines)  # 合计 ✅\n'


def turns(number):
    seeded = random.Random(number)
    for turn in range(TURNS):
        prompt, reply = (" ".join(seeded.choices(WORDS, k=words)) for words in (12, 40))
        yield f"Chat {number}, turn {turn}: {prompt}?", f"{reply}."


def write_chatgpt_export(path, size):
    output = TOOL_LINE * 1_000
    with path.open("w", encoding="utf-8") as file:
        for number in count():
            messages = [
                chatgpt_message(role, text)
                for prompt, reply in turns(number)
                for role, text in (("user", prompt), ("tool", output), ("assistant", reply))
            ]
            file.write(("," if number else "[") + json.dumps(chatgpt_chat(f"chat-{number}", messages)))
            if file.tell() >= size:
                break
        file.write("]")
    return number + 1


def write_cursor_database(path, size):
    calls = [{"type": 2, "capabilityType": 15, "text": "", "toolFormerData": {"result": TOOL_LINE * 500}}] * 7
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        for number in count():
            bubbles = [
                bubble
                for prompt, reply in turns(number)
                for bubble in ({"type": 1, "text": prompt}, *calls, {"type": 2, "text": reply})
            ]
            put_rows(connection, "cursorDiskKV", composer_rows(f"chat-{number}", bubbles))
            if path.stat().st_size >= size:
                break
    return number + 1


def run_import(url, path):
    """Return the outcomes by status, the process's peak memory in MB, and its processor time."""
    from tests.benchmarks.scale.library import runtime_for
    from tests.support.models.stand_in import StandInEmbedder
    from youju_ingest.readers import read_paths
    from youju_ingest.service import IngestService

    service = IngestService(runtime_for(url, StandInEmbedder()))
    statuses = Counter(outcome.status for outcome in service.write(path.name, read_paths([path])))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return statuses, peak / MB, time.process_time()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the files' sizes")
    scale = parser.parse_args().scale
    files = [("conversations.json", 500 * MB, write_chatgpt_export), ("state.vscdb", 2_000 * MB, write_cursor_database)]
    peaks = []
    print("| File | Size, MB | Conversations | Peak memory, MB | Processor time, s |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Under root, PostgreSQL runs as another user.
        with EmbeddedServer(Path(folder, "home")) as server:
            for name, size, write in files:
                path = Path(folder, name)
                chats = write(path, size * scale)
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    statuses, peak, seconds = process.submit(run_import, server.url(), path).result()
                assert statuses == {"added": chats}, statuses
                print(
                    f"| {name} | {path.stat().st_size / MB:,.0f} | {chats:,} | {peak:.0f} | {seconds:.0f} |", flush=True
                )
                peaks.append(peak)
                path.unlink()
    return int(max(peaks) > LIMIT_MB)


if __name__ == "__main__":
    sys.exit(main())
