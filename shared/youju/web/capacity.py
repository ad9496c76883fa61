"""Keeps slow models from starving the routes that do not need them.

A request holds a thread while it waits on a model. So each kind of request that may wait has places of its own, every
place has a thread, and the other routes keep theirs.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import anyio.to_thread

from youju.errors import OverloadedError

WRITES = ("POST /api/knowledge/", "POST /api/v1/rag/", "POST /api/attachments")

_SPARE_THREADS = 40
_RETRY_SECONDS = 2
_KINDS = {
    "questions": ("POST /api/chat", "POST /api/verify", "POST /v1/chat/", "GET /api/v1/ai/"),
    "searches": ("POST /api/search", "POST /retrieval", "GET /api/insights"),
    "MCP calls": ("POST /mcp",),
    "writes": WRITES,
}


class Capacity:
    """Used on the event loop only, so it needs no lock."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._taken: Counter[str] = Counter()

    @contextmanager
    def place(self, method: str, path: str) -> Iterator[OverloadedError | None]:
        """Hold a place during the block, or give the error that says that none is free."""
        route = f"{method} {path}"
        kind = next((kind for kind, routes in _KINDS.items() if route.startswith(routes)), None)
        if kind is None:
            yield None
        elif self._taken[kind] >= self._places:
            yield OverloadedError(
                f"The server is already working on {self._places} {kind}. "
                "Try again in a moment, or raise YOUJU_MAX_WAITING_REQUESTS.",
                retry_after=_RETRY_SECONDS,
            )
        else:
            threads = anyio.to_thread.current_default_thread_limiter()
            threads.total_tokens = max(threads.total_tokens, _SPARE_THREADS + len(_KINDS) * self._places)
            self._taken[kind] += 1
            try:
                yield None
            finally:
                self._taken[kind] -= 1
