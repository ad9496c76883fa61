import json
from urllib.parse import quote

import pytest

from tests.support.service import add_documents
from tests.support.shop import DESIGN, KETTLE, ask, failure, stock, stored
from youju import limits

INVALID, TOO_LARGE = (422, "invalid_request"), (413, "too_large")
DOCUMENTS, CONVERSATIONS = "/api/knowledge/kb/documents", "/api/knowledge/kb/conversations"


def post(client, path, body):
    """ASCII JSON, the only way in which a lone surrogate can be sent."""
    content = body if isinstance(body, bytes) else json.dumps(body)
    return client.post(path, content=content, headers={"Content-Type": "application/json"})


def test_bad_requests_get_their_documented_errors_and_store_nothing(client):
    twice = {**DESIGN, "messages": [{"id": "a", "role": "user", "content": "x"}] * 2}
    cases = [
        ("/api/chat", {"message": ""}, INVALID, "message"),
        ("/api/chat", {"message": " \x00\n"}, INVALID, "message"),
        ("/api/chat", {}, INVALID, "message"),
        ("/api/chat", {"message": "x", "language": "xx"}, INVALID, "language"),
        ("/api/chat", {"message": "x", "top_k": 51}, INVALID, "top_k"),
        ("/api/chat", {"message": "x", "knowledge": list("abcdefghijk")}, (422, "too_many_knowledge_bases"), "10"),
        ("/api/chat", {"message": "x", "knowledge": ["absent"]}, (404, "knowledge_not_found"), "absent"),
        ("/api/chat", {"message": "x", "session_id": "\x00\ud800"}, (404, "session_not_found"), "session_id"),
        ("/api/chat", {"message": "x" * (limits.MAX_MESSAGE_CHARS + 1)}, TOO_LARGE, "16000"),
        ("/api/chat", {"message": "x", "padding": "x" * limits.MAX_QUESTION_BYTES}, TOO_LARGE, "1 MiB"),
        ("/api/chat", b'{"message": ', INVALID, "not valid JSON"),
        ("/api/chat", '{"message": "你好"}'.encode("gbk"), INVALID, "UTF-8"),
        ("/api/chat", '{"message": "x"}'.encode("utf-16"), INVALID, "UTF-8"),
        ("/api/chat", b"[" * 100_000, INVALID, "nested"),
        ("/api/search", {"query": "x", "knowledge": []}, INVALID, "leave the field out"),
        *(
            ("/api/search", {"query": "x", "knowledge": [name]}, INVALID, "name")
            for name in ("", "a,b", "a\x00", "\ud800", "x" * 65)
        ),
        *(
            (f"/api/knowledge/{name}/documents", {"documents": [KETTLE]}, INVALID, "name")
            for name in ("a%2Fb", "a%0Ab", "%20")
        ),
        (DOCUMENTS, {"documents": [{**KETTLE, "id": "a\x00"}]}, INVALID, "NUL"),
        (DOCUMENTS, {"documents": [{**KETTLE, "metadata": {"x": float("nan")}}]}, INVALID, "NaN"),
        (DOCUMENTS, {"documents": [KETTLE] * (limits.MAX_BATCH_SOURCES + 1)}, TOO_LARGE, "1000"),
        (CONVERSATIONS, {"conversations": [twice]}, INVALID, "two messages"),
        (CONVERSATIONS, {"conversations": [DESIGN], "strategy": "best"}, INVALID, "hybrid"),
        ("/api/nothing", {}, (404, "not_found"), "openapi.json"),
    ]
    for path, body, expected, cause in cases:
        reply = post(client, path, body)
        assert failure(reply) == expected, (path, str(body)[:80])
        assert cause in reply.json()["error"]["message"]
    assert client.get("/api/knowledge").json() == {"knowledge": []}
    assert client.get("/api/sessions").json()["sessions"] == []


def test_a_form_post_is_told_to_send_json(client):
    reply = client.post("/api/chat", data={"message": "x"})
    assert failure(reply) == INVALID
    assert "Content-Type: application/json" in reply.json()["error"]["message"]


def test_a_body_without_a_declared_length_is_limited_too(client):
    chunks = (b" " * 2**16 for _ in range(17))
    assert failure(client.post("/api/chat", content=chunks, headers={"Content-Type": "application/json"})) == TOO_LARGE


def test_brackets_inside_strings_are_not_nesting(client):
    assert ask(client, '\\"' + "[{" * 100).status_code == 200


def test_nuls_and_lone_surrogates_in_content_are_cleaned(client):
    odd = "ket\x00tle \ud800"
    document = {"id": "d", "title": odd, "text": odd, "url": odd, "metadata": {odd: [odd], "product_id": odd}}
    conversation = {"id": "c", "title": odd, "project": odd, "messages": [{"role": "user", "content": odd}]}
    assert post(client, DOCUMENTS, {"documents": [document]}).json()["sources"][0]["status"] == "added"
    assert post(client, CONVERSATIONS, {"conversations": [conversation]}).json()["sources"][0]["status"] == "added"
    assert client.get("/api/knowledge/kb/sources/d").json()["text"] == "kettle \ufffd"

    options = {"context": {"productId": odd, "skuId": odd, "url": odd}, "project": odd}
    search = post(client, "/api/search", {"query": odd, "history": [{"role": "user", "content": odd}], **options})
    assert search.json()["results"][0]["source_id"] == "c"
    session = post(client, "/api/chat", {"message": odd, **options}).json()["session_id"]
    assert stored(client, session)[0]["content"] == "kettle \ufffd"


@pytest.mark.parametrize("source_id", ["a/b/c.md", "a/sources/b", "100% ?#", "two\nlines", "退货/documents"])
def test_any_id_can_be_listed_read_and_deleted(client, source_id):

    add_documents(stock(client), "kb", {**KETTLE, "id": source_id})
    path = f"/api/knowledge/kb/sources/{quote(source_id)}"
    assert [source["id"] for source in client.get("/api/knowledge/kb/sources").json()["sources"]] == [source_id]
    assert client.get(path).json()["text"] == KETTLE["text"]
    assert client.delete(path).status_code == 200
    assert failure(client.get(path)) == failure(client.delete(path)) == (404, "source_not_found")
    assert client.post("/api/search", json={"query": "kettle", "knowledge": ["kb"]}).json()["total"] == 0


def test_an_empty_base_can_be_made_and_deleted(client):
    assert client.put("/api/knowledge/新库").json() == {"name": "新库", "sources": 0, "nodes": 0}
    assert client.delete("/api/knowledge/新库").status_code == 200
    assert failure(client.delete("/api/knowledge/新库")) == (404, "knowledge_not_found")


def test_too_many_files_in_one_upload_are_refused_with_the_limit(client):
    reply = client.post("/api/knowledge/manuals/files", files=[("file", (f"{n}.txt", b"text")) for n in range(1001)])
    assert failure(reply) == (422, "invalid_request")
    assert "1000" in reply.json()["error"]["message"]
