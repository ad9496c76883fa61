"""OpenAI's `/embeddings`, as many servers offer it, and the dialects of `/rerank`."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, SecretStr

from youju.errors import SetupError
from youju.providers.base import Prefixes, Vectors
from youju.providers.hosted.models import HostedEmbedder, HostedReranker, in_order, scores, unit_vectors
from youju.providers.hosted.service import RejectedError, Service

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


class ConnectedServer(CompatibleServer):
    """That of the LLM which an admin connected in the page, where no variable is to blame."""

    def __init__(self, base_url: str, key: str) -> None:
        super().__init__("LLM", base_url, SecretStr(key))
        self.credentials_hint = "the key on the Model page, and the account's credit"
        self.address_hint = "the address (it usually ends in /v1) and the model's name on the Model page"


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
