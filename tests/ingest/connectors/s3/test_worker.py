"""The worker and the upload routes, with moto for S3 and SQS."""

import base64
import io
import json
import zipfile
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest
from alembic import command

from tests.support.aws import Clock
from tests.support.files.chats import chatgpt_talk
from tests.support.models.server import Reply
from tests.support.service import client_for
from youju.db import migrate
from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.db.sources.origins import ItemState, Origins
from youju.errors import ProviderUnavailableError
from youju_ingest.connectors.s3 import bucket, connector, worker
from youju_ingest.connectors.s3.bucket import Bucket
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.connectors.s3.worker import Worker

KEY = "knowledge/docs/guide.md"
LONG_TEXT = "\n\n".join(f"# Part {n}\n\n" + f"Fact {n} holds. " * 20 for n in range(600))
ALL_SETTLED = {"batchItemFailures": []}


@pytest.fixture
def work(aws, runtime):
    def handle(event=None, clock=None, runtime=runtime):
        return Worker(runtime).handle(event or aws.queued(), Invocation(clock or Clock()))

    return handle


@pytest.fixture
def catalog(database):
    return Catalog(database)


@pytest.fixture
def uploads(aws, make_runtime):
    return client_for(make_runtime(bucket=aws.bucket))


def ids(catalog, name="docs"):
    return [source.id for source in catalog.sources(name, limit=1000)[0]] if catalog.knowledge([name]) else []


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def status(uploads, filename):
    return uploads.get(f"/api/knowledge/docs/uploads/{quote(filename)}").json()


def test_an_object_is_indexed_replaced_and_removed(aws, work, catalog):
    for text in ("The warranty lasts two years.", "The warranty lasts three years."):
        aws.put(KEY, text)
        assert work() == ALL_SETTLED
        assert catalog.source("docs", "guide.md").text == text
    aws.delete(KEY)
    assert work() == ALL_SETTLED
    assert [(base.sources, base.nodes) for base in catalog.knowledge()] == [(0, 0)]


def test_keys_are_decoded_exactly_once(aws, work, catalog):
    aws.put("knowledge/Bob's 文档/手册/a+b 100%25.md", "保修两年。")
    work(aws.notification("knowledge/Bob%27s+%E6%96%87%E6%A1%A3/%E6%89%8B%E5%86%8C/a%2Bb+100%2525.md"))
    assert ids(catalog, "Bob's 文档") == ["手册/a+b 100%25.md"]


def test_messages_that_name_no_file_are_acknowledged(aws, work, catalog):
    for key in ("knowledge/docs/folder/", "knowledge/loose.md", "knowledge/a,b/x.md", "elsewhere/docs/x.md"):
        aws.put(key, "Some text.")
    event = aws.queued()
    assert "s3:TestEvent" in event["Records"][0]["body"]
    event["Records"] += map(aws.message, ("not JSON", "[]", '{"Records": [{}]}'))
    assert work(event) == ALL_SETTLED
    assert catalog.knowledge() == []


def test_late_events_change_nothing(aws, work, catalog):
    aws.put(KEY, "The first version.")
    created = aws.queued()
    work(created)
    aws.delete(KEY)
    removed = aws.queued()
    work(removed)
    assert work(created) == ALL_SETTLED
    assert ids(catalog) == []

    aws.put(KEY, "The first version.")
    work()
    assert work(removed) == ALL_SETTLED
    assert ids(catalog) == ["guide.md"]

    catalog.delete_source("docs", "guide.md")
    work(created)
    assert ids(catalog) == []


def test_versioned_deletes_follow_the_live_version(aws, work, catalog):
    aws.s3.put_bucket_versioning(Bucket=aws.bucket, VersioningConfiguration={"Status": "Enabled"})
    old = aws.s3.put_object(Bucket=aws.bucket, Key=KEY, Body="Old text.")["VersionId"]
    aws.put(KEY, "New text.")
    aws.s3.delete_object(Bucket=aws.bucket, Key=KEY, VersionId=old)
    work(aws.notification(KEY, "ObjectRemoved:Delete"))
    assert catalog.source("docs", "guide.md").text == "New text."
    aws.delete(KEY)
    work(aws.notification(KEY, "ObjectRemoved:DeleteMarkerCreated"))
    assert ids(catalog) == []


@pytest.mark.parametrize("later_text", [None, "The second version."])
def test_a_change_during_indexing_wins(aws, work, catalog, monkeypatch, later_text):
    reading = connector.Reading

    def read_while_a_second_worker_runs(files):
        monkeypatch.setattr(connector, "Reading", reading)
        aws.put(KEY, later_text) if later_text else aws.delete(KEY)
        assert work() == ALL_SETTLED
        return reading(files)

    monkeypatch.setattr(connector, "Reading", read_while_a_second_worker_runs)
    monkeypatch.setattr(worker, "_BUSY_SECONDS", 0)
    aws.put(KEY, "The first version.")
    work()
    assert catalog.source("docs", "guide.md").text == "The first version."
    work()
    assert [catalog.source("docs", name).text for name in ids(catalog)] == ([later_text] if later_text else [])


def test_the_lease_of_a_killed_worker_runs_out(aws, work, catalog, database):
    aws.put(KEY, "Some text.")
    with Origins(database).hold(f"s3://{aws.bucket}/{KEY}", seconds=0):
        work()
    assert ids(catalog) == ["guide.md"]


def test_an_archive_takes_its_sources_with_it(aws, work, catalog):
    aws.put(KEY, "A neighbour.")
    aws.put("knowledge/docs/all.zip", zipped({"a.md": "Alpha.", "b.md": "Beta."}))
    work()
    assert ids(catalog) == ["all.zip/a.md", "all.zip/b.md", "guide.md"]
    aws.put("knowledge/docs/all.zip", zipped({"b.md": "Beta.", "c.md": "Gamma."}))
    work()
    assert ids(catalog) == ["all.zip/b.md", "all.zip/c.md", "guide.md"]
    aws.put("knowledge/docs/all.zip", zipped({"d.md": "Delta."})[:40])
    work()
    assert ids(catalog) == ["all.zip", "all.zip/b.md", "all.zip/c.md", "guide.md"]
    aws.delete("knowledge/docs/all.zip")
    work()
    assert ids(catalog) == ["guide.md"]


def damaged(archive, text):
    return archive.replace(text.encode(), b"x" * len(text))


def test_a_damaged_member_keeps_what_it_gave_while_its_neighbours_follow(aws, work, catalog):
    files = {
        "notes.jsonl": '{"id": "n1", "text": "Alpha."}\n{"id": "n2", "text": "Beta."}',
        "chats.json": json.dumps([chatgpt_talk("c1", "Which queue?", "The simple one.")]),
        "inner.zip": zipped({"deep.md": "Far down."}),
    }
    aws.put("knowledge/docs/all.zip", zipped(files | {"dropped.md": "Soon gone."}))
    work()
    given = {"all.zip/notes.jsonl#n1", "all.zip/notes.jsonl#n2", "all.zip/inner.zip/deep.md", "c1"}
    assert set(ids(catalog)) == given | {"all.zip/dropped.md"}
    for member, text in (("notes.jsonl", "Alpha."), ("chats.json", "Which queue?"), ("inner.zip", "Far down.")):
        aws.put("knowledge/docs/all.zip", damaged(zipped(files), text))
        work()
        assert set(ids(catalog)) >= given | {f"all.zip/{member}"}
        assert "all.zip/dropped.md" not in ids(catalog)
    aws.put("knowledge/docs/all.zip", zipped(files))
    work()
    assert set(ids(catalog)) == given


def test_an_id_that_cannot_be_stored_fails_alone(aws, work, catalog, uploads):
    documents = [{"id": "a\x00b", "text": "Alpha."}, {"id": "c", "text": "Gamma."}]
    aws.put("knowledge/docs/saved.json", json.dumps({"youju": 1, "documents": documents}))
    assert work() == ALL_SETTLED
    assert (ids(catalog), status(uploads, "saved.json")["failed"]) == (["c"], 1)


def test_newer_readers_read_an_object_again(aws, work, catalog, monkeypatch):
    aws.put(KEY, "Some text.")
    work(created := aws.queued())
    catalog.delete_source("docs", "guide.md")
    monkeypatch.setattr("youju_ingest.connectors.sync.loop.READER_VERSION", 10_000)
    work(created)
    assert ids(catalog) == ["guide.md"]


def test_a_file_that_no_reader_takes_is_marked_too(aws, work, catalog):
    aws.put("knowledge/docs/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(150)))
    assert work() == ALL_SETTLED
    assert catalog.source("docs", "photo.png").info.status == "failed"


def test_blank_records_do_not_fail_a_file(aws, work, catalog, uploads):
    for texts in (["Alpha.", "Beta."], ["Alpha.", ""]):
        lines = (json.dumps({"id": f"n{number}", "text": text}) for number, text in enumerate(texts))
        aws.put("knowledge/docs/notes.jsonl", "\n".join(lines))
        work()
    assert [catalog.source("docs", name).text for name in ids(catalog)] == ["Alpha."]
    assert status(uploads, "notes.jsonl") == {"status": "indexed", "sources": 1, "failed": 0, "error": None}


@pytest.mark.parametrize(
    ("content", "storage", "reason"),
    [
        (b"", "STANDARD", "empty"),
        (b"%PDF-1.7 cut short", "STANDARD", "PDF"),
        (b"word " * 100, "STANDARD", "larger than"),
        (b"Cold text.", "GLACIER", "archived"),
    ],
    ids=["empty", "truncated", "too large", "archived"],
)
def test_a_bad_file_is_marked_and_not_retried(aws, work, catalog, uploads, monkeypatch, content, storage, reason):
    monkeypatch.setattr(bucket, "MAX_UPLOAD_BYTES", 200)
    aws.put(KEY, "The good version.")
    work()
    aws.s3.put_object(Bucket=aws.bucket, Key=KEY, Body=content, StorageClass=storage)
    assert work() == ALL_SETTLED
    source = catalog.source("docs", "guide.md")
    assert (source.info.status, source.text) == ("failed", "The good version.")
    assert reason in source.info.error
    assert status(uploads, "guide.md") == {"status": "failed", "sources": 1, "failed": 1, "error": source.info.error}


def test_a_passing_fault_is_retried_alone_and_soon(aws, work, catalog, make_runtime, model_server, monkeypatch):
    monkeypatch.setattr(worker, "_FIRST_RETRY_SECONDS", 0)
    hosted = make_runtime(**model_server.settings_for("embedding"))
    model_server.embeddings.always(lambda request: Reply(status=401 if "Beta" in str(request.texts) else 200))
    aws.queued()
    for name, text in (("a", "Alpha."), ("b", "Beta."), ("c", "Gamma.")):
        aws.put(f"knowledge/docs/{name}.md", text)
    event = aws.queued()
    assert work(event, runtime=hosted) == {"batchItemFailures": [{"itemIdentifier": event["Records"][1]["messageId"]}]}
    assert ids(catalog) == ["a.md", "c.md"]

    model_server.embeddings.always(Reply())
    assert work(runtime=hosted) == ALL_SETTLED
    assert ids(catalog) == ["a.md", "b.md", "c.md"]


def run_short_invocations(aws, work, embedder, between=lambda: None):
    """Each runs out of time as soon as it has embedded anything. Return how many it took."""
    count = 0
    while (event := aws.queued())["Records"]:
        assert work(event, Clock.ending_once_used(embedder)) == ALL_SETTLED
        between()
        count += 1
    return count


def test_a_file_of_many_sources_continues(aws, work, catalog, uploads, stand_in_embedder):
    aws.put("knowledge/docs/all.zip", zipped({"gone.md": "This one is dropped later."}))
    work()
    aws.put("knowledge/docs/all.zip", zipped({f"{n}.md": f"Note number {n}." for n in range(250)}))
    seen = []
    run_short_invocations(aws, work, stand_in_embedder, lambda: seen.append(status(uploads, "all.zip")["status"]))
    assert (seen[0], seen[-1]) == ("indexing", "indexed")
    assert ids(catalog) == sorted(f"all.zip/{n}.md" for n in range(250))
    assert (stand_in_embedder.embedded, status(uploads, "all.zip")["sources"]) == (251, 250)


def test_one_huge_document_continues_and_appears_whole(aws, work, catalog, database, stand_in_embedder):
    aws.put(KEY, "The short version.")
    work()
    aws.put(KEY, LONG_TEXT)
    nodes = []
    count = run_short_invocations(aws, work, stand_in_embedder, lambda: nodes.append(catalog.knowledge()[0].nodes))
    assert count >= 3
    assert nodes == [1] * (count - 1) + [stand_in_embedder.embedded - 1]
    with database.connection() as connection:
        assert connection.execute("SELECT FROM origin_vectors").rowcount == 0


@pytest.fixture
def throttle(stand_in_embedder, monkeypatch):
    """`calls` is how many more the model serves before it raises `error`."""
    state, embed = SimpleNamespace(calls=0, error=None), type(stand_in_embedder).embed_passages

    def throttled(self, texts):
        if (calls := state.calls) == 0:
            raise state.error or ProviderUnavailableError("Throttled.")
        state.calls = calls - 1
        return embed(self, texts)

    monkeypatch.setattr(type(stand_in_embedder), "embed_passages", throttled)
    monkeypatch.setattr(worker, "_FIRST_RETRY_SECONDS", 0)
    return state


def test_only_tries_without_progress_count_towards_the_dead_letter_queue(aws, work, catalog, throttle):
    aws.put(KEY, LONG_TEXT)
    assert len(work()["batchItemFailures"]) == 1
    tries = 0
    while (event := aws.queued())["Records"]:
        throttle.calls, tries = 1, tries + 1
        assert work(event) == ALL_SETTLED
    assert tries >= 3
    assert catalog.source("docs", "guide.md").text == LONG_TEXT.strip()


def test_a_try_that_lambda_ended_after_some_progress_does_not_count(aws, work, catalog, throttle):
    aws.queued()
    aws.put(KEY, LONG_TEXT)
    event, throttle.calls, throttle.error = aws.queued(), 1, SystemExit()
    with pytest.raises(SystemExit):
        work(event)
    event["Records"][0]["attributes"]["ApproximateReceiveCount"] = "2"
    assert work(event) == ALL_SETTLED
    throttle.calls = 100
    assert ids(catalog) == []
    work()
    assert ids(catalog) == ["guide.md"]


def test_what_the_released_worker_noted_survives_the_upgrade(empty_database_url, monkeypatch):
    database, upgrade = Database(lambda: empty_database_url), command.upgrade
    origin = "s3://b/knowledge/docs/手册/a.zip"
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0003"))
        migrate.upgrade(database)
    with database.connection() as connection:
        connection.execute("INSERT INTO objects VALUES (%s, NULL, NULL, 'v1', 5, 4, 1, 'Damaged.', true)", (origin,))
        connection.execute("INSERT INTO objects (origin) VALUES ('s3://b/knowledge/docs/unread.md')")
    migrate.upgrade(database)
    assert Origins(database).items(origin) == {"手册/a.zip": ItemState("v1", 0, 5, 4, 1, "Damaged.", True, [], {})}
    database.release()


def test_a_presigned_upload_is_followed_to_the_end(aws, work, uploads):
    for text in ("保修两年。", "保修三年。"):
        form = uploads.post("/api/knowledge/docs/uploads", json={"filename": "手册/K1 说明.md"}).json()
        assert httpx.post(form["url"], data=form["fields"], files={"file": text.encode()}).is_success
        assert status(uploads, "手册/K1 说明.md")["status"] == "queued"
        work()
        assert status(uploads, "手册/K1 说明.md") == {"status": "indexed", "sources": 1, "failed": 0, "error": None}
    conditions = json.loads(base64.b64decode(form["fields"]["policy"]))["conditions"]
    assert {"key": "knowledge/docs/手册/K1 说明.md"} in conditions
    assert ["content-length-range", 0, form["max_bytes"]] in conditions
    assert form["fields"]["x-amz-algorithm"] == "AWS4-HMAC-SHA256"
    assert status(uploads, "other.md")["error"]["code"] == "source_not_found"


def test_uploads_are_signed_for_the_regional_host(monkeypatch):
    # Signing sends nothing, so the real address can be checked.
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-central-1")
    form = Bucket().presign(bucket.Address.of_file("files", "docs", "a.md"), 60)
    assert form["url"] == "https://files.s3.eu-central-1.amazonaws.com/"


def test_bad_filenames_are_refused(uploads):
    for filename in ("", "/a.md", "../b/a.md", "a/", "a\nb", "a\x00", "\ud800", "${filename}", "文" * 400):
        body = json.dumps({"filename": filename})
        reply = uploads.post("/api/knowledge/docs/uploads", content=body, headers={"Content-Type": "application/json"})
        assert (reply.status_code, reply.json()["error"]["code"]) == (422, "invalid_request"), filename


def test_without_a_bucket_the_error_names_the_other_way(client):
    error = client.post("/api/knowledge/docs/uploads", json={"filename": "a.md"}).json()["error"]
    assert error["code"] == "invalid_request"
    assert "/files" in error["message"]
