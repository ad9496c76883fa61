"""Asking the store for candidates: one OR over the knowledge bases, then again within the current page and site."""

from dataclasses import dataclass

from llama_index.core.vector_stores.types import FilterCondition, MetadataFilter, MetadataFilters

from youju import pages
from youju.db.candidates import Candidates, Match
from youju.db.vector_store import YoujuVectorStore
from youju.providers.base import Vectors
from youju_chat.inquiry import Inquiry, PageContext
from youju_chat.ranking import place

_CANDIDATES = 32
_CANDIDATES_PER_RESULT = 2
_PAGE_CANDIDATES = 12
_MAX_CANDIDATES = 4000


@dataclass(frozen=True, slots=True)
class Recall:
    """`statistics` describes the whole selection, and `matches` adds the page's best to the selection's."""

    statistics: Candidates
    matches: list[Match]


def page_keys(context: PageContext) -> dict[str, str]:
    """The metadata that a passage has if it belongs to the page."""
    keys = {
        "sku_id": pages.product_key(context.sku_id),
        "product_id": pages.product_key(context.product_id),
        "page_key": pages.page_key(context.url) if context.url else None,
        "site": pages.site(context.url) if context.url else None,
    }
    return {key: value for key, value in keys.items() if value}


def recall(store: YoujuVectorStore, inquiry: Inquiry, embedding: Vectors, terms: dict[str, float]) -> Recall:
    selection = _selection(inquiry)
    limit = max(_CANDIDATES, _CANDIDATES_PER_RESULT * inquiry.top_k)
    while True:
        found = store.candidates(_all_of(selection), embedding, terms, limit)
        # The many nodes of one long turn make one result, and can crowd out the others.
        if not limit <= len(found.matches) < _MAX_CANDIDATES or len(set(map(place, found.matches))) >= inquiry.top_k:
            break
        limit *= 4
    matches = {match.id: match for match in found.matches}
    if len(matches) >= limit:
        for key, value in page_keys(inquiry.context).items():
            narrowed = _all_of([*selection, _any_of(key, value)])
            for match in store.candidates(narrowed, embedding, terms, _PAGE_CANDIDATES).matches:
                matches.setdefault(match.id, match)
    return Recall(found, list(matches.values()))


def _selection(inquiry: Inquiry) -> list[MetadataFilters]:
    conditions = []
    if inquiry.knowledge is not None:
        conditions.append(_any_of("knowledge", *inquiry.knowledge))
    if inquiry.strategy != "hybrid":
        conditions.append(_any_of("kind", "chunk", inquiry.strategy))
    if inquiry.project is not None:
        conditions.append(_any_of("project", inquiry.project))
    return conditions


def _any_of(key: str, *values: str) -> MetadataFilters:
    return MetadataFilters(
        filters=[MetadataFilter(key=key, value=value) for value in values], condition=FilterCondition.OR
    )


def _all_of(conditions: list[MetadataFilters]) -> MetadataFilters | None:
    if len(conditions) > 1:
        return MetadataFilters(filters=[*conditions], condition=FilterCondition.AND)
    return conditions[0] if conditions else None
