"""The language of a reply, and what Youju says in its own voice."""

import re
from typing import Literal

from youju_chat.answer.citations import defused
from youju_chat.inquiry import Language, Verdict

_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_WORD = re.compile("[a-z]+")
_ENGLISH = frozenset(
    "what which who when where why how is are was were do does did can could should the tell explain please".split()  # noqa: SIM905
)
_TOPICS_NAMED = 3

_REFUSAL = {
    "zh": "抱歉，所选知识库中缺少可靠依据，无法回答这个问题。可以换一种问法，或选择其他知识库。",
    "en": "Sorry, I found no reliable grounds for an answer. Try other words, or another knowledge base.",
}
_CLARIFICATION = {
    "zh": "目前还没有足够可靠的依据来回答。最接近的主题是{topics}。能再说得具体一些吗？",
    "en": "I don't have reliable grounds to answer yet. The nearest topics are {topics}. Could you be more specific?",
}
_INVITATION = {
    "zh": "很乐意帮忙。想了解什么？我这里有{topics}等资料。",
    "en": "Happy to help. What would you like to know? My sources include {topics}.",
}


def language_of(question: str, wanted: Language | Literal["auto"]) -> Language:
    """Under "auto", any Chinese makes a question Chinese, unless it is a name inside an English sentence."""
    if wanted != "auto":
        return wanted
    characters, words = len(_HAN.findall(question)), _WORD.findall(question.lower())
    english_sentence = not _ENGLISH.isdisjoint(words) and 2 * len(words) >= characters
    return "zh" if characters and not english_sentence else "en"


def refusal(language: Language) -> str:
    return _REFUSAL[language]


def is_a_decline(text: str) -> bool:
    """Told by how Youju's own replies begin. Models say "happy to help" too, so an invitation must match further."""
    openings = [re.split("[.。]", say)[0] for says in (_REFUSAL, _CLARIFICATION) for say in says.values()]
    openings += (say.partition("{")[0] for say in _INVITATION.values())
    return any(opening in text for opening in openings)


def outage(language: Language, cause: str) -> str:
    return f"抱歉，暂时无法回答：{cause}" if language == "zh" else f"Sorry, I cannot answer right now: {cause}"


def clarification(language: Language, verdict: Verdict) -> str:
    named = [defused(" ".join(topic.split())) for topic in verdict.topics[:_TOPICS_NAMED]]
    topics = (
        "、".join(f"「{name}」" for name in named) if language == "zh" else ", ".join(f"“{name}”" for name in named)
    )
    return (_INVITATION if verdict.only_courtesy else _CLARIFICATION)[language].format(topics=topics)
