"""What a request asks. Routes import this, so it does without LlamaIndex."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Literal

from youju.sources import Role, Strategy
from youju_chat.types.filters import Filter

Language = Literal["zh", "en"]


@dataclass(frozen=True, slots=True)
class PageContext:
    """The page on which a question was asked."""

    product_id: str | None = None
    sku_id: str | None = None
    url: str | None = None

    @property
    def subject(self) -> str:
        return self.product_id or self.sku_id or self.url or ""


@dataclass(frozen=True, slots=True)
class PastMessage:
    """An earlier message. `declined` marks a refusal or a request for clarification. `page` is None where unknown."""

    role: Role
    content: str
    declined: bool = False
    page: PageContext | None = None


@dataclass(frozen=True, slots=True)
class Question:
    """`knowledge` is None for every base. `now` is in the asker's time zone."""

    text: str
    knowledge: tuple[str, ...] | None
    top_k: int = 5
    page: PageContext = field(default_factory=PageContext)
    history: tuple[PastMessage, ...] = ()
    strategy: Strategy = "hybrid"
    project: str | None = None
    filter: Filter | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def zone(self) -> tzinfo:
        return self.now.tzinfo or UTC
