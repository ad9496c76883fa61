"""`youju ingest --url`, against the real apps behind a stand-in for API Gateway's limits."""

import io
import json
import time
from types import SimpleNamespace

import pytest
import urllib3

from youju.db.catalog import Catalog
from youju.db.keys import Keys
from youju.deadline import Deadline
from youju.errors import YoujuError
from youju.http_client import HttpClient
from youju.sources import Conversation, Document, Message
from youju_cli.client import sending
from youju_cli.client.remote import Remote
from youju_ingest.readers import read_stream

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
NOTES = [Document(f"note-{number}", f"Note {number} is about kettles. " * 20) for number in range(12)]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(Deadline, "sleep", lambda _, seconds: pauses.append(seconds))
    monkeypatch.setattr("youju.http_client.random", SimpleNamespace(uniform=lambda *_: 1))
    monkeypatch.setattr(sending, "time", SimpleNamespace(sleep=pauses.append, monotonic=time.monotonic))
    return pauses


def reply(status, body=b"", **headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return lambda: urllib3.HTTPResponse(io.BytesIO(content), headers, status, preload_content=False)


@pytest.fixture
def send(client, monkeypatch):
    """`gateway` sees each request first, and may answer in the service's place."""

    def send(items, gateway=lambda request: None, knowledge="a"):
        def forward(_, method, url, headers, *route, body, timeout):
            path = urllib3.util.parse_url(url).request_uri.removeprefix("/prod")
            if intercepted := gateway(SimpleNamespace(method=method, path=path, headers=headers, content=body)):
                return intercepted()
            answer = client.request(method, path, content=body, headers=headers)
            return reply(answer.status_code, answer.content)()

        monkeypatch.setattr(HttpClient, "_send", forward)
        library = Remote("http://127.0.0.1:8000/prod/", None, redacting=True)
        return list(library.write(knowledge, items, strategy="turn", pairing="merge"))

    return send


def test_files_reach_a_running_service_with_the_key_and_match_a_local_ingest(youju, serve, make_runtime, tmp_path):
    runtime = make_runtime()
    url = serve(runtime)
    secret, _ = Keys(runtime.database).create("me", "admin")
    (tmp_path / "说明.md").write_text("---\nproduct_id: K2\n---\n# 说明\n\n保修期为两年。")
    command = ("ingest", tmp_path, "-k", "100% 文档?")
    youju(*command, "--url", url).failed_with("YOUJU_API_KEY")
    assert "1 added" in youju(*command, "--url", url, YOUJU_API_KEY=secret).succeeded().out
    assert "1 unchanged" in youju(*command, YOUJU_EMBEDDING_MODEL=runtime.embedder.model_name).succeeded().out


def test_credentials_never_leave_the_machine(send):
    bodies = []
    chat = Conversation("c", (Message("m0", "user", f"Use {TOKEN}"),), unreadable_records=2)
    (outcome,) = send([chat], lambda request: bodies.append(request.content.decode()))
    assert (outcome.status, outcome.redactions, outcome.unreadable_records) == ("added", 1, 2)
    assert TOKEN not in bodies[0] and json.loads(bodies[0])["strategy"] == "turn"


@pytest.mark.parametrize("status", [413, 504])
def test_batches_shrink_to_what_the_gateway_lets_through(send, status):
    outcomes = send(NOTES, lambda request: reply(status) if len(request.content) > 2000 else None)
    assert [(outcome.id, outcome.status) for outcome in outcomes] == [(note.id, "added") for note in NOTES]


def test_passing_faults_are_retried_after_the_pause_asked_for(send, pauses):
    faults = [reply(429, **{"Retry-After": "7"}), reply(503), urllib3.exceptions.ProtocolError("reset")]

    def flaky(request):
        fault = faults.pop(0) if faults else None
        if isinstance(fault, Exception):
            raise fault
        return fault

    assert {outcome.status for outcome in send(NOTES, flaky)} == {"added"}
    assert pauses == [7, 1.4, 2.8]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (reply(504), "Try again later"),
        (reply(403, {"message": "Missing Authentication Token"}), "stage"),
        (reply(200, b"<html>"), "Check the address"),
        (reply(200, {"hello": 1}), "Check the address"),
    ],
)
def test_a_lasting_fault_ends_the_run_with_its_cause(send, answer, message):
    with pytest.raises(YoujuError, match=message):
        send(NOTES, lambda request: answer)


def test_one_refused_source_does_not_take_its_batch_with_it(send):
    outcomes = send([*NOTES[:3], Document("x" * 600, "Too long an id."), *NOTES[3:6]])
    assert [outcome.status for outcome in outcomes] == ["added"] * 3 + ["failed"] + ["added"] * 3


def test_a_source_too_large_for_the_gateway_goes_through_the_bucket(send, monkeypatch):
    monkeypatch.setattr(sending, "_MOST_BYTES", 100)
    book, uploaded, states = Document("a/book.pdf", "One.\f" * 50, "Book", paged=True), [], ["indexed", "queued"]

    def service_with_bucket(request):
        if request.path == "/bucket":
            assert "Authorization" not in request.headers
            uploaded.append(request.content[request.content.index(b'{"youju"') :].rpartition(b"\r\n--")[0])
            return reply(204)
        if request.method == "POST":
            return reply(200, {"url": "http://127.0.0.1:9/bucket", "fields": {"key": "k"}})
        if not uploaded:
            return reply(404)
        return reply(200, {"status": states.pop(), "failed": 0, "error": None})

    assert [outcome.status for outcome in send([book], service_with_bucket)] == ["added"]
    assert list(read_stream(io.BytesIO(uploaded[0]), "upload.json")) == [book]
    assert not states


def test_without_a_bucket_a_large_source_is_sent_directly(send, database, monkeypatch):
    monkeypatch.setattr(sending, "_MOST_BYTES", 100)
    assert send(NOTES[:1], knowledge="..")[0].status == "added"
    assert Catalog(database).source("..", "note-0").text == NOTES[0].text
