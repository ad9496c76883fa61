"""Keeps text from sources and pages inside its quotation in a prompt."""

import html
import re
from collections.abc import Mapping

from youju_chat.answer.citations import defused

_ATTRIBUTE_CHARS = 512
_TAG_START = re.compile(r"[<＜](?=[A-Za-z|｜!?]|\s*[/／])")


def attributes(values: Mapping[str, str | None]) -> str:
    return "".join(
        f' {name}="{html.escape(defused(" ".join(value[:_ATTRIBUTE_CHARS].split())))}"'
        for name, value in values.items()
        if value
    )


def escaped(text: str) -> str:
    """Only a `<` that could open a tag is escaped, which keeps `a < b` readable."""
    return _TAG_START.sub("&lt;", text)
