"""`youju connectors`, `youju sync`, and what `youju ingest` says of files that are not there."""

import shlex
import shutil
import signal

import pytest

from tests.support.files import write_tree
from tests.support.hosts import Repository
from tests.support.service import eventually
from youju.db.catalog import Catalog
from youju_cli.loading import progress, syncing
from youju_ingest.connectors.service import ConnectorService
from youju_ingest.readers import ocr

FILES = {"hr/leave.md": "Everyone has 20 days.", "pay.md": "Pay comes monthly."}


@pytest.fixture
def docs(tmp_path):
    write_tree(tmp_path / "my docs", FILES)
    return tmp_path / "my docs"


def ids(youju):
    return [source["id"] for source in youju("knowledge", "list", "kb", "--json").json["sources"]]


def advised(run):
    return shlex.split(run.out.rpartition("run: youju ")[2])


def test_a_folder_is_added_synced_listed_and_removed(youju, docs):
    assert "2 added" in youju("connectors", "add", docs, "-k", "kb", "--name", "d", "--every", "1h").succeeded().out
    (docs / "pay.md").unlink()
    [synced] = youju("sync", "--json").succeeded().json["connectors"]
    assert (synced["status"], synced["deleted"], ids(youju)) == ("ok", 1, ["d/hr/leave.md"])
    shutil.rmtree(docs)
    youju("sync", "-k", "kb").failed_with("Nothing was deleted")
    assert "failed: " in youju("connectors", "list").succeeded().out
    youju("connectors", "remove", "other", "-k", "kb").failed_with("no connector")
    assert "deleted 1 source" in youju("connectors", "remove", "d", "-k", "kb").succeeded().out


def test_the_token_comes_from_the_environment_once(youju, tmp_path, monkeypatch):
    monkeypatch.setenv("YOUJU_SYNC_ALLOWED_HOSTS", "127.0.0.1")
    with Repository(tmp_path / "repository").serving() as repository:
        repository.commit(FILES)
        repository.login = "oauth2:s3cret"
        runs = [youju("connectors", "add", repository.url, "-k", "kb", "--json", YOUJU_GIT_TOKEN="s3cret")]
        runs += [youju("sync", "--full"), youju("connectors", "list", "--json")]
    assert not any("s3cret" in run.succeeded().out + run.err for run in runs)
    assert ids(youju) == ["handbook/hr/leave.md", "handbook/pay.md"]


def test_the_variable_goes_only_where_it_is_needed_and_belongs(youju, tmp_path, monkeypatch):
    monkeypatch.setenv("YOUJU_SYNC_ALLOWED_HOSTS", "127.0.0.1,localhost")

    def add(url, token):
        return youju("connectors", "add", url, "-k", "kb", "--json", YOUJU_GIT_TOKEN=token)

    with Repository(tmp_path / "a").serving() as own, Repository(tmp_path / "b").serving() as other:
        own.commit(FILES)
        assert not add(own.url, "s3cret").succeeded().json["has_token"]
        own.login = other.login = "oauth2:s3cret"
        assert add(own.url, "s3cret").succeeded().json["has_token"]
        assert "not stored" in add(own.url, "a typo").succeeded().err
        assert "was not sent to localhost" in add(other.url.replace("127.0.0.1", "localhost"), "s3cret").err
        assert other.logins_seen == {""}


def test_a_held_sync_and_a_deleted_source_name_commands_that_work(youju, docs):
    write_tree(docs, {f"hr/{number}.md": f"Rule {number}." for number in range(5)})
    youju("connectors", "add", docs, "-k", "kb").succeeded()
    shutil.rmtree(docs / "hr")
    run = youju("sync")
    assert (run.code, len(ids(youju))) == (1, 7) and "6 of its 7" in run.err
    assert "6 deleted" in youju(*shlex.split(run.err.rpartition("run: youju ")[2])).succeeded().out
    youju("knowledge", "delete", "kb", "--source", "my docs/pay.md").succeeded()
    assert "  my docs/pay.md" in youju("connectors", "list").out
    assert "1 added" in youju("connectors", "restore", "my docs", "-k", "kb").succeeded().out


def test_a_path_that_does_not_exist_leaves_nothing_behind(youju, docs):
    youju("connectors", "add", docs / "none", "-k", "kb").failed_with("no folder")
    run = youju("ingest", docs / "none\nFailed other.md", "-k", "kb")
    assert run.code == 1 and [line[:6] for line in run.out.splitlines()] == ["Failed", "kb: 0 "]
    assert youju("knowledge", "list", "--json").json["knowledge"] == []
    assert youju("ingest", docs, docs / "none.md", "-k", "kb", "--json").json["failed"] == 1
    assert len(ids(youju)) == 2


def test_ingest_names_files_that_have_gone_and_a_command_that_works(youju, docs):
    write_tree(docs, {"notes.jsonl": '{"id": "a/b", "text": "Alpha."}'})
    assert "gone" not in youju("ingest", docs, "-k", "kb").out
    shutil.rmtree(docs / "hr")
    write_tree(docs, {"people/leave.md": "Everyone has 25 days."})
    assert "gone" not in youju("ingest", docs / "pay.md", "-k", "kb").out
    run = youju("ingest", docs, "-k", "kb").succeeded()
    assert "1 source from files that have gone" in run.out and len(ids(youju)) == 4
    assert youju(*advised(run), "--json").json["embedded"] == 0
    assert ids(youju) == ["my docs/notes.jsonl#a/b", "my docs/pay.md", "my docs/people/leave.md"]
    assert "has it twice" in youju("ingest", docs, "-k", "kb").out


def test_ingest_notices_that_its_folder_had_another_name(youju, docs):
    youju("ingest", docs, "-k", "kb")
    run = youju("ingest", docs.rename(docs.with_name("my docs 2")), "-k", "kb")
    youju(*advised(run), "--yes").succeeded()
    assert ["my docs 2" in name for name in ids(youju)] == [True, True]


def test_watching_follows_edits_and_a_folder_that_is_made_again(youju, docs, make_runtime, model_server, monkeypatch):
    monkeypatch.setattr(syncing, "_TICK_MILLISECONDS", 50)
    youju("connectors", "add", docs, "-k", "kb")
    runtime = make_runtime(**model_server.settings_for("embedding"))
    syncs = syncing.watch(runtime, None)
    assert next(syncs).unchanged == 2
    write_tree(docs, {"new/a.md": "New."})
    assert next(syncs).added == 1
    docs.rename(docs.with_name("away"))
    assert next(syncs).status == "failed"
    write_tree(docs, {"pay.md": FILES["pay.md"]})
    assert next(syncs).deleted == 2
    syncs.close()
    assert [base.sources for base in Catalog(runtime.database).knowledge()] == [1]


def test_serve_keeps_the_interval(installed, youju, docs, runtime, database_url):
    youju("connectors", "add", docs, "-k", "kb", "--every", "1s")
    (docs / "pay.md").unlink()
    with installed.using(YOUJU_DATABASE_URL=database_url).serving() as (process, _):
        eventually(lambda: Catalog(runtime.database).knowledge()[0].sources == 1)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert not ConnectorService(runtime).all()[0].is_leased


def test_a_long_scan_gives_its_estimate_once_where_there_is_no_bar(capsys):
    with progress.reading_bar("Reading"):
        for done, left in ((0, None), (1, 600), (2, 500), (40, 0)):
            ocr.listener.get()(ocr.Progress("docs/manual.pdf", done, 40, left))
    assert capsys.readouterr().err == "OCR manual.pdf: page 2 of 40, about 10 min left\n"
