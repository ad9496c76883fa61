"""One search or one exchange, whatever the wire format: check the request, answer it, record what happened."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from youju import logs
from youju.access import Caller
from youju.db.catalog import Catalog
from youju.db.sessions import OpenExchange, Reply, Sessions
from youju.db.usage import UsageLedger
from youju.errors import CancelledError, InternalError, InvalidRequestError, LLMNotConfiguredError, YoujuError
from youju.runtime import Runtime
from youju.text.names import storable
from youju.usage import Usage
from youju_chat.answer import markup, replies
from youju_chat.answer.draft import Draft
from youju_chat.inquiry import Inquiry, PageContext, Remark
from youju_chat.schemas import (
    ChatRequest,
    ChatResponse,
    Reference,
    SearchRequest,
    SearchResponse,
    SearchResult,
    TokenUsage,
)

EXTRACTIVE = "extractive"

_REMEMBERED_EXCHANGES = 20


@dataclass(frozen=True, slots=True)
class Meta:
    session_id: str
    message_id: str
    model: str


@dataclass(frozen=True, slots=True)
class Delta:
    """`answer` is the answer so far, this delta included."""

    text: str
    answer: str


class ChatService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._catalog = Catalog(runtime.database)
        self._sessions = Sessions(runtime.database)
        self._ledger = UsageLedger(runtime.database)

    def search(self, caller: Caller, request: SearchRequest) -> SearchResponse:
        from youju_chat.engine import Engine

        if request.knowledge == []:
            raise InvalidRequestError("knowledge is empty. Name a base, or leave the field out to search them all.")
        history = tuple(Remark(past.role, past.content) for past in request.history or () if past.role != "system")
        inquiry = replace(self._inquiry(caller, request.query, request), history=history)
        model = self._model(None) if history else None
        if model:
            self._ledger.require_budget(caller)
        engine = Engine(self._runtime, inquiry, model)
        try:
            results = [SearchResult.model_validate(hit) for hit in engine.search()]
        finally:
            if model and engine.usage.total_tokens:
                self._ledger.add(caller, model, engine.usage)
        explanation = engine.explanation() if request.explain else None
        return SearchResponse(results=results, total=len(results), explain=explanation)

    def chat(
        self, caller: Caller, request: ChatRequest, history: Sequence[Remark] | None = None, *, keep: bool = True
    ) -> ChatResponse:
        *_, response = self.begin(caller, request, history, keep=keep).events()
        assert isinstance(response, ChatResponse)
        return response

    def begin(
        self, caller: Caller, request: ChatRequest, history: Sequence[Remark] | None = None, *, keep: bool = True
    ) -> "Exchange":
        """Check the request and store its question.

        A client that keeps its own conversation passes `history`. Without `keep`, only the tokens are recorded.
        """
        inquiry = self._inquiry(caller, request.message, request)
        model = self._model(request.model)
        if request.knowledge == [] and model is None:
            raise LLMNotConfiguredError(
                "Plain chat needs an LLM. Select a knowledge base, or set YOUJU_LLM_BASE_URL and YOUJU_LLM_MODEL."
            )
        self._ledger.require_budget(caller)
        stored = None
        if keep:
            options = request.model_dump(exclude={"message", "session_id", "explain", "render"})
            options["knowledge"] = None if request.knowledge is None else inquiry.knowledge
            with logs.stage("session"):
                stored = self._sessions.ask(caller, request.session_id, request.message, options)
                if history is None and request.session_id is not None:
                    history = self._history(stored)
        return Exchange(self._runtime, caller, request, replace(inquiry, history=tuple(history or ())), model, stored)

    def _inquiry(self, caller: Caller, query: str, request: SearchRequest | ChatRequest) -> Inquiry:
        if self._runtime.settings.log_text:
            logs.note(text=query)
        knowledge = caller.knowledge if request.knowledge is None else caller.selection(request.knowledge)
        if request.knowledge and knowledge:
            self._catalog.require(knowledge)
        context = request.context.page() if request.context else PageContext()
        return Inquiry(query, knowledge, request.top_k, context, strategy=request.strategy, project=request.project)

    def _model(self, requested: str | None) -> str | None:
        """The LLM to use, or None for an extractive answer."""
        models = self._runtime.settings.models
        if requested is None:
            return models[0] if models else None
        if requested in models:
            return requested
        if requested == EXTRACTIVE:
            return None
        offered = ", ".join((*models, EXTRACTIVE))
        raise InvalidRequestError(f"The model {requested[:100]!r} is not configured. Choose from: {offered}.")

    def _history(self, stored: OpenExchange) -> list[Remark]:
        return [
            remark
            for past in self._sessions.before(stored, _REMEMBERED_EXCHANGES)
            for remark in (
                Remark("user", past.question),
                Remark("assistant", past.answer, declined=past.status in ("clarify", "refused")),
            )
        ]


class Exchange:
    """A question that has passed its checks. However `events` ends, the reply or the failure is recorded."""

    def __init__(
        self,
        runtime: Runtime,
        caller: Caller,
        request: ChatRequest,
        inquiry: Inquiry,
        model: str | None,
        stored: OpenExchange | None,
    ) -> None:
        self._runtime = runtime
        self._caller = caller
        self._request = request
        self._inquiry = inquiry
        self._model = model
        self._stored = stored
        self._meta = Meta(stored.session_id if stored else "", str(uuid.uuid4()), model or EXTRACTIVE)
        self.language = replies.language_of(request.message, request.language or runtime.settings.default_language)

    def events(self) -> Iterator[Meta | Delta | ChatResponse]:
        from youju_chat.engine import Engine

        draft, engine = Draft(self._request.message, self.language), None
        try:
            yield self._meta
            engine = Engine(self._runtime, self._inquiry, self._model)
            with contextlib.closing(
                engine.chat(draft) if self._request.knowledge == [] else engine.answer(draft)
            ) as deltas:
                for text in deltas:
                    yield Delta(text, draft.text)
        except BaseException as error:
            self._record_failure(error, draft, engine.usage if engine else Usage())
            raise
        response = ChatResponse(
            session_id=self._meta.session_id,
            message_id=self._meta.message_id,
            model=self._meta.model,
            status=draft.status,
            answer=draft.text,
            references=draft.references(),
            token_usage=TokenUsage.model_validate(engine.usage),
            answer_html=markup.render(draft.text) if self._request.render else None,
            explain=engine.explanation() if self._request.explain else None,
        )
        self._record(draft, draft.status, engine.usage, response.references)
        yield response

    def _record_failure(self, error: BaseException, draft: Draft, usage: Usage) -> None:
        if isinstance(error, YoujuError):
            failure = error
            failure.session_id = self._meta.session_id or None
        else:
            failure = InternalError() if isinstance(error, Exception) else CancelledError()
        status = "cancelled" if isinstance(failure, CancelledError) else "failed"
        # If the database is down too, the first failure is the one to report.
        with contextlib.suppress(YoujuError):
            self._record(draft, status, usage, draft.references(), failure)

    def _record(
        self, draft: Draft, status: str, usage: Usage, references: Sequence[Reference], error: YoujuError | None = None
    ) -> None:
        logs.note(outcome=status, model=self._meta.model, tokens=usage.total_tokens)
        with logs.stage("session"):
            if self._stored is None:
                UsageLedger(self._runtime.database).add(self._caller, self._meta.model, usage)
                return
            reply = Reply(
                self._meta.message_id,
                draft.text,
                status,
                self._meta.model,
                usage,
                [reference.model_dump() for reference in references],
                None if error is None else {"code": error.code, "message": storable(error.message)},
            )
            Sessions(self._runtime.database).answer(self._caller, self._stored, reply)
