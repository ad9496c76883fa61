"""Uploads: namesakes, cancelling, and a connector's path. Then files that move within an ingested folder."""

import gzip
import hashlib
import io
import json
import socket
import threading
import zipfile
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.service import client_for, eventually
from youju.db.catalog import Catalog
from youju.db.sources import store
from youju.deadline import Deadline
from youju.errors import ProviderUnavailableError
from youju_ingest.connectors.service import ConnectorService
from youju_ingest.connectors.sync.runner import Runner
from youju_ingest.connectors.targets import NewConnector, spec_of


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.md", text)
    return content.getvalue()


def upload(client, name, content, **fields):
    return client.post("/api/knowledge/kb/files", files={"file": (name, content)}, data=fields).json()["sources"]


def placed(client, *names):
    return client.post("/api/knowledge/kb/placements", json={"names": names}).json()["files"]


def texts(runtime):
    catalog = Catalog(runtime.database)
    return {each.id: catalog.source("kb", each.id).text for each in catalog.sources("kb", limit=1000)[0]}


@pytest.mark.parametrize(
    ("name", "content", "free"),
    [
        ("README.md", b"# Alpha", "README (2).md"),
        ("docs/manual.txt", b"Alpha", "docs/manual (2).txt"),
        ("v1.2/LICENSE", b"Alpha", "v1.2/LICENSE (2)"),
        ("docs.zip", zipped(a="Alpha", b="Beta"), "docs (2).zip"),
        ("faq.json", json.dumps([{"id": 1, "text": "Alpha"}, {"id": 2, "text": "Beta"}]).encode(), "faq (2).json"),
        ("notes.md.gz", gzip.compress(b"Alpha", mtime=0), "notes (2).md.gz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_taken_name_is_told_with_its_content_and_a_free_one(client, name, content, free):
    assert placed(client, name) == [{"name": name, "connector": None, "namesakes": [], "free": name}]
    upload(client, name, content)
    [placement] = placed(client, name)
    assert placement["namesakes"] == [{"name": name, "sha256": hashlib.sha256(content).hexdigest()}]
    assert placement["free"] == free
    assert {each["status"] for each in upload(client, free, content)} == {"added"}


def test_files_that_come_together_get_different_names_and_a_failure_takes_none(client):
    upload(client, "a.md", "Alpha")
    upload(client, "docs/b.md", "Beta")
    upload(client, "c.pdf", "%PDF-1.7")
    frees = [each["free"] for each in placed(client, "a.md", "a (2).md", "a.md", "docs", "c.pdf", "c.pdf")]
    assert frees == ["a (3).md", "a (2).md", "a (4).md", "docs", "c.pdf", "c (2).pdf"]


def test_in_a_bucket_an_export_takes_its_name_although_its_chats_have_their_own(aws, make_runtime):
    from youju.sources import Conversation, Message
    from youju_ingest.service import IngestService

    runtime = make_runtime(bucket=aws.bucket)
    chat = Conversation("c1", (Message("m0", "user", "Hello"),))
    list(IngestService(runtime).write("kb", [chat], origin=f"s3://{aws.bucket}/knowledge/kb/conversations.json"))
    assert placed(client_for(runtime), "conversations.json")[0]["free"] == "conversations (2).json"


def test_a_file_that_waits_in_the_bucket_is_overwritten_only_on_request(aws, make_runtime):
    client = client_for(make_runtime(bucket=aws.bucket))
    aws.put("knowledge/kb/a.md", "Alpha")
    requests = [{"filename": name, "overtake": False} for name in ("a.md", "b.md")] + [{"filename": "a.md"}]
    assert [client.post("/api/knowledge/kb/uploads", json=each).status_code for each in requests] == [409, 200, 200]


def test_a_zip_that_replaces_another_takes_its_members_along_unless_it_fails(client, runtime):
    upload(client, "docs.zip", zipped(a="Alpha", b="Beta"))
    upload(client, "docs.zip2", "Another")
    upload(client, "docs.zip", zipped(a="Alpha 2"))
    upload(client, "docs.zip", zipped(a="Alpha 2")[:40], prune="true")
    assert texts(runtime)["docs.zip/b.md"] == "Beta"
    upload(client, "docs.zip", zipped(a="Alpha 3"), prune="true")
    assert texts(runtime) == {"docs.zip/a.md": "Alpha 3", "docs.zip2": "Another"}


@pytest.mark.parametrize("moment", ["embedding", "writing"])
def test_a_cancelled_upload_stores_and_replaces_nothing(client, runtime, serve, monkeypatch, log_lines, moment):
    upload(client, "docs.zip", zipped(a0="The old text."))
    reached = threading.Event()
    owner, name = (type(runtime.embedder), "embed_passages") if moment == "embedding" else (store, "link")
    real = getattr(owner, name)

    def held(*arguments):
        if moment == "writing" or "Last" in str(arguments[1]):
            with Deadline.current().on_cancel((cancelled := threading.Event()).set):
                reached.set()
                assert cancelled.wait(30)
        return real(*arguments)

    monkeypatch.setattr(owner, name, held)
    members = {f"a{number}": f"Part {number}. " * 2000 for number in range(5)} | {"z": "Last"}
    address = urlsplit(serve(runtime))
    request = httpx.Request("POST", address.geturl(), files={"file": ("docs.zip", zipped(**members))})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(f"POST /api/knowledge/kb/files HTTP/1.1\r\n{head}\r\n".encode() + request.read())
        assert reached.wait(60)

    eventually(lambda: any(line.get("status") == 499 for line in log_lines()))
    assert texts(runtime) == {"docs.zip/a0.md": "The old text."}
    assert client.get("/api/knowledge/kb/originals").json()["files"] == 1


def test_an_outage_keeps_what_an_upload_had_embedded(client, runtime, monkeypatch):
    real = type(runtime.embedder).embed_passages

    def failing(embedder, passages):
        if "Last" in str(passages):
            raise ProviderUnavailableError("The embedder is away.")
        return real(embedder, passages)

    monkeypatch.setattr(type(runtime.embedder), "embed_passages", failing)
    content = zipped(a="First part. " * 4000, z="Last")
    assert client.post("/api/knowledge/kb/files", files={"file": ("docs.zip", content)}).status_code == 503
    assert list(texts(runtime)) == ["docs.zip/a.md"]


def test_an_upload_in_a_connectors_path_is_kept_apart(client, runtime, tmp_path, aws, make_runtime):
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.md").write_text("Synced")
    record = ConnectorService(runtime).add("kb", spec_of(NewConnector(target=str(folder)), local=True))
    Runner(runtime).run(record.id, only_if_wanted=False)

    [outcome] = upload(client, "docs/a.md", "Uploaded")
    assert 'the connector "docs"' in outcome["warning"]
    (folder / "a.md").write_text("Synced again")
    Runner(runtime).run(record.id, only_if_wanted=False)

    assert texts(runtime) == {"docs/a.md": "Synced again", "docs (uploaded)/a.md": "Uploaded"}
    assert [(each["connector"], each["free"]) for each in placed(client, "docs/b.md")] == [
        ("docs", "docs (uploaded)/b.md")
    ]
    signing = client_for(make_runtime(bucket=aws.bucket))
    assert "docs (uploaded)/a.md" in signing.post("/api/knowledge/kb/uploads", json={"filename": "docs/a.md"}).text


def test_a_failure_has_its_code_in_the_outcome_and_in_the_list(client):
    assert upload(client, "a.pdf", "%PDF-1.7")[0]["code"] == "damaged"
    assert client.get("/api/knowledge/kb/sources").json()["sources"][0]["code"] == "damaged"
    upload(client, "a.pdf", "It was text all along.")
    assert client.get("/api/knowledge/kb/sources").json()["sources"][0]["code"] is None


@pytest.mark.parametrize("way", ["local", "--url", "stored without its file"])
def test_a_file_that_moved_within_an_ingested_folder_is_one_source(youju, runtime, serve, tmp_path, way):
    (folder := tmp_path / "docs" / "new").mkdir(parents=True)
    files = {"a.md": b"Alpha", "copy.md": b"Alpha", "gone.md": b"Gone", "edited.md": b"Edited", "z.zip": zipped(m="M")}
    for name, content in files.items():
        (folder.parent / name).write_bytes(content)
    command = ("ingest", folder.parent, "-k", "kb", "--json", *(("--url", serve(runtime)) if way == "--url" else ()))
    youju(*command).succeeded()
    if way == "stored without its file":
        with runtime.database.connection() as connection:
            connection.execute("UPDATE sources SET file_digest = NULL")
    for name in ("a.md", "edited.md", "z.zip"):
        (folder.parent / name).rename(folder / f"2-{name}")
    (folder / "2-edited.md").write_text("Edited since")
    (folder.parent / "gone.md").unlink()

    report = youju(*command).succeeded().json

    assert (report["added"], report["updated"], len(report["moved"])) == (1, 2, 2)
    assert sorted(source_id.rpartition("/docs/")[2] for source_id in texts(runtime)) == [
        *("copy.md", "edited.md", "gone.md"),
        *("new/2-a.md", "new/2-edited.md", "new/2-z.zip/m.md"),
    ]
