"""A question that has passed its checks, as events. However they end, the reply or the failure is recorded."""

import contextlib
import uuid
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from youju import logs
from youju.access import Caller
from youju.db.sessions import OpenExchange, Reply, Sessions
from youju.db.usage import Reservation, UsageLedger
from youju.errors import CancelledError, InternalError, YoujuError
from youju.runtime import Runtime
from youju.text.names import storable
from youju.usage import Usage
from youju_chat.answer import markup, replies
from youju_chat.answer.curated_markup import curated_html
from youju_chat.answer.originals import with_originals
from youju_chat.answerers.events import Delta, Done
from youju_chat.inquiry import Question
from youju_chat.schemas import ChatRequest, ChatResponse, Step, TokenUsage

if TYPE_CHECKING:
    from youju_chat.answer.generation import Generation
    from youju_chat.answer.passages import Passages

EXTRACTIVE = "extractive"

_DETAILS = {"related", "claims", "steps", "finish_reason", "date_range"}


@dataclass(frozen=True, slots=True)
class Meta:
    session_id: str
    message_id: str
    model: str


@dataclass
class _Progress:
    """How far an answer has come, to be kept if it breaks off."""

    passages: "Passages"
    generation: "Generation | None" = None
    steps: list[Step] = field(default_factory=list)
    delta: Delta = field(default_factory=lambda: Delta("", ""))

    @property
    def usage(self) -> Usage:
        return self.generation.usage if self.generation else Usage()

    def follow(self, event: Step | Delta) -> None:
        if isinstance(event, Step):
            self.steps.append(event)
            self.delta = Delta("", "")
        elif event.references or not event.sources:
            self.delta = event
        else:
            self.delta = replace(event, references=self.delta.references)


class Exchange:
    def __init__(
        self,
        runtime: Runtime,
        caller: Caller,
        request: ChatRequest,
        question: Question,
        model: str | None,
        stored: OpenExchange | None,
        reservation: Reservation,
        log: bool,
    ) -> None:
        self._runtime = runtime
        self._caller = caller
        self._request = request
        self._question = question
        self._model = model
        self._stored = stored
        self._reservation = reservation
        self._log = log
        self._meta = Meta(stored.session_id if stored else "", str(uuid.uuid4()), model or EXTRACTIVE)
        self.language = replies.language_of(request.message, request.language or runtime.settings.default_language)

    def events(self) -> Generator[Meta | Step | Delta | ChatResponse]:
        from youju_chat.answer.generation import Generation
        from youju_chat.answer.passages import Passages

        question = self._question
        progress = _Progress(Passages(question.zone, name_bases=len(question.knowledge or ()) != 1))
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(self._reservation.release)
            try:
                yield self._meta
                progress.generation = Generation(self._runtime.llm(self._model)) if self._model else None
                done = yield from self._answer(progress)
                response = self._response(done, progress.steps, progress.usage)
            except BaseException as error:
                self._record_failure(error, progress)
                raise
            references = [reference.model_dump() for reference in response.references]
            reply = Reply(response.message_id, done.answer, done.status, response.model, progress.usage, references)
            self._record(replace(reply, details=response.model_dump(mode="json", include=_DETAILS)), progress)
        self._count(done, response)
        yield response

    def _answer(self, progress: _Progress) -> Generator[Step | Delta, None, Done]:
        from youju_chat.answerers import choice, plain
        from youju_chat.answerers.agent import Agent
        from youju_chat.tools.scope import Scope

        runtime, question, generation = self._runtime, self._question, progress.generation
        if generation and self._request.knowledge == [] and not question.attachments:
            events = plain.answer(generation, question, runtime.settings.history_tokens)
        else:
            scope = Scope(runtime, self._caller, question, 0, progress.passages)
            agent = Agent(scope, generation, self._reservation) if generation else None
            events = choice.answer(runtime, question, self.language, agent)
        with contextlib.closing(events):
            while not isinstance(event := next(events), Done):
                progress.follow(event)
                yield event
        return event

    def _response(self, done: Done, steps: list[Step], usage: Usage) -> ChatResponse:
        ranking = done.ranking
        if ranking and ranking.hits and self._request.explain and not ranking.verdict:
            from youju_chat.pipeline import gated

            ranking = gated(ranking, 0)
        render = curated_html if done.model == "curated" else markup.render
        return ChatResponse(
            session_id=self._meta.session_id,
            message_id=self._meta.message_id,
            model=done.model or self._meta.model,
            status=done.status,
            answer=done.answer,
            references=with_originals(done.references, done.answer, self._caller, self._runtime.database),
            related=list(done.related),
            claims=list(done.claims),
            steps=steps,
            finish_reason=done.finish_reason,
            date_range=ranking.date_range if ranking else None,
            token_usage=TokenUsage.model_validate(usage),
            answer_html=render(done.answer) if self._request.render else None,
            explain=ranking.explanation() if ranking and self._request.explain else None,
        )

    def _count(self, done: Done, response: ChatResponse) -> None:
        """Plain chat and greetings are no questions to the knowledge."""
        from youju_chat.insights.log import log_question

        ranking, page = done.ranking, self._question.page
        if self._log and ranking and not (ranking.verdict and ranking.verdict.only_courtesy):
            log_question(
                self._runtime,
                message_id=response.message_id,
                session_id=response.session_id or None,
                question=self._question.text,
                query=ranking.query.query_str,
                embedding=ranking.query.embedding,
                knowledge=self._question.knowledge,
                status=response.status,
                cited=[(reference.knowledge, reference.source_id) for reference in response.references],
                url=page.url,
                product_id=page.product_id,
                assistant=self._request.assistant,
            )

    def _record_failure(self, error: BaseException, progress: _Progress) -> None:
        from youju_chat.answerers.backing import check_stopped

        if isinstance(error, YoujuError):
            failure = error
            failure.session_id = self._meta.session_id or None
        else:
            failure = InternalError() if isinstance(error, Exception) else CancelledError()
        status, last = "cancelled" if isinstance(failure, CancelledError) else "failed", progress.delta
        references = [reference.model_dump() for reference in last.references]
        cause = {"code": failure.code, "message": storable(failure.message)}
        claims = check_stopped(self._runtime, self._question, last.answer, last.sources)
        details = {"claims": [claim.model_dump() for claim in claims], "steps": [*map(dict, progress.steps)]}
        reply = Reply(self._meta.message_id, last.answer, status, self._meta.model, progress.usage, references, cause)
        # If the database is down too, the first failure is the one to report.
        with contextlib.suppress(YoujuError):
            self._record(replace(reply, details=details), progress)

    def _record(self, reply: Reply, progress: _Progress) -> None:
        if progress.generation:
            earlier = (source for said in self._question.history for source in said.grounds)
            reply = replace(reply, shown=list(dict.fromkeys([*earlier, *progress.passages.mentioned])))
        logs.note(outcome=reply.status, model=reply.model, tokens=reply.usage.total_tokens)
        with logs.stage("session"):
            if self._stored is None:
                UsageLedger(self._runtime.database).add(self._caller, reply.model, reply.usage)
            else:
                Sessions(self._runtime.database).answer(self._caller, self._stored, reply)
