"""What a crawl needs to know of one page. Its text is the readers' business."""

import base64
import codecs
import hashlib
import io
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from youju.http_client import HttpResponse
from youju.sources import Document, Source, Unread
from youju_ingest.connectors.site.addresses import SiteScope, is_pdf, normal
from youju_ingest.connectors.site.indexes import markdown_links
from youju_ingest.readers.files import File, file_date
from youju_ingest.readers.reading import Reading

MAX_PAGE_BYTES = 10 * 2**20
MAX_PDF_BYTES = 100 * 2**20

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/x-markdown": ".md",
    "text/plain": ".txt",
    "application/pdf": ".pdf",
}
_SHELL_CHARS = 80
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NEEDS_SCRIPT = (
    "The page needs JavaScript to show its text, and Youju runs none. "
    "Follow the site's llms.txt, or the repository that it is built from."
)


@dataclass(frozen=True, slots=True)
class Notes:
    """Kept for the next crawl, since a reply of 304 has no body. Links are packed: menus repeat on every page."""

    digest: str = ""
    etag: str = ""
    last_modified: str = ""
    packed_links: str = ""
    is_indexable: bool = True
    needs_script: bool = False
    canonical: str = ""
    was_in_sitemap: bool = False
    checked_at: float = 0
    failure: str = ""
    may_pass: bool = False

    @property
    def links(self) -> list[str]:
        return zlib.decompress(base64.b64decode(self.packed_links)).decode().split() if self.packed_links else []

    @property
    def conditions(self) -> dict[str, str]:
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value}


@dataclass(frozen=True, slots=True)
class Page:
    """`suffix` tells the readers its format, which its address need not. `content` is None unless it was sent."""

    url: str
    notes: Notes
    suffix: str = ""
    content: bytes | None = None
    stated_date: str = ""

    def sources(self, file_id: str, sitemap_date: str) -> Iterable[Source | Unread]:
        if self.notes.needs_script:
            return [Unread(file_id, "failed", _NEEDS_SCRIPT)]
        # A deployment gives every file a new Last-Modified, so that comes last.
        modified = next(filter(None, map(_date, (self.stated_date, sitemap_date, self.notes.last_modified))), None)
        name = f"{file_id.removesuffix(self.suffix)}{self.suffix}"
        file = File.from_stream(io.BytesIO(self.content or b""), name, modified=modified)
        file.id = file_id
        return (replace(each, url=self.url) if isinstance(each, Document) else each for each in Reading([file]))


def received(reply: HttpResponse, scope: SiteScope) -> Page | None:
    """None, without a download, if it is not a kind of page that is read."""
    kind = Message()
    kind["Content-Type"] = reply.headers.get("Content-Type", "")
    suffix = _SUFFIXES.get(kind.get_content_type(), "")
    if suffix != ".html" and urlsplit(reply.url).path.endswith((".md", ".mdx")):
        suffix = ".md"
    if not (suffix := suffix or (".pdf" if is_pdf(reply.url) else "")):
        return None
    content = reply.read(MAX_PDF_BYTES if suffix == ".pdf" else MAX_PAGE_BYTES)
    robots = reply.headers.getlist("X-Robots-Tag")
    etag, last_modified = reply.headers.get("ETag", ""), reply.headers.get("Last-Modified", "")
    notes = Notes(hashlib.sha256(content).hexdigest(), etag, last_modified)
    if suffix == ".pdf":
        return Page(reply.url, replace(notes, is_indexable="noindex" not in _rules(robots)), suffix, content)
    text = _decoded(content, kind.get_content_charset())
    page = Page(reply.url, notes, suffix, codecs.BOM_UTF8 + text.encode(errors="replace"))
    if suffix == ".html":
        page, links, robots = _surveyed(page, LexborHTMLParser(text), robots)
    else:
        links = markdown_links(text, reply.url)
    rules = _rules(robots)
    followed = dict.fromkeys(filter(scope.has, links)) if "nofollow" not in rules else {}
    packed = base64.b64encode(zlib.compress(" ".join(followed).encode())).decode()
    return replace(page, notes=replace(page.notes, packed_links=packed, is_indexable="noindex" not in rules))


def _rules(lines: Iterable[str]) -> set[str]:
    """Those for Youju. A name before a colon is a crawler's, and holds to the end of its line, or else a rule's."""
    rules: set[str] = set()
    for line in lines:
        crawler = "youju"
        for part in line.lower().split(","):
            *names, words = map(str.strip, part.split(":"))
            if names and names[0] not in _RULES_WITH_VALUES and re.fullmatch(r"[\w-]+", names[0]):
                crawler = names.pop(0)
            if crawler == "youju" and not names:
                rules.update(words.split())
    return rules | {"noindex", "nofollow"} if "none" in rules else rules


def _decoded(content: bytes, charset: str | None) -> str:
    # Servers claim Latin-1 by default, whatever the file holds.
    if charset and charset != "iso-8859-1":
        with suppress(LookupError, UnicodeError):
            return content.decode(charset).lstrip("\ufeff")
    return File.from_stream(io.BytesIO(content), "page").text()


def _surveyed(page: Page, tree: LexborHTMLParser, robots: list[str]) -> tuple[Page, list[str], list[str]]:
    """The page with what its markup says, its links, and its rules for robots."""

    def values(selector: str, attribute: str) -> list[str]:
        return [node.attributes.get(attribute) or "" for node in tree.css(selector)]

    base = next((url for link in values("base[href]", "href") if (url := normal(link, page.url))), page.url)
    links = values(":is(a, area)[href]:not([rel~=nofollow])", "href") + values("frame[src], iframe[src]", "src")
    rules = [*robots, *values("meta[name=robots i], meta[name=youju i]", "content")]
    for refresh in values("meta[http-equiv=refresh i]:not(noscript *)", "content"):
        if moved := re.match(r"""\s*\d\s*;\s*url\s*=\s*['"]?([^'"]+)""", refresh, re.IGNORECASE):
            links.append(moved[1])
            rules.append("noindex")
    date = next(iter(values('meta[property="article:modified_time"]', "content")), "")
    canonical = next((url for link in values("link[rel~=canonical i]", "href") if (url := normal(link, base))), "")
    has_script = tree.css_first("script") is not None
    tree.strip_tags(["script", "noscript", "style", "template", "nav", "header", "footer"])
    text = tree.body.text(strip=True) if tree.body else ""
    has_content = tree.css_first("h1, h2, h3, article, li, td, pre, p ~ p") is not None
    is_shell = has_script and (not text or (len(text) < _SHELL_CHARS and not has_content))
    page = replace(page, notes=replace(page.notes, needs_script=is_shell, canonical=canonical), stated_date=date)
    return page, [url for link in links if (url := normal(link, base))], rules


def _date(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            return file_date((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    return None
