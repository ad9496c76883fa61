"""The subject of a question that looks back at a conversation: "caching" in "what did we decide about caching?".

No turn repeats the words before it, and they mislead the reranker. The embedder judges which they are: the opening
of the question that means most nearly what a question without a subject does.
"""

import re
from collections.abc import Sequence

from youju.providers.base import Embedder, Vectors
from youju.similarity import nearest_closeness
from youju.text.coverage import Coverage, is_chinese

# Only its meaning tells "what happened today?" from "what's the weather today?". No passage answers either.
_WITHOUT_SUBJECT = (
    *("What did I work on?", "What did we discuss?", "What was I doing?", "What did we decide?"),
    *("Summarize my conversations", "Give me a summary", "List my chats"),
    *("我做了什么？", "我们聊了什么？", "我在忙些啥？", "总结一下", "有哪些聊天记录？"),
)
# A question less close than the first is not looked into. An opening must reach the second.
_WORTH_A_LOOK, _NO_SUBJECT = 0.3, 0.7
# Of openings that are about equally close, the longest is taken. Not in Chinese, where that may cut a word in two.
_TIE = 0.04
_LONGEST_OPENING = 9
_WORD = re.compile(r"[^\W\u4e00-\u9fff][\w'’.-]*|[\u4e00-\u9fff]", re.ASCII)


def subject(question: str, vector: Vectors, embedder: Embedder) -> str:
    """The question itself where it does not look back, or has no subject."""
    words = list(_WORD.finditer(question))
    if not words or nearest_closeness(embedder, vector, _WITHOUT_SUBJECT) < _WORTH_A_LOOK:
        return question
    ends = [word.end() for word in words[words[0][0].isascii() : -1][:_LONGEST_OPENING]]
    closeness = subjectless(embedder, [question[:end] for end in ends])
    least = max(_NO_SUBJECT, max(closeness, default=0) - (0 if is_chinese(question) else _TIE))
    start = max((end for end, near in zip(ends, closeness, strict=True) if near >= least), default=0)
    return question[start:].strip(" ,的") if start and Coverage(question[start:]) else question


def subjectless(embedder: Embedder, texts: Sequence[str]) -> list[float]:
    """How near each text is to a question that looks back and names no subject."""
    vectors = embedder.embed_passages(texts) if texts else ()
    return [nearest_closeness(embedder, vector, _WITHOUT_SUBJECT) for vector in vectors]
