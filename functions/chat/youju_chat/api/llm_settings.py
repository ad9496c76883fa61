"""Connecting an LLM from the page. Variables win over it."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints, field_validator

from youju import providers
from youju.db.team.connected_llm import ConnectedLLM, LLMStore
from youju.errors import InvalidRequestError, ProviderUnavailableError
from youju.runtime import Runtime
from youju.web.auth.guard import AdminKey
from youju.web.fields import CLEANED, Deleted
from youju_chat.exchange import EXTRACTIVE


class LLMServer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    base_url: Annotated[str, Field(max_length=2000), CLEANED]
    api_key: SecretStr | None = Field(
        None, max_length=8000, description="Left out: the stored key, if the address is the same. Empty: no key"
    )

    @field_validator("base_url")
    @classmethod
    def _is_plain(cls, given: str) -> str:
        url = urlsplit(given := given.strip().rstrip("/"))
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or len(given.split()) > 1:
            raise ValueError("write an address like https://host/v1")
        if "@" in url.netloc or url.query or url.fragment:
            raise ValueError(
                "a login or a query would be stored unencrypted. Give such an address in YOUJU_LLM_BASE_URL"
            )
        return given


class LLMRequest(LLMServer):
    model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), CLEANED]


class LLMSettings(BaseModel):
    """The LLM in use."""

    source: Literal["variables", "page"] | None = None
    base_url: str | None = None
    model: str | None = None
    has_key: bool = False


class LLMTrial(BaseModel):
    ok: bool
    tools: bool | None = Field(None, description="Whether the model called a tool when told to")
    context_window: int | None = None
    cause: str | None = Field(None, description="Of a failure: unreachable, slow, key, address, busy or other")
    message: str | None = None


class ModelNames(BaseModel):
    models: list[str]


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api/settings/llm", tags=["service"])
    settings, store = runtime.settings, LLMStore(runtime.database)

    @routes.get("")
    def read_llm(caller: AdminKey) -> LLMSettings:
        return _in_use(runtime)

    @routes.put("")
    def connect_llm(caller: AdminKey, body: LLMRequest) -> LLMSettings:
        """Takes effect with the next question, in every process. The key is stored encrypted, and never returned."""
        from youju.encryption import encrypt

        if body.model == EXTRACTIVE:
            raise InvalidRequestError(f'"{EXTRACTIVE}" names quoted answers. To have those, disconnect the model.')
        key = _key_for(runtime, body)
        store.put(ConnectedLLM(body.base_url, body.model, encrypt(settings, key) if key else None))
        return _in_use(runtime)

    @routes.delete("")
    def disconnect_llm(caller: AdminKey) -> Deleted:
        store.delete()
        return Deleted()

    @routes.post("/models")
    def list_served_models(caller: AdminKey, body: LLMServer) -> ModelNames:
        """The models that a server offers."""
        from youju.providers.hosted.compatible import ConnectedServer
        from youju.providers.hosted.completions import served_models

        return ModelNames(models=served_models(ConnectedServer(body.base_url, _key_for(runtime, body))))

    @routes.post("/test")
    def try_llm(caller: AdminKey, body: LLMRequest) -> LLMTrial:
        """Asks the model to call a tool. Nothing is stored."""
        from youju.providers.hosted.service import ServiceError
        from youju.providers.trial import calls_tools

        llm = providers.connect_llm(settings, body.base_url, _key_for(runtime, body), body.model)
        try:
            return LLMTrial(ok=True, tools=calls_tools(llm), context_window=llm.metadata.context_window)
        except ProviderUnavailableError as error:
            return LLMTrial(
                ok=False, cause=error.cause if isinstance(error, ServiceError) else "other", message=error.message
            )

    return routes


def _in_use(runtime: Runtime) -> LLMSettings:
    if (settings := runtime.settings).models:
        url = urlsplit(settings.llm_base_url or "")
        address = url._replace(netloc=url.netloc.rpartition("@")[2], query="").geturl() or None
        has_key = settings.llm_api_key is not None
        return LLMSettings(source="variables", base_url=address, model=settings.models[0], has_key=has_key)
    if llm := LLMStore(runtime.database).get():
        return LLMSettings(source="page", base_url=llm.base_url, model=llm.model, has_key=bool(llm.encrypted_key))
    return LLMSettings()


def _key_for(runtime: Runtime, server: LLMServer) -> str:
    """A stored key goes only to the address that it was given for."""
    if server.api_key is not None:
        if not ((key := server.api_key.get_secret_value().strip()).isascii() and key.isprintable()):
            raise InvalidRequestError("api_key has a character that no key can hold. Copy it again.")
        return key
    if (stored := LLMStore(runtime.database).get()) is None or stored.encrypted_key is None:
        return ""
    if stored.base_url != server.base_url:
        raise InvalidRequestError('The address has changed, so give api_key again, or "" for a server without one.')
    return runtime.key_of(stored)
