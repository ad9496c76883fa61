"""The Python client. docs/python.md describes it."""

import hashlib
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from youju.db.catalog import KnowledgeInfo, SourceInfo
from youju.errors import InvalidRequestError, TooLargeError, from_faults
from youju.limits import MAX_ATTACHMENT_BYTES
from youju.settings import Settings
from youju.sources import Conversation, Document, Outcome, Pairing, Source, Strategy, Unread
from youju.text.names import knowledge_name
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest, SearchResponse
from youju_cli.client.backend import Backend, Event
from youju_ingest.schemas import Attached

if TYPE_CHECKING:
    from llama_index.core import schema
    from llama_index.core.base.base_retriever import BaseRetriever

    Input = str | os.PathLike[str] | Source | schema.Document

Request = TypeVar("Request", bound=BaseModel)
Knowledge = str | Sequence[str] | None


class Youju:
    """This machine's data, whose database it starts if need be, or with a `url` a server's.

    The `key` defaults to YOUJU_API_KEY. Keywords beyond those named are fields of the HTTP API's request.
    """

    def __init__(self, url: str | None = None, key: str | None = None, *, settings: Settings | None = None) -> None:
        settings, resources = settings or Settings.load(), ExitStack()
        self.backend: Backend
        if url is None:
            if key is not None:
                raise InvalidRequestError("A key is for a server. Give its url too.")
            from youju_cli.client.local import Local
            from youju_cli.workspace import open_runtime

            self.backend = Local(resources.enter_context(open_runtime(settings, with_models=True)))
        else:
            from youju_cli.client.remote import Remote

            key = key or (settings.api_key.get_secret_value() if settings.api_key else None)
            self.backend = resources.enter_context(closing(Remote(url, key, redacting=settings.redact_credentials)))
        self._close = weakref.finalize(self, resources.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """It also happens when the program ends."""
        self._close()

    def ingest(
        self,
        sources: "Input | Iterable[Input]" = (),
        knowledge: str = "",
        *,
        text: str | None = None,
        id: str | None = None,
        title: str = "",
        strategy: Strategy = "hybrid",
        pairing: Pairing = "merge",
    ) -> list[Outcome]:
        """Store files, folders, documents and conversations, or a `text`, and return what became of each.

        A string among the `sources` is a path. A text without an `id` gets one from its content.
        """
        from llama_index.core.schema import BaseNode

        from youju_cli.loading import gone
        from youju_ingest.readers import read_paths

        name = knowledge_name(knowledge)
        given = [sources] if isinstance(sources, str | os.PathLike | Document | Conversation | BaseNode) else [*sources]
        paths = [_existing(one) for one in given if isinstance(one, str | os.PathLike)]
        items: list[Source | Unread] = [_source(one) for one in given if not isinstance(one, str | os.PathLike)]
        if text is not None:
            items.append(Document(id or hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16], text, title))
        if not (paths or items):
            raise InvalidRequestError("Nothing was given to ingest. Pass paths, documents or text=.")
        outcomes = list(self.backend.write(name, chain(read_paths(paths), items), strategy=strategy, pairing=pairing))
        gone.follow_moves(self.backend, name, paths, outcomes)
        return outcomes

    def ask(self, message: str, knowledge: Knowledge = None, **fields: Any) -> ChatResponse:
        """A cited answer, a question back or a refusal. Pass a reply's `session_id` to follow up."""
        return self.backend.chat(_chat_request(message, knowledge, fields))

    def stream(self, message: str, knowledge: Knowledge = None, **fields: Any) -> Iterator[Event]:
        """Each `Step` and `Delta` as it happens, and last what `ask` returns."""
        return self.backend.stream(_chat_request(message, knowledge, fields))

    def search(self, query: str, knowledge: Knowledge = None, **fields: Any) -> SearchResponse:
        return self.backend.search(_request(SearchRequest, knowledge, {"query": query, **fields}))

    def as_retriever(self, knowledge: Knowledge = None, **fields: Any) -> "BaseRetriever":
        """`search` as a LlamaIndex retriever."""
        from youju_cli.client.retriever import SearchRetriever

        return SearchRetriever(lambda query: self.search(query, knowledge, **fields))

    def attach(self, path: str | os.PathLike[str]) -> Attached:
        """A file for one conversation. Name its `id` in a question's `attachments`."""
        return attach(self.backend, _existing(path))

    def knowledge(self) -> list[KnowledgeInfo]:
        return self.backend.knowledge()

    def sources(self, knowledge: str) -> list[SourceInfo]:
        return list(self.backend.sources(knowledge_name(knowledge)))


def attach(backend: Backend, path: Path) -> Attached:
    """A file that cannot be read is an error, since a question about it would be answered without it."""
    if not path.is_file():
        raise InvalidRequestError(f"{path} is no file.")
    if path.stat().st_size > MAX_ATTACHMENT_BYTES:
        raise TooLargeError(f"{path.name} is over {MAX_ATTACHMENT_BYTES // 2**20} MiB. Ingest it into a base instead.")
    if (attached := backend.attach(path)).error:
        raise InvalidRequestError(f"{attached.title}: {attached.error}")
    return attached


def _existing(name: str | os.PathLike[str]) -> Path:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    if not (os.fspath(name) and os.path.exists(path)):  # noqa: PTH110 (never raises, even for a whole text)
        raise InvalidRequestError(f"No file or folder is at {os.fspath(name)[:200]!r}. To store a text, pass text=.")
    return path


def _source(given: "Source | schema.Document") -> Source:
    if isinstance(given, Document | Conversation):
        return given
    if not hasattr(given, "id_"):
        raise InvalidRequestError(f"A {type(given).__name__} cannot be ingested. Pass a path or a Document.")
    return Document(given.id_, given.text, str(given.metadata.get("title", "")), metadata=given.metadata)


def _chat_request(message: str, knowledge: Knowledge, fields: dict[str, Any]) -> ChatRequest:
    return _request(ChatRequest, knowledge, {"message": message, "language": "auto", **fields})


def _request(shape: type[Request], knowledge: Knowledge, fields: dict[str, Any]) -> Request:
    """It is checked here, so that a server and this machine give the same error."""
    if unknown := fields.keys() - shape.model_fields.keys():
        raise InvalidRequestError(f"There is no field {min(unknown)}. The fields are {', '.join(shape.model_fields)}.")
    try:
        return shape.model_validate(fields | {"knowledge": [knowledge] if isinstance(knowledge, str) else knowledge})
    except ValidationError as error:
        raise from_faults(error.errors()) from None
