"""Messages that name no subject, as the embedder sees them. A message is compared with these by meaning."""

import numpy as np

from youju.providers.base import Embedder, Vectors
from youju.similarity import closeness, cosines, unrelated_cosine
from youju_chat.types.query import Likeness

_GREETING = (
    *("Hello!", "Hi there", "Good morning", "Thanks", "OK, thank you.", "Bye"),
    *("你好", "您好，在吗？", "多谢", "好的，谢谢！", "再见"),
)
_VAGUE = ("I need help", "It doesn't work", "How do I use it?", "怎么办？", "这个怎么用？", "我有个问题")
_OVERVIEW = (
    "What did I work on?",
    "What did we discuss?",
    "What was I doing?",
    "What did we decide?",
    "Summarize my conversations",
    "Give me a summary",
    "List my chats",
    "我做了什么？",
    "我们聊了什么？",
    "我在忙些啥？",
    "总结一下",
    "有哪些聊天记录？",
)
_RECALL = (
    "What did we decide about",
    "What did we discuss about",
    "Remind me what you said about",
    "Find the chat where we",
    "What was our conclusion on",
    "Do you remember",
    "Show me our conversation about",
    "我们之前讨论的",
    "还记得上次说的",
    "帮我找一下聊过的",
    "是怎么决定的？",
    "怎么定的",
    "的结论是什么？",
    "聊的",
)


def likeness(embedder: Embedder, message: Vectors) -> Likeness:
    return Likeness(_nearest(embedder, message, _GREETING), _nearest(embedder, message, _VAGUE))


def overview_likeness(embedder: Embedder, message: Vectors) -> float:
    return _nearest(embedder, message, _OVERVIEW)


def recall_likeness(embedder: Embedder, messages: Vectors) -> Vectors:
    """For each row, how near it is to the words with which people ask for an earlier discussion."""
    return np.array([_nearest(embedder, message, _RECALL) for message in messages], dtype=np.float32)


def _nearest(embedder: Embedder, message: Vectors, examples: tuple[str, ...]) -> float:
    cosine = float(cosines(embedder, message, examples).max())
    return max(0.0, closeness(cosine, unrelated_cosine(embedder, message)))
