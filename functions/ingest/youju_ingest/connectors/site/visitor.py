"""Requests to a site, made politely: one at a time, with pauses, and only where robots.txt allows."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urljoin

from protego import Protego
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.http.client import AGENT, MAX_REDIRECTS, Client, FetchError, HttpReply

PAUSE_SECONDS = 0.1

_LONGEST_PAUSE_SECONDS = 60
_RETRY_SECONDS = (1, 4)
_MAX_ROBOTS_BYTES = 4 * 2**20


class Visitor:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._robots: dict[str, Protego] = {}
        self._not_before = 0.0
        self._pause = PAUSE_SECONDS

    def may_fetch(self, url: str) -> bool:
        return self._rules(url).can_fetch(url, AGENT)

    def sitemaps(self, url: str) -> list[str]:
        return list(self._rules(url).sitemaps)

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Iterator[HttpReply]:
        """A server that is busy or failing is asked twice more. After that it is a FetchError."""
        for retry in (*_RETRY_SECONDS, None):
            self._client.pause(self._not_before - time.monotonic())
            try:
                with self._client.request(url, headers or {}) as reply:
                    if reply.status < 500 and reply.status not in (408, 429):
                        yield reply
                        return
            finally:
                self._not_before = time.monotonic() + self._pause
            asked = _retry_after(reply)
            if retry is None or asked > _LONGEST_PAUSE_SECONDS:
                break
            self._not_before += asked or retry
        raise FetchError(f"{url} answered {reply.status}. Try again later.")

    def read(self, url: str, limit: int, *, obeying: bool = True) -> tuple[int, bytes]:
        """The status after any redirects, and the body if that is 200."""
        for _ in range(MAX_REDIRECTS + 1):
            if obeying and not self.may_fetch(url):
                return 403, b""
            with self.get(url) as reply:
                if not (target := reply.redirect()):
                    return reply.status, reply.read(limit) if reply.status == 200 else b""
            url = target
        return reply.status, b""

    def _rules(self, url: str) -> Protego:
        """A robots.txt that is missing allows everything, and one that cannot be fetched nothing."""
        if (address := urljoin(url, "/robots.txt")) not in self._robots:
            try:
                _, content = self.read(address, _MAX_ROBOTS_BYTES, obeying=False)
            except FetchError as error:
                raise SyncError(error.message, error.cause) from None
            self._robots[address] = rules = Protego.parse(content.decode("utf-8-sig", "replace"))
            self._pause = max(self._pause, min(rules.crawl_delay(AGENT) or 0, _LONGEST_PAUSE_SECONDS))
            self._not_before = time.monotonic() + self._pause
        return self._robots[address]


def _retry_after(reply: HttpReply) -> float:
    try:
        return Retry().get_retry_after(reply.raw) or 0
    except InvalidHeader:
        return 0
