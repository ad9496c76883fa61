"""Which answerer takes a question."""

from collections.abc import Generator

from youju.runtime import Runtime
from youju_chat import pipeline
from youju_chat.answerers import curated, quoted
from youju_chat.answerers.agent import Agent
from youju_chat.answerers.events import Event
from youju_chat.inquiry import Language, Question


def answer(runtime: Runtime, question: Question, language: Language, agent: Agent | None) -> Generator[Event]:
    """An LLM can tell whether the answer to a question that looks alike fits. A quotation cannot."""
    query = pipeline.query(runtime, question)
    match = curated.find(runtime, question, query)
    found = match.answer
    if found and (agent is None or found.is_exact):
        return curated.answer(found, query)
    if agent:
        return agent.answer(query, language, [curated.as_hit(found)] if found else [])
    return quoted.answer(runtime, question, query, language, has_curated=match.has_candidates)
