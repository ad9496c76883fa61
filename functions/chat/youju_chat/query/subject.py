"""The subject of a question that looks back at a conversation: "caching" in "what did we decide about caching?".

No turn repeats the words around it, and they mislead the reranker. The embedder judges which they are: the opening
and the ending of the question that mean most nearly what a question without a subject does.
"""

import re
from collections.abc import Sequence

import numpy as np

from youju.providers.base import Embedder, Vectors
from youju.text.coverage import Coverage, is_chinese
from youju_chat.query.examples import overview_likeness, recall_likeness

# A question less alike than the first is not looked into. An opening or ending must reach the second.
_WORTH_A_LOOK, _NO_SUBJECT = 0.3, 0.7
# Of openings that are about equally alike, the longest is taken. Not in Chinese, where that may cut a word in two.
_TIE = 0.04
_LONGEST_OPENING, _LONGEST_ENDING = 9, 7
_WORD = re.compile(r"[^\W\u4e00-\u9fff][\w'’.-]*|[\u4e00-\u9fff]", re.ASCII)


def subject(question: str, vector: Vectors, embedder: Embedder) -> str:
    """The question itself where it does not look back, or has no subject."""
    if recall_likeness(embedder, vector[None])[0] < _WORTH_A_LOOK:
        return question
    words = list(_WORD.finditer(question))
    ends = [word.end() for word in words[words[0][0].isascii() : -1][:_LONGEST_OPENING]] if words else []
    starts = [word.start() for word in words[-2:0:-1][:_LONGEST_ENDING] if not word[0].isascii()]
    if not ends:
        return question
    edges = [*(question[:end] for end in ends), *(question[start:] for start in starts)]
    likeness = recall_likeness(embedder, embedder.embed_passages(edges))
    start = _best(ends, likeness[: len(ends)], 0, 0 if is_chinese(question) else _TIE)
    rest = question[start : _best(starts, likeness[len(ends) :], len(question), _TIE)]
    return rest.strip(" ,的") if Coverage(rest) else question


def subjectless(embedder: Embedder, texts: Sequence[str]) -> list[float]:
    """How near each text is to a question that looks back and names no subject."""
    vectors = embedder.embed_passages(texts) if texts else np.empty((0, 0), np.float32)
    recalls = zip(vectors, recall_likeness(embedder, vectors), strict=True)
    return [max(float(recall), overview_likeness(embedder, vector)) for vector, recall in recalls]


def _best(cuts: list[int], likeness: Vectors, default: int, tie: float) -> int:
    alike = np.flatnonzero(likeness >= max(_NO_SUBJECT, likeness.max(initial=0) - tie))
    return cuts[alike[-1]] if alike.size else default
