"""Git's protocol, by dulwich, over the guarded client. Nothing is checked out, and nothing is kept between syncs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import urllib3
from dulwich.client import AbstractHttpGitClient
from dulwich.errors import ChecksumMismatch, GitProtocolError
from dulwich.object_store import DiskObjectStore, ObjectStoreGraphWalker
from dulwich.objects import ObjectID

from youju.db.sources.connectors import Spec
from youju.encryption import decrypt
from youju.http_client import HttpResponse
from youju.settings import Settings
from youju_ingest.connectors.base import SyncError
from youju_ingest.connectors.http.client import (
    MAX_REDIRECTS,
    PLAIN_HTTP,
    FetchError,
    GuardedClient,
    may_carry_token,
    origin,
    parsed,
    redirect_of,
)

MAX_FETCH_BYTES = 2**30

_NO_ACCESS = "Check the address. A private repository needs a token that may read it."


@dataclass(frozen=True, slots=True)
class _Response:
    """What dulwich asks of a response."""

    status: int
    content_type: str
    redirect_location: str
    body: IO[bytes]

    def close(self) -> None:
        self.body.close()


def _downloaded(reply: HttpResponse) -> IO[bytes]:
    copy = SpooledTemporaryFile(2**24)  # noqa: SIM115 (returned)
    try:
        for chunk in reply.chunks(MAX_FETCH_BYTES):
            copy.write(chunk)
    except BaseException:
        copy.close()
        raise
    copy.seek(0)
    return copy


class GitRemote(AbstractHttpGitClient):
    """`can_filter`, known after the first call, tells whether the server can send history without file contents."""

    def __init__(self, spec: Spec, settings: Settings, client: GuardedClient) -> None:
        super().__init__(spec.target, quiet=True)
        self._spec, self._settings, self._client = spec, settings, client
        self._login: dict[str, str] = {}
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
        for _ in range(MAX_REDIRECTS + 2):
            is_own = origin(url) == origin(self._spec.target)
            # Hosts choose between their web pages and the protocol by the agent's name.
            sent = {"User-Agent": "git/2 (Youju)", **(headers or {}), **(self._login if is_own else {})}
            with self._client.request(url, sent, body) as reply:
                if target := redirect_of(reply):
                    url = target
                    continue
                if reply.status == 401 and is_own and self._spec.token and not self._login:
                    self._login = self._credentials(self._spec.token)
                    continue
                if raise_for_status and reply.status != 200:
                    answered = f"{self._spec.target} answered {reply.status}."
                    if reply.status not in (401, 403, 404):
                        raise FetchError(f"{answered} Try again later.")
                    is_refused = is_own and (reply.status == 401 or self._login)
                    raise SyncError(f"{answered} {_NO_ACCESS}", "token_needed" if is_refused else "not_git")
                content = _downloaded(reply)
                moved = "" if url == asked else url
                return _Response(reply.status, reply.headers.get("Content-Type", ""), moved, content), content.read
        raise SyncError(f"{self._spec.target} redirects more than {MAX_REDIRECTS} times. Check the address.")

    def _credentials(self, stored: str) -> dict[str, str]:
        """For the server that the token was given for, once it has asked."""
        if not may_carry_token(self._spec.target, self._settings.sync_allowed_hosts):
            raise SyncError(PLAIN_HTTP, "token_over_http")
        if (token := decrypt(self._settings, stored)) is None:
            raise SyncError(
                "The repository's token was stored under another secret key. Give the token again, or restore the key.",
                "token_lost",
            )
        target = parsed(self._spec.target)
        # Gitee checks the name, which for a personal repository is its owner's. GitHub and GitLab take any.
        usual = (target.path or "/").split("/")[1] if target.host == "gitee.com" else "oauth2"
        pair = f"{self._spec.username or usual}:{token}"
        return urllib3.make_headers(basic_auth=pair, basic_auth_encoding="utf-8")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The server's own words are left out, since they could repeat the token."""
        try:
            yield
        except (GitProtocolError, ChecksumMismatch, ValueError, AssertionError) as error:
            raise SyncError(
                f"{self._spec.target} did not answer as a git repository does ({type(error).__name__}). {_NO_ACCESS}",
                "not_git",
            ) from None
