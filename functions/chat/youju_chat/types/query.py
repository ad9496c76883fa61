"""The query bundle that the stages read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from llama_index.core.schema import QueryBundle
from llama_index.core.vector_stores.types import FilterCondition, MetadataFilter, MetadataFilters

from youju.sources import Strategy
from youju.text.identifiers import identifiers
from youju_chat.types.page import PageContext

_SHORTLIST = 16


@dataclass(frozen=True, slots=True)
class SmallTalk:
    """A message's closeness, up to 1, to a greeting or thanks, and to one that names nothing to look for."""

    greeting: float = 0.0
    vague: float = 0.0


@dataclass(frozen=True, slots=True)
class Period:
    """The time that a question names: from `start`, which "before March" leaves open, up to but not including `end`.

    `words` are those that named it, and `rest` is the question without them. "Last month" is `relative`, "in June" not.
    """

    start: datetime | None
    end: datetime
    words: str
    rest: str
    relative: bool

    def holds(self, time: datetime) -> bool:
        return (self.start is None or self.start <= time) and time < self.end


@dataclass
class Query(QueryBundle):
    """A question with all that retrieval needs. Each stage also takes a plain QueryBundle.

    `parts` are the questions of a message that asks several.
    `recalled` is the question as conversations are asked it, where that differs: its subject, without its time.
    `earlier` holds the questions before this one, the latest first, and `history_weight` how much they count.
    `unrelated_cosine` is what the embedding shares with text on another subject, which differs between embedders.
    """

    filters: tuple[MetadataFilters, ...] = ()
    top_k: int = 5
    strategy: Strategy = "hybrid"
    page: PageContext = field(default_factory=PageContext)
    parts: tuple[QueryBundle, ...] = ()
    recalled: QueryBundle | None = None
    period: Period | None = None
    earlier: tuple[str, ...] = ()
    history_weight: float = 0.0
    extra_terms: Mapping[str, float] = field(default_factory=dict)
    unrelated_cosine: float = 0.0
    small_talk: SmallTalk = field(default_factory=SmallTalk)

    @property
    def shortlist(self) -> int:
        """How many hits go on to the reranker and the gate."""
        return max(self.top_k, _SHORTLIST)

    @property
    def prefers_some(self) -> bool:
        """Whether a later stage may put a hit from far down first, or drop the leaders."""
        named = self.period or self.parts or identifiers(self.query_str)
        return bool(named or self.earlier or self.page != PageContext())

    @classmethod
    def of(cls, bundle: QueryBundle | str | None) -> Self:
        if isinstance(bundle, cls):
            return bundle
        if isinstance(bundle, QueryBundle):
            return cls(bundle.query_str, embedding=bundle.embedding)
        return cls(bundle or "")


def any_of(key: str, *values: str) -> MetadataFilters:
    equalities = [MetadataFilter(key=key, value=value) for value in values]
    return MetadataFilters(filters=[*equalities], condition=FilterCondition.OR)
