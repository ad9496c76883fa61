"""The lists that a site keeps of its own pages: sitemaps and llms.txt."""

import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.site.addresses import Scope, normal, site_of
from youju_ingest.connectors.site.visitor import Visitor

_MAX_BYTES = 50 * 2**20
_MAX_SITEMAPS = 200
_MARKDOWN_LINK = re.compile(r"\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\)){1,2000})")

Pages = dict[str, str]
"""Addresses, each with the date that its sitemap gives, or an empty one."""


def is_index(url: str) -> bool:
    return bool(re.search(r"(?:\.xml|\.xml\.gz|/llms\.txt|/sitemap\.txt)$", urlsplit(url).path, re.IGNORECASE))


def read_index(visitor: Visitor, url: str) -> Pages:
    return _llms(visitor, url, required=True) if url.endswith("/llms.txt") else _sitemaps(visitor, [url], required=True)


def discover(visitor: Visitor, start: str, scope: Scope) -> tuple[Pages, Pages]:
    """What the sitemaps and llms.txt list, where the site has them in the usual places."""
    declared = [url for link in visitor.sitemaps(start) if (url := normal(link, start)) and site_of(url) == scope.site]
    folders = dict.fromkeys(urljoin(start, folder) for folder in (scope.folder, "/"))
    sitemaps = [*declared, *(f"{folder}sitemap.xml" for folder in folders)]
    llms = next(filter(None, (_llms(visitor, f"{folder}llms.txt", required=False) for folder in folders)), {})
    return _sitemaps(visitor, sitemaps, required=False), llms


def markdown_links(text: str, page: str) -> list[str]:
    return [url for link in _MARKDOWN_LINK.findall(text) if (url := normal(link, page))]


def _llms(visitor: Visitor, url: str, *, required: bool) -> Pages:
    text = _fetch(visitor, url, required).decode("utf-8-sig", "replace")
    # Many sites answer any address with their front page.
    return {} if text.lstrip().startswith("<") else dict.fromkeys(markdown_links(text, url), "")


def _sitemaps(visitor: Visitor, urls: Iterable[str], *, required: bool) -> Pages:
    """A sitemap that an index names is always required, since without it the list would be incomplete."""
    pages: Pages = {}
    needed = dict.fromkeys(urls, required)
    waiting = deque(needed)
    while waiting:
        url = waiting.popleft()
        if len(needed) > _MAX_SITEMAPS:
            raise SyncError(f"The site has more than the limit of {_MAX_SITEMAPS} sitemaps. Name one as the target.")
        content = _fetch(visitor, url, needed[url])
        for kind, link, date in _entries(content, url, needed[url]):
            if not (address := normal(link, url)):
                continue
            if kind == "url":
                pages[address] = date
            elif address not in needed and site_of(address) == site_of(url):
                needed[address] = True
                waiting.append(address)
    return pages


def _entries(content: bytes, url: str, required: bool) -> list[tuple[str, str, str]]:
    if url.endswith(".txt"):
        return [("url", line, "") for line in content.decode("utf-8-sig", "replace").split() if "://" in line]
    damaged = SyncError(f"{url} is not a whole sitemap. Mend it, or give another address as the target.")
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MAX_BYTES)
    except (OSError, EOFError, zlib.error):
        raise damaged from None
    if not re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b", content[:4096]):
        if required:
            raise damaged
        return []
    try:
        root = ElementTree.fromstring(content.strip())
    except (ElementTree.ParseError, ValueError):
        raise damaged from None
    return [
        (entry.tag.rpartition("}")[2], link, entry.findtext("{*}lastmod", "").strip())
        for entry in root
        if (link := entry.findtext("{*}loc"))
    ]


def _fetch(visitor: Visitor, url: str, required: bool) -> bytes:
    status, content = visitor.read(url, _MAX_BYTES)
    if required and status != 200:
        cause = f"answered {status}" if visitor.may_fetch(url) else "is forbidden by robots.txt"
        raise SyncError(f"{url} {cause}. Check the address.")
    return content
