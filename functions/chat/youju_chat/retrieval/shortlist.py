"""Keeps the leaders, and gives each match in a conversation its whole turn."""

from pydantic import InstanceOf

from youju.db.catalog import Catalog
from youju_chat.types.hits import Hit, Stage
from youju_chat.types.query import Query


class Shortlist(Stage):
    catalog: InstanceOf[Catalog]

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        kept = take_in_turn(hits, query)[: query.shortlist]
        turns = self.catalog.turn_messages(hit.place for hit in kept if hit.kind != "chunk")
        return [hit if hit.kind == "chunk" else hit.noted(messages=turns[hit.place]) for hit in kept]


def take_in_turn(hits: list[Hit], query: Query) -> list[Hit]:
    """The best hit of each part of the question, then each part's second, and so on."""
    if not query.parts:
        return hits
    taken: dict[str, int] = {}
    ranks = []
    for hit in hits:
        taken[hit.asked(query)] = rank = taken.get(hit.asked(query), 0) + 1
        ranks.append(rank)
    return [hits[at] for at in sorted(range(len(hits)), key=ranks.__getitem__)]
