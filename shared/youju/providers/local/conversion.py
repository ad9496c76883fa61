"""Turns a BERT-shaped model's safetensors into an int8 ONNX graph, without PyTorch.

The graph reads one unpadded sequence and is built from ONNX Runtime's fused operators.
It runs as a program, `conversion SOURCE TARGET`, so that the server gets its memory back.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from youju.providers.local.card import ModelCard

Floats = NDArray[np.float32]

# Without VNNI, x86 adds pairs of byte products in 16 bits. Weights of 7 bits cannot overflow that.
_WEIGHT_RANGE = 63
_TABLE_RANGE = 127
_TABLE_ROWS_AT_ONCE = 16_384
_FUSED = "com.microsoft"


class Weights:
    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "np") as file:
            stored = file.keys()
            self._keys = {key.removeprefix("bert.").removeprefix("roberta."): key for key in stored}
            self.rows = {name: file.get_slice(key).get_shape()[0] for name, key in self._keys.items()}

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Floats:
        # Opened anew for each read: the pages of a mapped file count as memory until it is closed.
        with safe_open(self._path, "np") as file:
            stop = min(stop or self.rows[name], self.rows[name])
            return np.asarray(file.get_slice(self._keys[name])[start:stop], dtype=np.float32)


def _quantize_rows(matrix: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / limit
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class Graph:
    """Each method adds nodes and returns the name of their output."""

    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self._config = config
        self._weights = weights
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def build(self, *, first_token_only: bool) -> onnx.ModelProto:
        """Where only the first token's output is read, the last layer makes no other, which spares most of it."""
        output, last = self._embeddings(), self._config["num_hidden_layers"] - 1
        for layer in range(last + 1):
            wanted = (
                self._node("Gather", output, np.array([0]), axis=1) if first_token_only and layer == last else output
            )
            output = self._layer(wanted, output, f"encoder.layer.{layer}")
        if any(name.startswith("classifier.") for name in self._weights.rows):
            output = self._classifier(output)
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids", "position_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=9,
        )

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _embeddings(self) -> str:
        name = "embeddings.word_embeddings.weight"
        blocks = [
            _quantize_rows(self._weights.read(name, start, start + _TABLE_ROWS_AT_ONCE), _TABLE_RANGE)
            for start in range(0, self._weights.rows[name], _TABLE_ROWS_AT_ONCE)
        ]
        table, scales = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        del blocks
        words = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scales[:, None], "input_ids"))
        # RoBERTa numbers its positions from the one after the padding token's id.
        first_position = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        positions = self._weights.read("embeddings.position_embeddings.weight", first_position)
        types = self._weights.read("embeddings.token_type_embeddings.weight")
        words = self._node("Add", words, self._node("Gather", types, "token_type_ids"))
        return self._add_and_norm(words, self._node("Gather", positions, "position_ids"), "embeddings")

    def _layer(self, hidden: str, attended: str, layer: str) -> str:
        parts = {"query": hidden, "key": attended, "value": attended}
        projections = (self._linear(tokens, f"{layer}.attention.self.{part}") for part, tokens in parts.items())
        heads = self._config["num_attention_heads"]
        context = self._node("MultiHeadAttention", *projections, domain=_FUSED, num_heads=heads)
        context = self._linear(context, f"{layer}.attention.output.dense")
        hidden = self._add_and_norm(context, hidden, f"{layer}.attention.output")
        widened = self._node("Gelu", self._linear(hidden, f"{layer}.intermediate.dense"), domain=_FUSED)
        return self._add_and_norm(self._linear(widened, f"{layer}.output.dense"), hidden, f"{layer}.output")

    def _linear(self, value: str, name: str) -> str:
        matrix, scales = _quantize_rows(self._weights.read(f"{name}.weight"), _WEIGHT_RANGE)
        bias = self._weights.read(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", value, matrix.T, scales, "", bias, domain=_FUSED)

    def _add_and_norm(self, value: str, skip: str, name: str) -> str:
        gain, bias = (self._weights.read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._node("SkipLayerNormalization", value, skip, gain, bias, domain=_FUSED, epsilon=self._epsilon)

    def _classifier(self, hidden: str) -> str:
        def dense(value: str, name: str) -> str:
            matrix, bias = self._weights.read(f"{name}.weight"), self._weights.read(f"{name}.bias")
            return self._node("Gemm", value, matrix, bias, transB=1)

        is_bert = self._config["model_type"] == "bert"
        pooler, head = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        first_token = self._node("Gather", hidden, np.array(0), axis=1)
        return dense(self._node("Tanh", dense(first_token, pooler)), head)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph = Graph(config, Weights(source / "model.safetensors"))
    model = graph.build(first_token_only=ModelCard.read(source).pooling == "cls")
    # ONNX Runtime maps external data, so only the rows of the word table that are used take memory.
    onnx.save_model(model, target, save_as_external_data=True, location=f"{target.name}_data")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
