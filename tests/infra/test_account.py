"""The check before a deployment, against a loopback stand-in for the few AWS calls that it makes."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import boto3
import pytest

from infra import __main__ as tool
from infra.stack import Stack

NOVA, COHERE = "amazon.nova-pro-v1:0", "cohere.embed-multilingual-v3"
CHOICES = {
    "database": "aurora",
    "auroraVersion": "17.10",
    "llm": {"provider": "bedrock", "model": f"eu.{NOVA}"},
    "embedding": {"provider": "bedrock", "model": COHERE},
    "rerank": {"provider": "none", "model": ""},
}
NOT_FOUND, DENIED = (404, "ResourceNotFoundException"), (403, "AccessDeniedException")


def availability(**changes):
    return {
        "agreementAvailability": {"status": "AVAILABLE"},
        "authorizationStatus": "AUTHORIZED",
        "entitlementAvailability": "AVAILABLE",
        "regionAvailability": "AVAILABLE",
    } | changes


def versions(listed):
    result = f"<DBEngineVersions>{listed}</DBEngineVersions>"
    return f"<R><DescribeDBEngineVersionsResult>{result}</DescribeDBEngineVersionsResult></R>"


READY = {
    "GetCallerIdentity": "<R><GetCallerIdentityResult/></R>",
    "GetAccountPlanState": {"accountPlanType": "PAID"},
    "DescribeDBEngineVersions": versions("<DBEngineVersion/>"),
    "account-settings": {"AccountLimit": {"UnreservedConcurrentExecutions": 1000}},
    f"models/eu.{NOVA}": (400, "ValidationException"),
    f"profiles/eu.{NOVA}": {"models": [{"modelArn": f"arn:aws:bedrock:eu-west-3::foundation-model/{NOVA}"}]},
    f"availability/{NOVA}": availability(),
    f"models/{COHERE}": {"modelDetails": {"modelId": COHERE, "inferenceTypesSupported": ["ON_DEMAND"]}},
    f"availability/{COHERE}": availability(),
}


class AwsHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        asked = f"{unquote(self.path)} {self.headers.get('X-Amz-Target')} {body}"
        self.server.signatures.append(self.headers["Authorization"])
        reply = next((reply for call, reply in self.server.replies.items() if call in asked), NOT_FOUND)
        status, code = reply if isinstance(reply, tuple) else (200, "")
        self.send_response(status)
        self.send_header("X-Amzn-ErrorType", code)
        self.end_headers()
        self.wfile.write(
            (reply if isinstance(reply, str) else json.dumps({"__type": code} if code else reply)).encode()
        )

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def account(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), AwsHandler) as server:
        server.replies, server.signatures = dict(READY), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(Stack, "choices", lambda _: CHOICES)
        yield server
        server.shutdown()


@pytest.mark.parametrize("plan", [READY["GetAccountPlanState"], NOT_FOUND])
def test_a_ready_account_passes(account, capsys, plan):
    account.replies["GetAccountPlanState"] = plan
    tool.main(["check", "--region", "eu-central-1"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["ok"] * 5


@pytest.mark.parametrize(
    ("call", "reply", "cause"),
    [
        ("GetAccountPlanState", {"accountPlanType": "FREE"}, "free plan"),
        ("DescribeDBEngineVersions", versions(""), "auroraVersion"),
        (f"profiles/eu.{NOVA}", NOT_FOUND, "does not offer it. Set llmModel"),
        (f"models/{COHERE}", NOT_FOUND, "does not offer it. Set embeddingModel"),
        (f"models/{COHERE}", {"modelDetails": {"inferenceTypesSupported": ["INFERENCE_PROFILE"]}}, "profile's id"),
        (f"availability/{COHERE}", availability(regionAvailability="NOT_AVAILABLE"), "does not offer it"),
        (f"availability/{COHERE}", availability(agreementAvailability={"status": "NOT_AVAILABLE"}), "Marketplace"),
        (f"availability/{NOVA}", availability(authorizationStatus="NOT_AUTHORIZED"), "may not use it"),
    ],
)
def test_what_would_fail_stops_a_deployment_before_its_build(account, capsys, monkeypatch, call, reply, cause):
    account.replies[call] = reply
    monkeypatch.setattr(tool, "package", None)
    with pytest.raises(SystemExit, match="--skip-check"):
        tool.main(["deploy"])
    (failure,) = (line for line in capsys.readouterr().out.splitlines() if not line.startswith("ok"))
    assert failure.startswith("failed") and cause in failure


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ({"AccountLimit": {"UnreservedConcurrentExecutions": 10}}, "Only 10 concurrent"),
        (DENIED, "Could not be checked"),
    ],
)
def test_a_low_quota_or_a_refused_question_is_only_a_note(account, capsys, reply, note):
    account.replies["account-settings"] = reply
    tool.main(["check"])
    assert f"note   Lambda: {note}" in capsys.readouterr().out


def test_the_free_plan_does_for_an_existing_database(account, capsys, monkeypatch):
    account.replies["GetAccountPlanState"] = {"accountPlanType": "FREE"}
    monkeypatch.setattr(Stack, "choices", lambda _: CHOICES | {"database": "existing-database"})
    tool.main(["check"])
    assert "plan" not in capsys.readouterr().out


def test_credentials_from_aws_login_sign_the_calls(account, tmp_path, monkeypatch):
    session = "arn:aws:iam::123456789012:user/testing"
    token = {
        "accessKeyId": "from-login",
        "secretAccessKey": "testing",
        "sessionToken": "testing",
        "accountId": "123456789012",
        "expiresAt": "2999-01-01T00:00:00Z",
    }
    cached = {"accessToken": token, "refreshToken": "testing", "clientId": "testing", "dpopKey": "testing"}
    (tmp_path / f"{hashlib.sha256(session.encode()).hexdigest()}.json").write_text(json.dumps(cached))
    (tmp_path / "config").write_text(f"[default]\nlogin_session = {session}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    tool.main(["check"])
    assert account.signatures and all("Credential=from-login/" in each for each in account.signatures)
