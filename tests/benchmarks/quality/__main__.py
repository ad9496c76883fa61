"""Answer, ranking and refusal quality on the public sets in ../shared, measured through a real `youju serve`.

Exits 1 where a figure with default settings is below its floor. Without arguments, everything is measured.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg

from tests.benchmarks import SHARED
from tests.benchmarks.quality import everyday, labelled
from tests.benchmarks.quality.labelled import load_tool
from tests.support.cli import Installation
from youju_cli.postgres.server import EmbeddedServer

EVALUATOR = SHARED / "tools" / "evaluate.py"
ANSWERS = SHARED / "tools" / "answers.py"
SETS = SHARED / "data" / "retrieval"
ANSWER_SETS = (*labelled.ANSWER_SETS, "shop-messages")
STRATEGIES = {"turn": ["turn"], "message": ["message"], "hybrid": ["turn", "message"]}
STORAGE = """
    SELECT count(*), sum(pg_column_size(nodes.*)) FROM nodes JOIN knowledge ON knowledge.key = nodes.knowledge
    WHERE knowledge.name = ANY(%s) AND metadata ->> 'kind' = ANY(%s)
"""


def load_evaluator(**search_fields):
    """The evaluation tool as a module of its own, which adds `search_fields` to every search."""
    tool = load_tool("evaluate")
    post = tool.post
    tool.post = lambda url, path, body: post(url, path, body | search_fields if path == "/api/search" else body)
    return tool


def load_set(name):
    return json.loads(gzip.decompress((SETS / f"{name}.json.gz").read_bytes()))


def measure(url, dataset, **search_fields):
    figures, _ = load_evaluator(**search_fields).evaluate(url, dataset)
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())


def compare_strategies(url, home):
    dataset = load_set("locomo")
    bases = [group["knowledge"] for group in dataset["groups"]]
    with EmbeddedServer(home) as server, psycopg.connect(server.url(), autocommit=True) as connection:
        for strategy, kinds in STRATEGIES.items():
            figures = measure(url, dataset, strategy=strategy)
            nodes, size = connection.execute(STORAGE, (bases, kinds)).fetchone()
            print(f"locomo by {strategy}, no reranker: {figures}, {nodes} nodes, {size / 1e6:.1f} MB", flush=True)


def run(home, answer_sets, sets, parts):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("YOUJU_")}
    # Nothing reads the server's log, which would fill its pipe with a line for each request.
    youju = Installation(inherited | {"YOUJU_HOME": str(home), "YOUJU_LOG_LEVEL": "error"})
    below_floor = 0
    if answer_sets:
        program = Path(sys.executable).with_name("youju")
        below_floor = subprocess.call(
            [sys.executable, ANSWERS, "--youju", program, "--home", home, *answer_sets], env=inherited
        )
    if sets:
        with youju.serving() as (_, url):
            below_floor |= subprocess.call([sys.executable, EVALUATOR, "--url", url, *sets], env=inherited)
    for name, groups in (("everyday", everyday.GROUPS), ("unseen-shop", everyday.UNSEEN_SHOP)):
        if name in parts:
            with youju.serving("--demo") as (_, url):
                everyday.measure(url, groups)
    if {"no-reranker", "strategies"} & set(parts):
        with youju.using(YOUJU_RERANK_PROVIDER="none").serving() as (_, url):
            if "no-reranker" in parts:
                for name in json.loads((SETS / "floors.json").read_text()):
                    print(f"{name}, no reranker: {measure(url, load_set(name))}", flush=True)
            if "strategies" in parts:
                compare_strategies(url, home)
    return below_floor


def main():
    if not EVALUATOR.exists():
        sys.exit(f"The evaluation sets and their tool belong in {SHARED}.")
    sets = list(json.loads((SETS / "floors.json").read_text()))
    parts = ["everyday", "unseen-shop", "no-reranker", "strategies"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join([*ANSWER_SETS, *sets, *parts]))
    parser.add_argument("--home", type=Path, help="keep the database here, so that another run only queries")
    arguments = parser.parse_args()
    names = arguments.names or [*ANSWER_SETS, *sets, *parts]
    if unknown := set(names) - {*ANSWER_SETS, *sets, *parts}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.home or Path(scratch)
        return run(home, *([name for name in names if name in known] for known in (ANSWER_SETS, sets, parts)))


if __name__ == "__main__":
    sys.exit(main())
