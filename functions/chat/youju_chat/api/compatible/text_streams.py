"""An answer's text for the wire formats that cannot take any back."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context

from youju_chat.answerers.events import Delta
from youju_chat.schemas import ChatResponse

# Words that cite nothing yet wait this long, in which those that only announce a tool call are mostly over.
HELD_SECONDS = 2.0


def settled(events: Iterable[object]) -> Iterator[str | ChatResponse]:
    """Pieces that add up to the answer, and then the response. Where it overturns what was sent, it follows that."""
    sent = ""
    for event in _without_passing_words(iter(events)):
        if added := event.answer[len(sent) :] if event.answer.startswith(sent) else f"\n\n{event.answer}":
            yield added
        sent = event.answer
        if isinstance(event, ChatResponse):
            yield event


def _without_passing_words(events: Iterator[object]) -> Iterator[Delta | ChatResponse]:
    """The events are read on another thread, so that held words leave on time even if the model falls silent."""
    context, due = copy_context(), 0.0
    held: Delta | None = None
    with ThreadPoolExecutor(1) as reader:
        while True:
            coming = reader.submit(context.run, lambda: next(events, None))
            if held and (time.monotonic() >= due or not wait([coming], due - time.monotonic()).done):
                yield held
            if (event := coming.result()) is None:
                return
            held = event if isinstance(event, Delta) and event.tentative else None
            if held and held.text == held.answer:
                due = time.monotonic() + HELD_SECONDS
            elif not held and isinstance(event, Delta | ChatResponse):
                yield event
