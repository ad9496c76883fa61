"""What Youju is measured beside. Each is installed once, in build/."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks import ROOT
from tests.support.cli import Installation

BASELINE_COMMIT = "8854678"
_STOCK = (
    *("torch==2.13.0", "sentence-transformers", "llama-index", "llama-index-embeddings-huggingface"),
    *("llama-index-readers-file", "llama-index-vector-stores-postgres", "docx2txt"),
)


def programs(folder):
    """This checkout's `youju` and the baseline commit's, each with default settings and a home of its own."""
    checkout = ROOT / "build" / BASELINE_COMMIT
    if not (checkout / ".venv" / ".installed").exists():
        shutil.rmtree(checkout, ignore_errors=True)
        checkout.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", BASELINE_COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=checkout, check=True)
        subprocess.run(["make", "--silent", f"PYTHON={sys.executable}", ".venv/.installed"], cwd=checkout, check=True)
    for source in (root / part for root in (ROOT, checkout) for part in ("shared", "functions")):
        compileall.compile_dir(source, quiet=1)
    env = {name: value for name, value in os.environ.items() if not name.startswith("YOUJU_")}
    return (
        Installation(env | {"YOUJU_HOME": f"{folder}/now"}),
        Installation(env | {"YOUJU_HOME": f"{folder}/baseline"}, checkout / ".venv" / "bin" / "youju"),
    )


@contextmanager
def stock_stack():
    """A function that runs a task of stock_stack.py. Its process lasts, so that its models are loaded once."""
    environment = ROOT / "build" / "stock"
    python, installed = environment / "bin" / "python", environment / ".installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_STOCK], check=True)
        installed.touch()
    command = [python, "-P", Path(__file__).with_name("stock_stack.py")]
    env = os.environ | {"TQDM_DISABLE": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as process:

        def run(task, **arguments):
            print(json.dumps([task, arguments], default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield run
