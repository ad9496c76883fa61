"""What a model's configuration files say about how to use it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONFIG_FILES = (
    "config.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)
_LONGEST_WINDOW = 512  # Attention costs the square of the length, and a chunk this long already blurs its topics.


@dataclass(frozen=True, slots=True)
class ModelCard:
    fingerprint: str
    """Tells a model under any name or folder: training it further rewrites its configuration."""
    window: int
    pooling: str
    query_prompt: str
    passage_prompt: str
    is_classifier: bool
    has_xlm_roberta_vocabulary: bool
    convertible: bool
    extra_modules: tuple[str, ...]

    @classmethod
    def read(cls, folder: Path) -> "ModelCard":
        model, tokenizer, modules, transformer, usage, pooling = (_json(folder / name) for name in CONFIG_FILES)
        limits = (
            transformer.get("max_seq_length"),
            tokenizer.get("model_max_length"),
            model.get("max_position_embeddings"),
            _LONGEST_WINDOW,
        )
        modes = [key for key, chosen in pooling.items() if key.startswith("pooling_mode_") and chosen]
        prompts = usage.get("prompts") or {}
        kinds = (module["type"].rpartition(".")[2] for module in modules)
        return cls(
            fingerprint=hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()[:16],
            window=int(min(filter(None, limits))),
            pooling=pooling.get("pooling_mode") or (modes[0].split("_")[2] if modes else "mean"),
            query_prompt=prompts.get("query") or "",
            passage_prompt=prompts.get("document") or prompts.get("passage") or "",
            is_classifier=any("SequenceClassification" in name for name in model.get("architectures") or ()),
            has_xlm_roberta_vocabulary=(model.get("model_type"), model.get("vocab_size")) == ("xlm-roberta", 250_002),
            convertible=model.get("model_type") in ("bert", "roberta", "xlm-roberta")
            and model.get("hidden_act") == "gelu"
            and model.get("position_embedding_type", "absolute") == "absolute",
            extra_modules=tuple(kind for kind in kinds if kind not in ("Transformer", "Pooling", "Normalize")),
        )


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
