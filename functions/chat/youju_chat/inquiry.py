"""What retrieval is asked, and what it hands back."""

from dataclasses import dataclass, field
from typing import Literal

from youju.sources import NodeKind, Role, Strategy

Language = Literal["zh", "en"]


@dataclass(frozen=True, slots=True)
class PageContext:
    """The page on which the question was asked."""

    product_id: str | None = None
    sku_id: str | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Remark:
    """An earlier message of the exchange. `declined` marks a refusal or a request for clarification."""

    role: Role
    content: str
    declined: bool = False


@dataclass(frozen=True, slots=True)
class Inquiry:
    """`knowledge` is None for every base. `history` is empty where an LLM has already made `query` stand alone."""

    query: str
    knowledge: tuple[str, ...] | None
    top_k: int = 5
    context: PageContext = field(default_factory=PageContext)
    history: tuple[Remark, ...] = ()
    strategy: Strategy = "hybrid"
    project: str | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    """One search result: a chunk, a whole turn or a single message. `passage` is the part of `text` that matched."""

    kind: NodeKind
    knowledge: str
    source_id: str
    title: str
    text: str
    score: float
    url: str | None = None
    page: int | None = None
    project: str | None = None
    user_message: str | None = None
    ai_message: str | None = None
    role: Role | None = None
    turn_index: int | None = None
    message_ids: tuple[str, ...] = ()
    section: str = ""
    passage: str = ""
    created_at: str | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """The evidence gate's decision. `score` and `threshold` run from 0 to 1; `topics` are the nearest titles."""

    status: Literal["answered", "clarify", "refused"]
    score: float
    threshold: float
    reason: str
    topics: tuple[str, ...] = ()
    only_courtesy: bool = False


@dataclass(frozen=True, slots=True)
class Candidate:
    """A passage that was considered, with its score at each stage that it reached."""

    knowledge: str
    source_id: str
    kind: NodeKind
    turn_index: int | None
    preview: str
    scores: dict[str, float]
