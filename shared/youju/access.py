"""Who is calling, and what they may touch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv6Address
from typing import Literal
from urllib.parse import urlsplit

from youju.errors import ForbiddenError, InvalidRequestError, TooManyKnowledgeBasesError
from youju.limits import MAX_KNOWLEDGE_BASES
from youju.text.names import knowledge_name

KeyRole = Literal["admin", "chat"]

ANY_ORIGIN = "*"

_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?")
_SEPARATOR = re.compile(r"[\s,;|，；、]")


def web_origin(url: str) -> str:
    """The origin of `url`, spelled as a browser sends it."""
    if url == ANY_ORIGIN:
        return url
    if _SEPARATOR.search(url.strip()) or url.count("://") > 1:
        raise InvalidRequestError(f"{url!r} is a list, and would match no site. Give each origin by itself.")
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        if not _HOST_NAME.fullmatch(host):
            host = f"[{IPv6Address(host)}]"
        if parts.scheme not in ("http", "https") or port == 0:
            raise ValueError(url)
    except ValueError:
        raise InvalidRequestError(f"{url!r} is not an origin. Write one like https://shop.example, or *.") from None
    usual_port = port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{host}{'' if usual_port else f':{port}'}"


@dataclass(frozen=True, slots=True)
class Person:
    """Someone as their provider last described them. `email` is None unless the provider has verified it."""

    id: str
    issuer: str
    email: str | None
    name: str
    groups: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.email or self.name


@dataclass(frozen=True, slots=True)
class Caller:
    """The holder of a key, or a person who has signed in. A personal key has both a `key_id` and a `person`.

    `knowledge` is None where every base may be read, and empty where none may.
    `assistant` is the one that a key is held to.
    """

    key_id: str | None
    name: str
    role: KeyRole
    knowledge: tuple[str, ...] | None = None
    origins: tuple[str, ...] = ()
    read_sources: bool = False
    requests_per_minute: int | None = None
    daily_tokens: int | None = None
    visitor_requests_per_minute: int | None = None
    assistant: str | None = None
    attachments: bool = False
    person: Person | None = None

    @property
    def person_id(self) -> str | None:
        return self.person.id if self.person else None

    @property
    def signed_in(self) -> bool:
        """Whether a cookie, and not a key, identified the caller."""
        return self.person is not None and self.key_id is None

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"

    @property
    def may_attach(self) -> bool:
        """A key with origins is public, and needs leave."""
        return self.attachments or not self.origins

    def may_read(self, name: str) -> bool:
        return self.knowledge is None or name in self.knowledge

    def readable(self, raw_name: str) -> str:
        """The base's stored name. The refusal is the same whether or not the base exists."""
        name = knowledge_name(raw_name)
        if not self.may_read(name):
            if self.person:
                raise ForbiddenError(f'No knowledge base "{name}" is open to you. Check the name, or ask an admin.')
            raise ForbiddenError(f'This key may not use the knowledge base "{name}". Use one that it was made for.')
        return name

    def selection(self, raw_names: Sequence[str]) -> tuple[str, ...]:
        """The distinct bases that a request names."""
        names = dict.fromkeys(map(knowledge_name, raw_names))
        if len(names) > MAX_KNOWLEDGE_BASES:
            raise TooManyKnowledgeBasesError(
                f"{len(names)} knowledge bases were selected. Select at most {MAX_KNOWLEDGE_BASES}."
            )
        return tuple(map(self.readable, names))

    def require_whole_sources(self) -> None:
        if not (self.is_admin or self.read_sources):
            raise ForbiddenError("This key may not read whole sources. Create one with --read-sources.")


LOCAL = Caller(key_id=None, name="local", role="admin")
"""The command line, and anyone on the same machine while no key exists."""
