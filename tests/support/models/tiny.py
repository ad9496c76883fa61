"""Seeded two-layer BERT models in a folder, laid out as on the hub. They convert in a moment."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

QUERY = "How long is the warranty?"
PASSAGES = [
    "The warranty lasts two years.",
    "整机保修两年，电池保修六个月。",
    "  Error ERR_4471:\n\n\tthe ｆｉｌｔｅｒ is blocked 🙂 ",
    "Rinse the kettle before its first use. " * 80,
]
FIGURES = Path(__file__).with_name("sentence_transformers_figures.json")
"""What sentence-transformers makes of them. `python -m tests.benchmarks.waiting.embedding --record` writes it."""

_WIDTH, _WINDOW = 64, 32
_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
_VOCABULARY = [*_SPECIAL, *string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]


def tiny_embedder(folder):
    """Mean pooling, and a prompt for queries."""
    _write(folder, "BertModel", "", {})
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    write_json(
        folder / "modules.json",
        [
            {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for index, (path, kind) in enumerate(modules)
        ],
    )
    pooling = {"word_embedding_dimension": _WIDTH, "pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}
    write_json(folder / "1_Pooling/config.json", pooling)
    write_json(folder / "config_sentence_transformers.json", {"prompts": {"query": "query "}})
    return str(folder)


def tiny_reranker(folder):
    _write(folder, "BertForSequenceClassification", "bert.", {"classifier": (1, _WIDTH)})
    return str(folder)


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def _write(folder, architecture, prefix, head):
    config = {
        "architectures": [architecture],
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": _WIDTH,
        "intermediate_size": _WIDTH,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": _WINDOW,
        "vocab_size": len(_VOCABULARY),
        "id2label": {"0": "relevant"},
    }
    write_json(folder / "config.json", config)
    write_json(folder / "tokenizer.json", _tokenizer())
    shapes = {"embeddings.LayerNorm": (_WIDTH,), "pooler.dense": (_WIDTH, _WIDTH)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        linear = ("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense")
        shapes |= {f"{layer}.{name}": (_WIDTH, _WIDTH) for name in (*linear, "intermediate.dense", "output.dense")}
        shapes |= {f"{layer}.{name}.LayerNorm": (_WIDTH,) for name in ("attention.output", "output")}
    chance, weights = np.random.RandomState(0), {}  # Unlike default_rng, its numbers never change between versions.
    for name, shape in ({prefix + name: shape for name, shape in shapes.items()} | head).items():
        weights[f"{name}.weight"] = chance.normal(float(len(shape) == 1), 0.15, shape)
        weights[f"{name}.bias"] = chance.normal(0, 0.1, shape[0])
    for name, rows in (("word", len(_VOCABULARY)), ("position", _WINDOW), ("token_type", 2)):
        weights[f"{prefix}embeddings.{name}_embeddings.weight"] = chance.normal(0, 1, (rows, _WIDTH))
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors")


def _tokenizer():
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: index for index, token in enumerate(_VOCABULARY)},
        },
    }
