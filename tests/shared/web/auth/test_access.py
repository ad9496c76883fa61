import re
import socket

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.models import Reply
from tests.support.service import bearer, client_for, sse_events
from tests.support.shop import KETTLE, WARRANTY, ask, failure, stock, stored
from youju.db.keys import Keys
from youju.errors import InvalidRequestError
from youju.web.auth.guard import PUBLIC, AdminKey, KeyOrOutage, SignedIn

SHOP = "https://shop.example"
STREAM = f"/api/v1/ai/generate_stream_rag?ragTags=manuals&message={WARRANTY}"


@pytest.fixture
def key(database):
    def make(role="chat", **rights):
        return bearer(Keys(database).create(role, role, **rights)[0])

    return make


def routes_and_guards(app):
    def calls(dependant):
        return {dependant.call, *(call for child in dependant.dependencies for call in calls(child))}

    for route in iter_route_contexts(app.routes):
        if route.path != "/openapi.json":
            for method in route.methods:
                yield method, re.sub(r"\{.*?\}", "x", route.path), calls(route.dependant)


def test_every_route_is_guarded_or_knowingly_public(client, key):
    chat = key()
    keyed, admin, person = (guard.__metadata__[0].dependency for guard in (KeyOrOutage, AdminKey, SignedIn))
    public, chat_writes = set(), set()
    for method, path, guards in routes_and_guards(client.app):
        if PUBLIC.dependency in guards:
            public.add((method, path))
            continue
        assert keyed in guards, f"{method} {path} has no guard"
        assert client.request(method, path).status_code == (403 if path == "/retrieval" else 401), path
        if guards & {admin, person}:
            assert client.request(method, path, headers=chat).status_code == 403, path
        elif method != "GET":
            chat_writes.add(path)
    assert {
        (method, path) for method, path in public if method != "GET" or path.startswith(("/api", "/v1", "/mcp"))
    } == {("GET", "/api/health"), ("GET", "/api/ready"), ("POST", "/auth/logout")}
    assert chat_writes <= {
        "/api/attachments",
        "/api/attachments/x",
        "/api/chat",
        "/api/chat/stream",
        "/api/messages/x/feedback",
        "/api/search",
        "/api/v1/llm/configs/x/activate",
        "/api/verify",
        "/retrieval",
        "/api/sessions/x",
        "/mcp",
        "/v1/chat/completions",
    }


def test_keys_are_stored_hashed_and_a_revoked_last_key_does_not_open_the_server(client, database):
    assert client.get("/api/knowledge", headers=bearer("ignored")).status_code == 200
    secret, caller = Keys(database).create("ops", "admin")
    with database.connection() as connection:
        ((row,),) = connection.execute("SELECT api_keys::text FROM api_keys")
    assert secret[3:] not in row
    assert secret.encode().hex() not in row
    assert client.get("/api/knowledge", headers=bearer(secret)).status_code == 200
    Keys(database).revoke(caller.key_id)
    for headers in (bearer(secret), {}):
        assert failure(client.get("/api/knowledge", headers=headers)) == (401, "unauthorized")


def test_keys_are_required_off_loopback_and_on_lambda(runtime, monkeypatch):
    assert client_for(runtime, open_locally=False).get("/api/knowledge").status_code == 401
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "chat")
    assert client_for(runtime).get("/api/knowledge").status_code == 401


@pytest.mark.parametrize(
    "options",
    [
        {"role": "admin", "knowledge": ["a"]},
        {"role": "admin", "origins": [SHOP]},
        {"origins": [SHOP]},
        {"daily_tokens": -1},
        {"name": " "},
        *(
            {"origins": [origin], "knowledge": ["a"]}
            for origin in (
                *(f"{SHOP}{gap}https://b.example" for gap in (",", "/,", ", ", " ", ";", "，", "")),
                *("shop.example", "https://*.example", "https://.shop.example", f"{SHOP}:0", f'{SHOP}"'),
            )
        ),
    ],
)
def test_a_key_that_would_mislead_is_not_made(database, options):
    with pytest.raises(InvalidRequestError):
        Keys(database).create(**{"name": "k", "role": "chat", **options})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Sec-Fetch-Site": "none"}, 200),
        ({"Origin": SHOP, "Sec-Fetch-Site": "cross-site"}, 200),
        ({"Host": "rebound.example:8000", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Referer": "https://other.example/page"}, 403),
    ],
)
def test_an_open_server_serves_its_own_machine_and_configured_origins(make_runtime, headers, status):
    client = stock(client_for(make_runtime(allowed_origins=(f"{SHOP}/",))))
    assert client.get(STREAM, headers=headers).status_code == ask(client, headers=headers).status_code == status


@pytest.mark.parametrize(
    "trace",
    [
        *({name: "203.0.113.9"} for name in ("X-Forwarded-For", "X-Forwarded-Host", "Forwarded", "X-Real-IP", "Via")),
        {"Origin": "https://youju.example", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_an_open_server_refuses_a_forwarded_request_and_a_key_gets_in(client, key, trace):
    refused = client.get("/api/knowledge", headers=trace)
    assert failure(refused) == (403, "forbidden") and "youju keys create" in refused.text
    assert client.get("/api/knowledge", headers=trace | key()).status_code == 200


def test_an_open_server_refuses_a_proxy_that_adds_no_header(serve, runtime):
    host = serve(runtime).removeprefix("http://")
    with socket.create_connection(host.split(":")) as proxy:
        proxy.sendall(f"GET /api/knowledge HTTP/1.0\r\nHost: {host}\r\n\r\n".encode())
        assert b" 403 " in proxy.recv(100)


def test_the_first_admin_key_is_made_once(database):
    keys = Keys(database)
    assert keys.holder(keys.create_first_admin()).is_admin
    assert keys.create_first_admin() is None


def test_a_key_with_origins_has_limits_unless_it_is_given_others(database):
    _, key = Keys(database).create("shop", "chat", ["faq"], ["http://[0::1]:8080", "*"], requests_per_minute=5)
    assert key.origins == ("http://[::1]:8080", "*")
    assert (key.requests_per_minute, key.visitor_requests_per_minute, key.daily_tokens) == (5, 20, 200_000)


def test_a_chat_key_stays_inside_its_bases(client, key):
    stock(client)
    policy = key(knowledge=["政策", "not made yet"])
    assert ask(client, headers=policy).json()["references"] == []
    results = client.post("/api/search", json={"query": WARRANTY}, headers=policy).json()["results"]
    assert {result["knowledge"] for result in results} == {"政策"}
    assert [base["name"] for base in client.get("/api/knowledge", headers=policy).json()["knowledge"]] == ["政策"]
    assert client.get("/api/v1/rag/query_rag_tag_list", headers=policy).json()["data"] == ["政策"]
    for name in ("manuals", "absent"):
        assert failure(ask(client, knowledge=["政策", name], headers=policy)) == (403, "forbidden")
        assert failure(client.get(f"/api/knowledge/{name}/sources", headers=policy)) == (403, "forbidden")


def test_whole_sources_take_their_own_right(client, key):
    stock(client)
    path = "/api/knowledge/manuals/sources/kettle"
    assert failure(client.get(path, headers=key())) == (403, "forbidden")
    assert failure(client.get(path, headers=key(read_sources=True, knowledge=["政策"]))) == (403, "forbidden")
    assert client.get(path, headers=key(read_sources=True)).json()["text"] == KETTLE["text"]


def test_a_session_belongs_to_its_key(client, key):
    owner, other, admin = key(), key(), key("admin")
    session, second = (ask(client, headers=owner).json()["session_id"] for _ in range(2))
    for stranger in (other, admin):
        assert failure(ask(client, session_id=session, headers=stranger)) == (404, "session_not_found")
    for method in ("GET", "DELETE"):
        assert failure(client.request(method, f"/api/sessions/{session}", headers=other)) == (404, "session_not_found")
    assert failure(client.get("/api/sessions", headers=owner)) == (403, "forbidden")
    assert len(client.get("/api/sessions", headers=admin).json()["sessions"]) == 2
    assert len(stored(client, session, headers=owner)) == len(stored(client, session, headers=admin)) == 2
    assert client.delete(f"/api/sessions/{session}", headers=owner).status_code == 200
    assert client.delete(f"/api/sessions/{second}", headers=admin).status_code == 200


def test_a_keys_origins_drive_cors(client, key):
    widget = key(origins=["HTTPS://Shop.example:443/page"], knowledge=["manuals"])
    key(origins=["https://other.example"], knowledge=["manuals"])

    def allowed(reply):
        return reply.status_code, reply.headers.get("Access-Control-Allow-Origin")

    preflight = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    assert allowed(client.options("/api/chat", headers={"Origin": SHOP, **preflight})) == (200, SHOP)
    assert allowed(client.options("/api/chat", headers={"Origin": "https://no.example", **preflight})) == (403, None)
    assert allowed(ask(client, headers={**widget, "Origin": SHOP})) == (200, SHOP)
    assert allowed(ask(client, "", headers={**widget, "Origin": SHOP})) == (422, SHOP)
    assert allowed(ask(client, headers={**bearer("wrong"), "Origin": SHOP})) == (401, SHOP)
    assert allowed(ask(client, headers={**widget, "Origin": "https://other.example"})) == (403, None)
    assert allowed(ask(client, headers={**widget, "Origin": "http://127.0.0.1:8000"})) == (200, None)


def test_the_rate_holds_across_instances_and_renews(make_runtime, database, key):
    limited = key(requests_per_minute=2)
    first, second = client_for(make_runtime()), client_for(make_runtime())
    assert [ask(client, headers=limited).status_code for client in (first, second)] == [200, 200]
    refused = ask(first, headers=limited)
    assert failure(refused) == (429, "rate_limited")
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    with database.connection() as connection:
        connection.execute("UPDATE api_keys SET window_started_at = window_started_at - interval '1 minute'")
    assert ask(second, headers=limited).status_code == 200


def test_the_daily_budget_survives_deleting_sessions(llm_client, model_server, database, key):
    budgeted = key(daily_tokens=100)
    model_server.chat.always(Reply("Hi", usage=(90, 10)))
    session = ask(llm_client, knowledge=[], headers=budgeted).json()["session_id"]
    llm_client.delete(f"/api/sessions/{session}", headers=budgeted)
    refused = ask(llm_client, knowledge=[], headers=budgeted)
    assert failure(refused) == (429, "budget_exceeded")
    assert 1 <= int(refused.headers["Retry-After"]) <= 86_400
    assert len(model_server.chat.requests) == 1
    with database.connection() as connection:
        connection.execute("UPDATE token_usage SET day = day - 1")
    assert ask(llm_client, knowledge=[], headers=budgeted).status_code == 200


def test_only_event_source_routes_take_a_key_in_the_url_and_only_a_chat_key(client, database, log_lines):
    stock(client)
    chat, admin = (Keys(database).create(role, role)[0] for role in ("chat", "admin"))
    assert sse_events(client.get(f"{STREAM}&key={chat}").text)[-1][1]["references"]
    assert failure(client.get(f"{STREAM}&key={admin}")) == (403, "forbidden")
    assert failure(client.get(f"/api/knowledge?key={chat}")) == (401, "unauthorized")
    assert any(line["route"] == "/api/v1/ai/generate_stream_rag" for line in log_lines())
    assert chat not in str(log_lines())
    assert admin not in str(log_lines())
