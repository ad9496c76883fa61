"""Files and histories all the way into the store and back out of a search."""

import json

from tests.support.files import pdf, zipped
from tests.support.files.chats import CHAT, bubbles, chatgpt_talk, composer_rows, cursor_database
from youju.db.catalog import Catalog
from youju_ingest.connectors.histories import read_history
from youju_ingest.indexing.redaction import MARK
from youju_ingest.service import IngestService


def upload(client, files):
    reply = client.post("/api/knowledge/kb/files", files=[("file", item) for item in files.items()])
    return {source["id"]: source["status"] for source in reply.json()["sources"]}


def best(client, query):
    return client.post("/api/search", json={"query": query}).json()["results"][0]


def test_a_bad_file_keeps_its_earlier_version_and_the_batch_goes_on(client):
    manual = pdf(["Safety notes come first."], ["The warranty lasts two years."])
    assert upload(client, {"manual.pdf": manual}) == {"manual.pdf": "added"}
    assert upload(client, {"manual.pdf": manual[:-200], "a.txt": "退货".encode("gbk")}) == {
        "manual.pdf": "failed",
        "a.txt": "added",
    }
    found = best(client, "warranty")
    assert (found["source_id"], found["page"]) == ("manual.pdf", 2)


def test_a_row_far_down_a_table_is_found_under_its_header(client):
    rows = "".join(f"K{number};Kettle model {number};{number}\r\n" for number in range(200))
    upload(client, {"prices.csv": f"价格表\r\n\r\nsku;名称;price\r\n{rows}".encode("gbk")})
    text = best(client, "K177")["text"]
    assert "| sku | 名称 | price |" in text
    assert "| K177 | Kettle model 177 | 177 |" in text


def test_an_export_is_stored_without_its_credentials_and_once_however_it_is_packed(client):
    export = json.dumps([chatgpt_talk("c1", "Why does postgres://ada:swordfish@db fail?", "The port.")])
    assert upload(client, {"conversations.json": export.encode()}) == {"c1": "added"}
    assert upload(client, {"export.zip": zipped({"conversations-000.json": export})}) == {"c1": "unchanged"}
    stored = client.get("/api/knowledge/kb/sources/c1").text
    assert MARK in stored
    assert "swordfish" not in stored


def test_one_upload_keeps_namesakes_apart_and_the_fuller_copy_of_a_chat(client):
    short, full = (json.dumps([chatgpt_talk("c1", "Ask", "Reply", *more)]).encode() for more in ([], ["More"]))
    files = [("README.md", b"One"), ("README.md", b"Two"), ("new.json", full), ("old.json", short)]
    sources = client.post("/api/knowledge/kb/files", files=[("file", item) for item in files]).json()["sources"]
    assert [source["id"] for source in sources] == ["README.md", "README (2).md", "c1"]
    assert len(client.get("/api/knowledge/kb/sources/c1").json()["messages"]) == 3


def test_importing_again_embeds_only_new_turns_and_drops_nothing(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("APPDATA", raising=False)
    path = tmp_path / ".config/Cursor/User/globalStorage/state.vscdb"

    def run(rows):
        path.unlink(missing_ok=True)
        cursor_database(path, rows)
        return {outcome.id: outcome for outcome in IngestService(runtime).write("kb", read_history("cursor"))}

    first = run(composer_rows(CHAT, bubbles("Which index?", "HNSW.")) | composer_rows("gone", bubbles("Old?", "Yes.")))
    grown = composer_rows(CHAT, bubbles("Which index?", "HNSW.", "Why that?", "Speed."))
    second = run(grown)
    assert second[CHAT].status == "updated"
    assert second[CHAT].embedded == second[CHAT].nodes - first[CHAT].nodes
    assert run(grown)[CHAT].status == "unchanged"
    assert {source.id for source in Catalog(runtime.database).sources("kb")[0]} == {CHAT, "gone"}
