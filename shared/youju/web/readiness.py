"""Whether the database and the models can answer. Anyone may ask, so the causes go only to the log."""

import logging
import math
import threading
from collections.abc import Callable
from time import monotonic
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from youju import logs
from youju.db import migrate
from youju.deadline import Deadline
from youju.errors import ProviderUnavailableError, SetupError, YoujuError
from youju.runtime import Runtime
from youju.web.auth.guard import PUBLIC

State = Literal["ok", "failed", "none"]

# Trying a hosted model costs tokens, so what was found is kept for this long.
_KEPT_SECONDS: dict[State, float] = {"ok": 300, "failed": 10, "none": 0}
_DATABASE_SECONDS = 2
_MODEL_SECONDS = 8
_PROBE = "Say OK."


class Ready(BaseModel):
    """A question can do without its reranker, so that one does not decide `ready`."""

    ready: bool
    database: State
    embedder: State
    reranker: State
    llm: State | None
    """Null while the database, which may name it, cannot be asked."""


class _Model:
    def __init__(self, name: str, probe: Callable[[], State]) -> None:
        self._name, self._probe = name, probe
        self._state: State = "failed"
        self._until = -math.inf
        self._trying = threading.Lock()

    def state(self) -> State:
        """One request at a time tries the model. The others get the last finding."""
        if monotonic() >= self._until and self._trying.acquire(blocking=False):
            try:
                self._state = _attempt(self._name, self._probe, _MODEL_SECONDS)
                self._until = monotonic() + _KEPT_SECONDS[self._state]
            finally:
                self._trying.release()
        return self._state


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter()
    embedder = _Model("embedder", lambda: _embedder(runtime))
    reranker = _Model("reranker", lambda: _reranker(runtime))
    llm = _Model("llm", lambda: _llm(runtime))

    @routes.get("/api/ready", dependencies=[PUBLIC], tags=["service"], responses={503: {"model": Ready}})
    def ready(response: Response) -> Ready:
        """200 if a question could be answered, and otherwise 503."""
        database = _attempt("database", lambda: _database(runtime), _DATABASE_SECONDS)
        embedding, writing = embedder.state(), llm.state() if database == "ok" else None
        is_ready = "failed" not in (database, embedding, writing)
        response.status_code = 200 if is_ready else 503
        return Ready(ready=is_ready, database=database, embedder=embedding, reranker=reranker.state(), llm=writing)

    return routes


def _attempt(part: str, probe: Callable[[], State], seconds: float) -> State:
    try:
        with Deadline(seconds).active():
            return probe()
    except YoujuError as error:
        logs.event("not_ready", logging.WARNING, part=part, cause=error.message)
        return "failed"


def _database(runtime: Runtime) -> State:
    if not migrate.is_current(runtime.database):
        raise SetupError("The database has another version's schema.")
    return "ok"


def _embedder(runtime: Runtime) -> State:
    from youju.db.index.search_index import SearchIndex

    runtime.embedder.embed_query(_PROBE)
    SearchIndex(runtime.database).check(runtime.embedder.model_name)
    return "ok"


def _reranker(runtime: Runtime) -> State:
    if runtime.reranker is None:
        return "none"
    runtime.reranker.score(_PROBE, [_PROBE])
    return "ok"


def _llm(runtime: Runtime) -> State:
    from youju.providers.hosted.service import ServiceError

    if not (models := runtime.models()):
        return "none"
    try:
        runtime.llm(models[0]).complete(_PROBE, max_tokens=16)
    except ServiceError:
        raise
    except ProviderUnavailableError:
        pass  # A reasoning model has answered, with no words yet.
    return "ok"
