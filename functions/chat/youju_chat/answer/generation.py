"""A request's calls to its LLM: their text without reasoning, and the tokens they cost."""

from collections.abc import Sequence
from contextlib import closing

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.llms import LLM
from llama_index.core.types import TokenGen

from youju import logs
from youju.deadline import Deadline
from youju.errors import CancelledError
from youju.text.names import storable
from youju.usage import Usage, estimate_tokens
from youju_chat.answer import prompts
from youju_chat.answer.citations import without_markers
from youju_chat.answer.prompts import NO_ANSWER
from youju_chat.answer.reasoning import ReasoningFilter, Restart
from youju_chat.schemas import FinishReason
from youju_chat.types.question import Question

_LONGEST_REWRITE_GROWTH = 300


class Generation:
    def __init__(self, llm: LLM) -> None:
        self._llm = llm
        self.usage = Usage()
        self.finish_reason: FinishReason = "stop"

    def stream(self, prompt: Sequence[ChatMessage]) -> TokenGen:
        """The reply as it is made. A call that breaks off is counted by estimate, since it was billed all the same."""
        reasoning, received, reported, abandoned = ReasoningFilter(), [], None, False
        self.finish_reason = "stop"
        try:
            with logs.stage("llm"), closing(self._llm.stream_chat(prompt)) as chunks:
                for chunk in chunks:
                    reported = chunk.additional_kwargs.get("usage", reported)
                    self.finish_reason = chunk.additional_kwargs.get("finish_reason") or self.finish_reason
                    if chunk.delta:
                        received.append(chunk.delta)
                        Deadline.current().raise_if_cancelled()
                        yield from reasoning.feed(storable(chunk.delta))
            yield from reasoning.feed("", final=True)
        except CancelledError:
            abandoned = True
            raise
        finally:
            if reported is not None:
                self.usage += reported
            elif received or abandoned:
                asked = sum(estimate_tokens(message.content or "") for message in prompt)
                self.usage += Usage(asked, estimate_tokens("".join(received)), estimated=True)

    def complete(self, prompt: Sequence[ChatMessage]) -> str:
        text = ""
        for piece in self.stream(prompt):
            text = "" if isinstance(piece, Restart) else text + piece
        return text

    def standalone_query(self, question: Question) -> str | None:
        """The question with its references resolved, or None if the model replied with something else."""
        query = " ".join(without_markers(self.complete(prompts.rewrite_prompt(question))).split()).strip("\"“”'`「」")
        usable = query and NO_ANSWER not in query and len(query) <= len(question.text) + _LONGEST_REWRITE_GROWTH
        return query if usable and self.finish_reason == "stop" else None
