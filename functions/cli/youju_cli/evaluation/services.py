"""The Youju that is being graded: this installation, or a deployed one."""

import contextlib
from collections.abc import Iterator
from typing import Any, Protocol, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ValidationError

from youju.access import LOCAL
from youju.db.catalog import Catalog, SourceInfo
from youju.runtime import Runtime
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest, SearchResponse
from youju_chat.service import ChatService
from youju_cli.inventory import all_sources
from youju_cli.loading.remote import RemoteError, RemoteLibrary
from youju_ingest.schemas import KnowledgeList, SourceList

Reply = TypeVar("Reply", bound=BaseModel)


class Service(Protocol):
    """A question leaves no session behind, and does not count in the insights."""

    def knowledge(self) -> list[str]: ...

    def sources(self, knowledge: str) -> Iterator[SourceInfo]: ...

    def search(self, request: SearchRequest) -> SearchResponse: ...

    def chat(self, request: ChatRequest) -> ChatResponse: ...


class LocalService:
    def __init__(self, runtime: Runtime) -> None:
        self._catalog = Catalog(runtime.database)
        self._service = ChatService(runtime)

    def knowledge(self) -> list[str]:
        return [base.name for base in self._catalog.knowledge()]

    def sources(self, knowledge: str) -> Iterator[SourceInfo]:
        return all_sources(self._catalog, knowledge)

    def search(self, request: SearchRequest) -> SearchResponse:
        return self._service.search(LOCAL, request)

    def chat(self, request: ChatRequest) -> ChatResponse:
        return self._service.chat(LOCAL, request, keep=False, log=False)


class RemoteService:
    def __init__(self, remote: RemoteLibrary) -> None:
        self._remote = remote

    def knowledge(self) -> list[str]:
        return [base.name for base in self._call(KnowledgeList, "GET", "/api/knowledge").knowledge]

    def sources(self, knowledge: str) -> Iterator[SourceInfo]:
        path, query = f"/api/knowledge/{quote(knowledge, safe='').replace('.', '%2E')}/sources", {"limit": "1000"}
        while True:
            page = self._call(SourceList, "GET", f"{path}?{urlencode(query)}")
            yield from page.sources
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def search(self, request: SearchRequest) -> SearchResponse:
        return self._call(SearchResponse, "POST", "/api/search", request.model_dump(mode="json", exclude_unset=True))

    def chat(self, request: ChatRequest) -> ChatResponse:
        reply = self._call(ChatResponse, "POST", "/api/chat", request.model_dump(mode="json", exclude_unset=True))
        with contextlib.suppress(RemoteError):
            self._remote.call("DELETE", f"/api/sessions/{quote(reply.session_id, safe='')}")
        return reply

    def _call(self, shape: type[Reply], method: str, path: str, body: dict[str, Any] | None = None) -> Reply:
        try:
            return shape.model_validate(self._remote.call(method, path, body))
        except ValidationError:
            raise RemoteError("The service did not answer as this version of Youju does. Check --url.", 200) from None
