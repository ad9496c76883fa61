"""A crawl. To list a site is to fetch it, so each page is asked for only if it has changed."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from urllib.parse import urlsplit

from youju.db.connection import Database
from youju.db.sources.connectors import ConnectorRecord
from youju.db.sources.origins import ItemState, Origins
from youju.sources import Source, Unread
from youju_ingest.connectors.base import Connector, Item, SyncError
from youju_ingest.connectors.globs import Globs
from youju_ingest.connectors.http.client import MAX_REDIRECTS, Client, FetchError, OverLimitError
from youju_ingest.connectors.site import indexes, pages
from youju_ingest.connectors.site.addresses import Scope, is_pdf, item_path, normal, site_of
from youju_ingest.connectors.site.pages import Notes, Page
from youju_ingest.connectors.site.visitor import Visitor
from youju_ingest.readers.files import source_id

MAX_PAGES = 5000
MAX_DEPTH = 50

_MOST_OUTAGES_IN_A_ROW = 3
_LINKS_ONLY = "links only"
"""The version of a page that is crawled but not indexed."""


class SiteConnector(Connector):
    """Pages checked after `since` are not asked for again, which lets one crawl span several invocations."""

    def __init__(self, record: ConnectorRecord, database: Database, client: Client, since: float | None = None) -> None:
        self._record, self._origins = record, Origins(database)
        self._name, self._target, self._since = record.name, record.spec.target, since
        self._visitor = Visitor(client)
        self._globs = Globs(record.spec.include, record.spec.exclude)
        self._follows_links = not indexes.is_index(self._target)
        self._scope = Scope.under(self._target) if self._follows_links else Scope(site_of(self._target))
        self._waiting: deque[tuple[str, int]] = deque()
        self._queued: set[str] = set()
        self._dates: indexes.Pages = {}
        self._indexed: dict[str, Notes] = {}
        self._digests: set[str] = set()
        self._page = Page(self._target, Notes())

    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        listed: set[str] = set()
        outages, in_a_row = [], 0
        for url, depth in self._addresses():
            page = None if item_path(url) in listed else self._visit(url, known)
            if page is None or (path := item_path(page.url)) in listed:
                continue
            listed.add(path)
            if depth < MAX_DEPTH:
                self._queue((link for link in page.notes.links if self._follows_links or is_pdf(link)), depth + 1)
            self._page, self.total = page, len(listed) + len(self._waiting)
            yield Item(path, self._version(path, page), source_id(f"{self._name}/{path}"), asdict(page.notes))
            outages += [page.notes.failure] if page.notes.may_pass else []
            if (in_a_row := in_a_row + 1 if page.notes.may_pass else 0) == _MOST_OUTAGES_IN_A_ROW:
                break
        self.total = len(listed)
        if outages:
            raise SyncError(f"{outages[0]} If it never works, exclude it.")
        self._check_pages(is_full=not any(state.version for state in known.values()))

    def open(self, item: Item) -> Iterable[Source | Unread]:
        page = self._page
        if page.notes.failure:
            return [Unread(item.file_id, "failed", page.notes.failure)]
        if item.version == _LINKS_ONLY:
            return []
        fetched = page if page.content is not None else self._fetch(page.url, {})
        if fetched is None or fetched.content is None:
            raise SyncError(f"{page.url} changed during the sync. Sync again.")
        return fetched.sources(item.file_id, self._dates.get(page.url, ""))

    def _addresses(self) -> Iterator[tuple[str, int]]:
        """Breadth first. llms.txt comes last, since it often lists Markdown twins of the pages."""
        twins: indexes.Pages = {}
        if self._follows_links:
            self._queued.add(self._target)
            self._dates, twins = indexes.discover(self._visitor, self._target, self._scope)
            self._queue(self._dates, 0)
            yield self._target, 0
        else:
            self._dates = indexes.read_index(self._visitor, self._target)
            self._queue(self._dates, 0)
        for _ in range(MAX_PAGES - self._follows_links):
            if not self._waiting:
                self._queue((url for url in twins if not self._has_twin(item_path(url))), MAX_DEPTH)
                twins = {}
            if not self._waiting:
                return
            yield self._waiting.popleft()
        if self._waiting:
            raise SyncError(
                f"The site has more than the limit of {MAX_PAGES:,} pages. Start from a deeper path, or exclude some."
            )

    def _queue(self, urls: Iterable[str], depth: int) -> None:
        for url in urls:
            if url in self._queued or len(self._queued) > MAX_PAGES or not self._scope.has(url):
                continue
            # A page that is not included may still link to one that is.
            path, may_lead_on = item_path(url), self._follows_links and not is_pdf(url)
            if not self._globs.exclude(path) if may_lead_on else self._globs.admit(path):
                self._queued.add(url)
                self._waiting.append((url, depth))

    def _has_twin(self, path: str) -> bool:
        stem = path.removesuffix(".md")
        others = (self._indexed.get(other) for other in (stem, f"{stem}.html", f"{stem}/index.html"))
        return any(notes and not notes.needs_script for notes in others)

    def _visit(self, url: str, known: Mapping[str, ItemState]) -> Page | None:
        """A page that fails keeps its earlier links, and with them the pages behind it."""
        earlier = Notes(**known.get(item_path(url), ItemState()).notes)
        if self._since and earlier.checked_at >= self._since:
            return Page(url, earlier)
        try:
            page = self._fetch(url, known)
        except (FetchError, OverLimitError) as error:
            if url == self._target:
                raise
            page = Page(url, replace(earlier, failure=error.message, may_pass=isinstance(error, FetchError)))
        return page and replace(page, notes=replace(page.notes, checked_at=time.time()))

    def _fetch(self, url: str, known: Mapping[str, ItemState]) -> Page | None:
        """None where there is no page for the crawl, as after a 404."""
        asked = url
        for _ in range(MAX_REDIRECTS + 1):
            if not self._visitor.may_fetch(url):
                return self._absent(asked, "is forbidden by robots.txt. Allow Youju there, or follow its repository")
            state = known.get(item_path(url), ItemState())
            earlier = replace(Notes(**state.notes), failure="", may_pass=False)
            conditions = earlier.conditions if state.version else {}
            with self._visitor.get(url, conditions) as reply:
                if reply.status == 304 and conditions:
                    return Page(url, earlier)
                if reply.status == 200:
                    page = pages.received(reply, self._scope)
                    # A PDF keeps the address that links use, wherever it is served from.
                    page = page and replace(page, url=url if self._scope.has(url) else asked)
                    return page or self._absent(asked, "is not a page, a PDF or a sitemap. Check the address")
                target = normal(reply.redirect() or "")
            if target is None:
                if reply.status not in (404, 410) and state.ids and asked != self._target:
                    return Page(url, replace(earlier, failure=f"{url} answered {reply.status}. Mend it or exclude it."))
                return self._absent(asked, f"answered {reply.status}. Check the address")
            if not (self._scope.has(target) or is_pdf(asked)):
                return self._absent(asked, f"redirects to {target}, which is not under it. Follow that address")
            url = target
        return self._absent(asked, f"redirects more than {MAX_REDIRECTS} times. Check the address")

    def _absent(self, url: str, reason: str) -> Page | None:
        if url == self._target:
            raise SyncError(f"{url} {reason}.")
        return None

    def _version(self, path: str, page: Page) -> str:
        """Of equal pages, the first is indexed."""
        notes = page.notes
        if notes.failure:
            return ""
        if not notes.is_indexable or not self._globs.admit(path) or notes.digest in self._digests:
            return _LINKS_ONLY
        self._indexed[path] = notes
        self._digests.add(notes.digest)
        address = urlsplit(page.url)
        return f"{notes.digest} {address.scheme}://{address.netloc}"

    def _check_pages(self, *, is_full: bool) -> None:
        """A site that is down or behind a sign-in often answers every address with one and the same page."""
        if not self._indexed:
            raise SyncError(
                f"{self._target} leads to no page to index. Check the patterns, robots.txt, "
                "and that the pages it lists are on the same host."
            )
        if len(self._indexed) > 1 or is_full:
            return
        if (before := len(self._origins.sources(self._record.knowledge, self._record.origin))) > 2:
            raise SyncError(
                f"{self._target} had {before:,} pages and now shows one, as a site does that is down. "
                "If the others are really gone, run a full sync."
            )
