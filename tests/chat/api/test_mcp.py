import json
import os
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.cli import PROGRAM, stand_in_env
from tests.support.deployment import gateway_event
from tests.support.models import Reply
from tests.support.service import add_documents, bearer, client_for
from tests.support.shop import DESIGN, KETTLE, UNANSWERABLE, WARRANTY, failure, stock
from youju.db.keys import Keys
from youju.web.lambda_entry import http_handler
from youju_chat.api.mcp_server import RESULT_TOKENS
from youju_chat.app import routers
from youju_chat.tools.toolbox import TOOLS

pytestmark = pytest.mark.anyio

CALL = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "ask", "arguments": {"message": WARRANTY}},
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connect(url, secret=None, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=secret and bearer(secret), timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as session,
    ):
        yield session


async def call(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def add_conversation(client, conversation):
    assert client.post("/api/knowledge/chats/conversations", json={"conversations": [conversation]}).is_success


async def recall_a_decision(session):
    tools = (await session.list_tools()).tools
    assert {tool.name for tool in tools} == {tool.name for tool in TOOLS} | {"ask", "list_knowledge"}
    assert [base["name"] for base in (await call(session, "list_knowledge"))["knowledge"]] == [
        "chats",
        "manuals",
        "政策",
    ]
    best = (await call(session, "search", query="Which database holds the vectors?"))["results"][0]
    page = await call(session, "get_source", **{name: best[name] for name in ("knowledge", "source_id", "turn_index")})
    assert all(message["content"] in page["text"] for message in DESIGN["messages"])
    assert (page["title"], page["created_at"][:10], page["turns"]) == ("Storage design", "2026-01-19", 2)
    answer = await call(session, "ask", message=WARRANTY, knowledge=["manuals", "政策"])
    assert (answer["answer"], answer["references"][0]["source_id"]) == (f"{KETTLE['text']} [1]", "kettle")
    assert (await call(session, "ask", message=UNANSWERABLE))["status"] == "refused"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_decision_is_recalled_over_http(client, runtime, serve, mode):
    add_conversation(stock(client), DESIGN | {"created_at": "2026-01-19T08:00:00Z"})
    async with connect(serve(runtime), mode=mode) as session:
        await recall_a_decision(session)


async def test_a_decision_is_recalled_over_stdio(make_runtime, model_server, database_url):
    client = client_for(make_runtime(**model_server.settings_for("embedding")))
    add_conversation(stock(client), DESIGN | {"created_at": "2026-01-19T08:00:00Z"})
    env = {**os.environ, **stand_in_env(model_server), "YOUJU_DATABASE_URL": database_url}
    async with Client(StdioServerParameters(command=str(PROGRAM), args=["mcp"], env=env)) as session:
        await recall_a_decision(session)


async def test_a_turn_comes_with_its_neighbours_and_long_sources_in_pages(client, runtime, serve):
    messages = [
        {"role": role, "content": f"{role} says {turn}."} for turn in range(9) for role in ("user", "assistant")
    ]
    add_conversation(client, {"id": "a/b", "messages": messages})
    manual = " ".join(f"Sentence {number}." for number in range(RESULT_TOKENS // 3))
    add_documents(client, "chats", {"id": "long", "text": manual})
    async with connect(serve(runtime)) as session:
        text = (await call(session, "get_source", knowledge="chats", source_id="a/b", turn_index=4, neighbours=1))[
            "text"
        ]
        assert [turn for turn in range(9) if f"assistant says {turn}" in text] == [3, 4, 5]
        first = await call(session, "get_source", knowledge="chats", source_id="long")
        second = await call(session, "get_source", knowledge="chats", source_id="long", offset=first["next_offset"])
        assert (first["text"] + second["text"], second["next_offset"]) == (manual, None)
        assert "0 to 8" in await refusal(session, "get_source", knowledge="chats", source_id="a/b", turn_index=9)


async def test_sources_are_listed_and_compared(client, runtime, serve):
    add_documents(stock(client), "manuals", KETTLE | {"id": "new", "text": "The X200 kettle has no warranty."})
    async with connect(serve(runtime)) as session:
        listed = await call(session, "list_sources", knowledge=["manuals"])
        assert ([source["source_id"] for source in listed["sources"]], listed["total"]) == (
            ["kettle", "lamp", "new"],
            3,
        )
        compared = await call(session, "compare_sources", source_id="kettle", other_source_id="new")
        (difference,) = compared["differences"]
        assert (difference["source"]["text"], difference["other"]["text"][-12:]) == (KETTLE["text"], "no warranty.")


async def test_chats_are_listed_and_searched_by_date_and_project(client, runtime, serve):
    for month in ("01", "02"):
        add_conversation(stock(client), DESIGN | {"id": month, "created_at": f"2026-{month}-19T20:00:00Z"})
    question = "Which database should hold the vectors?"
    async with connect(serve(runtime)) as session:
        listed = await call(session, "list_conversations", project="shop")
        assert [chat["source_id"] for chat in listed["conversations"]] == ["02", "01"]
        day = {"after": "2026-01-20", "before": "2026-01-21", "timezone": "Asia/Shanghai"}
        for tool, arguments, field in [
            ("list_conversations", day, "conversations"),
            ("search", {"query": question, **day}, "results"),
            ("search", {"query": question, "filter": {"path": "01"}, "after": ""}, "results"),
            ("ask", {"message": question, **day}, "references"),
        ]:
            assert {found["source_id"] for found in (await call(session, tool, **arguments))[field]} == {"01"}
        for tool, arguments in {"list_conversations": {}, "search": {"query": "a"}, "ask": {"message": "a"}}.items():
            assert '"shop"' in (await call(session, tool, project="store", **arguments))["notice"]
            assert "2026-11-01" in await refusal(session, tool, after="soon", **arguments)
            assert "IANA" in await refusal(session, tool, timezone="Mars", **arguments)


async def test_a_models_mistakes_are_forgiven_or_explained(client, runtime, serve):
    add_documents(stock(client), "2024", KETTLE)
    async with connect(serve(runtime)) as session:
        for knowledge in ("2024", "2024,政策", [], "", None):
            assert (await call(session, "search", query=f"{WARRANTY}\0", knowledge=knowledge))["results"]
        assert "knowledge_not_found" in await refusal(session, "search", query="a", knowledge=["nothing"])
        assert "must not be empty" in await refusal(session, "ask", message=" ")
        assert "source_not_found" in await refusal(session, "get_source", knowledge="manuals", source_id="nothing")


async def test_keys_scopes_and_budgets_apply(make_runtime, model_server, database, serve):
    runtime = make_runtime(**model_server.settings)
    client, url = stock(client_for(runtime)), serve(runtime)
    limited, _ = Keys(database).create("limited", "chat", knowledge=["manuals"], daily_tokens=50)
    reader, _ = Keys(database).create("reader", "chat", knowledge=["政策"], read_sources=True)
    assert failure(client.post("/mcp", json=CALL)) == (401, "unauthorized")
    async with connect(url, limited) as session:
        assert [base["name"] for base in (await call(session, "list_knowledge"))["knowledge"]] == ["manuals"]
        assert {hit["knowledge"] for hit in (await call(session, "search", query="退货"))["results"]} == {"manuals"}
        assert "forbidden" in await refusal(session, "search", query="退货", knowledge=["政策"])
        assert "--read-sources" in await refusal(session, "get_source", knowledge="manuals", source_id="kettle")
        model_server.chat.script(Reply(usage=(50, 5)))
        assert (await call(session, "ask", message=WARRANTY))["token_usage"]["total_tokens"] == 55
        assert "budget_exceeded" in await refusal(session, "ask", message=WARRANTY)
    async with connect(url, reader) as session:
        assert "七天" in (await call(session, "get_source", knowledge="政策", source_id="退货/政策"))["text"]
        assert "forbidden" in await refusal(session, "get_source", knowledge="manuals", source_id="kettle")


def test_a_tool_call_is_held_to_the_requests_deadline(llm_client, model_server):
    model_server.chat.script(Reply(status=429, headers={"Retry-After": "60"}))
    result = stock(llm_client).post("/mcp", json=CALL).json()["result"]
    assert "provider_unavailable" in result["content"][0]["text"]


def test_a_warm_lambda_function_answers_again(make_runtime, model_server, database, database_url, monkeypatch):
    stock(client_for(make_runtime(**model_server.settings_for("embedding"))))
    secret, _ = Keys(database).create("cursor", "chat")
    for name, value in {**stand_in_env(model_server), "YOUJU_DATABASE_URL": database_url}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "chat")
    monkeypatch.setattr("youju.logs.configure", lambda level: None)
    handler = http_handler(routers)
    event = gateway_event("POST", "/mcp", json=CALL, headers=bearer(secret) | {"Accept": "application/json"})
    for _ in range(2):
        assert json.loads(handler(event, None)["body"])["result"]["structuredContent"]["status"] == "answered"


def test_what_is_not_a_message_gets_an_error(client):
    headers = {"Content-Type": "application/json"}
    for body in (b"{", b"[]", b"{}", b"\xff", b'{"jsonrpc": "2.0", "id": 1, "method": "\\ud800"}'):
        assert "error" in (reply := client.post("/mcp", content=body, headers=headers)).json()
        assert reply.status_code < 500
    assert failure(client.post("/mcp", content=b" " * 2**21, headers=headers)) == (413, "too_large")
    assert failure(client.post("/mcp", content=b"{}")) == (422, "invalid_request")
    assert client.get("/mcp").status_code == 405
