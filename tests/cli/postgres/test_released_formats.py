"""Each file in tests/data is a `youju backup` of one released schema, named after its revision. Never renew one."""

from pathlib import Path

import pytest

from tests.support.service import add_documents, bearer, client_for
from youju.db import migrate
from youju.db.connection import Database
from youju.db.keys import Keys
from youju.db.usage import UsageLedger
from youju.runtime import Runtime
from youju.settings import Settings
from youju_chat.insights.report import MAX_DAYS
from youju_cli.postgres import backup
from youju_cli.postgres.server import EmbeddedServer

DUMPS = sorted((Path(__file__).parents[2] / "data").glob("*.dump"))
SHOP = bearer("yj_qdgMb0S3s6ZrvtUiDw2aEOMlQ1sRZP_-2WFlkychHwo")
MEMBER = "yj_uXtckCo8-50VTaDhmXhtug2yPl8lrB_kApa6l936os4"
SESSION = "1fc08719-1148-4b37-940e-77f1121c9c24"
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
MANUAL = "## 规格\n\n额定功率为 1500 瓦。\n\n## 保修\n\nK2 的保修期为两年。"


@pytest.fixture(scope="module", params=DUMPS, ids=lambda dump: dump.stem)
def database(request, tmp_path_factory):
    server = EmbeddedServer(tmp_path_factory.mktemp("released"))
    backup.restore(server, request.param)
    with server:
        database = Database(server.locate)
        yield database
        database.release()


@pytest.fixture(scope="module")
def client(database):
    return client_for(Runtime(Settings(embedding_model=EMBEDDER, rerank_provider="none"), database))


@pytest.fixture(scope="module")
def admin(database):
    return bearer(Keys(database).create("reader", "admin")[0])


def test_the_first_and_the_present_schema_have_a_dump():
    newest = max(Path(migrate.__file__).with_name("migrations").glob("versions/*.py")).name[:4]
    assert {"0003", newest} <= {dump.stem for dump in DUMPS}


def test_sources_are_whole(database, client, admin):
    assert migrate.is_current(database)
    listed = client.get("/api/knowledge/产品文档/sources", headers=admin).json()["sources"]
    assert [(source["id"], source["status"]) for source in listed] == [("cut.pdf", "failed"), ("kettles/k2", "indexed")]
    manual = client.get("/api/knowledge/产品文档/sources/kettles/k2", headers=admin).json()
    assert (manual["text"], manual["url"], manual["metadata"]) == (
        MANUAL,
        "https://shop.example/k2",
        {"product_id": "K2"},
    )
    chat = client.get("/api/knowledge/Bob's notes/sources/queue", headers=admin).json()
    assert [(message["id"], message["turn_index"]) for message in chat["messages"]] == [("m0", 0), ("m1", 0)]
    assert (chat["project"], chat["created_at"][:10]) == ("shop", "2026-01-19")


def test_vectors_and_terms_still_match(client, admin):
    def best(query):
        body = {"query": query, "knowledge": ["产品文档", "Bob's notes"], "explain": True}
        reply = client.post("/api/search", json=body, headers=admin).json()
        return reply["results"][0], reply["explain"]["candidates"][0]["scores"]

    turn, scores = best("billing queue")
    assert turn["ai_message"] == "SQS, since nobody has to operate it." and scores["keyword"] > 0
    chunk, scores = best("How long is the warranty?")
    assert "两年" in chunk["text"] and scores["keyword"] == 0


def test_keys_sessions_and_usage_are_kept(database, client):
    [day] = [day for day in UsageLedger(database).report(36_500) if day.model == "test-model"]
    assert (day.key, day.prompt_tokens, day.completion_tokens) == ("shop", 139, 5)
    question, answer, *_ = client.get(f"/api/sessions/{SESSION}", headers=SHOP).json()["messages"]
    assert question["content"] == "K2 的保修期是多久？"
    assert (answer["references"][0]["source_id"], answer["token_usage"]["total_tokens"]) == ("kettles/k2", 144)
    follow_up = client.post("/api/chat", json={"message": "它的功率呢？", "session_id": SESSION}, headers=SHOP).json()
    assert "1500" in follow_up["answer"]
    forbidden = client.post("/api/search", json={"query": "queue", "knowledge": ["Bob's notes"]}, headers=SHOP)
    assert forbidden.status_code == 403


def test_keys_and_sessions_still_open_once_sign_in_is_on(database, admin):
    sign_in = {"oidc_issuer": "http://127.0.0.1:1", "oidc_client_id": "youju", "oidc_members": "@example.com"}
    client = client_for(Runtime(Settings(**sign_in, public_url="http://127.0.0.1:8000"), database))
    for key in (SHOP, admin):
        assert client.get(f"/api/sessions/{SESSION}", headers=key).json()["messages"][1]["references"]
    [session] = client.get("/api/sessions", headers=admin).json()["sessions"]
    assert (session["key"], session["person"]) == ("shop", None)


@pytest.mark.parametrize("database", DUMPS[1:], ids=lambda dump: dump.stem, indirect=True)
def test_members_connectors_insights_and_curated_answers_are_kept(database, client, admin):
    def get(path, **query):
        return client.get(f"/api/{path}", params=query, headers=admin).json()

    assert Keys(database).holder(MEMBER).person.email == "member@example.com"
    assert get("knowledge/team/readers")["readers"] == ["@example.com"]
    assert [(each["name"], each["added"]) for each in get("knowledge/team/connectors")["connectors"]] == [
        ("handbook", 1)
    ]
    assert get("knowledge/team/sources/cache")["messages"][1]["created_at"] == "2026-11-02T09:01:00Z"
    assert get(f"sessions/{SESSION}")["messages"][1]["feedback"]["comment"] == "Too short."
    assert "football" in str(get("insights", days=MAX_DAYS)["gaps"])
    asked = {"model": "youju/team", "messages": [{"role": "user", "content": "Can I get an invoice?"}]}
    assert "Yes, within 30 days." in client.post("/v1/chat/completions", json=asked, headers=admin).text


def test_a_source_can_be_replaced(client, admin):
    document = {"id": "kettles/k2", "title": "K2 说明书", "url": "https://shop.example/k2", "text": MANUAL}
    for metadata in ({"product_id": "K2", "sku_id": "K2-GRN"}, {"product_id": "K2"}):
        [outcome] = add_documents(client, "产品文档", document | {"metadata": metadata}, headers=admin)
        assert (outcome["status"], outcome["nodes"]) == ("updated", 2)
