"""How a web page and a product are recognised, whichever way they were written."""

import re
import unicodedata
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_MAX_KEY_CHARS = 512
_TRACKING = re.compile(
    r"(?:utm|mc|pk|mtm|hsa)_.*|_hs.*|_g[al]|[a-z]*clid|[gw]braid|gad_.*|srsltid|igshid|mkt_tok|bd_vid"
    r"|spm|spm_id_from|scm|ref|ref_|ref_src|referrer|from|source|share_.*|vd_source|isappinstalled",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|/", re.IGNORECASE)


def site(url: str) -> str | None:
    """The host without `www.`, or None where the URL has none."""
    return _locate(url)[0] or None


def page_key(url: str) -> str | None:
    """The same key for every spelling of a page: no scheme, fragment, tracking parameter or trailing slash."""
    host, path, query = _locate(url)
    parameters = sorted(pair for pair in parse_qsl(query, keep_blank_values=True) if not _TRACKING.fullmatch(pair[0]))
    key = host + unquote(path).rstrip("/") + (f"?{urlencode(parameters, errors='replace')}" if parameters else "")
    return _storable(key) or None


def product_key(identifier: object) -> str | None:
    """A product or SKU id as text, without regard to case or width. Metadata may give it as a number."""
    if isinstance(identifier, bool) or not isinstance(identifier, str | int):
        return None
    return _storable(unicodedata.normalize("NFKC", str(identifier)).strip().casefold()) or None


def _locate(url: str) -> tuple[str, str, str]:
    url = url.strip()
    try:
        parts = urlsplit(url if _SCHEME.match(url) else f"//{url}")
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return "", "", ""
    return _storable((parts.hostname or "").removeprefix("www.") + port), parts.path, parts.query


def _storable(key: str) -> str:
    return key.replace("\0", "")[:_MAX_KEY_CHARS]
