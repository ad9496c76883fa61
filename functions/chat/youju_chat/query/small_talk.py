"""Greetings and vague messages. In form and evidence, 怎么用 is like 怎么退, and "thanks" like "gift cards"."""

from youju.providers.base import Embedder, Vectors
from youju.similarity import nearest_closeness
from youju.text.coverage import Coverage
from youju_chat.types.query import SmallTalk

_MOST_WORDS = 4
_GREETING = (
    *("Hello!", "Hi there", "Good morning", "Thanks", "OK, thank you.", "Bye"),
    *("你好", "您好，在吗？", "多谢", "好的，谢谢！", "再见"),
)
_VAGUE = ("I need help", "It doesn't work", "How do I use it?", "怎么办？", "这个怎么用？", "我有个问题")


def small_talk(message: str, vector: Vectors, embedder: Embedder) -> SmallTalk:
    if Coverage(message).length > _MOST_WORDS:
        return SmallTalk()
    return SmallTalk(nearest_closeness(embedder, vector, _GREETING), nearest_closeness(embedder, vector, _VAGUE))
