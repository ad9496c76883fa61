"""OpenAI's `/chat/completions` and `/embeddings`, as many servers offer them, and the dialects of `/rerank`."""

import re
from base64 import b64encode
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, SecretStr

from youju.errors import SetupError
from youju.providers.base import Prefixes, Vectors
from youju.providers.hosted.models import HostedEmbedder, HostedReranker, in_order, scores, unit_vectors
from youju.providers.hosted.service import NonsenseError, RejectedError, ReportedError, Service
from youju.providers.hosted.transport import Response
from youju.providers.llm import Finish, Prompt, ReplyPart, TokenCount, merged
from youju.usage import Usage

T = TypeVar("T")

_ROUTE = re.compile("/(chat/completions|embeddings|reranks?)$")
_DASHSCOPE_NATIVE = "/services/rerank/text-rerank/text-rerank"


class CompatibleServer:
    def __init__(self, kind: str, base_url: str, api_key: SecretStr | None) -> None:
        self.credentials_hint = f"YOUJU_{kind}_API_KEY and the account's credit"
        self.address_hint = f"YOUJU_{kind}_BASE_URL (it usually ends in /v1) and YOUJU_{kind}_MODEL"
        try:
            self._parts = urlsplit(base_url.strip())
        except ValueError:
            raise SetupError(f"YOUJU_{kind}_BASE_URL is not a URL. Write one like https://host/v1.") from None
        self._key = api_key.get_secret_value().strip() if api_key else ""
        self._login = unquote(self._parts.netloc.rpartition("@")[0])
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError(f"YOUJU_{kind}_API_KEY has a character that no key can hold. Copy it again.")

    def url(self, path: str) -> str:
        base = _ROUTE.sub("", self._parts.path.rstrip("/"))
        return self._parts._replace(netloc=self._parts.netloc.rpartition("@")[2], path=base + path).geturl()

    def authorization(self, url: str, body: bytes) -> Mapping[str, str]:
        if self._key:
            return {"Authorization": f"Bearer {self._key}"}
        return {"Authorization": f"Basic {b64encode(self._login.encode()).decode()}"} if self._login else {}

    def secrets(self) -> Iterable[str]:
        return self._key, self._login.partition(":")[2], b64encode(self._login.encode()).decode(), self._parts.query


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class _Choice(BaseModel):
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None


class _Completion(BaseModel):
    """A whole reply, or one chunk of a stream."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None

    @classmethod
    def read(cls, data: bytes) -> "_Completion":
        completion = cls.model_validate_json(data)
        if completion.error:
            raise ReportedError(data)
        return completion

    def parts(self) -> Iterator[ReplyPart]:
        for choice in (self.choices or ())[:1]:
            if (message := choice.delta or choice.message) and message.text:
                yield message.text
            if choice.finish_reason:
                yield Finish(choice.finish_reason)
        if self.usage and self.usage.prompt_tokens is not None and self.usage.completion_tokens is not None:
            yield Usage(self.usage.prompt_tokens, self.usage.completion_tokens)


class CompatibleChat:
    def __init__(
        self, base_url: str, api_key: SecretStr | None, model: str, patience: float, extra_body: Mapping[str, Any]
    ) -> None:
        self._service = Service("LLM provider", CompatibleServer("LLM", base_url, api_key), patience)
        self._model = model
        self._extra_body = extra_body
        self._unsupported: frozenset[str] = frozenset()

    def reply(self, prompt: Prompt, *, stream: bool) -> Generator[ReplyPart, None, None]:
        """Leave out each optional parameter that the server rejects by name, and remember what worked."""
        required = {"model": self._model, "messages": _messages(prompt), "stream": stream}
        unsupported = self._unsupported
        while True:
            wanted = {
                "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens": prompt.max_tokens,
                "temperature": prompt.temperature,
                "stream_options": {"include_usage": True} if stream else None,
            }
            optional = {name: value for name, value in wanted.items() if value is not None and name not in unsupported}
            body = merged(optional, self._extra_body) | required
            try:
                yield from self._service.stream("/chat/completions", body, _read_chat)
            except RejectedError as error:
                detail = error.detail.replace("include_usage", "stream_options")
                if not (named := {name for name in optional if name in detail}):
                    raise
                unsupported |= named
            else:
                self._unsupported |= unsupported
                return


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    spoken = [("system", prompt.system)] * bool(prompt.system) + prompt.messages
    messages: list[dict[str, Any]] = [{"role": role, "content": text} for role, text in spoken]
    if prompt.pictures:
        urls = (f"data:{picture.media_type};base64,{picture.base64}" for picture in prompt.pictures)
        parts = ({"type": "image_url", "image_url": {"url": url}} for url in urls)
        messages[-1]["content"] = [*parts, {"type": "text", "text": messages[-1]["content"]}]
    return messages


def _read_chat(response: Response) -> Iterator[ReplyPart]:
    """Servers answer in either form, whichever was asked for and whatever their content type says."""
    first = next(filter(bytes.strip, response.chunks), b"").removeprefix(b"\xef\xbb\xbf")
    chunks = chain([first], response.chunks)
    if not first.lstrip().startswith(b"{"):
        return _read_events(chunks)
    completion = _Completion.read(b"".join(chunks))
    if not completion.choices:
        raise NonsenseError("JSON that holds no answer")
    return completion.parts()


def _read_events(chunks: Iterable[bytes]) -> Iterator[ReplyPart]:
    began = finished = False
    for line in _lines(chunks):
        if not line.startswith(b"data:") or not (data := line.removeprefix(b"data:").strip()):
            continue
        if data == b"[DONE]":
            return
        completion = _Completion.read(data)
        began = True
        finished = finished or any(choice.finish_reason for choice in completion.choices or ())
        yield from completion.parts()
    if not finished:
        raise NonsenseError(
            "a stream that stops before the answer's end" if began else "neither JSON nor an event stream"
        )


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *lines, rest = re.split(b"[\r\n]", rest + chunk)
        yield from lines
    yield rest


class _Embedding(BaseModel):
    index: int | None = None
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Embedding]


class _Dialects:
    """One request as different servers want it. The first form that is accepted is kept from then on."""

    def __init__(self, service: Service, path: str) -> None:
        self._service = service
        self._path = path
        self._accepted: int | None = None

    def call(self, forms: Sequence[Mapping[str, Any]], parse: Callable[[bytes], T]) -> T:
        rejections = []
        for form in range(len(forms)) if self._accepted is None else [self._accepted]:
            try:
                result = self._service.call(self._path, forms[form], parse)
            except RejectedError as error:
                rejections.append(error)
            else:
                self._accepted = form
                return result
        raise rejections[0]


def embedder(base_url: str, api_key: SecretStr | None, model: str, prefixes: Prefixes) -> HostedEmbedder:
    dialects = _Dialects(Service("embedding provider", CompatibleServer("EMBEDDING", base_url, api_key)), "/embeddings")

    def send(_is_query: bool, texts: list[str]) -> list[Vectors]:
        def parse(reply: bytes) -> list[Vectors]:
            data = _Embeddings.model_validate_json(reply).data
            numbered = any(item.index for item in data)  # Some servers give every item the index 0.
            rows = [((item.index or 0) if numbered else place, item.embedding) for place, item in enumerate(data)]
            return unit_vectors(in_order(rows, len(rows)), len(texts))

        # Floats are the default. Voyage rejects a request that names them, and a few servers one that does not.
        body = {"model": model, "input": texts}
        return dialects.call([body, body | {"encoding_format": "float"}], parse)

    return HostedEmbedder(model, send, 64, prefixes)


def reranker(base_url: str, api_key: SecretStr | None, model: str) -> HostedReranker:
    # DashScope serves reranking beside the address that its other models share, and calls the route /reranks.
    address = re.sub("/compatible-mode/v1/?$", "/compatible-api/v1", base_url.strip())
    server = CompatibleServer("RERANK", address, api_key)
    given = urlsplit(address).path.rstrip("/")
    is_native = given.endswith(_DASHSCOPE_NATIVE)
    is_plural = given.endswith(("/reranks", "/compatible-api/v1"))
    path = "" if is_native else "/reranks" if is_plural else "/rerank"
    dialects = _Dialects(Service("reranking provider", server, optional=True), path)

    def send(query: str, passages: list[str]) -> list[float]:
        asked, everything = {"query": query, "documents": passages}, {"top_n": len(passages)}
        native = {"model": model, "input": asked, "parameters": everything}
        cohere = {"model": model, **asked, **everything}
        tei = {"query": query, "texts": passages, "truncate": True}
        return dialects.call([native] if is_native else [cohere, tei], lambda reply: scores(reply, len(passages)))

    return HostedReranker(model, send)
