"""Whole commands, from the start of the process, with default settings."""

import json
import os
import statistics
import tempfile
from contextlib import contextmanager
from functools import partial

from tests.benchmarks.timing import report, seconds
from tests.support.cli import Installation

_QUESTION = "K2 的保修期是多久？"
_ROUNDS = 5


def measure():
    with _program() as youju:
        with youju.using(YOUJU_LOG_LEVEL="error").serving("--demo"):
            _time("youju ask beside serve", partial(_run, "ask", youju))
        _time("youju ask alone", partial(_run, "ask", youju))
        _time("The first result from youju mcp", partial(_first_result, youju))


@contextmanager
def _program():
    env = {name: value for name, value in os.environ.items() if not name.startswith("YOUJU_")}
    with tempfile.TemporaryDirectory() as home:
        yield Installation(env | {"YOUJU_HOME": home})


def _time(name, work):
    report(name, f"{statistics.median(work() for _ in range(_ROUNDS)):.2f} s")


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
