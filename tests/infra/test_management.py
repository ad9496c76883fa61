"""`python -m infra`, against a loopback stand-in for AWS that runs the real management actions."""

import json
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from infra import __main__ as tool
from infra import bundles, zips
from infra.commands import StepError
from infra.stack import Stack
from tests.support.aws import Clock
from tests.support.models import StandInEmbedder
from tests.support.service import add_documents, bearer, client_for
from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.errors import YoujuError
from youju.runtime import Runtime
from youju.settings import Settings
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.management import run_action

URL = "https://abc.execute-api.eu-central-1.amazonaws.com/test"
OUTPUTS = {"ServiceEndpoint": URL, "BucketName": "files", "ManageFunctionName": "youju-test-manage"}


class AwsHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path.endswith("/invocations") and self.server.refusals:
            self.answer(502, "{}", {"X-Amzn-ErrorType": self.server.refusals.pop()})
        elif self.path.endswith("/youju-test-manage/invocations"):
            self.server.invocations += 1
            try:
                reply = run_action(json.loads(body), self.server.runtime, Invocation(self.server.clock()))
                self.answer(200, json.dumps(reply))
            except YoujuError as error:
                self.answer(200, json.dumps({"errorMessage": str(error)}), {"X-Amz-Function-Error": "Unhandled"})
        elif "GetCallerIdentity" in body:
            self.answer(200, "<Response><GetCallerIdentityResult/></Response>")
        elif re.search("StackName=youju-(test|prod)", body):
            pair = "<member><OutputKey>{}</OutputKey><OutputValue>{}</OutputValue></member>"
            outputs = "".join(pair.format(*output) for output in OUTPUTS.items())
            stacks = f"<Stacks><member><Outputs>{outputs}</Outputs></member></Stacks>"
            self.answer(200, f"<Response><DescribeStacksResult>{stacks}</DescribeStacksResult></Response>")
        else:
            error = "<Error><Code>ValidationError</Code><Message>Stack does not exist</Message></Error>"
            self.answer(400, f"<ErrorResponse>{error}</ErrorResponse>")

    def answer(self, status, text, headers=()):
        self.send_response(status)
        for header in dict(headers).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def cloud(runtime, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), AwsHandler) as server:
        server.runtime, server.clock, server.invocations, server.refusals = runtime, Clock, 0, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


@pytest.fixture
def manage(cloud, capsys):
    def run(action, **fields):
        tool.main(["manage", action, json.dumps(fields)])
        return json.loads(capsys.readouterr().out)

    return run


def test_deploy_migrates_and_shows_the_first_key_once(cloud, empty_database_url, monkeypatch, capsys):
    steps = []
    monkeypatch.setattr(tool, "package", lambda stack: steps.append(stack))
    monkeypatch.setattr(Stack, "osls", lambda stack, *arguments: steps.append(arguments))
    cloud.runtime = Runtime(Settings(), Database(lambda: empty_database_url))
    command = ["deploy", "--stage", "test", "--region", "eu-central-1", "--param", "rerankModel=none", "--skip-check"]

    tool.main(command)
    assert steps == [Stack("test", "eu-central-1", ("rerankModel=none",)), ("deploy",)]
    printed = capsys.readouterr().out
    assert f"{URL}/\n" in printed
    key = re.search(r"yj_\S+", printed)[0]
    assert client_for(cloud.runtime).get("/api/sessions", headers=bearer(key)).status_code == 200

    tool.main(command)
    assert "yj_" not in capsys.readouterr().out
    cloud.runtime.database.release()


def test_keys_are_made_listed_and_revoked(manage, client):
    key = manage(
        "create_key", name="店铺", role="chat", knowledge=["faq"], daily_tokens=1000, visitor_requests_per_minute=20
    )["key"]
    assert client.get("/api/knowledge", headers=bearer(key)).status_code == 200
    (listed,) = manage("list_keys")["keys"]
    assert (listed["name"], listed["knowledge"], listed["daily_tokens"]) == ("店铺", ["faq"], 1000)
    assert listed["visitor_requests_per_minute"] == 20
    assert manage("revoke_key", name="店铺") == {"revoked": listed["key_id"]}
    assert client.get("/api/knowledge", headers=bearer(key)).status_code == 401


def test_an_inactive_function_is_waited_for_but_a_failed_call_is_not_repeated(manage, cloud, monkeypatch):
    monkeypatch.setattr("infra.stack._WAKING_PAUSE_SECONDS", 0)
    cloud.refusals = ["ResourceConflictException", "ResourceNotReadyException"]
    assert (manage("list_keys"), cloud.invocations) == ({"keys": []}, 1)
    cloud.refusals = ["ServiceException"]
    with pytest.raises(SystemExit, match="ServiceException"):
        manage("list_keys")
    cloud.refusals = ["ResourceNotReadyException"] * 100
    with pytest.raises(SystemExit, match="did not become active"):
        manage("list_keys")


def test_prune_takes_its_days_from_the_request_or_the_settings(manage, cloud, client, make_runtime):
    add_documents(client, "docs", {"id": "a", "text": "The warranty lasts two years."})
    client.post("/api/chat", json={"message": "How long is the warranty?"})
    cloud.runtime = make_runtime(session_retention_days=30)
    assert manage("prune") == {"deleted": 0}
    assert manage("prune", days=0) == {"deleted": 1}


def test_reindex_goes_on_until_it_is_done(manage, cloud, client, make_runtime, database):
    for name in ("a", "b", "c"):
        add_documents(client, name, {"id": "note", "text": f"A note in {name}."})
    embedder = StandInEmbedder(model_name="newer", dimension=64)
    cloud.runtime = make_runtime(embedder)
    cloud.clock = lambda: Clock.ending_once_used(embedder)
    assert manage("reindex") == {"unfinished": False}
    assert (cloud.invocations, Catalog(database).embedding_model()) == (3, ("newer", 64))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["create_key", '{"name": "shop", "role": "chat", "daily_token": 5}'], "daily_token: Extra inputs"),
        (["create-key"], "'create_key', 'list_keys'"),
        (["prune"], "sessionRetentionDays"),
        (["list_keys", "--stage", "other"], "--stage and --region"),
    ],
)
def test_a_failure_says_what_to_do(cloud, arguments, advice):
    with pytest.raises(SystemExit, match=advice):
        tool.main(["manage", *arguments])


def test_the_build_fails_above_the_size_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "chat.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2**20))
    monkeypatch.setattr(bundles, "MAX_UNPACKED_BYTES", 2**20 - 1)
    with pytest.raises(StepError, match=r"unpacks to 1\.0 MiB"):
        zips.require_fit("chat", zips.unpacked_bytes(tmp_path / "chat.zip"))
