"""Shows a passage once that several sources of a base have word for word, such as the versions of one file."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from youju_chat.types.hits import Hit, Stage
from youju_chat.types.query import Query


class Copies(Stage):
    """The best of them stays, and names the other sources in its note `copies`."""

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        groups: dict[Hashable, list[Hit]] = {}
        for hit in hits:
            groups.setdefault((_key(hit), hit.off_target, hit.scores.get("focus"), hit.asked(query)), []).append(hit)
        return [_naming(first, others) for first, *others in groups.values()]


def up_to_distinct(hits: Iterable[Hit], count: int) -> Iterator[Hit]:
    """The first `count` passages, with the copies among them."""
    seen: set[Hashable] = set()
    for hit in hits:
        seen.add(_key(hit))
        if len(seen) > count:
            return
        yield hit


def passage_key(text: str, metadata: Mapping[str, Any]) -> Hashable | None:
    """Equal for copies. The same words say something else under another heading, or of another product.

    Bases are kept apart, since one may be closed later to a reader of the other.
    None for a turn, which is what was said at one time.
    """
    if metadata.get("kind") != "chunk":
        return None
    heading = str(metadata.get("section") or "").rpartition(" > ")[2]
    return _single_spaced(text), heading, *map(metadata.get, ("knowledge", "product_id", "sku_id"))


# The retriever and this stage each ask for the key of every candidate.
@lru_cache(maxsize=256)
def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def _key(hit: Hit) -> Hashable:
    return passage_key(hit.text, hit.metadata) or (hit.node_id, hit.source)


def _naming(first: Hit, others: list[Hit]) -> Hit:
    titles = {other.source: other.title for other in others if other.source != first.source}
    copies = [{"knowledge": base, "source_id": id_, "title": title} for (base, id_), title in sorted(titles.items())]
    return first.noted(copies=copies) if copies else first
