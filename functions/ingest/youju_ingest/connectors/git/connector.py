"""The files at the tip of a branch."""

import io
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

from dulwich.diff_tree import tree_changes
from dulwich.errors import NotGitRepository
from dulwich.object_store import DiskObjectStore, iter_tree_contents, peel_sha
from dulwich.objects import Commit, ObjectID
from dulwich.repo import Repo

from youju.db.sources.connectors import ConnectorRecord, Spec
from youju.db.sources.origins import ItemState
from youju.settings import Settings
from youju.sources import Source, Unread
from youju_ingest.connectors.base import Connector, Item, SyncError, linked
from youju_ingest.connectors.git.remote import MAX_FETCH_BYTES, GitRemote
from youju_ingest.connectors.globs import Globs
from youju_ingest.connectors.http.client import GuardedClient, OverLimitError
from youju_ingest.readers.files import File, decoded_path, file_date, source_id
from youju_ingest.readers.reading import Reading
from youju_ingest.readers.selection import Listing, Rules, select

_FILES_PER_FETCH = 200
_RECENT_COMMITS = 50
_MOST_COMMITS = 1000
_WIKI_PAGES = (".md", ".markdown", ".rst", ".adoc", ".asciidoc", ".org", ".textile", ".mediawiki", ".rdoc", ".txt")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class GitConnector(Connector):
    """`resources` ends with the sync."""

    def __init__(
        self, record: ConnectorRecord, settings: Settings, client: GuardedClient, resources: ExitStack
    ) -> None:
        self._record, self._spec = record, record.spec
        self._remote: GitRemote | None = None
        self._branch: str | None = None
        self._blobs: dict[str, ObjectID] = {}
        self._unexcluded: dict[str, ObjectID] = {}
        self._changed: list[str] = []
        self._dates: dict[str, datetime | None] = {}
        if "://" in self._spec.target:
            self._remote = GitRemote(self._spec, settings, client)
            self._store = DiskObjectStore.init(resources.enter_context(TemporaryDirectory(prefix="youju-")))
            resources.callback(self._store.close)
        else:
            try:
                self._local = resources.enter_context(Repo(self._spec.target))
            except NotGitRepository:
                raise SyncError(f"{self._spec.target} is not a git repository. Check the path.", "not_git") from None
            self._store = self._local.object_store

    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        tip = self._tip()
        self.bookmark = f"{tip.decode()} {self._branch}"
        is_settled = bool(known) and all(state.is_current(state.version) for state in known.values())
        if is_settled and self.bookmark == self._record.bookmark:
            versions = {path: state.version for path, state in known.items()}
        else:
            commit = self._fetch_history(tip, _RECENT_COMMITS if is_settled else _MOST_COMMITS)
            self._blobs = self._files(commit)
            # Links name the branch, so a renamed one changes every file.
            versions = {path: f"{blob.decode()} {self._branch}" for path, blob in self._blobs.items()}
            self._changed = [path for path in versions if not known.get(path, ItemState()).is_current(versions[path])]
            self._dates = self._last_changes(commit, set(self._changed))
        if not versions:
            raise SyncError(f"{self._spec.target} has no files to read. Check the branch and the patterns.", "no_files")
        self.total = len(versions)
        for path, version in versions.items():
            yield Item(path, version, source_id(f"{self._record.name}/{path}"))

    def open(self, item: Item) -> Iterable[Source | Unread]:
        try:
            content = self._content(item.path)
        except OverLimitError:
            return [Unread(item.file_id, "failed", f"The file is over {MAX_FETCH_BYTES // 2**20:,} MiB. Exclude it.")]
        if content.startswith(_LFS_POINTER):
            reason = "The file is kept in Git LFS, which is not fetched. Follow a checked-out folder to read it."
            return [Unread(item.file_id, "failed" if _is_document(item.path) else "skipped", reason)]
        name = f"{self._record.name}/{item.path}"
        file = File.from_stream(io.BytesIO(content), name, modified=self._dates[item.path])
        file.siblings = self._sibling
        spec = self._spec
        place = (spec.base_url, item.path) if spec.base_url else shown_at(spec, self._branch, item.path)
        return linked(Reading([file]), *place)

    def _sibling(self, name: str) -> File | None:
        """A file that a page links to, such as a picture."""
        connector, _, path = name.partition("/")
        if connector != self._record.name or not (blob := self._unexcluded.get(path)):
            return None
        if self._remote and blob not in self._store:
            self._remote.fetch_into(self._store, [blob])
        return File.from_stream(io.BytesIO(self._store.get_raw(blob)[1]), name)

    def _tip(self) -> ObjectID:
        if self._remote:
            references, default = self._remote.references()
        else:
            references = {bytes(name): sha for name, sha in self._local.get_refs().items()}
            default = {bytes(name): target for name, target in self._local.refs.get_symrefs().items()}.get(b"HEAD")
        branches = [name for name in references if name.startswith(b"refs/heads/")]
        if not branches:
            raise SyncError(
                f"{self._spec.target} has no branch. Check the address, and that it has a commit.", "no_files"
            )
        if wanted := self._spec.branch:
            names = [f"refs/{kind}/{wanted}".encode() for kind in ("heads", "tags")]
        else:
            # A bare repository's HEAD often names a branch that was never pushed.
            names = [default or b"", b"HEAD", b"refs/heads/main", b"refs/heads/master"]
            names += branches if len(branches) == 1 else []
        for name in names:
            if name in references:
                self._branch = name.split(b"/", 2)[-1].decode(errors="replace")
                return references[name]
        others = ", ".join(name.split(b"/", 2)[-1].decode(errors="replace") for name in sorted(branches)[:10])
        missing = f'branch "{wanted}"' if wanted else "default branch"
        raise SyncError(f"{self._spec.target} has no {missing}. Its branches include: {others}.", "no_branch")

    def _fetch_history(self, tip: ObjectID, depth: int) -> Commit:
        """History serves only to date the files, so little is taken where it would bring all their old contents."""
        if self._remote:
            try:
                self._remote.fetch_into(self._store, [tip], depth if self._remote.can_filter else _RECENT_COMMITS)
            except OverLimitError:
                self._remote.fetch_into(self._store, [tip], 1)
        commit = peel_sha(self._store, tip)[1]
        if not isinstance(commit, Commit):
            raise SyncError(f'"{self._branch}" is not a commit. Name a branch.', "no_branch")
        return commit

    def _files(self, commit: Commit) -> dict[str, ObjectID]:
        """Links and submodules are left out. What is committed is read even if .gitignore names it."""
        entries = iter_tree_contents(self._store, commit.tree)
        blobs = {decoded_path(entry.path): entry.sha for entry in entries if stat.S_ISREG(entry.mode)}
        globs = Globs(self._spec.include, self._spec.exclude)
        self._unexcluded = {path: blob for path, blob in blobs.items() if not globs.exclude(path)}
        tree = Listing(map(PurePosixPath, blobs), lambda _: b"")
        paths = map(str, select(tree, PurePosixPath(), Rules(in_code=True)))
        return {path: blobs[path] for path in paths if path in blobs and globs.admit(path)}

    def _last_changes(self, commit: Commit, undated: set[str]) -> dict[str, datetime | None]:
        """When each file last changed on the branch. One older than the history at hand gets its oldest date."""
        dates: dict[str, datetime | None] = {}
        for _ in range(_MOST_COMMITS):
            parent = self._store[commit.parents[0]] if commit.parents and commit.parents[0] in self._store else None
            if not undated or not isinstance(parent, Commit):
                break
            changes = tree_changes(self._store, parent.tree, commit.tree)
            changed = undated & {decoded_path(change.new.path) for change in changes if change.new}
            dates |= dict.fromkeys(changed, file_date(commit.commit_time))
            undated -= changed
            commit = parent
        return dates | dict.fromkeys(undated, file_date(commit.commit_time))

    def _content(self, path: str) -> bytes:
        """Fetches the next changed files along with this one."""
        blob = self._blobs[path]
        if self._remote and blob not in self._store:
            start = self._changed.index(path)
            with suppress(OverLimitError):
                self._fetch_files(self._remote, self._changed[start : start + _FILES_PER_FETCH])
            self._fetch_files(self._remote, [path])
        return self._store.get_raw(blob)[1]

    def _fetch_files(self, remote: GitRemote, paths: Sequence[str]) -> None:
        if missing := {self._blobs[path] for path in paths if self._blobs[path] not in self._store}:
            remote.fetch_into(self._store, list(missing))


def shown_at(spec: Spec, branch: str | None, path: str) -> tuple[str | None, str]:
    """Where GitHub, GitLab and Gitee show a file: an address, and a path under it. A host is known by its name."""
    labels = set((urlsplit(spec.target).hostname or "").split("."))
    if labels.isdisjoint({"github", "gitlab", "jihulab", "gitee"}):
        return None, path
    project = spec.target.rstrip("/").removesuffix(".git")
    views = "" if labels & {"github", "gitee"} else "/-"
    if not project.endswith(".wiki"):
        return f"{project}{views}/blob/{quote(branch or 'HEAD')}", path
    if (file := PurePosixPath(path)).suffix.lower() in _WIKI_PAGES:
        # GitHub's wikis have no folders.
        path = file.stem if "github" in labels else str(file.with_suffix(""))
    return f"{project.removesuffix('.wiki')}{views}/{'wiki' if 'github' in labels else 'wikis'}", path


def _is_document(path: str) -> bool:
    """A missing picture or model is no loss, but a missing manual should be seen."""
    return PurePosixPath(path).suffix.lower() in (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".xls", ".xlsx", ".csv")
