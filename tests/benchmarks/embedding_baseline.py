"""sentence-transformers' side of `embedding.py`. It runs in an environment of its own: JSON in, JSON out."""

import json
import sys
import time

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer


def load(name):
    # The default embedder is stored as bfloat16, which is several times slower on most CPUs.
    return SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})


def embed(model, texts):
    """The fastest of the usual batch sizes."""
    embedder, seconds = load(model), []
    embedder.encode(texts[:8])
    for batch_size in (8, 32, 32, 8):
        started = time.perf_counter()
        vectors = embedder.encode(texts, batch_size=batch_size, normalize_embeddings=True)
        seconds.append(time.perf_counter() - started)
    return {"seconds": min(seconds), "vectors": vectors.tolist()}


def figures(embedder, reranker, query, passages):
    embedder = load(embedder)
    pairs = [(query, passage) for passage in passages]
    return {
        "query": embedder.encode_query(query, normalize_embeddings=True).tolist(),
        "passages": embedder.encode_document(passages, normalize_embeddings=True).tolist(),
        "logits": CrossEncoder(reranker, device="cpu").predict(pairs, activation_fn=torch.nn.Identity()).tolist(),
    }


if __name__ == "__main__":
    json.dump({"embed": embed, "figures": figures}[sys.argv[1]](**json.load(sys.stdin)), sys.stdout)
