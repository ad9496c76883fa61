"""Where a request comes from, as far as a browser tells."""

import ipaddress
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from youju.access import ANY_ORIGIN

_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-original-", "via", "x-real-ip", "true-client-ip", "cf-connecting-ip")


@dataclass(frozen=True, slots=True)
class Provenance:
    """`cross_site` is set when another site's page made the request, even one that sent no Origin (an image tag).

    `forwarded` is set when a proxy has left a trace.
    """

    host: str
    origin: str | None
    cross_site: bool
    forwarded: bool

    @classmethod
    def of(cls, headers: Headers, http_version: str = "1.1") -> Self:
        host, origin, site = headers.get("host", ""), headers.get("origin"), headers.get("sec-fetch-site")
        page = origin or headers.get("referer")
        elsewhere = bool(page and _netloc(page) != host.lower())
        # As it comes, nginx adds no header, but it speaks HTTP/1.0.
        forwarded = http_version == "1.0" or any(name.startswith(_PROXY_HEADERS) for name in headers)
        if site == "same-origin":
            # The browser knows better than the Host header, which a proxy may have rewritten.
            return cls(host, origin, cross_site=False, forwarded=forwarded or (elsewhere and page != "null"))
        return cls(host, origin, site in ("cross-site", "same-site") or elsewhere, forwarded)

    def is_among(self, origins: tuple[str, ...]) -> bool:
        return self.origin is not None and (self.origin in origins or ANY_ORIGIN in origins)

    def names_this_machine(self, configured: tuple[str, ...]) -> bool:
        """False for a name that someone else's DNS points at loopback, and behind a proxy."""
        if self.forwarded:
            return False
        if self.host.lower() in filter(None, map(_netloc, configured)):
            return True
        try:
            name = urlsplit(f"//{self.host}").hostname or ""
            return name == "localhost" or ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False


def _netloc(url: str) -> str | None:
    try:
        return urlsplit(url).netloc.lower() or None
    except ValueError:
        return None
