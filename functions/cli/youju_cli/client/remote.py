"""A Youju server, with the rights of a key."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ValidationError

from youju.db.catalog import KnowledgeInfo, SourceInfo
from youju.errors import UnavailableError, YoujuError
from youju.sources import Outcome, Pairing, Source, Strategy, Unread
from youju_chat.answerers.events import Delta
from youju_chat.schemas import ChatRequest, ChatResponse, Reference, SearchRequest, SearchResponse, Step
from youju_cli.client.backend import Event
from youju_cli.client.server import Server, base_path, reported
from youju_ingest.schemas import Attached, KnowledgeList, SourceList

Reply = TypeVar("Reply", bound=BaseModel)


class Remote:
    def __init__(self, url: str, key: str | None, *, redacting: bool) -> None:
        self._server = Server(url, key)
        self._redacting = redacting

    def close(self) -> None:
        self._server.close()

    def knowledge(self) -> list[KnowledgeInfo]:
        return self._as(KnowledgeList, self._server.call("GET", "/api/knowledge")).knowledge

    def sources(self, knowledge: str, containing: str = "") -> Iterator[SourceInfo]:
        query = {"q": containing, "limit": "1000"}
        while True:
            page = self._as(SourceList, self._server.call("GET", f"{base_path(knowledge)}/sources?{urlencode(query)}"))
            yield from page.sources
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def write(
        self, knowledge: str, items: Iterable[Source | Unread], *, strategy: Strategy, pairing: Pairing
    ) -> Iterator[Outcome]:
        from youju_cli.client.sending import Sender

        return Sender(self._server, redacting=self._redacting).write(knowledge, items, strategy, pairing)

    def merge_moved(self, knowledge: str, gone: Sequence[str], present: Sequence[str]) -> dict[str, str]:
        ids = {"gone": gone, "present": present}
        return dict(self._server.call("POST", f"{base_path(knowledge)}/moves", ids)["moved"])

    def attach(self, path: Path) -> Attached:
        reply = self._server.call("POST", "/api/attachments", files={"file": (path.name, path.read_bytes())})
        return self._as(Attached, reply["attachments"][0])

    def search(self, request: SearchRequest) -> SearchResponse:
        return self._as(SearchResponse, self._server.call("POST", "/api/search", _body(request)))

    def chat(self, request: ChatRequest, *, keep: bool = True) -> ChatResponse:
        """As a stream, which a gateway allows far more time."""
        *_, reply = self.stream(request)
        assert isinstance(reply, ChatResponse)
        if not keep:
            with suppress(YoujuError):
                self._server.call("DELETE", f"/api/sessions/{quote(reply.session_id, safe='')}")
        return reply

    def stream(self, request: ChatRequest) -> Iterator[Event]:
        name = answer = ""
        for line in self._server.lines("/api/chat/stream", _body(request)):
            field, _, value = line.partition(": ")
            name = value if field == "event" else name
            data = json.loads(value) if field == "data" else None
            if data and name == "error":
                raise reported(data["error"])
            if data and name == "delta":
                answer = ("" if data.get("restart") else answer) + data["text"]
                yield Delta(data["text"], answer, [self._as(Reference, each) for each in data.get("references", ())])
            elif data and name == "step":
                yield self._as(Step, data)
            elif data and name == "done":
                yield self._as(ChatResponse, data)
                return
        raise UnavailableError("The server's reply ended before the answer did. Ask again.")

    def _as(self, shape: type[Reply], data: object) -> Reply:
        try:
            return shape.model_validate(data)
        except ValidationError:
            raise self._server.stranger() from None


def _body(request: BaseModel) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_unset=True)
