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
from youju_ingest.connectors.base import Connector, HeldError, Item, SyncError
from youju_ingest.connectors.globs import Globs
from youju_ingest.connectors.http.client import MAX_REDIRECTS, FetchError, GuardedClient, OverLimitError, redirect_of
from youju_ingest.connectors.site import indexes, pages
from youju_ingest.connectors.site.addresses import SiteScope, is_pdf, item_path, normal, site_of
from youju_ingest.connectors.site.fetcher import SiteFetcher
from youju_ingest.connectors.site.pages import Notes, Page
from youju_ingest.readers.files import source_id

MAX_PAGES = 5000
MAX_DEPTH = 50

_MOST_OUTAGES_IN_A_ROW = 3
_LASTING = (301, 308, 404, 410)
"""The replies that tell what has become of a page. Any other may pass."""
_LINKS_ONLY = "links only"
"""The version of a page that is crawled but not indexed."""


class SiteConnector(Connector):
    """Pages checked after `since` are not asked for again, which lets one crawl span several invocations."""

    def __init__(
        self, record: ConnectorRecord, database: Database, client: GuardedClient, since: float | None = None
    ) -> None:
        self._record, self._origins = record, Origins(database)
        self._name, self._target, self._since = record.name, record.spec.target, since
        self._fetcher = SiteFetcher(client)
        self._globs = Globs(record.spec.include, record.spec.exclude)
        self._follows_links = not indexes.is_index(self._target)
        self._scope = SiteScope.under(self._target) if self._follows_links else SiteScope(site_of(self._target))
        self._waiting: deque[tuple[str, int]] = deque()
        self._queued: set[str] = set()
        self._listed: set[str] = set()
        self._lists = indexes.Listed()
        self._in_doubt = False
        self._indexed: dict[str, Notes] = {}
        self._digests: set[str] = set()
        self._page = Page(self._target, Notes())

    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        outages, in_a_row = [], 0
        for page in self._pages(known):
            self._page, self.total = page, len(self._listed) + len(self._waiting)
            path = item_path(page.url)
            version = self._version(path, page, known.get(path, ItemState()))
            yield Item(path, version, source_id(f"{self._name}/{path}"), asdict(page.notes))
            outages += [page.notes.failure] if page.notes.may_pass else []
            if (in_a_row := in_a_row + 1 if page.notes.may_pass else 0) == _MOST_OUTAGES_IN_A_ROW:
                break
        self.total = len(self._listed)
        if outages:
            raise SyncError(f"{outages[0]} If it never works, exclude it.", "unreachable")
        self._check_pages(known)

    def open(self, item: Item) -> Iterable[Source | Unread]:
        page = self._page
        if page.notes.failure:
            return [Unread(item.file_id, "failed", page.notes.failure)]
        if item.version == _LINKS_ONLY:
            return []
        fetched = page if page.content is not None else self._fetch(page.url, {})
        if fetched is None or fetched.content is None:
            raise SyncError(f"{page.url} changed during the sync. Sync again.", "unreachable")
        return fetched.sources(item.file_id, self._lists.pages.get(page.url, ""))

    def follows(self, path: str) -> bool:
        return self._globs.admit(path)

    def _pages(self, known: Mapping[str, ItemState]) -> Iterator[Page]:
        """Each page once. One that names another address as its own comes after the page there."""
        for url, depth in self._addresses(known):
            page = None if item_path(url) in self._listed else self._visit(url, known)
            canonical = self._canonical(page) if page else None
            first = self._visit(canonical, known) if canonical and item_path(canonical) not in self._listed else None
            for each in filter(None, (first, page)):
                if (path := item_path(each.url)) not in self._listed:
                    self._listed.add(path)
                    links = each.notes.links if depth < MAX_DEPTH else []
                    self._queue((link for link in links if self._follows_links or is_pdf(link)), depth + 1)
                    yield each

    def _addresses(self, known: Mapping[str, ItemState]) -> Iterator[tuple[str, int]]:
        """Breadth first. llms.txt comes later, since it often lists Markdown twins of the pages.

        Where a list or a page that may lead to others did not answer, the pages that were not reached are asked for.
        """
        if self._follows_links:
            self._queued.add(self._target)
            self._waiting.append((self._target, 0))
            self._lists = indexes.discover(self._fetcher, self._target, self._scope)
        else:
            self._lists = indexes.read_index(self._fetcher, self._target)
        yield from self._crawl(self._lists.pages, 0)
        yield from self._crawl((url for url in self._lists.llms if not self._has_twin(item_path(url))), MAX_DEPTH)
        had_sitemap = self._follows_links and any(state.notes.get("was_in_sitemap") for state in known.values())
        if self._in_doubt or not self._lists.whole or (had_sitemap and not self._lists.pages):
            urls = filter(None, self._origins.documents(self._record.knowledge, self._record.origin).values())
            yield from self._crawl((url for url in urls if item_path(url) not in self._listed), MAX_DEPTH)

    def _crawl(self, urls: Iterable[str], depth: int) -> Iterator[tuple[str, int]]:
        self._queue(urls, depth)
        while self._waiting:
            yield self._waiting.popleft()

    def _queue(self, urls: Iterable[str], depth: int) -> None:
        for url in urls:
            if url in self._queued or not self._scope.has(url):
                continue
            # A page that is not included may still link to one that is.
            path, may_lead_on = item_path(url), self._follows_links and not is_pdf(url)
            if not self._globs.exclude(path) if may_lead_on else self._globs.admit(path):
                self._queued.add(url)
                self._waiting.append((url, depth))
            if len(self._queued) > MAX_PAGES:
                raise SyncError(
                    f"The site has more than the limit of {MAX_PAGES:,} pages. "
                    "Narrow it: start from a deeper path, or exclude some paths.",
                    "too_many_pages",
                )

    def _canonical(self, page: Page) -> str | None:
        """Another address that the page calls its own. Not the start's, which a careless template gives every page."""
        url = page.notes.canonical
        if not (url and self._scope.has(url) and self._globs.admit(path := item_path(url))):
            return None
        own = item_path(page.url)
        is_start = path in ("index.html", item_path(self._scope.folder), item_path(self._target))
        return None if path == own or (is_start and item_path(page.url.partition("?")[0]) != path) else url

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
        was_in_sitemap = earlier.was_in_sitemap or url in self._lists.pages
        return page and replace(page, notes=replace(page.notes, checked_at=time.time(), was_in_sitemap=was_in_sitemap))

    def _fetch(self, url: str, known: Mapping[str, ItemState]) -> Page | None:
        """None where there is no page for the crawl, as after a 404. A stored page outlasts a reply that may pass."""
        asked, kept = url, None
        for _ in range(MAX_REDIRECTS + 1):
            if not self._fetcher.may_fetch(url):
                advice = "is forbidden by robots.txt. Allow Youju there, or follow its repository"
                return kept or self._absent(asked, advice, "robots")
            state = known.get(item_path(url), ItemState())
            earlier = replace(Notes(**state.notes), failure="", may_pass=False)
            conditions = earlier.conditions if state.version else {}
            with self._fetcher.get(url, conditions) as reply:
                if reply.status == 304 and conditions:
                    return kept or Page(url, earlier)
                if reply.status == 200:
                    page = pages.received(reply, self._scope)
                    if page is None or (kept and page.suffix != ".pdf"):
                        return kept or self._absent(asked, "is not a page, a PDF or a sitemap", "no_pages")
                    # A PDF keeps the address that links use, wherever it is served from.
                    return replace(page, url=kept.url if kept else url if self._scope.has(url) else asked)
                target = normal(redirect_of(reply) or "")
            leads_on = target and (self._scope.has(target) or is_pdf(asked))
            if reply.status not in _LASTING:
                self._in_doubt = True
                if state.ids and not kept and (leads_on or asked != self._target):
                    failure = f"{url} answered {reply.status}, so its earlier text stays."
                    kept = Page(url, replace(earlier, failure=failure))
                if kept and not is_pdf(asked):
                    self._queue([target] if target and self._record.accepting else [], 0)
                    return kept
            if target is None:
                cause = "not_found" if reply.status in _LASTING else "turned_away"
                return kept or self._absent(asked, f"answered {reply.status}. Check the address", cause)
            if not leads_on:
                advice = f"redirects to {target}, which is not under it. Follow that address"
                return self._absent(asked, advice, "redirected")
            url = target
        return kept or self._absent(asked, f"redirects more than {MAX_REDIRECTS} times", "redirected")

    def _absent(self, url: str, reason: str, cause: str) -> Page | None:
        if url == self._target:
            raise SyncError(f"{url} {reason}.", cause)
        return None

    def _version(self, path: str, page: Page, state: ItemState) -> str:
        """Of equal pages, the first is indexed. A stored one that has become so is left to the sync's guard."""
        notes, canonical = page.notes, self._canonical(page)
        if notes.failure:
            return ""
        is_copy = notes.digest in self._digests and (self._record.accepting or not state.ids)
        is_alias = canonical and item_path(canonical) in self._indexed
        if not notes.is_indexable or not self._globs.admit(path) or is_copy or is_alias:
            return _LINKS_ONLY
        self._indexed[path] = notes
        self._digests.add(notes.digest)
        address = urlsplit(page.url)
        return f"{notes.digest} {address.scheme}://{address.netloc}"

    def _check_pages(self, known: Mapping[str, ItemState]) -> None:
        """A site that is down often shows one page. The guard alone would let a small site go that way."""
        before = sum(bool(state.ids) and not state.failed and self.follows(path) for path, state in known.items())
        if len(self._indexed) <= 1 and before > 2 and not self._record.accepting:
            lost = before - len(self._indexed)
            raise HeldError(f"{lost:,} of its {before:,} pages are gone or out of reach.", "many_gone", lost)
        if not self._indexed:
            raise SyncError(
                f"{self._target} leads to no page to index. Check the patterns, robots.txt, "
                "and that the pages it lists are on the same host.",
                "no_pages",
            )
