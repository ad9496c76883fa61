"""The local embedder beside sentence-transformers, on the same model and passages.

With --record, it instead writes the figures that the tests hold the conversion to.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks import corpus
from tests.benchmarks.waiting import rivals
from tests.support.models import tiny
from youju.providers.local.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER, LocalEmbedder
from youju.sources import PAGE_BREAK

_PASSAGES = 200


def compare(stock):
    [document] = corpus.documents(0, 1, _PASSAGES)
    texts = document.text.split(PAGE_BREAK)
    theirs = stock("embed", model=DEFAULT_EMBEDDER, texts=texts)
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


def record(stock):
    with tempfile.TemporaryDirectory() as folder:
        small = tiny.tiny_embedder(Path(folder, "e")), tiny.tiny_reranker(Path(folder, "r"))
        texts = {"query": tiny.QUERY, "passages": tiny.PASSAGES}
        figures = {
            name: stock("figures", embedder=embedder, reranker=reranker, **texts)
            for name, (embedder, reranker) in {"default": (DEFAULT_EMBEDDER, DEFAULT_RERANKER), "tiny": small}.items()
        }
    rounded = json.loads(json.dumps(figures), parse_float=lambda number: round(float(number), 3))
    tiny.FIGURES.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    with rivals.stock_stack() as run:
        (record if options.record else compare)(run)
