"""The stock stack on sentence-transformers, which is installed once, in build/."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks import ROOT

_STOCK = (
    *("torch==2.13.0", "sentence-transformers", "llama-index", "llama-index-embeddings-huggingface"),
    *("llama-index-readers-file", "llama-index-vector-stores-postgres", "docx2txt"),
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
