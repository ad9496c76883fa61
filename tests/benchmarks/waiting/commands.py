"""Whole commands, from the start of the process, beside the same commands of the baseline commit."""

import json
import statistics
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.benchmarks.quality.labelled import groups
from tests.benchmarks.timing import report, seconds
from tests.benchmarks.waiting import rivals

_QUESTION = "K2 的保修期是多久？"
_ROUNDS = 9
_IMPORT_ROUNDS = 3


def compare_questions():
    with tempfile.TemporaryDirectory() as folder:
        programs = rivals.programs(folder)
        with ExitStack() as servers:
            for youju in programs:
                servers.enter_context(youju.using(YOUJU_LOG_LEVEL="error").serving("--demo"))
            for command in ("ask", "search"):
                _compare(f"youju {command} beside serve", programs, partial(_run, command), _ROUNDS)
        for command in ("ask", "search"):
            _compare(f"youju {command} alone", programs, partial(_run, command), _ROUNDS)
        _compare("The first result from youju mcp", programs, _first_result, _ROUNDS)


def compare_imports():
    """All of LoCoMo in one file, into a new base each time."""
    conversations = [
        chat | {"id": f"{group['knowledge']}/{chat['id']}"}
        for group in groups("locomo")
        for chat in group["conversations"]
    ]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "chats.json")
        file.write_text(json.dumps({"youju": 1, "conversations": conversations}))

        def load(youju):
            taken = seconds(lambda: youju("ingest", file, "-k", "chats").succeeded())
            youju("knowledge", "delete", "chats", "--yes").succeeded()
            return taken

        _compare(f"youju ingest of {len(conversations)} chats", rivals.programs(folder), load, _IMPORT_ROUNDS)


def _compare(measure, programs, work, rounds):
    turns = [[work(youju) for youju in programs] for _ in range(rounds)]
    now, then = map(statistics.median, zip(*turns, strict=True))
    report(measure, f"{now:.2f} s, {rivals.BASELINE_COMMIT} {then:.2f} s: {then / now:.2f}x")


def _run(command, youju):
    return seconds(lambda: youju(command, _QUESTION).succeeded())


def _first_result(youju):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    search = {"name": "search", "arguments": {"query": _QUESTION}}

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline()) if "id" in message else None

    def converse():
        send(id=1, method="initialize", params=client)
        send(method="notifications/initialized")
        assert send(id=2, method="tools/call", params=search)["result"]["structuredContent"]["results"]

    with youju.start("mcp") as process:
        taken = seconds(converse)
        process.communicate()
    return taken
