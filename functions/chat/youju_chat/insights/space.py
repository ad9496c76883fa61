"""Comparing questions on one scale, whatever the embedder.

Unrelated texts have a cosine near 0 under one embedder and near 0.7 under another, and a translation lies further off
than a paraphrase. A few questions about nothing in particular, in both languages, measure both effects.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from youju.providers.base import Embedder, Vectors

_PROBES = {
    "When did the old ferry leave the harbour?": "旧渡轮是什么时候离开港口的？",
    "Why does the second movement open with a cello?": "第二乐章为什么以大提琴开场？",
    "Who found the pottery under the river bed?": "是谁在河床下发现了陶器？",
    "What bird is calling in the valley?": "山谷里是什么鸟在叫？",
    "Is the stone bridge older than the temple?": "这座石桥比寺庙更古老吗？",
    "How do comets get their tails?": "彗星的尾巴是怎么形成的？",
}
# Opposites lie close together, but apart in directions that hold for any subject and in both languages.
_OPPOSITES = (
    ("start the pump", "stop the pump", "启动水泵", "停止水泵"),
    ("switch the fountain on", "switch the fountain off", "打开喷泉", "关闭喷泉"),
    ("add a shelf", "remove a shelf", "添加架子", "删除架子"),
    ("the highest tide", "the lowest tide", "最高的潮位", "最低的潮位"),
    ("the inflow of grain", "the outflow of grain", "粮食的流入", "粮食的流出"),
    ("before the harvest", "after the harvest", "收获之前", "收获之后"),
)
_NEAR = 0.42

_spaces: dict[tuple[str, int], "Space"] = {}


class Space:
    def __init__(self, embedder: "Embedder") -> None:
        vectors = embedder.embed_passages([*_PROBES, *_PROBES.values(), *chain.from_iterable(_OPPOSITES)])
        probes, opposites = np.split(vectors, [2 * len(_PROBES)])
        self._axes = np.array([unit(a - b + c - d) for a, b, c, d in np.split(opposites, len(_OPPOSITES))])
        self._centre = probes.mean(axis=0)
        self._language = unit(probes[: len(_PROBES)].mean(axis=0) - self._centre)

    @staticmethod
    def of(embedder: "Embedder", dimension: int) -> "Space":
        if (key := (embedder.model_name, dimension)) not in _spaces:
            _spaces[key] = Space(embedder)
        return _spaces[key]

    def least_near(self, vector: "Vectors") -> float:
        """The cosine with `vector` below which another question is not worth a closer look."""
        unrelated = float(self._centre @ vector)
        return unrelated + _NEAR * (1 - unrelated)

    def similarity(self, one: "Vectors", other: "Vectors") -> float:
        return float(self._neutral(one) @ self._neutral(other))

    def opposition(self, one: "Vectors", other: "Vectors") -> float:
        """How far two questions lie apart in a direction in which opposites do."""
        return float(np.abs(self._axes @ (self._neutral(one) - self._neutral(other))).max())

    def _neutral(self, vector: "Vectors") -> "Vectors":
        centred = vector - self._centre
        return unit(centred - (centred @ self._language) * self._language)


def unit(vector: "Sequence[float] | Vectors") -> "Vectors":
    values = np.asarray(vector, np.float32)
    return values / np.float32(np.linalg.norm(values) or 1)
