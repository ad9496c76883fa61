"""This machine's data, with the rights of the command line."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from contextvars import copy_context
from pathlib import Path

from youju.access import LOCAL
from youju.db.catalog import Catalog, KnowledgeInfo, SourceInfo
from youju.db.sources.names import FileNames
from youju.deadline import Deadline
from youju.runtime import Runtime
from youju.sources import Outcome, Pairing, Source, Strategy, Unread
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest, SearchResponse
from youju_chat.service import ChatService, Meta
from youju_cli.client.backend import Event
from youju_cli.workspace import ALL_ROWS, load_models
from youju_ingest.schemas import Attached


class Local:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._catalog = Catalog(runtime.database)
        self._service = ChatService(runtime)

    def knowledge(self) -> list[KnowledgeInfo]:
        return self._catalog.knowledge()

    def sources(self, knowledge: str, containing: str = "") -> Iterator[SourceInfo]:
        return iter(self._catalog.sources(knowledge, limit=ALL_ROWS, containing=containing)[0])

    def write(
        self, knowledge: str, items: Iterable[Source | Unread], *, strategy: Strategy, pairing: Pairing
    ) -> Iterator[Outcome]:
        from youju_ingest.service import IngestService

        return IngestService(self.runtime).write(knowledge, items, strategy=strategy, pairing=pairing)

    def merge_moved(self, knowledge: str, gone: Sequence[str], present: Sequence[str]) -> dict[str, str]:
        return FileNames(self.runtime.database).merge_moved(knowledge, gone, present)

    def attach(self, path: Path) -> Attached:
        from youju_ingest.attachments import attach

        with path.open("rb") as stream:
            return next(attach(self.runtime, LOCAL, [(stream, path.name)]))

    def search(self, request: SearchRequest) -> SearchResponse:
        with self._deadline().active():
            return self._service.search(LOCAL, request)

    def chat(self, request: ChatRequest, *, keep: bool = True) -> ChatResponse:
        with self._deadline().active():
            return self._service.chat(LOCAL, request, keep=keep, log=keep)

    def stream(self, request: ChatRequest) -> Iterator[Event]:
        """In a context of its own, so that its deadline does not bind what the caller does between events."""
        context, events = copy_context(), self._events(request)
        try:
            while event := context.run(lambda: next(events, None)):
                yield event
        finally:
            context.run(events.close)

    def _events(self, request: ChatRequest) -> Generator[Event]:
        with self._deadline().active(), closing(self._service.begin(LOCAL, request).events()) as events:
            yield from (event for event in events if not isinstance(event, Meta))

    def _deadline(self) -> Deadline:
        load_models(self.runtime)
        return Deadline(self.runtime.settings.stream_timeout)
