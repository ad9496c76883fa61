"""Runs a transformer on texts or on pairs of texts.

Each sequence runs alone on one core, and the cores take sequences in turn. That wastes nothing on padding or
on waiting threads, and a result never depends on its neighbours, as it would in a batch: int8 activations
are scaled by the largest value in the tensor.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from youju.deadline import Deadline
from youju.errors import SetupError
from youju.providers.base import Vectors
from youju.providers.local.cache import GRAPH
from youju.providers.local.card import ModelCard
from youju.providers.local.tokenizer import XLM_ROBERTA_FILE, GeneralTokenizer, Input, Tokenizer, XlmRobertaTokenizer

_ERRORS_ONLY = 3


class Network:
    def __init__(self, folder: Path, card: ModelCard) -> None:
        compact = card.has_xlm_roberta_vocabulary and (folder / XLM_ROBERTA_FILE).exists()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        try:
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
            self.tokenizer: Tokenizer = (XlmRobertaTokenizer if compact else GeneralTokenizer)(folder, card.window)
        except Exception as error:  # These libraries' errors have no narrower base.
            raise SetupError(
                f"The model in {folder} does not load. Delete that folder to have it made anew."
            ) from error
        self._inputs = [value.name for value in self._session.get_inputs()]

    def run(self, inputs: Sequence[Input], reduce: Callable[[Vectors], Vectors]) -> list[Vectors]:
        """`reduce` of the graph's first output, for each input."""
        deadline = Deadline.current()

        def run_one(item: Input) -> Vectors:
            deadline.raise_if_cancelled()
            return reduce(self._forward(*self.tokenizer.encode(item)))

        if len(inputs) <= 1:
            return [run_one(item) for item in inputs]
        # A pool for each call, so that a question does not queue behind an ingest.
        with ThreadPoolExecutor(_cores()) as pool:
            return list(pool.map(run_one, inputs))

    def _forward(self, ids: list[int], segments: list[int]) -> Vectors:
        known = {
            "input_ids": ids,
            "token_type_ids": segments,
            "attention_mask": [1] * len(ids),
            "position_ids": range(len(ids)),
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        output: Vectors = self._session.run(None, feed)[0][0]
        return output


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
