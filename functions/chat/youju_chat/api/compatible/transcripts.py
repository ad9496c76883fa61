"""Exchanges as plain chat text, for front ends that keep the conversation themselves and show only its text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from youju_chat.answer import replies
from youju_chat.inquiry import Language, Remark
from youju_chat.schemas import ChatResponse, Reference

_NOTES: dict[Language, str] = {"zh": "\n\n**请注意**\n", "en": "\n\n**Please note**\n"}
_SOURCES: dict[Language, str] = {"zh": "\n\n**来源**\n", "en": "\n\n**Sources**\n"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&~$|]")
_TITLE_CHARS = 200


def appendix(response: ChatResponse, language: Language) -> str:
    """Markdown to follow an answer: what to beware of, and the sources that give its markers a meaning."""
    notes = [_escaped(note) for note in response.notes(language)]
    sources = [f"[{item.index}] {_label(item, language)}" for item in response.references]
    return _section(_NOTES[language], notes) + _section(_SOURCES[language], sources)


def earlier_answer(text: str) -> Remark:
    """One of Youju's own answers, as the front end sends it back."""
    answer = text
    for heading in (*_SOURCES.values(), *_NOTES.values()):
        if heading in answer:
            answer = answer.rpartition(heading)[0]
    is_cited = any(heading in text for heading in _SOURCES.values())
    return Remark("assistant", answer, declined=not is_cited and replies.is_a_decline(answer))


def _section(heading: str, items: Sequence[str]) -> str:
    return heading + "".join(f"\n- {item}" for item in items) if items else ""


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _label(reference: Reference, language: Language) -> str:
    label = _escaped((reference.title or reference.source_id)[:_TITLE_CHARS])
    if reference.url and reference.url.lower().startswith(("http://", "https://")):
        label = f"[{label}]({quote(reference.url, safe=':/?#@!$&+,;=%')})"
    if reference.page is not None:
        label += f"，第 {reference.page} 页" if language == "zh" else f", page {reference.page}"
    return label
