"""What the client needs of this machine's data, or of a server."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from youju.db.catalog import KnowledgeInfo, SourceInfo
from youju.sources import Outcome, Pairing, Source, Strategy, Unread
from youju_chat.answerers.events import Delta
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest, SearchResponse, Step
from youju_ingest.schemas import Attached

Event = Step | Delta | ChatResponse


class Backend(Protocol):
    def knowledge(self) -> list[KnowledgeInfo]: ...

    def sources(self, knowledge: str, containing: str = "") -> Iterator[SourceInfo]: ...

    def write(
        self, knowledge: str, items: Iterable[Source | Unread], *, strategy: Strategy, pairing: Pairing
    ) -> Iterator[Outcome]: ...

    def merge_moved(self, knowledge: str, gone: Sequence[str], present: Sequence[str]) -> dict[str, str]: ...

    def attach(self, path: Path) -> Attached: ...

    def search(self, request: SearchRequest) -> SearchResponse: ...

    def chat(self, request: ChatRequest, *, keep: bool = True) -> ChatResponse:
        """Without `keep`, it leaves no session behind."""

    def stream(self, request: ChatRequest) -> Iterator[Event]: ...
