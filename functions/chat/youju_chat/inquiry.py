"""What a request asks. Routes and the client import this, so it does without LlamaIndex and the database driver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Any, Literal

from youju.sources import Role, Strategy
from youju_chat.types.filters import Filter
from youju_chat.types.page import PageContext

if TYPE_CHECKING:
    from youju.db.attachments import Attachment

Language = Literal["zh", "en"]


@dataclass(frozen=True, slots=True)
class Remark:
    """An earlier message. `declined` marks a refusal or a request for clarification. `page` is None where unknown.

    An answer from a stored session has its `references`, the `time` at which it was given, and as `grounds` the bases
    and ids of the sources that it rests on.
    """

    role: Role
    content: str
    declined: bool = False
    page: PageContext | None = None
    references: Sequence[Mapping[str, Any]] = ()
    time: datetime | None = None
    grounds: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, slots=True)
class Question:
    """`knowledge` is None for every base. `now` is in the asker's time zone.

    `gate_threshold` is one that the owner has set or calibrated.
    The rest is for an LLM: the `language` and the `instructions` to follow, and the most passages to be shown at first.
    """

    text: str
    knowledge: tuple[str, ...] | None
    top_k: int = 5
    page: PageContext = field(default_factory=PageContext)
    history: tuple[Remark, ...] = ()
    strategy: Strategy = "hybrid"
    project: str | None = None
    filter: Filter | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    attachments: tuple["Attachment", ...] = ()
    gate_threshold: float | None = None
    language: Language | Literal["auto"] = "auto"
    instructions: str = ""
    max_passages: int | None = None

    @property
    def zone(self) -> tzinfo:
        return self.now.tzinfo or UTC
