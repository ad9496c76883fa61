"""A curated answer as HTML."""

import re

from youju_chat.answer import markup

_CITATION = re.compile(r'<button data-cite="\d+">(\[\d+\])</button>')


def curated_html(text: str, *, cited: bool = True) -> str:
    """A [1] that the owner typed stays text. If the answer is `cited`, its last marker is Youju's."""
    html = markup.render(text)
    typed = len(_CITATION.findall(html)) - cited
    return _CITATION.sub(r"\1", html, count=typed) if typed > 0 else html
