"""Requests to a site, made politely: one at a time, with pauses, and only where robots.txt allows."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from urllib.parse import urljoin

from protego import Protego

from youju.deadline import Deadline
from youju.http_client import Backoff, HttpResponse
from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.http.client import AGENT, MAX_REDIRECTS, FetchError, GuardedClient, redirect_of

PAUSE_SECONDS = 0.1

_LONGEST_PAUSE_SECONDS = 60
_BACKOFF = Backoff(attempts=3, first_seconds=2, longest_seconds=_LONGEST_PAUSE_SECONDS)
_MAX_ROBOTS_BYTES = 4 * 2**20


class SiteFetcher:
    def __init__(self, client: GuardedClient) -> None:
        self._client = client
        self._robots: dict[str, Protego] = {}
        self._not_before = 0.0
        self._pause = PAUSE_SECONDS

    def may_fetch(self, url: str) -> bool:
        return self._rules(url).can_fetch(url, AGENT)

    def sitemaps(self, url: str) -> list[str]:
        return list(self._rules(url).sitemaps)

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Iterator[HttpResponse]:
        """A server that is busy or failing is asked twice more. After that it is a FetchError."""
        for attempt in count(1):
            Deadline.current().sleep(max(0.0, self._not_before - time.monotonic()))
            try:
                with self._client.request(url, headers or {}) as reply:
                    if reply.status < 500 and reply.status not in (408, 429):
                        yield reply
                        return
            finally:
                self._not_before = time.monotonic() + self._pause
            if not _BACKOFF.wait(attempt, reply.retry_after, Deadline.current()):
                raise FetchError(f"{url} answered {reply.status}. Try again later.")

    def read(self, url: str, limit: int, *, obeying: bool = True) -> tuple[int, bytes]:
        """The status after any redirects, and the body if that is 200."""
        for _ in range(MAX_REDIRECTS + 1):
            if obeying and not self.may_fetch(url):
                return 403, b""
            with self.get(url) as reply:
                if not (target := redirect_of(reply)):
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
