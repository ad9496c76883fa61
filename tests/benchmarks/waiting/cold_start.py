"""From starting a Lambda process to its first cited answer: the chat zip beside the stock LlamaIndex stack.

    python -m tests.benchmarks.waiting.cold_start [ROUNDS]

All run under Lambda's runtime client on Python 3.12, with bytecode, on one PostgreSQL, with instant loopback models.
The files are in the page cache, and the time that Lambda takes to fetch a zip is not included.
"""

import json
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from psycopg.conninfo import conninfo_to_dict

from infra import bundles, toolchain, zips
from tests.support import deployment
from tests.support.aws import Account, moto_server
from tests.support.environment import isolate
from tests.support.models.server import ModelServer
from tests.support.postgres import copy_of
from tests.support.service import bearer
from youju.db import migrate
from youju.db.connection import Database
from youju.db.keys import Keys
from youju.runtime import Runtime
from youju.settings import Settings
from youju.sources import Document
from youju_cli.postgres.server import EmbeddedServer
from youju_ingest.service import IngestService

TEXTS = ["The K1 kettle's warranty lasts two years.", "Orders ship within three days.", "台灯支持无线充电。"]
QUESTION = "How long does the K1 kettle's warranty last?"
STOCK_REQUIREMENTS = ("llama-index", "llama-index-vector-stores-postgres", "fastapi", "mangum")


def stock_function(folder, url, models):
    toolchain.install(STOCK_REQUIREMENTS, folder)
    shutil.copy(Path(__file__).with_name("stock_function.py"), folder)
    toolchain.compile_bytecode(folder)
    variables = {"STOCK_DATABASE_URL": url, "STOCK_MODEL_URL": f"{models.url}/v1"}
    deployment.run_python(folder, "stock_function.py", *TEXTS, variables=variables)
    return folder, "stock_function.handler", variables, "unused"


def youju_function(task, url, variables):
    with patch.dict(os.environ, variables):
        database = Database(lambda: url)
        migrate.upgrade(database)
        documents = (Document(str(number), text) for number, text in enumerate(TEXTS))
        list(IngestService(Runtime(Settings.load(), database)).write("docs", documents))
        key, _ = Keys(database).create("benchmark", "chat")
        database.release()
    return task, "youju_chat.handler.handler", {**variables, "YOUJU_DATABASE_URL": url, "YOUJU_LOG_LEVEL": "error"}, key


def measure(task, handler, variables, key):
    """Seconds to the first answer, the processor's share of them, and the peak memory in MB after twenty more."""
    started = time.perf_counter()
    with deployment.instance(task, handler, variables) as function:

        def ask():
            reply = function.request("POST", "/api/chat", json={"message": QUESTION}, headers=bearer(key))
            assert reply.json().get("references"), reply.text

        ask()
        seconds = time.perf_counter() - started
        process = Path(f"/proc/{function.process.pid}")
        ticks = sum(map(int, (process / "stat").read_text().split()[13:15]))
        for _ in range(20):
            ask()
        peak = int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) * 1024
    return seconds, ticks / os.sysconf("SC_CLK_TCK"), peak / 1e6


def main(rounds=7):
    isolate()
    deployment.runtime_client()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(EmbeddedServer(folder / "home"))
        models = stack.enter_context(ModelServer())
        aws = Account(stack.enter_context(moto_server()))
        urls = [postgres.url(stack.enter_context(copy_of(postgres, "template0"))) for _ in range(3)]
        login = json.dumps({"username": conninfo_to_dict(urls[0])["user"], "password": "unused"})
        secret = aws.client("secretsmanager").create_secret(Name="database", SecretString=login)["ARN"]
        task = deployment.unpack(zips.build(bundles.CHAT), folder / "chat")

        compatible = {**models.env_for("llm", "embedding"), "YOUJU_RERANK_PROVIDER": "none"}
        bedrock = models.env_for("llm", "embedding", "rerank", bedrock=True)
        bedrock |= {"AWS_ENDPOINT_URL": aws.url, "YOUJU_DATABASE_SECRET_ARN": secret}
        functions = {
            "Stock, OpenAI-compatible models": stock_function(folder / "stock", urls[0], models),
            "Youju, the same models": youju_function(task, urls[1], compatible),
            "Youju, Bedrock with reranker, secret": youju_function(task, urls[2], bedrock),
        }
        # In turns, so that a change in the machine's load falls on all alike. The first turn fills the page cache.
        turns = [[measure(*function) for function in functions.values()] for _ in range(rounds + 1)][1:]

    print(f"{f'Median of {rounds}':<40}{'first answer':>14}{'processor':>12}{'against stock':>15}{'peak memory':>13}")
    rows = [[statistics.median(column) for column in zip(*runs, strict=True)] for runs in zip(*turns, strict=True)]
    for name, (seconds, processor, peak) in zip(functions, rows, strict=True):
        print(f"{name:<40}{seconds:>12.2f} s{processor:>10.2f} s{rows[0][0] / seconds:>14.2f}x{peak:>10.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
