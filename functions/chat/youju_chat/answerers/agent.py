"""With an LLM: Youju searches first, the model calls tools until it can answer, and then its answer is checked."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Literal

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.tools import FunctionTool

from youju.db.usage import Reservation
from youju.deadline import Deadline
from youju_chat import pipeline
from youju_chat.answer import prompts, references, replies
from youju_chat.answer.draft import Draft
from youju_chat.answer.generation import EmptyReplyError, Generation, size
from youju_chat.answer.reasoning import Restart
from youju_chat.answerers import backing, overview
from youju_chat.answerers.calls import LEAST_RESULT_TOKENS, Calls
from youju_chat.answerers.context import first_passages
from youju_chat.answerers.events import Delta, Done, Event, at_once
from youju_chat.answerers.quoted import declined
from youju_chat.gate.scoring import QUOTING_THRESHOLD
from youju_chat.inquiry import Language, Question
from youju_chat.pipeline import Ranking
from youju_chat.tools.scope import Scope
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

# For the words that end the rounds and ask for markers, and for a part's outline.
_SPARE_TOKENS = 150
# Another round is begun only with time for it, for the answer and for the judge.
_CALLS_TO_FINISH = 3


class Agent:
    """Answers one question. Each round only appends to the messages, so that a provider can cache the prompt."""

    def __init__(self, scope: Scope, generation: Generation, reservation: Reservation) -> None:
        self._scope = scope
        self._runtime = scope.runtime
        self._passages = scope.passages
        self._generation = generation
        self._reservation = reservation
        self._late = Deadline.current().remaining() / _CALLS_TO_FINISH

    def answer(self, query: Query, language: Language, curated: Sequence[Hit]) -> Generator[Event]:
        """`language` is that of Youju's own sentences. The `curated` answers are for the model to judge."""
        runtime, settings, question = self._runtime, self._runtime.settings, self._scope.question
        count = pipeline.passage_count(settings.context_tokens)
        ranking = pipeline.rank(runtime, question, replace(query, top_k=count) if count > query.shortlist else query)
        if threshold := question.gate_threshold:
            ranking = self._gated(ranking, threshold)
            if ranking.verdict and ranking.verdict.status != "answered":
                yield from at_once(declined(ranking, language))
                return

        room = self._generation.prompt_tokens
        question = replace(question, history=prompts.recent(question.history, min(settings.history_tokens, room // 4)))
        scope = replace(self._scope, question=question)
        calls = Calls(scope, replies.language_of(question.text, question.language))
        tools = calls.offers if settings.max_steps else []
        messages = prompts.opening(question, tools=bool(tools))
        room -= size([*messages, prompts.asking(question, "")], tools) + _SPARE_TOKENS
        first = first_passages(replace(scope, tokens=room * 2 // 3 if tools else room), ranking, curated)
        messages.append(prompts.asking(question, first))

        draft = yield from self._rounds(messages, calls, tools)
        if not (draft.declined or draft.is_cited or self._generation.finish_reason == "content_filter"):
            ranking = self._gated(ranking)
            if ranking.verdict and ranking.verdict.only_courtesy and draft.own_words and not draft.cited:
                yield Done("clarify", draft.text, ranking)
                return
            if size([*messages, self._generation.message], tools) < self._generation.prompt_tokens:
                messages += [self._generation.message, ChatMessage(prompts.CITE)]
                draft = yield from self._reply(messages, tools, "none")
        done = self._conclusion(question, ranking, language, draft)
        yield from [done] if draft.text else at_once(done)

    def _rounds(
        self, messages: list[ChatMessage], calls: Calls, tools: Sequence[FunctionTool]
    ) -> Generator[Event, None, Draft]:
        generation = self._generation
        draft = yield from self._reply(messages, tools, "auto")
        for rounds in count(1):
            if not generation.calls:
                break
            messages.append(generation.message)
            window = generation.prompt_tokens - size(messages, tools) - _SPARE_TOKENS
            budget = self._budget()
            room = window if budget is None else min(window, max(budget, 2 * LEAST_RESULT_TOKENS))
            results = yield from calls.run(generation.calls, room)
            messages += results
            added = size(results)
            if (
                rounds >= self._runtime.settings.max_steps
                or window - added < 2 * LEAST_RESULT_TOKENS
                or (budget is not None and budget < generation.last_usage.total_tokens + 2 * added)
                or Deadline.current().remaining() < max(self._late, _CALLS_TO_FINISH * generation.slowest_seconds)
            ):
                messages.append(ChatMessage(prompts.LAST_ROUND))
                return (yield from self._reply(messages, tools, "none"))
            draft = yield from self._reply(messages, tools, "auto")
        return draft

    def _budget(self) -> int | None:
        """What the budget, if there is one, leaves for results beside the calls for the answer and the judge."""
        generation, calls = self._generation, 1 + (self._runtime.settings.verify == "llm")
        return self._reservation.raise_to(generation.usage.total_tokens + calls * generation.last_usage.total_tokens)

    def _reply(
        self,
        messages: Sequence[ChatMessage],
        tools: Sequence[FunctionTool],
        tool_choice: Literal["auto", "none"],
    ) -> Generator[Delta, None, Draft]:
        draft = Draft(self._passages)
        for piece in self._generation.stream(messages, tools, tool_choice):
            if isinstance(piece, Restart):
                draft = Draft(self._passages)
            else:
                yield from _written(draft, piece)
        if not self._generation.calls:
            yield from _written(draft, "", final=True)
            if not draft.written.strip() and self._generation.finish_reason != "content_filter":
                raise EmptyReplyError
        return draft

    def _conclusion(self, question: Question, ranking: Ranking, language: Language, draft: Draft) -> Done:
        finish_reason = self._generation.finish_reason
        if draft.is_cited and not draft.declined:
            claims, backed = backing.check(self._runtime, self._generation, question, draft)
            if backed is None:
                ranking = self._gated(ranking)
                if ranking.verdict and ranking.verdict.status != "answered":
                    return declined(ranking, language)
            if backed is not False:
                cited = references.cited(draft.cited, draft.text, claims)
                return Done("answered", draft.text, ranking, cited, claims, finish_reason=finish_reason)
        gates = declined(self._gated(ranking), language)
        status = draft.declined or "refused"
        fixed = gates.answer if status == gates.status == "clarify" else replies.refusal(language)
        words = draft.own_words if draft.declined else ""
        ungated = gates.ranking if question.gate_threshold else _without_gate(gates.ranking)
        return replace(gates, status=status, answer=words or fixed, ranking=ungated, finish_reason=finish_reason)

    def _gated(self, ranking: Ranking, threshold: float | None = None) -> Ranking:
        """As it would be judged with no LLM."""
        if ranking.verdict:
            return ranking
        ranking = pipeline.gated(ranking, threshold or QUOTING_THRESHOLD, self._runtime)
        listing = overview.find(self._runtime, self._scope.question, ranking)
        return listing.applied_to(ranking) if listing else ranking


def _without_gate(ranking: Ranking | None) -> Ranking | None:
    """Where the gate only chose the related passages, `explain` must not say that it stopped the question."""
    if ranking is None or ranking.verdict is None:
        return ranking
    reason = "No gate stands before an LLM."
    return replace(ranking, verdict=replace(ranking.verdict, status="answered", threshold=0, reason=reason))


def _written(draft: Draft, piece: str, *, final: bool = False) -> Iterator[Delta]:
    if text := draft.write(piece, final=final):
        cited = draft.cited
        shown = references.cited(cited, draft.text) if f"[{len(cited)}]" not in draft.text[: -len(text)] else ()
        yield Delta(text, draft.text, shown, draft.sources, tentative=not cited)
