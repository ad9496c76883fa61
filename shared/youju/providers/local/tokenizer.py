"""Loads each tokenizer once. XLM-RoBERTa's takes 300 MB, and both default models use it."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from tokenizers import CompiledTokenizer, Tokenizer

_COLLAPSE_SPACES = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}


def write_canonical(source: Path, target: Path) -> None:
    """Copy a tokenizer so that two which split text alike become the same bytes."""
    tokenizer = json.loads(source.read_bytes()) | {"padding": None, "truncation": None}
    for token in tokenizer.get("added_tokens") or ():
        if token.get("special"):
            token["normalized"] = False  # It has no effect: in a user's text, special tokens are plain text.
    # SentencePiece's treatment of spaces has been exported in two spellings.
    match tokenizer.get("normalizer"), tokenizer.get("pre_tokenizer"):
        case {"normalizers": [rules, last]}, {"type": "Metaspace"} as metaspace if last == _COLLAPSE_SPACES:
            splitter = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace]}
            tokenizer |= {"normalizer": rules, "pre_tokenizer": splitter}
    target.write_text(json.dumps(tokenizer, sort_keys=True))


@dataclass(frozen=True, slots=True)
class _Content:
    digest: bytes
    path: Path = field(compare=False)


def load_tokenizer(path: Path) -> CompiledTokenizer:
    with path.open("rb") as file:
        return _compile(_Content(hashlib.file_digest(file, "sha256").digest(), path))


@lru_cache(maxsize=2)
def _compile(content: _Content) -> CompiledTokenizer:
    return Tokenizer.from_file(str(content.path)).compile()
