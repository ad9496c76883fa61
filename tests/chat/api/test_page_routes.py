import re
from pathlib import Path

import pytest

import youju_chat
from tests.support.service import bearer, client_for
from youju.db.keys import Keys
from youju.errors import YoujuError
from youju_chat.api.assets import assets

WEB = Path(youju_chat.__file__).parents[1] / "web"


def policy(client):
    return dict(rule.split(" ", 1) for rule in client.get("/").headers["Content-Security-Policy"].split("; "))


def test_the_page_may_run_and_call_nothing_but_its_own(client):
    rules = policy(client)

    assert (rules["default-src"], rules["connect-src"], rules["img-src"]) == ("'none'", "'self'", "data:")
    assert re.fullmatch(r"'self' 'sha256-\S+'", rules["script-src"])


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-1", "cn-north-1"])
@pytest.mark.parametrize("bucket", ["youju-files", "files.example"])
def test_the_page_may_post_to_its_bucket(make_runtime, monkeypatch, region, bucket):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_DEFAULT_REGION", region)
    client = client_for(make_runtime(bucket=bucket))

    # Signing is arithmetic: nothing is sent.
    url = client.post("/api/knowledge/a/uploads", json={"filename": "b.md"}).json()["url"]

    assert url.rstrip("/") in policy(client)["connect-src"].split()


def test_only_the_current_version_of_a_file_is_cached_for_good(client):
    current = client.get(f"/static/{assets().version}/page.js")

    assert f"static/{assets().version}/" in client.get("/widget.js").text
    assert "immutable" in current.headers["Cache-Control"]
    for path in ("/", "/widget.js", "/static/earlier/page.js"):
        assert client.get(path).headers["Cache-Control"] == "no-cache"


@pytest.mark.parametrize(
    "path", ["/static/1/missing.js", "/static/1/%2e%2e/assets.py", "/static/1/index.html", "/shop"]
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


def test_only_a_sanitised_answer_or_its_preview_is_ever_parsed_as_markup():
    parsing = re.compile(r"(?:inner|outer)HTML\s*\+?=|insertAdjacentHTML|setHTML|document\.write|DOMParser")

    parsers = [path.name for path in WEB.rglob("*.js") for _ in parsing.findall(path.read_text())]
    assert sorted(parsers) == ["answer.js", "curated.js"]


def test_config_tells_what_is_configured_and_what_the_caller_may_do(make_runtime, model_server, database):
    client = client_for(make_runtime(**model_server.settings, llm_models="larger"))
    local = client.get("/api/config").json()
    secret, _ = Keys(database).create("shop", "chat")
    visitor = client.get("/api/config", headers=bearer(secret)).json()

    assert (local["models"], local["llm"], local["bucket"]) == (["test-model", "larger"], True, False)
    assert local["limits"]["knowledge_bases"] == 10
    assert local["caller"].items() >= {"name": "local", "role": "admin", "has_key": False, "read_sources": True}.items()
    assert visitor["caller"].items() >= {"name": "shop", "role": "chat", "has_key": True, "read_sources": False}.items()
    assert client.get("/api/config").status_code == 401


def test_every_error_code_has_words_in_both_languages():
    def codes(kind):
        return {kind.code}.union(*map(codes, kind.__subclasses__()))

    worded = set(re.findall(r"^  (\w+): \[", (WEB / "common/failures.js").read_text(), re.MULTILINE))

    # The page never meets the rest.
    assert codes(YoujuError) - worded <= {"cancelled", "method_not_allowed", "model_not_found"}
