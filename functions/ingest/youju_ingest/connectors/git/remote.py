"""Git's protocol, by dulwich, over the guarded client. Nothing is checked out, and nothing is kept between syncs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import urllib3
from dulwich.client import AbstractHttpGitClient
from dulwich.errors import ChecksumMismatch, GitProtocolError
from dulwich.object_store import DiskObjectStore, ObjectStoreGraphWalker
from dulwich.objects import ObjectID

from youju.db.sources.connectors import Spec
from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.http.client import MAX_REDIRECTS, Client, origin, parsed

MAX_FETCH_BYTES = 2**30

_NO_ACCESS = "Check the address. A private repository needs a token that may read it: add the connector again with one."


@dataclass(frozen=True, slots=True)
class _Response:
    """What dulwich asks of a response."""

    status: int
    content_type: str
    redirect_location: str
    body: IO[bytes]

    def close(self) -> None:
        self.body.close()


class Remote(AbstractHttpGitClient):
    """`can_filter`, known after the first call, tells whether the server can send history without file contents."""

    def __init__(self, spec: Spec, client: Client) -> None:
        super().__init__(spec.target, quiet=True)
        self._spec = spec
        self._client = client
        self.can_filter = False

    def references(self) -> tuple[dict[bytes, ObjectID], bytes | None]:
        """The branches and tags, and the default branch's full name if the server tells it."""
        with self._explained():
            listing = self.get_refs("", ref_prefix=[b"HEAD", b"refs/heads/", b"refs/tags/"])
        names: dict[bytes, bytes] = {bytes(name): target for name, target in listing.symrefs.items()}
        return {name: sha for name, sha in listing.refs.items() if sha}, names.get(b"HEAD")

    def fetch_into(self, store: DiskObjectStore, wanted: Sequence[ObjectID], depth: int | None = None) -> None:
        """With `depth`, that much history of a commit, and where the server can, no file contents."""
        pack, commit, abort = store.add_pack()
        try:
            with self._explained():
                self.fetch_pack(
                    "",
                    lambda refs, depth=None: list(wanted),
                    ObjectStoreGraphWalker([], lambda _: []),
                    pack.write,
                    depth=depth,
                    ref_prefix=[b"HEAD"],
                    filter_spec=b"blob:none" if depth and self.can_filter else None,
                )
        except BaseException:
            abort()
            raise
        with self._explained():
            commit()

    def _discover_references(self, *arguments: Any, **options: Any) -> Any:
        found = super()._discover_references(*arguments, **options)
        self.can_filter = any(name.startswith(b"fetch=") and b"filter" in name for name in found[1])
        return found

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        asked, body = url, data if data is None or isinstance(data, bytes) else b"".join(data)
        for _ in range(MAX_REDIRECTS + 1):
            # Hosts choose between their web pages and the protocol by the agent's name.
            sent = {"User-Agent": "git/2 (Youju)", **(headers or {}), **self._login(url)}
            with self._client.request(url, sent, body) as reply:
                if target := reply.redirect():
                    url = target
                    continue
                if raise_for_status and reply.status != 200:
                    advice = _NO_ACCESS if reply.status in (401, 403, 404) else "Try again later."
                    raise SyncError(f"{self._spec.target} answered {reply.status}. {advice}")
                content = reply.download(MAX_FETCH_BYTES)
                moved = "" if url == asked else url
                return _Response(reply.status, reply.header("Content-Type"), moved, content), content.read
        raise SyncError(f"{self._spec.target} redirects more than {MAX_REDIRECTS} times. Check the address.")

    def _login(self, url: str) -> dict[str, str]:
        """The token goes only to the server that it was given for."""
        if not self._spec.token or origin(url) != origin(self._spec.target):
            return {}
        target = parsed(self._spec.target)
        # Gitee checks the name, which for a personal repository is its owner's. GitHub and GitLab take any.
        usual = (target.path or "/").split("/")[1] if target.host == "gitee.com" else "oauth2"
        pair = f"{self._spec.username or usual}:{self._spec.token}"
        return urllib3.make_headers(basic_auth=pair, basic_auth_encoding="utf-8")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The server's own words are left out, since they could repeat the token."""
        try:
            yield
        except (GitProtocolError, ChecksumMismatch, ValueError, AssertionError) as error:
            raise SyncError(
                f"{self._spec.target} did not answer as a git repository does ({type(error).__name__}). {_NO_ACCESS}"
            ) from None
