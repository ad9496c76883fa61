"""Pairing a conversation's messages into turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from youju.sources import Message, Pairing


@dataclass(frozen=True, slots=True)
class Turn:
    """Prompts, then their replies. Either side may be missing."""

    index: int
    messages: tuple[Message, ...]


def pair(messages: Sequence[Message], pairing: Pairing = "merge") -> list[Turn]:
    """Put every message into exactly one turn, in order.

    `merge` joins a run of prompts with all the replies up to the next prompt. `strict` joins a reply only with the
    prompt just before it, and leaves every other message alone.
    """
    runs: list[list[Message]] = []
    for message in messages:
        if runs and _continues(runs[-1][-1], message, pairing):
            runs[-1].append(message)
        else:
            runs.append([message])
    return [Turn(index, tuple(run)) for index, run in enumerate(runs)]


def _continues(previous: Message, message: Message, pairing: Pairing) -> bool:
    if pairing == "strict":
        return previous.role == "user" and message.role == "assistant"
    return previous.role == "user" or message.role == "assistant"
