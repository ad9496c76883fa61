"""A real repository, served by git itself."""

import random
from datetime import UTC, datetime
from pathlib import Path
from wsgiref.simple_server import make_server

import pytest
from dulwich.repo import Repo
from dulwich.server import DictBackend
from dulwich.web import make_wsgi_chain

from tests.support.files import pdf_files
from tests.support.hosts import Repository, running
from youju.db.sources.connectors import Spec
from youju.errors import InvalidRequestError
from youju.sources import Document
from youju_ingest.connectors.base import linked
from youju_ingest.connectors.git import remote
from youju_ingest.connectors.git.connector import shown_at
from youju_ingest.connectors.http.client import may_carry_token
from youju_ingest.connectors.targets import ConnectorChange
from youju_ingest.indexing.redaction import MARK

TOKEN = "glpat-" + "a1B2c3D4e5F6" * 2
FILES = {
    "README.md": "# Handbook\n\nWelcome.",
    "hr/请假.md": "# 请假\n\n每年 20 天。",
    "hr/pay.md": "# Pay\n\nMonthly.",
}


def noise(size, seed=0):
    return b"\0" + random.Random(seed).randbytes(size)


@pytest.mark.parametrize("server", ["filtering", "plain", "version 0", "local"])
def test_the_base_follows_a_branch_with_each_files_own_date(base, repository, server):
    repository.git("config", "uploadpack.allowFilter", str(server == "filtering"))
    repository.speaks_version_2 = server != "version 0"
    repository.commit(FILES, "2024-01-01T00:00:00Z")
    repository.commit({"hr/pay.md": "# Pay\n\nWeekly."}, "2024-02-01T00:00:00Z")
    repository.commit({}, "2024-03-01T00:00:00Z")
    info = base.follow(f"git+{repository.root.as_uri()}" if server == "local" else repository.url, name="hb")
    assert (info.status, info.type, info.added) == ("ok", "git", 3), info.error
    assert [base.source(name).info.created_at.month for name in base.ids] == [1, 2, 1]

    repository.git("mv", "hr", "people")
    repository.commit({"README.md": "# Handbook\n\nHello."}, "2024-04-01T00:00:00Z")
    info = base.sync()
    assert (info.added, info.updated, info.deleted, info.embedded) == (2, 1, 2, 1)
    assert base.ids == ["hb/README.md", "hb/people/pay.md", "hb/people/请假.md"]
    assert base.source("hb/README.md").info.created_at == datetime(2024, 4, 1, tzinfo=UTC)


def test_only_changed_and_included_files_are_fetched(base, repository):
    repository.commit(FILES | {"tool.bin": noise(100_000), "video/a.bin": noise(300_000, 1)})
    assert base.follow(repository.url, exclude=["video"]).name == "handbook"
    assert 100_000 < repository.bytes_sent < 200_000
    for change in ({}, {"README.md": "Changed."}):
        repository.bytes_sent = 0
        if change:
            repository.commit(change)
        assert base.sync().updated == len(change)
        assert repository.bytes_sent < (5000 if change else 1000)


def test_a_branch_a_tag_and_rewritten_history(base, repository):
    repository.commit(FILES)
    repository.git("tag", "--annotate", "v1", "--message=First")
    repository.git("switch", "--create", "release/2")
    repository.commit({"new.md": "New."})
    repository.git("switch", "main")
    assert base.follow(repository.url, branch="v1").added == 3
    assert base.follow(repository.url, branch="release/2").added == 4
    repository.git("branch", "--force", "release/2", "main")
    assert base.sync().deleted == 1
    repository.git("branch", "--delete", "release/2")
    assert 'no branch "release/2"' in base.sync().error
    assert len(base.ids) == 6


def test_a_repository_that_is_down_or_emptied_deletes_nothing(base, repository):
    repository.commit(FILES)
    base.follow(repository.url)
    repository.git("rm", "-r", ".")
    repository.commit()
    assert "no files" in base.sync().error
    (repository.root / ".git").rename(repository.root / "away")
    assert "404" in base.sync().error
    assert len(base.ids) == 3


@pytest.mark.parametrize("in_address", [False, True])
def test_the_token_is_used_and_never_shown(base, repository, log_lines, in_address):
    repository.commit(FILES)
    repository.login = f"oauth2:{TOKEN}"
    assert "needs a token" in base.follow(repository.url).error
    failed = base.follow(repository.url, token=f"{TOKEN}-expired")
    options = {} if in_address else {"token": TOKEN}
    info = base.follow(repository.url.replace("//", f"//{TOKEN}@") if in_address else repository.url, **options)
    assert (info.status, info.target, info.has_token) == ("ok", repository.url, True)
    assert TOKEN not in f"{failed} {info} {base.record} {log_lines()}"
    assert base.follow(repository.url, every="1h").status == "ok"


def test_the_token_waits_for_a_401_and_is_stored_encrypted(base, repository, make_runtime):
    repository.commit(FILES)
    assert (base.follow(repository.url, token=TOKEN).added, repository.logins_seen) == (3, {""})
    with base.runtime.database.connection() as connection:
        assert TOKEN not in str(connection.execute("SELECT * FROM connectors").fetchall())
    repository.login = f"oauth2:{TOKEN}"
    assert base.sync().status == "ok"
    base.runtime = make_runtime(sync_allowed_hosts="127.0.0.1", secret_key="another machine's")
    assert (base.sync().error_code, len(base.ids)) == ("token_lost", 3)


def test_a_token_goes_only_over_https_or_to_an_allowed_host(base):
    assert may_carry_token("https://code.example/a.git", ()) and may_carry_token("http://git.corp/a.git", ["git.corp"])
    assert not may_carry_token("http://code.example/a.git", ["git.corp"])
    with pytest.raises(InvalidRequestError, match="plain HTTP"):
        base.add("http://localhost:1/a.git", token=TOKEN)


def test_a_connector_keeps_its_branch_when_added_again_and_its_token_only_on_its_host(base, repository):
    base.add(repository.url, branch="v1", token=TOKEN).add(repository.url, every="1h")
    assert (len(base.service.all()), base.info.branch, base.info.has_token) == (1, "v1", True)
    assert base.service.change(base.record, ConnectorChange(target=f"{repository.url[:-4]}-2")).spec.token
    assert not base.service.change(base.record, ConnectorChange(target="http://127.0.0.1:1/a.git")).spec.token


def test_a_redirect_gets_no_token_and_passes_the_guard(base, repository, tmp_path):
    with Repository(tmp_path / "moved").serving() as moved:
        moved.commit(FILES)
        repository.redirect = moved.url.replace("127.0.0.1", "localhost")
        assert "YOUJU_SYNC_ALLOWED_HOSTS" in base.follow(repository.url, token=TOKEN).error
        assert not moved.logins_seen
        repository.redirect = moved.url
        assert base.sync().added == 3
        assert moved.logins_seen == {""}


def test_credentials_links_and_pointers_stay_out(base, repository):
    (repository.root / "link.md").symlink_to("README.md")
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    repository.commit({"README.md": f"Deploy with {TOKEN}.", ".env": "A=1", "manual.pdf": pointer, "a.psd": pointer})
    info = base.follow(repository.url, base_url="https://code.example/handbook/src/main")
    assert (base.ids, info.redactions) == (["handbook/README.md", "handbook/manual.pdf"], 1)
    readme = base.source("handbook/README.md")
    assert (readme.text, readme.info.url) == (
        f"Deploy with {MARK}.",
        "https://code.example/handbook/src/main/README.md",
    )
    assert "Git LFS" in base.source("handbook/manual.pdf").info.error


@pytest.mark.parametrize("kind", ["git", "folder"])
def test_a_pages_picture_is_read_unless_it_is_excluded(base, repository, kind):
    picture = Path(pdf_files.__file__).with_name("notice.png").read_bytes()
    repository.commit({"a.md": "See ![](img/a.png)", "img/a.png": picture})
    target = repository.url if kind == "git" else repository.root
    base.follow(target, name="r", include=["*.md"])
    assert pdf_files.NOTICE[1] in base.source("r/a.md").text
    base.follow(target, exclude=["img"])
    assert pdf_files.NOTICE[1] not in base.source("r/a.md").text


def test_a_file_over_the_limit_fails_alone(base, repository, monkeypatch):
    monkeypatch.setattr(remote, "MAX_FETCH_BYTES", 50_000)
    repository.commit(FILES | {"big.pdf": noise(100_000)})
    info = base.follow(repository.url)
    assert (info.status, info.added, info.failed) == ("ok", 3, 1)


def test_a_repository_on_a_plain_file_server_is_read_and_a_web_page_is_not(base, repository, site):
    repository.commit(FILES)
    repository.git("clone", "--bare", ".", str(site.root / "static.git"))
    repository.git("-C", str(site.root / "static.git"), "update-server-info")
    assert base.follow(f"{site.url}/static.git").added == 3, base.info.error
    site.write({"page.git/info/refs": "<html>Sign in</html>"})
    assert "did not answer as a git repository" in base.follow(f"{site.url}/page.git").error


def test_a_server_other_than_gits_own_is_read(base, repository):
    repository.commit(FILES)
    repository.commit({"new.md": "New."})
    with Repo(repository.root) as served:
        server = make_server("127.0.0.1", 0, make_wsgi_chain(DictBackend({"/a.git": served})))
        with running(server) as url:
            assert base.follow(f"{url}/a.git").added == 4, base.info.error


@pytest.mark.parametrize(
    ("target", "address"),
    [
        ("https://github.com/a/b.git", "https://github.com/a/b/blob/release/2/hr/Pay.md"),
        ("https://gitee.com/a/b", "https://gitee.com/a/b/blob/release/2/hr/Pay.md"),
        ("https://gitlab.example.com/a/b/c.git", "https://gitlab.example.com/a/b/c/-/blob/release/2/hr/Pay.md"),
        ("https://github.com/a/b.wiki.git", "https://github.com/a/b/wiki/Pay"),
        ("https://gitlab.com/a/b.wiki.git", "https://gitlab.com/a/b/-/wikis/hr/Pay"),
        ("https://code.example.com/github/b.git", None),
    ],
)
def test_links_follow_the_host(target, address):
    [document] = linked([Document("a", "Text.")], *shown_at(Spec("git", target), "release/2", "hr/Pay.md"))
    assert document.url == address
