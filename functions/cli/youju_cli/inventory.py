"""Whole listings, for commands that cannot ask their user to turn pages."""

from collections.abc import Iterator

from youju.db.catalog import Catalog, SourceInfo


def all_sources(catalog: Catalog, knowledge: str, containing: str = "") -> Iterator[SourceInfo]:
    cursor = None
    while True:
        page, cursor = catalog.sources(knowledge, cursor, limit=1000, containing=containing)
        yield from page
        if cursor is None:
            return
