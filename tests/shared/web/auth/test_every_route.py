"""Walks the OpenAPI document and MCP's tools: nothing of a restricted base reaches anyone but its readers."""

import re

import pytest

from tests.support.oidc import signed_in
from tests.support.service import add_documents, bearer
from tests.support.shop import stock

pytestmark = pytest.mark.slow

BASE, SOURCE, QUESTION = "payroll", "bonus", "How large is the yearly bonus?"
MARK = "zanzibar"
"""Stands in every text, title and project of the restricted base, and in no request."""

FIELDS = {
    **dict.fromkeys(("message", "query", "question", "answer"), QUESTION),
    **dict.fromkeys(("ragTag", "knowledge_id", "knowledge"), BASE),
    "source_id": SOURCE,
    "messages": [{"role": "user", "content": QUESTION}],
    "passages": [QUESTION],
    "rating": "up",
    "model": "youju",
    "retrieval_setting": {"top_k": 5, "score_threshold": 0},
}
SELECTIONS = ("knowledge", "ragTags", "ragTag")
MCP = {"Accept": "application/json, text/event-stream"}


def examples(schema):
    """What is required; then also with the base selected, and with a project that does not exist."""
    known = schema.get("properties", {})
    plain = {name: FIELDS.get(name, "default") for name in schema.get("required", ())}
    yield plain
    for name in known.keys() & SELECTIONS - plain.keys():
        yield {**plain, name: [BASE]}
    if "model" in plain:
        yield {**plain, "model": f"youju/{BASE}"}
    if "project" in known:
        yield {**plain, "project": "unknown"}


def requests_of(client):
    """(route, method, path, httpx's options) for every operation and tool."""
    document = client.get("/openapi.json").json()
    for pattern, operations in document["paths"].items():
        if pattern.startswith("/auth/") or pattern == "/mcp":
            continue
        path = re.sub(r"\{(\w+)\}", lambda name: {**FIELDS, "name": BASE}.get(name[1], "default"), pattern)
        for method, operation in operations.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            if "$ref" in body:
                place, schema = "json", document["components"]["schemas"][body["$ref"].rpartition("/")[2]]
            else:
                query = {item["name"]: item for item in operation.get("parameters", ()) if item["in"] == "query"}
                required = [name for name, item in query.items() if item.get("required")]
                place, schema = "params", {"properties": query, "required": required}
            if pattern == "/api/attachments":
                yield f"{method.upper()} {pattern}", method, path, {"files": {"file": ("a.txt", QUESTION.encode())}}
                continue
            for example in examples(schema):
                yield f"{method.upper()} {pattern}", method, path, {place: example}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for tool in client.post("/mcp", json=message, headers=MCP).json()["result"]["tools"]:
        for arguments in examples(tool["inputSchema"]):
            call = {**message, "method": "tools/call", "params": {"name": tool["name"], "arguments": arguments}}
            yield f"MCP {tool['name']}", "post", "/mcp", {"json": call}


def routes_that_tell(client, requests, key=None):
    """Those that show the base's content or name, or that accept its name."""
    telling, understood = set(), set()
    for route, method, path, options in requests:
        reply = client.request(method, path, headers={**MCP, **(key or {})}, **options)
        assert reply.status_code < 500, f"{route} {options}: {reply.text}"
        if reply.status_code != 422:
            understood.add(route)
        accepted = reply.is_success and '"isError":true' not in reply.text
        if MARK in reply.text.lower() or (accepted if BASE in f"{path} {options}" else BASE in reply.text):
            telling.add(route)
    assert understood == {route for route, *_ in requests}, "Add what these routes require to FIELDS."
    return telling


@pytest.mark.parametrize("other_bases", [True, False], ids=["beside open bases", "as the only base"])
def test_a_restricted_base_shows_on_no_route(team, model_server, other_bases):
    site = team(**model_server.settings)
    with signed_in(site, "ada") as ada, signed_in(site, "ann") as ann, signed_in(site, "bob") as bob:
        if other_bases:
            stock(ada).put("/api/knowledge/manuals/readers", json={"readers": None})
        answer = f"The yearly bonus is as large as {MARK}."
        add_documents(ada, BASE, {"id": SOURCE, "title": f"Bonus {MARK}", "text": answer})
        messages = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": answer}]
        chat = {"id": "talk", "title": MARK, "project": MARK, "messages": messages}
        ada.post(f"/api/knowledge/{BASE}/conversations", json={"conversations": [chat]}).raise_for_status()
        ada.put(f"/api/knowledge/{BASE}/readers", json={"readers": ["group:hr"]}).raise_for_status()
        ada.put("/api/assistants/pay", json={"knowledge": [BASE], "greeting": MARK}).raise_for_status()
        requests = list(requests_of(ada))

        assert routes_that_tell(ann, requests) >= {
            *("POST /api/search", "POST /api/chat", "POST /api/chat/stream", "POST /v1/chat/completions"),
            *("GET /api/knowledge", "GET /api/knowledge/{name}/sources/{source_id}", "GET /v1/models"),
            *("GET /api/v1/ai/generate_stream_rag", "MCP search", "MCP ask", "MCP get_source"),
        }
        model_server.chat.requests.clear()
        personal = bob.post("/api/me/keys", json={"name": "laptop"})
        shared = ada.post("/api/keys", json={"name": "bot", "role": "chat", "read_sources": True})
        for key in (None, bearer(personal.json()["key"]), bearer(shared.json()["key"])):
            assert routes_that_tell(bob, requests, key) == set()
        assert MARK not in str(model_server.chat.requests).lower()
