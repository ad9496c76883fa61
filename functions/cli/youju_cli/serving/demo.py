"""The sample knowledge bases. Their brand, products, orders and conversation are made up."""

import ipaddress
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from fastapi import APIRouter, Request

from youju.db.keys import Keys
from youju.errors import SetupError
from youju.runtime import Runtime
from youju.sources import Source, Unread
from youju.web.auth.origins import Provenance
from youju_chat.api.page import shop_router
from youju_ingest.readers import read_stream
from youju_ingest.service import IngestService

FOLDERS = {"产品文档": "kettles", "常见问题": "faq", "Manuals": "lamps", "设计讨论": "design", "Orders": "orders"}
SHOP_KEY = "sample-shop"
SHOP_BASES = ("产品文档", "常见问题")
SUGGESTIONS = (
    "K2 的保修期是多久？",
    "How do I reset the L1 lamp?",
    "为什么不用 Redis 扣库存？",
    "退款多久到账？",
)


def load(runtime: Runtime) -> None:
    service = IngestService(runtime)
    for knowledge, folder in FOLDERS.items():
        for outcome in service.write(knowledge, _read(folder)):
            if outcome.error:
                raise SetupError(f"The sample {outcome.id} was not loaded: {outcome.error}")


def link(base_url: str) -> str:
    """The page with the samples selected and questions to try."""
    return f"{base_url}/?{urlencode({'knowledge': list(FOLDERS), 'suggest': SUGGESTIONS}, doseq=True)}"


def shop(runtime: Runtime) -> APIRouter:
    """The sample shop. Once the server needs keys, it gets a chat key for its two bases, for this machine only."""
    keys = Keys(runtime.database)

    @cache
    def secret() -> str:
        for earlier in keys.list():
            if earlier.caller.name == SHOP_KEY and earlier.caller.key_id and not earlier.revoked_at:
                keys.revoke(earlier.caller.key_id)
        return keys.create(SHOP_KEY, "chat", SHOP_BASES, daily_tokens=200_000)[0]

    def key_for(request: Request) -> str:
        # A key made any sooner would close the open server.
        return secret() if _is_local(request) and (runtime.settings.oidc_issuer or keys.any_exist()) else ""

    return shop_router(key_for)


def _is_local(request: Request) -> bool:
    from_here = request.client is not None and ipaddress.ip_address(request.client.host).is_loopback
    return from_here and Provenance.of(request.headers).names_this_machine(())


def _read(folder: str) -> Iterator[Source | Unread]:
    for path in sorted((Path(__file__).with_name("samples") / folder).iterdir()):
        with path.open("rb") as stream:
            yield from read_stream(stream, f"{folder}/{path.name}")
