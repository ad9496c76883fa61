"""Every setting, read from `YOUJU_*` environment variables. docs/configuration.md explains them."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from youju.errors import SetupError


def _split_commas(value: object) -> object:
    return tuple(filter(None, map(str.strip, value.split(",")))) if isinstance(value, str) else value


def _parse_json(value: object) -> object:
    return json.loads(value) if isinstance(value, str) else value


JsonObject = Annotated[dict[str, Any], NoDecode, BeforeValidator(_parse_json)]
CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
BaseUrl = Annotated[str, Field(pattern=r"^https?://[^\s/]+")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="YOUJU_", env_ignore_empty=True, frozen=True)

    home: Path | None = None
    database_url: SecretStr | None = None
    database_secret_arn: str | None = None
    database_pool_size: int = Field(10, ge=1)
    secret_key: SecretStr | None = None

    llm_provider: Literal["openai", "bedrock"] = "openai"
    llm_base_url: BaseUrl | None = None
    llm_model: str | None = None
    llm_models: CommaList = ()
    llm_api_key: SecretStr | None = None
    llm_max_tokens: int = Field(4096, ge=1)
    llm_context_window: int | None = Field(None, ge=1024)
    llm_extra_body: JsonObject = {}

    embedding_provider: Literal["bedrock"] | None = None
    embedding_base_url: BaseUrl | None = None
    embedding_model: str | None = None
    embedding_api_key: SecretStr | None = None
    embedding_query_prefix: str | None = None
    embedding_passage_prefix: str | None = None

    rerank_provider: Literal["bedrock", "none"] | None = None
    rerank_base_url: BaseUrl | None = None
    rerank_model: str | None = None
    rerank_api_key: SecretStr | None = None

    default_language: Literal["zh", "en", "auto"] = "zh"
    gate_threshold: float | None = Field(None, ge=0, le=1)
    context_tokens: int = Field(3500, ge=100)
    max_steps: int = Field(6, ge=0, le=50)
    verify: Literal["literals", "llm", "off"] = "llm"
    timezone: ZoneInfo | None = None
    history_tokens: int = Field(2000, ge=0)
    redact_credentials: bool = True
    keep_originals: bool = True
    bucket: str | None = None
    queue_url: str | None = None
    sync_allowed_hosts: CommaList = ()
    git_token: SecretStr | None = None

    allowed_origins: CommaList = ()
    trusted_proxies: CommaList = ()
    max_waiting_requests: int = Field(100, ge=1)
    request_timeout: float = Field(27, gt=0)
    stream_timeout: float = Field(280, gt=0)
    shutdown_seconds: int = Field(30, ge=0)
    session_retention_days: int | None = Field(None, ge=1)

    public_url: BaseUrl | None = None
    oidc_issuer: BaseUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_members: CommaList = ()
    oidc_admins: CommaList = ()
    oidc_scopes: str = "openid email profile"
    oidc_groups_claim: str | None = None
    sign_in_hours: float = Field(12, gt=0, le=8760)
    member_daily_tokens: int | None = Field(None, ge=0)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_client_questions: bool = True
    log_text: bool = False

    api_key: SecretStr | None = None

    @classmethod
    def load(cls) -> Self:
        """Read the environment, naming the variable at fault but never its value."""
        try:
            return cls(**cls._from_files())
        except ValidationError as error:
            faults = (
                f"YOUJU_{str(fault['loc'][0]).upper()}: {fault['msg']}" if fault["loc"] else str(fault["ctx"]["error"])
                for fault in error.errors()
            )
            raise SetupError("; ".join(faults)) from None

    @classmethod
    def secret_names(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if SecretStr in get_args(field.annotation)]

    @classmethod
    def _from_files(cls) -> dict[str, Any]:
        """The secrets whose NAME_FILE variable names a file, as Docker and systemd provide them."""
        found = {}
        for name in cls.secret_names():
            variable = f"YOUJU_{name.upper()}"
            if not (file := os.environ.get(f"{variable}_FILE")):
                continue
            if os.environ.get(variable):
                raise SetupError(f"Both {variable} and {variable}_FILE are set. Unset one.")
            try:
                found[name] = Path(file).read_text(encoding="utf-8-sig").strip()
            except (OSError, UnicodeError) as error:
                reason = error.strerror if isinstance(error, OSError) else "It is not text"
                raise SetupError(f"The file that {variable}_FILE names cannot be read ({reason}).") from None
            if not found[name]:
                raise SetupError(f"The file that {variable}_FILE names is empty.")
        return found

    @model_validator(mode="after")
    def _servers_and_models_come_together(self) -> Self:
        for kind, base_url, model in (
            ("LLM", self.llm_base_url, self.models),
            ("EMBEDDING", self.embedding_base_url, self.embedding_model),
            ("RERANK", self.rerank_base_url, self.rerank_model),
        ):
            if base_url and not model:
                raise ValueError(f"YOUJU_{kind}_BASE_URL is set, so set YOUJU_{kind}_MODEL too.")
        if self.llm_provider == "bedrock" and not self.models:
            raise ValueError("YOUJU_LLM_PROVIDER is bedrock, so set YOUJU_LLM_MODEL too.")
        if self.llm_provider == "openai" and self.models and not self.llm_base_url:
            raise ValueError("YOUJU_LLM_MODEL is set, so set YOUJU_LLM_BASE_URL or YOUJU_LLM_PROVIDER=bedrock too.")
        return self

    @model_validator(mode="after")
    def _sign_in_is_whole(self) -> Self:
        """A server on which sign-in is half configured must not start open."""
        needed = {
            "OIDC_ISSUER": self.oidc_issuer,
            "OIDC_CLIENT_ID": self.oidc_client_id,
            "OIDC_MEMBERS or YOUJU_OIDC_ADMINS": self.oidc_members or self.oidc_admins,
        }
        missing = [name for name, value in (needed | {"PUBLIC_URL": self.public_url}).items() if not value]
        if missing and (self.oidc_client_secret or any(needed.values())):
            raise ValueError(f"Sign-in is partly configured, so set YOUJU_{missing[0]} too.")
        return self

    @property
    def models(self) -> tuple[str, ...]:
        """The LLMs that a request may name, the default first. Empty: answers are extractive."""
        return tuple(dict.fromkeys(filter(None, (self.llm_model, *self.llm_models))))

    @property
    def on_lambda(self) -> bool:
        return "AWS_LAMBDA_FUNCTION_NAME" in os.environ
