"""Pairing a conversation's messages into turns."""

from collections.abc import Sequence

from youju.sources import Message, Pairing


def pair(messages: Sequence[Message], pairing: Pairing = "merge") -> list[list[Message]]:
    """Put every message into exactly one turn, in order: prompts, then their replies. Either side may be missing.

    `merge` joins a run of prompts with all the replies up to the next prompt. `strict` joins a reply only with the
    prompt just before it, and leaves every other message alone.
    """
    turns: list[list[Message]] = []
    for message in messages:
        if turns and _continues(turns[-1][-1], message, pairing):
            turns[-1].append(message)
        else:
            turns.append([message])
    return turns


def _continues(previous: Message, message: Message, pairing: Pairing) -> bool:
    if pairing == "strict":
        return previous.role == "user" and message.role == "assistant"
    return previous.role == "user" or message.role == "assistant"
