"""The lists that a site keeps of its own pages: sitemaps and llms.txt."""

import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.site.addresses import SiteScope, normal, site_of
from youju_ingest.connectors.site.fetcher import SiteFetcher

_MAX_BYTES = 50 * 2**20
_MAX_SITEMAPS = 200
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^<]*?]]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_MARKDOWN_LINK = re.compile(r"\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\)){1,2000})")

Pages = dict[str, str]
"""Addresses, each with the date that its sitemap gives, or an empty one."""


def is_index(url: str) -> bool:
    return bool(re.search(r"(?:\.xml|\.xml\.gz|/llms\.txt|/sitemap\.txt)$", urlsplit(url).path, re.IGNORECASE))


@dataclass(slots=True)
class Listed:
    """What a site lists of itself. It is not `whole` where a list that may exist could not be read."""

    pages: Pages = field(default_factory=dict)
    llms: Pages = field(default_factory=dict)
    whole: bool = True


class _MissingError(SyncError):
    """There is no list at the address."""


def read_index(fetcher: SiteFetcher, url: str) -> Listed:
    """Raises SyncError unless all of it can be read."""
    return Listed(_llms(fetcher, url)) if url.endswith("/llms.txt") else _sitemaps(fetcher, [url], required=True)


def discover(fetcher: SiteFetcher, start: str, scope: SiteScope) -> Listed:
    """What the sitemaps and llms.txt list, where the site has them in the usual places."""
    declared = [url for link in fetcher.sitemaps(start) if (url := normal(link, start)) and site_of(url) == scope.site]
    folders = dict.fromkeys(urljoin(start, folder) for folder in (scope.folder, "/"))
    guessed = [url for folder in folders if (url := f"{folder}sitemap.xml") not in declared]
    listed = _sitemaps(fetcher, declared, guessed, required=False)
    for folder in folders:
        try:
            listed.llms = listed.llms or _llms(fetcher, f"{folder}llms.txt")
        except SyncError as error:
            listed.whole &= isinstance(error, _MissingError)
    return listed


def markdown_links(text: str, page: str) -> list[str]:
    return [url for link in _MARKDOWN_LINK.findall(text) if (url := normal(link, page))]


def _llms(fetcher: SiteFetcher, url: str) -> Pages:
    text = _fetch(fetcher, url).decode("utf-8-sig", "replace")
    # Many sites answer any address with their front page.
    if text.lstrip().startswith("<"):
        raise SyncError(f"{url} is a web page, and no list of pages. Check the address.", "bad_sitemap")
    return dict.fromkeys(markdown_links(text, url), "")


def _sitemaps(fetcher: SiteFetcher, named: Sequence[str], guessed: Sequence[str] = (), *, required: bool) -> Listed:
    listed, seen = Listed(), dict.fromkeys([*named, *guessed])
    waiting = deque(seen)
    while waiting:
        url = waiting.popleft()
        if len(seen) > _MAX_SITEMAPS:
            raise SyncError(
                f"The site has more than the limit of {_MAX_SITEMAPS} sitemaps. Name one as the target.",
                "too_many_pages",
            )
        try:
            entries = _entries(_fetch(fetcher, url), url)
        except SyncError as error:
            if required:
                raise
            listed.whole &= url in guessed and isinstance(error, _MissingError)
            continue
        for kind, link, date in entries:
            if not (address := normal(link, url)):
                continue
            if kind == "url":
                listed.pages[address] = date
            elif address not in seen and site_of(address) == site_of(url):
                seen[address] = None
                waiting.append(address)
    return listed


def _entries(content: bytes, url: str) -> list[tuple[str, str, str]]:
    if url.endswith(".txt"):
        return [("url", line, "") for line in content.decode("utf-8-sig", "replace").split() if "://" in line]
    damaged = SyncError(f"{url} is not a whole sitemap. Mend it, or give another address as the target.", "bad_sitemap")
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MAX_BYTES)
    except (OSError, EOFError, zlib.error):
        raise damaged from None
    if not re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b", content[:4096]):
        raise damaged
    try:
        root = ElementTree.fromstring(_BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", content.strip()))
    except (ElementTree.ParseError, ValueError):
        raise damaged from None
    return [
        (entry.tag.rpartition("}")[2], link, entry.findtext("{*}lastmod", "").strip())
        for entry in root
        if (link := entry.findtext("{*}loc"))
    ]


def _fetch(fetcher: SiteFetcher, url: str) -> bytes:
    status, content = fetcher.read(url, _MAX_BYTES)
    if status != 200:
        cause = f"answered {status}" if fetcher.may_fetch(url) else "is forbidden by robots.txt"
        raise (_MissingError if status in (404, 410) else SyncError)(
            f"{url} {cause}. Check the address.", "bad_sitemap"
        )
    return content
