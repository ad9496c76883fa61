"""Exchanges as plain chat text, for front ends that keep the conversation themselves and show only its text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from youju_chat.answer import replies
from youju_chat.inquiry import Language, Remark
from youju_chat.schemas import Reference

_HEADINGS: dict[Language, str] = {"zh": "\n\n**来源**\n", "en": "\n\n**Sources**\n"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&~$|]")
_TITLE_CHARS = 200


def source_list(references: Sequence[Reference], language: Language) -> str:
    """Markdown to follow an answer, so that its markers mean something."""
    if not references:
        return ""
    return _HEADINGS[language] + "".join(f"\n- [{item.index}] {_label(item, language)}" for item in references)


def earlier_answer(text: str) -> Remark:
    """One of Youju's own answers, as the front end sends it back."""
    for heading in _HEADINGS.values():
        if heading in text:
            return Remark("assistant", text.rpartition(heading)[0])
    return Remark("assistant", text, declined=replies.is_a_decline(text))


def _label(reference: Reference, language: Language) -> str:
    title = " ".join((reference.title or reference.source_id)[:_TITLE_CHARS].split())
    label = _MARKDOWN.sub(r"\\\g<0>", title)
    if reference.url and reference.url.lower().startswith(("http://", "https://")):
        label = f"[{label}]({quote(reference.url, safe=':/?#@!$&+,;=%')})"
    if reference.page is not None:
        label += f"，第 {reference.page} 页" if language == "zh" else f", page {reference.page}"
    return label
