"""The local embedder beside sentence-transformers, on the same model and passages.

With --record, it instead writes the figures that the tests hold the conversion to.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks import corpus
from tests.support import tiny_models
from youju.providers.local.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER, LocalEmbedder
from youju.sources import PAGE_BREAK

_ENVIRONMENT = Path(__file__).resolve().parents[2] / "build" / "sentence-transformers"
_PASSAGES = 200


def baseline_python():
    python, installed = _ENVIRONMENT / "bin" / "python", _ENVIRONMENT / ".installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "torch==2.13.0", "sentence-transformers"], check=True)
        installed.touch()
    return python


def baseline(python, task, **arguments):
    command = [python, "-P", Path(__file__).with_name("embedding_baseline.py"), task]
    return json.loads(subprocess.check_output(command, input=json.dumps(arguments).encode()))


def compare(python):
    [document] = corpus.documents(0, 1, _PASSAGES)
    texts = document.text.split(PAGE_BREAK)
    theirs = baseline(python, "embed", model=DEFAULT_EMBEDDER, texts=texts)
    embedder, seconds = LocalEmbedder(), []
    for _ in range(4):
        started = time.perf_counter()
        vectors = embedder.embed_passages(texts)
        seconds.append(time.perf_counter() - started)
    cosines = (vectors * theirs["vectors"]).sum(axis=1)
    print(f"{DEFAULT_EMBEDDER}, {len(texts)} passages of {np.mean(embedder.count_tokens(texts)):.0f} tokens, best of 4")
    print(f"sentence-transformers, float32: {len(texts) / theirs['seconds']:.1f} passages a second")
    print(f"Youju: {len(texts) / min(seconds):.1f} passages a second, {theirs['seconds'] / min(seconds):.2f}x")
    print(f"Cosine between their vectors: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


def record(python):
    with tempfile.TemporaryDirectory() as folder:
        tiny = tiny_models.tiny_embedder(Path(folder, "e")), tiny_models.tiny_reranker(Path(folder, "r"))
        texts = {"query": tiny_models.QUERY, "passages": tiny_models.PASSAGES}
        figures = {
            name: baseline(python, "figures", embedder=embedder, reranker=reranker, **texts)
            for name, (embedder, reranker) in {"default": (DEFAULT_EMBEDDER, DEFAULT_RERANKER), "tiny": tiny}.items()
        }
    rounded = json.loads(json.dumps(figures), parse_float=lambda number: round(float(number), 3))
    tiny_models.FIGURES.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", help="An interpreter that has sentence-transformers. Default: one made in build/")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    (record if options.record else compare)(options.python or baseline_python())
