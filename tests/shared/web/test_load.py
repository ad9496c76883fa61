"""Many requests at once: slow models, budgets and rates."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import httpx
import pytest
from fastapi.testclient import TestClient

from tests.support.models import Reply
from tests.support.service import bearer, build_app, client_for, eventually, sse_events
from tests.support.shop import WARRANTY, ask, failure, stock
from youju.db.keys import Keys
from youju.db.usage import UsageLedger
from youju.errors import BudgetExceededError, SetupError
from youju.usage import Usage
from youju.web.auth.visitors import trusted_networks, visitor

MCP_ASK = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "ask", "arguments": {"message": WARRANTY}},
}
COMPLETION = {"model": "youju", "messages": [{"role": "user", "content": WARRANTY}]}
WAITING_ON_THE_LLM = {
    "chat": lambda client: ask(client),
    "stream": lambda client: client.post("/api/chat/stream", json={"message": WARRANTY}),
    "openai": lambda client: client.post("/v1/chat/completions", json=COMPLETION),
    "mcp": lambda client: client.post("/mcp", json=MCP_ASK, headers={"Accept": "application/json, text/event-stream"}),
}


@pytest.fixture
def gate(model_server):
    """The LLM answers once it is set."""
    gate = threading.Event()
    model_server.chat.always(Reply(gate=gate, usage=(90, 10)))
    yield gate
    gate.set()


@pytest.fixture
def connect(serve, make_runtime, model_server):
    clients = []

    def connect(**settings):
        url = serve(make_runtime(**model_server.settings, request_timeout=200, **settings))
        clients.append(httpx.Client(base_url=url, timeout=100))
        return stock(clients[-1])

    yield connect
    for client in clients:
        client.close()


def test_sixty_chats_waiting_on_the_llm_leave_the_other_routes_free(connect, model_server, gate):
    client = connect()
    with ThreadPoolExecutor(60) as pool:
        try:
            waiting = [pool.submit(ask, client, knowledge=[]) for _ in range(60)]
            eventually(lambda: len(model_server.chat.requests) == 60)
            for path in ("/", "/widget.js", "/api/knowledge"):
                assert client.get(path).status_code == 200
            assert client.post("/api/search", json={"query": WARRANTY}).json()["results"]
            assert not any(chat.done() for chat in waiting)
        finally:
            gate.set()
    assert {chat.result().status_code for chat in waiting} == {200}


@pytest.mark.parametrize("route", WAITING_ON_THE_LLM)
def test_past_the_limit_a_request_is_turned_away_and_nothing_is_stored(connect, model_server, gate, route):
    client, send = connect(max_waiting_requests=1), WAITING_ON_THE_LLM[route]
    with ThreadPoolExecutor(1) as pool:
        try:
            waiting = pool.submit(send, client)
            eventually(lambda: model_server.chat.requests)
            refused = send(client)
            assert failure(refused) == (503, "overloaded")
            assert int(refused.headers["Retry-After"]) > 0
            assert len(client.get("/api/sessions").json()["sessions"]) <= 1
            assert client.post("/api/search", json={"query": WARRANTY}).status_code == 200
            if route == "chat":
                name, error = sse_events(client.get("/api/v1/ai/generate_stream?message=hi").text)[-1]
                assert name == "error" and "already working" in error["info"]
        finally:
            gate.set()
    assert waiting.result().status_code == 200
    eventually(lambda: send(client).status_code == 200)


def test_a_failed_request_gives_its_place_back(make_runtime):
    client = client_for(make_runtime(max_waiting_requests=1))
    assert [ask(client, knowledge=["absent"]).status_code, ask(client, "").status_code] == [404, 422]
    assert ask(client).status_code == 200


def test_reservations_made_at_once_admit_what_the_budget_has_room_for(database):
    ledger, caller = UsageLedger(database), Keys(database).create("shop", "chat", daily_tokens=300)[1]
    with ThreadPoolExecutor(30) as pool:
        attempts = [pool.submit(ledger.reserve, caller, 100) for _ in range(30)]
    admitted = [attempt.result() for attempt in attempts if not attempt.exception()]
    assert len(admitted) == 3
    assert {attempt.exception().retry_after for attempt in attempts if attempt.exception()} == {5}
    for reservation in admitted:
        ledger.add(caller, "model", Usage(50, 10))
        reservation.release()
    ledger.reserve(caller, 1000, seconds=0)  # As if its process had died long ago.
    ledger.reserve(caller, 1000)
    with pytest.raises(BudgetExceededError, match="under way"):
        ledger.reserve(caller, 1)


def test_thirty_chats_at_once_do_not_all_pass_a_budget_with_room_for_three(connect, database, gate):
    client = connect()
    key = bearer(Keys(database).create("shop", "chat", daily_tokens=300)[0])
    with ThreadPoolExecutor(30) as pool:
        try:
            chats = [pool.submit(ask, client, knowledge=[], headers=key) for _ in range(30)]
            first = [failure(chat.result()) for chat in islice(as_completed(chats, 60), 27)]
        finally:
            gate.set()
    assert first == [(429, "budget_exceeded")] * 27
    while ask(client, knowledge=[], headers=key).status_code == 200:
        pass
    assert UsageLedger(database).report(1)[0].total_tokens == 300


def test_one_visitor_cannot_use_up_a_keys_rate(runtime, database):
    key = bearer(Keys(database).create("shop", "chat", requests_per_minute=4, visitor_requests_per_minute=2)[0])

    def visit(address, times):
        client = TestClient(build_app(runtime), client=(address, 50000))
        forged = [{**key, "X-Forwarded-For": f"203.0.113.{number}"} for number in range(times)]
        return [client.get("/api/config", headers=headers).status_code for headers in forged]

    assert visit("192.0.2.1", 8) == [200, 200] + [429] * 6
    assert visit("192.0.2.2", 2) == [200, 200]
    assert visit("192.0.2.3", 1) == [429]
    with database.connection() as connection:
        for table in ("api_keys", "visitor_windows"):
            connection.execute(f"UPDATE {table} SET window_started_at = window_started_at - interval '1 minute'")
    assert visit("192.0.2.1", 1) == [200]
    with database.connection() as connection:
        assert connection.execute("SELECT FROM visitor_windows").rowcount == 1


def seen(peer, *headers, proxies=("10.0.0.0/8",), **scope):
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    return visitor({"client": (peer, 1), "headers": encoded, **scope}, trusted_networks(proxies))


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("192.0.2.1", ["203.0.113.9"], "192.0.2.1"),
        ("10.0.0.1", ["203.0.113.9, 192.0.2.1"], "192.0.2.1"),
        ("10.0.0.1", ["203.0.113.9", "192.0.2.1:4711, 10.0.0.2"], "192.0.2.1"),
        ("::ffff:10.0.0.1", ["[2001:db8::7]:4711"], "2001:db8::/64"),
        ("2001:db8::1:2:3:4", [], "2001:db8::/64"),
        ("10.0.0.1", ["203.0.113.9, nonsense"], "unknown"),
        ("10.0.0.1", [], "unknown"),
    ],
)
def test_a_visitor_is_the_nearest_address_that_is_no_trusted_proxy(peer, forwarded, expected):
    assert seen(peer, *(("x-forwarded-for", value) for value in forwarded)) == expected


def test_only_lambda_web_adapter_is_believed_about_the_gateways_caller(monkeypatch):
    context = ("x-amzn-request-context", json.dumps({"identity": {"sourceIp": "192.0.2.1"}}))
    assert seen("127.0.0.1", context) == "127.0.0.1"
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "stream")
    assert seen("127.0.0.1", context) == "192.0.2.1"
    assert seen("192.0.2.2", context, **{"aws.event": {}}) == "192.0.2.2"


def test_a_mistyped_proxy_stops_the_start(make_runtime):
    with pytest.raises(SetupError, match="YOUJU_TRUSTED_PROXIES"):
        build_app(make_runtime(trusted_proxies=("nginx",)))
