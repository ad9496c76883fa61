"""Text to token ids. A special token that is written in a text is not looked up as one."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from sentencepiece import SentencePieceProcessor

GENERAL_FILE = "tokenizer.json"
XLM_ROBERTA_FILE = "sentencepiece.bpe.model"

Input = str | tuple[str, str]


class Tokenizer(Protocol):
    def count(self, texts: Sequence[str]) -> list[int]:
        """Each text's length, without special tokens."""

    def encode(self, item: Input) -> tuple[list[int], list[int]]:
        """Token ids and segment ids, with special tokens, cut to the window. Of a pair, the longer text is cut."""


class GeneralTokenizer:
    def __init__(self, folder: Path, window: int) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / GENERAL_FILE)).compile()
        self._truncation = tokenizers.Truncation(window)

    def count(self, texts: Sequence[str]) -> list[int]:
        encodings = self._tokenizer.encode_batch(
            list(texts), add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return [len(encoding.ids) for encoding in encodings]

    def encode(self, item: Input) -> tuple[list[int], list[int]]:
        encoding = self._tokenizer.encode(item, encode_special_tokens=True, padding=None, truncation=self._truncation)
        return encoding.ids, encoding.type_ids


def vocabulary(folder: Path) -> Future[SentencePieceProcessor]:
    """Loaded on another core, and only once for two models that have the same one, as the defaults do."""
    return _loading((folder / XLM_ROBERTA_FILE).read_bytes())


@lru_cache(maxsize=1)
def _loading(model: bytes) -> Future[SentencePieceProcessor]:
    return ThreadPoolExecutor(1).submit(SentencePieceProcessor, model_proto=model)


class XlmRobertaTokenizer:
    """The same ids as the model's tokenizer.json gives, in 50 MB of memory instead of 300."""

    _START, _END, _UNKNOWN = 0, 2, 3

    def __init__(self, folder: Path, window: int) -> None:
        self._pieces = vocabulary(folder).result()
        self._window = window

    def count(self, texts: Sequence[str]) -> list[int]:
        return [len(self._pieces.encode(text)) for text in texts]

    def encode(self, item: Input) -> tuple[list[int], list[int]]:
        if isinstance(item, str):
            inner = self._ids(item)[: self._window - 2]
        else:
            first, second = map(self._ids, item)
            room = self._window - 4
            first = first[: max(room // 2, room - len(second))]
            inner = [*first, self._END, self._END, *second[: room - len(first)]]
        return [self._START, *inner, self._END], [0] * (len(inner) + 2)

    def _ids(self, text: str) -> list[int]:
        # The model's vocabulary is SentencePiece's moved up by one, which makes room for its padding token.
        return [piece + 1 if piece else self._UNKNOWN for piece in self._pieces.encode(text)]
