"""A question that has passed its checks, as events. However they end, the reply or the failure is recorded."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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
from youju_chat.schemas import ChatRequest, ChatResponse, Reference, TokenUsage
from youju_chat.types.question import Question

if TYPE_CHECKING:
    from youju_chat.answer.draft import Draft
    from youju_chat.engine import Engine

EXTRACTIVE = "extractive"
CURATED = "curated"


@dataclass(frozen=True, slots=True)
class Meta:
    session_id: str
    message_id: str
    model: str


@dataclass(frozen=True, slots=True)
class Delta:
    """`answer` is the answer so far, this delta included. `references` are all so far, where this one cites anew."""

    text: str
    answer: str
    references: Sequence[Reference] = ()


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

    def events(self) -> Iterator[Meta | Delta | ChatResponse]:
        from youju_chat.answer.draft import Draft
        from youju_chat.engine import Engine

        draft, engine = Draft(self._request.message, self.language), None
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(self._reservation.release)
            try:
                yield self._meta
                engine = Engine(self._runtime, self._question, self._model)
                yield from self._deltas(engine, draft)
            except BaseException as error:
                self._record_failure(error, draft, engine.usage if engine else Usage())
                raise
            response = self._response(engine, draft)
            details = response.model_dump(mode="json", include={"related", "claims", "finish_reason", "date_range"})
            references = [reference.model_dump() for reference in response.references]
            reply = Reply(response.message_id, draft.text, draft.status, response.model, engine.usage, references)
            self._record(replace(reply, details=details))
        self._count(engine, response)
        yield response

    def _deltas(self, engine: "Engine", draft: "Draft") -> Iterator[Delta]:
        cited = 0
        texts = engine.chat(draft) if self._request.knowledge == [] else engine.answer(draft)
        with contextlib.closing(texts):
            for text in texts:
                cites_anew, cited = len(draft.cited) != cited, len(draft.cited)
                yield Delta(text, draft.text, draft.references() if cites_anew and self._model else ())

    def _response(self, engine: "Engine", draft: "Draft") -> ChatResponse:
        report = engine.report
        return ChatResponse(
            session_id=self._meta.session_id,
            message_id=self._meta.message_id,
            model=CURATED if report.is_curated else self._meta.model,
            status=draft.status,
            answer=draft.text,
            references=draft.references(report.claims),
            related=report.related,
            claims=report.claims,
            finish_reason=report.finish_reason,
            date_range=report.date_range,
            token_usage=TokenUsage.model_validate(engine.usage),
            answer_html=markup.render(draft.text) if self._request.render else None,
            explain=report.explanation() if self._request.explain else None,
        )

    def _count(self, engine: "Engine", response: ChatResponse) -> None:
        """Plain chat and greetings are no questions to the knowledge."""
        from youju_chat.insights.log import log_question

        query, verdict, page = engine.report.query, engine.report.verdict, self._question.page
        if self._log and query and not (verdict and verdict.only_courtesy):
            log_question(
                self._runtime,
                message_id=response.message_id,
                session_id=response.session_id or None,
                question=self._question.text,
                query=query.query_str,
                embedding=query.embedding,
                knowledge=self._question.knowledge,
                status=response.status,
                cited=[(reference.knowledge, reference.source_id) for reference in response.references],
                url=page.url,
                product_id=page.product_id,
            )

    def _record_failure(self, error: BaseException, draft: "Draft", usage: Usage) -> None:
        if isinstance(error, YoujuError):
            failure = error
            failure.session_id = self._meta.session_id or None
        else:
            failure = InternalError() if isinstance(error, Exception) else CancelledError()
        status = "cancelled" if isinstance(failure, CancelledError) else "failed"
        references = [reference.model_dump() for reference in draft.references()]
        cause = {"code": failure.code, "message": storable(failure.message)}
        # If the database is down too, the first failure is the one to report.
        with contextlib.suppress(YoujuError):
            self._record(Reply(self._meta.message_id, draft.text, status, self._meta.model, usage, references, cause))

    def _record(self, reply: Reply) -> None:
        logs.note(outcome=reply.status, model=reply.model, tokens=reply.usage.total_tokens)
        with logs.stage("session"):
            if self._stored is None:
                UsageLedger(self._runtime.database).add(self._caller, reply.model, reply.usage)
            else:
                Sessions(self._runtime.database).answer(self._caller, self._stored, reply)
