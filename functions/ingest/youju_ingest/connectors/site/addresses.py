"""One spelling for each address, and which addresses belong to a crawl."""

import posixpath
import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urljoin, urlsplit

from youju_ingest.connectors.http.client import parsed

_MAX_URL_CHARS = 2000
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|spm)=")
_NOT_PAGES = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|m?js|map|json|xml|rss|woff2?|ttf|mp[34]|webm|mov|wav"
    r"|zip|gz|tgz|xz|bz2|7z|rar|exe|msi|dmg|pkg|deb|rpm|apk|whl|jar|iso)$|/llms(?:-full)?\.txt$",
    re.IGNORECASE,
)


def normal(link: str, page: str = "") -> str | None:
    """The absolute address, without fragment, credentials or tracking. None if it is not a web address."""
    try:
        url = parsed(urljoin(page, link.strip()))
    except ValueError:
        return None
    query = "&".join(part for part in (url.query or "").split("&") if part and not _TRACKING.match(part))
    port = None if (url.scheme, url.port) in (("http", 80), ("https", 443)) else url.port
    spelled = url._replace(auth=None, port=port, path=url.path or "/", query=query or None, fragment=None).url
    return spelled if len(spelled) <= _MAX_URL_CHARS else None


def item_path(url: str) -> str:
    """The path from the site's root. A folder's address is that of its index.html."""
    parts = urlsplit(url)
    path = (
        f"{parts.path[1:]}{'index.html' if parts.path.endswith('/') else ''}{'?' if parts.query else ''}{parts.query}"
    )
    try:
        return path if "%00" in path else unquote(path, errors="strict")
    except UnicodeDecodeError:
        return path


def is_pdf(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(".pdf")


@dataclass(frozen=True, slots=True)
class SiteScope:
    """A site, whatever its scheme and with or without `www.`, and a folder of it."""

    site: str
    folder: str = "/"

    @classmethod
    def under(cls, url: str) -> Self:
        """`/docs` and `/docs/index.html` both start a crawl of `/docs/`."""
        path = urlsplit(url).path
        is_file = re.search(r"\.[a-zA-Z]{2,5}$", path)
        return cls(site_of(url), f"{(posixpath.dirname(path) if is_file else path).rstrip('/')}/")

    def has_page(self, url: str) -> bool:
        path = urlsplit(url).path
        return site_of(url) == self.site and f"{path}/".startswith(self.folder) and not _NOT_PAGES.search(path)

    def has(self, url: str) -> bool:
        """PDFs are often kept in a folder of their own."""
        return self.has_page(url) or (site_of(url) == self.site and is_pdf(url))


def site_of(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")
