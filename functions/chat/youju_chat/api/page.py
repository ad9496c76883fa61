"""The chat page, the widget, and what they need to know about this service."""

import os
from collections.abc import Callable
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from youju import limits
from youju.access import KeyRole
from youju.db.catalog import Catalog, KnowledgeInfo
from youju.runtime import Runtime
from youju.web.auth.guard import PUBLIC, AnyKey
from youju_chat.api.assets import assets
from youju_chat.api.team.assistants import AssistantInfo, offered


class CallerRights(BaseModel):
    """`has_key` is false on an open local server, and for a person, who has `signed_in` instead."""

    id: str = Field(description="Tells people and keys apart, which names do not")
    name: str
    role: KeyRole
    has_key: bool
    signed_in: bool = Field(False, exclude_if=lambda value: not value)
    read_sources: bool
    may_attach: bool
    assistant: str | None


class Limits(BaseModel):
    knowledge_bases: int = limits.MAX_KNOWLEDGE_BASES
    name_chars: int = limits.MAX_NAME_CHARS
    message_chars: int = limits.MAX_MESSAGE_CHARS
    upload_bytes: int = limits.MAX_UPLOAD_BYTES
    attachments: int = limits.MAX_ATTACHMENTS
    attachment_bytes: int = limits.MAX_ATTACHMENT_BYTES


class Config(BaseModel):
    """`models` has the default first. With `bucket`, files go up by presigned POST."""

    models: tuple[str, ...]
    llm: bool
    bucket: bool
    caller: CallerRights
    limits: Limits
    knowledge: list[KnowledgeInfo]
    assistants: list[AssistantInfo]


def router(runtime: Runtime) -> APIRouter:
    settings = runtime.settings
    routes = APIRouter()

    @routes.get("/", dependencies=[PUBLIC], include_in_schema=False)
    def page() -> Response:
        hosts = _bucket_hosts(settings.bucket) if settings.bucket else ()
        return assets().page("index.html", hosts, sign_in="on" if settings.oidc_issuer else "off")

    @routes.get("/widget.js", dependencies=[PUBLIC], include_in_schema=False)
    def widget() -> Response:
        return assets().loader()

    @routes.get("/static/{version}/{name}", dependencies=[PUBLIC], include_in_schema=False)
    def asset(version: str, name: str) -> Response:
        return assets().bundle(name, version)

    @routes.get("/api/config", tags=["service"])
    def config(caller: AnyKey) -> Config:
        """What is configured, what the caller may do, and the bases that they may read."""
        models = runtime.models()
        return Config(
            models=models,
            llm=bool(models),
            bucket=settings.bucket is not None,
            caller=CallerRights(
                id=caller.key_id or caller.person_id or caller.name,
                name=caller.name,
                role=caller.role,
                has_key=caller.key_id is not None,
                signed_in=caller.signed_in,
                read_sources=caller.is_admin or caller.read_sources,
                may_attach=caller.may_attach,
                assistant=caller.assistant,
            ),
            limits=Limits(),
            knowledge=Catalog(runtime.database).knowledge(caller.knowledge),
            assistants=offered(runtime.database, caller),
        )

    return routes


def shop_router(key_for: Callable[[Request], str] = lambda _: "") -> APIRouter:
    """The demo's sample shop, which shows the widget with the key that `key_for` gives."""
    routes = APIRouter()

    @routes.get("/shop", dependencies=[PUBLIC], include_in_schema=False)
    def shop(request: Request) -> Response:
        return assets().page("shop.html", key=key_for(request))

    return routes


def _bucket_hosts(bucket: str) -> list[str]:
    """Where a presigned POST may point. Asking boto3 would slow the page's cold start."""
    if endpoint := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
        address = urlsplit(endpoint)
        return [f"{address.scheme}://{address.netloc}", f"{address.scheme}://{bucket}.{address.netloc}"]
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION", "us-east-1")
    domain = "amazonaws.com.cn" if region.startswith("cn-") else "amazonaws.com"
    hosts = (f"s3.{domain}", f"s3.{region}.{domain}")
    return [address for host in hosts for address in (f"https://{bucket}.{host}", f"https://{host}/{bucket}")]
