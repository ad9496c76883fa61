"""An LLM's answer from no sources."""

from collections.abc import Generator
from dataclasses import replace

from youju_chat.answer import prompts
from youju_chat.answer.generation import EmptyReplyError, Generation
from youju_chat.answer.reasoning import Restart
from youju_chat.answerers.events import Delta, Done, Event
from youju_chat.inquiry import Question


def answer(generation: Generation, question: Question, history_tokens: int) -> Generator[Event]:
    history = prompts.recent(question.history, min(history_tokens, generation.prompt_tokens // 2))
    written = shown = ""
    for piece in generation.stream(prompts.plain(replace(question, history=history))):
        written, shown = ("", "") if isinstance(piece, Restart) else (written + piece, shown)
        if added := written.strip()[len(shown) :]:
            shown += added
            yield Delta(added, shown)
    if not shown:
        raise EmptyReplyError
    yield Done("ungrounded", shown, finish_reason=generation.finish_reason)
