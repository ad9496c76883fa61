"""One search or one exchange, whatever the wire format: check the request, answer it, record what happened."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from youju import logs
from youju.access import Caller
from youju.db.attachments import Attachments
from youju.db.catalog import Catalog
from youju.db.sessions import OpenExchange, Sessions
from youju.db.usage import Reservation, UsageLedger
from youju.errors import InvalidRequestError, LLMNotConfiguredError
from youju.runtime import Runtime
from youju.usage import estimate_tokens
from youju_chat import assistants
from youju_chat.answerers.events import Delta
from youju_chat.exchange import EXTRACTIVE, Exchange, Meta
from youju_chat.inquiry import Language, Question, Remark
from youju_chat.schemas import ChatRequest, ChatResponse, Context, SearchRequest, SearchResponse
from youju_chat.types.filters import zone
from youju_chat.types.page import PageContext

__all__ = ["EXTRACTIVE", "ChatService", "Delta", "Exchange", "Meta"]

_REMEMBERED_EXCHANGES = 20
_USUAL_REPLY_TOKENS = 500


class ChatService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._catalog = Catalog(runtime.database)
        self._sessions = Sessions(runtime.database)
        self._ledger = UsageLedger(runtime.database)

    def search(self, caller: Caller, request: SearchRequest) -> SearchResponse:
        from youju_chat import pipeline
        from youju_chat.answer import references
        from youju_chat.gate.weak import is_weak

        if request.knowledge == []:
            raise InvalidRequestError("knowledge is empty. Name a base, or leave the field out to search them all.")
        history = tuple(Remark(past.role, past.content) for past in request.history or () if past.role != "system")
        question = replace(self._question(caller, request.query, request), history=history)
        ranking = pipeline.rank(self._runtime, question, pipeline.query(self._runtime, question))
        results = [references.result(hit) for hit in ranking.leaders]
        explanation = ranking.explanation() if request.explain else None
        return SearchResponse(
            results=results,
            total=len(results),
            weak=True if results and is_weak(ranking.query, ranking.hits) else None,
            date_range=ranking.date_range,
            explain=explanation,
        )

    def chat(
        self,
        caller: Caller,
        request: ChatRequest,
        history: Sequence[Remark] | None = None,
        *,
        keep: bool = True,
        log: bool = True,
    ) -> ChatResponse:
        *_, response = self.begin(caller, request, history, keep=keep, log=log).events()
        assert isinstance(response, ChatResponse)
        return response

    def begin(
        self,
        caller: Caller,
        request: ChatRequest,
        history: Sequence[Remark] | None = None,
        *,
        keep: bool = True,
        log: bool = True,
    ) -> Exchange:
        """Check the request and store its question.

        A client that keeps its own conversation passes `history`. Without `keep`, there is no session.
        Without `log`, or with attachments, the question does not count in the insights.
        """
        database, settings = self._runtime.database, self._runtime.settings
        setup = assistants.setup_for(database, caller, request)
        models = self._runtime.models_with(setup.llm)
        request = assistants.resolve(database, caller, request, setup.assistant, models)
        question = replace(
            self._question(caller, request.message, request),
            history=tuple(history or ()),
            language=request.language or self._chosen_language(),
            instructions=request.instructions or "",
            gate_threshold=setup.gate_threshold if settings.gate_threshold is None else settings.gate_threshold,
            max_passages=request.top_k if "top_k" in request.model_fields_set else None,
        )
        model = self._model(request.model, models)
        attachments = Attachments(database, caller)
        if request.attachments and not keep:
            raise InvalidRequestError("Attachments belong to a session, and this request keeps none.")
        is_plain = request.knowledge == [] and not request.attachments
        if is_plain and model is None and not (request.session_id and attachments.of_session(request.session_id)):
            raise LLMNotConfiguredError(
                "Plain chat needs an LLM. Select a knowledge base, or connect a model in the page."
            )
        attached = attachments.names(request.attachments, request.session_id) if request.attachments else {}
        reservation = self._reserve(caller, question, model, sources=not is_plain)
        try:
            stored = self._store(caller, request, question, attached) if keep else None
            if stored and (attached or stored.has_attachments):
                question = replace(question, attachments=attachments.of_session(stored.session_id, list(attached)))
            if stored and history is None and request.session_id is not None:
                question = replace(question, history=self._history(stored))
        except BaseException:
            reservation.release()
            raise
        log = log and (keep or settings.log_client_questions) and not question.attachments
        return Exchange(self._runtime, caller, request, question, model, stored, reservation, log)

    def _question(self, caller: Caller, text: str, request: SearchRequest | ChatRequest) -> Question:
        settings = self._runtime.settings
        if settings.log_text:
            logs.note(text=text)
        knowledge = caller.knowledge if request.knowledge is None else caller.selection(request.knowledge)
        if request.knowledge and knowledge:
            self._catalog.require(knowledge)
        now = datetime.now(zone(request.timezone, settings))
        if request.filter:
            request.filter.period(now.tzinfo or UTC)
        page = request.context.page() if request.context else PageContext()
        return Question(
            text, knowledge, request.top_k, page, (), request.strategy, request.project, request.filter, now
        )

    def _chosen_language(self) -> Language | Literal["auto"]:
        """An LLM answers in the question's language, unless the owner has named one."""
        settings = self._runtime.settings
        return settings.default_language if "default_language" in settings.model_fields_set else "auto"

    def _model(self, requested: str | None, models: Sequence[str]) -> str | None:
        """The LLM to use, or None for a quoted answer."""
        if requested is None:
            return models[0] if models else None
        if requested in models:
            return requested
        if requested == EXTRACTIVE:
            return None
        offered = ", ".join((*models, EXTRACTIVE))
        raise InvalidRequestError(f"The model {requested[:100]!r} is not configured. Choose from: {offered}.")

    def _reserve(self, caller: Caller, question: Question, model: str | None, *, sources: bool) -> Reservation:
        settings = self._runtime.settings
        history = min(sum(estimate_tokens(past.content) for past in question.history), settings.history_tokens)
        asked = estimate_tokens(question.text) + history + settings.context_tokens * sources
        estimate = asked + min(settings.llm_max_tokens, _USUAL_REPLY_TOKENS)
        return self._ledger.reserve(caller, estimate if model else 0, settings.stream_timeout)

    def _store(
        self, caller: Caller, request: ChatRequest, question: Question, attached: dict[str, str]
    ) -> OpenExchange:
        options = request.model_dump(mode="json", exclude={"message", "session_id", "explain", "render", "retry"})
        options["knowledge"] = None if request.knowledge is None else question.knowledge
        if attached:
            options["attached"] = [{"id": key, "title": name} for key, name in attached.items()]
        if request.context:
            options["context"]["url"] = question.page.url
        with logs.stage("session"):
            return self._sessions.ask(caller, request.session_id, request.message, options, retry=request.retry)

    def _history(self, stored: OpenExchange) -> tuple[Remark, ...]:
        with logs.stage("session"):
            exchanges = self._sessions.before(stored, _REMEMBERED_EXCHANGES)
        return tuple(
            message
            for past in exchanges
            for message in (
                Remark("user", past.question, page=Context.model_validate(past.request.get("context") or {}).page()),
                Remark(
                    "assistant",
                    past.answer,
                    declined=past.status in ("clarify", "refused"),
                    references=past.references,
                    time=past.answered_at,
                    grounds=past.grounds,
                ),
            )
        )
