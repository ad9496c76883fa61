"""The language of a reply, and what Youju says in its own voice."""

import re
from typing import Literal

from youju.text.terms import index_terms
from youju_chat.answer.citations import defused
from youju_chat.inquiry import Language
from youju_chat.types.verdict import Verdict

_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_WORD = re.compile("[A-Za-z]+")
_ENGLISH_SENTENCE = re.compile(r"\W*[A-Za-z]+[ ,'’]")
_TOPICS_NAMED = 3

_REFUSAL = {
    "zh": "抱歉，所选知识库中缺少可靠依据，无法回答这个问题。可以换一种问法试试。",
    "en": "Sorry, I found no reliable grounds for an answer. Try asking in other words.",
}
_CLARIFICATION = {
    "zh": "目前还没有足够可靠的依据来回答。最接近的主题是{topics}。能再说得具体一些吗？",
    "en": "I don't have reliable grounds to answer yet. The nearest topics are {topics}. Could you be more specific?",
}
_INVITATION = {
    "zh": "很乐意帮忙。想了解什么？我这里有{topics}等资料。",
    "en": "Happy to help. What would you like to know? My sources include {topics}.",
}
_REMARKS = {
    "partial": {"zh": "（节选，完整内容见来源）", "en": "(Only part of it. The source has the rest.)"},
    "earlier": {"zh": "更早", "en": "Earlier"},
    "none_then": {"zh": "{period} 没有对话。", "en": "No conversation is from {period}."},
    "none_on_it": {"zh": "在 {period} 的对话中没有找到相关内容。", "en": "I found nothing on this from {period}."},
    "other_time": {"zh": "以下来自其他时间：", "en": " This is from another time:"},
    "conversations": {"zh": "{period} 的对话：", "en": "Conversations from {period}:"},
    "more": {"zh": "这里只有最近的 {count} 个对话。", "en": "These are only the latest {count} conversations."},
}


def say(remark: str, language: Language, **values: object) -> str:
    return _REMARKS[remark][language].format(**values)


def language_of(question: str, wanted: Language | Literal["auto"]) -> Language:
    """Under "auto", any Chinese makes a question Chinese, unless it is a name inside an English sentence."""
    if wanted != "auto":
        return wanted
    characters, words = len(_HAN.findall(question)), len(_WORD.findall(question))
    # English shows its grammar in the words that keyword search leaves out.
    has_grammar = sum(not index_terms(word) for word in _WORD.findall(question)) >= 2
    english_sentence = has_grammar and _ENGLISH_SENTENCE.match(question) and 2 * words >= characters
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
