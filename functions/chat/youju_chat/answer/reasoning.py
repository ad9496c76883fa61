"""Removes a model's inline reasoning from a stream, wherever its chunks happen to break."""

import re

_TAGS = ("<think>", "</think>", "<thinking>", "</thinking>")
_TAG = re.compile("|".join(_TAGS), re.IGNORECASE)


class Restart(str):
    """An empty piece, which says that everything so far was reasoning.

    Some servers put the opening tag in the prompt and send only the closing one.
    """


def undecided_length(text: str, tokens: tuple[str, ...]) -> int:
    """How many characters at the end of `text` could be the start of one of `tokens`."""
    longest = min(len(text), max(map(len, tokens)) - 1)
    return next((n for n in range(longest, 0, -1) if any(token.startswith(text[-n:]) for token in tokens)), 0)


class ReasoningFilter:
    def __init__(self) -> None:
        self._pending = ""
        self._inside = False
        self._last_shown = ""

    def feed(self, chunk: str, *, final: bool = False) -> list[str]:
        text = self._pending + chunk
        held = 0 if final else undecided_length(text[-len("</thinking>") :].lower(), _TAGS)
        text, self._pending = text[: len(text) - held], text[len(text) - held :]
        pieces: list[str] = []
        position = 0
        for tag in _TAG.finditer(text):
            self._show(text[position : tag.start()], pieces)
            position, closing = tag.end(), tag[0].startswith("</")
            if self._inside:
                self._inside = not closing
            elif self._last_shown == "`":  # An answer about these very tags writes them as code.
                self._show(tag[0], pieces)
            elif closing:
                pieces.append(Restart())
            else:
                self._inside = True
        self._show(text[position:], pieces)
        return pieces

    def _show(self, text: str, pieces: list[str]) -> None:
        if text and not self._inside:
            pieces.append(text)
            self._last_shown = text[-1]
