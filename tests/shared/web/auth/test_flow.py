"""Signing in and out over HTTP, against a provider on loopback."""

import asyncio
import base64
import hashlib
import importlib
import json
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient
from joserfc.jwk import RSAKey

from tests.support.deployment import gateway_event
from tests.support.oidc import MockProvider, signed_in
from tests.support.service import bearer, build_app
from tests.support.shop import ask, failure
from youju.db.keys import Keys
from youju.errors import SetupError
from youju.web.auth.membership import names_of
from youju.web.auth.oidc import person_from

SITE = "https://youju.example"


@pytest.fixture
def visitor(provider, make_runtime):
    """A browser's cookie jar in front of a new instance of the app. Nothing is sent to SITE."""

    def make(cookies=None, **settings):
        app = build_app(make_runtime(**provider.settings(SITE) | settings))
        return TestClient(app, base_url=SITE, follow_redirects=False, cookies=cookies)

    return make


def query(url):
    return dict(parse_qsl(urlsplit(url).query))


def begin(client, provider, name, **parameters):
    return provider.authorize(client.get("/auth/login", params=parameters).headers["Location"], name)


def enter(client, provider, name, **parameters):
    return client.get(begin(client, provider, name, **parameters))


def test_with_sign_in_the_server_is_never_open_and_keys_keep_working(team, database):
    with httpx.Client(base_url=team()) as client:
        assert failure(client.get("/api/knowledge")) == (401, "unauthorized")
        assert client.get("/api/me", headers=bearer(Keys(database).create("ops", "admin")[0])).json()["role"] == "admin"


def test_without_sign_in_its_routes_say_so(client):
    for path in ("/auth/login", "/auth/callback"):
        assert failure(client.get(path, headers={"Accept": "text/html"})) == (404, "not_found")


def test_a_sign_in_uses_pkce_state_and_nonce_and_leaves_one_safe_cookie(visitor, provider, database, log_lines):
    client = visitor()
    asked = query(url := client.get("/auth/login").headers["Location"])
    assert (asked["code_challenge_method"], asked["redirect_uri"]) == ("S256", f"{SITE}/auth/callback")
    reply = client.get(callback := provider.authorize(url, "ann"))
    verifier = next(form for path, form in provider.requests if path.endswith("/token"))["code_verifier"]
    assert asked["code_challenge"] == base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode()[:43]
    assert len({verifier, asked["state"], asked["nonce"]}) == 3 and "prompt" not in asked

    assert reply.headers["Location"] == f"{SITE}/"
    for cookie in reply.headers.get_list("Set-Cookie"):
        assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/"} <= set(cookie.split("; "))
    ((name, secret),) = client.cookies.items()
    assert name.startswith("__Host-")
    me = client.get("/api/me").json()
    assert (me["email"], me["role"], me["groups"]) == ("ann@example.com", "member", ["hr"])
    with database.connection() as connection:
        ((row,),) = connection.execute("SELECT sign_ins::text FROM sign_ins")
    assert not any(text in f"{row} {log_lines()}" for text in (secret, query(callback)["code"], "client-secret"))


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"email": "ADA@example.com", "email_verified": True}, "admin"),
        ({"email": "new@example.com", "email_verified": "true"}, "member"),
        ({"email": "ada@example.com", "email_verified": False, "groups": ["guests"]}, "member"),
        ({"cognito:groups": ["guests"]}, "member"),
        ({"email": "ada@example.com", "email_verified": "false"}, None),
        ({"email": "ada@example.com"}, None),
        ({"email": "ada@notexample.com", "email_verified": True}, None),
        ({"email": "ada@example.com.elsewhere.example", "email_verified": True}, None),
        ({"email": "group:guests", "email_verified": True}, None),
        ({"groups": ["ada@example.com", "Guests"]}, None),
    ],
)
def test_only_those_named_get_in(visitor, provider, database, claims, role):
    provider.describe("someone", **claims)
    reply = enter(client := visitor(), provider, "someone")
    assert client.get("/api/me").json().get("role") == role
    if role is None:
        assert failure(reply) == (403, "forbidden") and not client.cookies
        with database.connection() as connection:
            assert connection.execute("SELECT FROM people").rowcount == 0


def test_addresses_that_only_look_like_a_members_name_nobody():
    def names(issuer, email, **claims):
        return names_of(person_from(issuer, {"sub": "1", "email": email, "email_verified": True, **claims}))

    google = "https://accounts.google.com"
    assert names(google, "kim@example.com", hd="example.com") == ["kim@example.com", "@example.com"]
    assert names(google, "kim@example.com") == []
    assert "kim@example.com" not in names(SITE, "\N{KELVIN SIGN}im@example.com")
    assert names(SITE, "kim@elsewhere.example@example.com") == []


def test_a_mistyped_member_stops_the_start(visitor):
    with pytest.raises(SetupError, match=r"YOUJU_OIDC_MEMBERS: 'example.com' names nobody"):
        visitor(oidc_members=("example.com",))


def test_a_callback_works_once_and_only_in_the_browser_that_began_it(visitor, provider):
    client = visitor()
    callback = begin(client, provider, "ann")
    copied = dict(client.cookies)
    assert failure(visitor().get(callback)) == (401, "unauthorized")
    assert client.get(callback).status_code == 303
    client.post("/auth/logout")
    for replaying in (client, visitor(copied)):
        assert failure(replaying.get(callback)) == (401, "unauthorized")
        assert replaying.get("/api/me").status_code == 401


def test_a_code_made_for_another_attempt_fails_the_nonce_check(visitor, provider):
    stolen = query(begin(visitor(), provider, "ada"))["code"]
    state = query(begin(client := visitor(), provider, "bob"))["state"]
    reply = client.get("/auth/callback", params={"state": state, "code": stolen})
    assert "invalid_claim" in reply.json()["error"]["message"]
    assert client.get("/api/me").status_code == 401


def test_a_token_signed_with_another_key_is_refused(visitor, provider, monkeypatch):
    kid = httpx.get(f"{provider.url}/jwks").json()["keys"][0]["kid"]
    foreign = {"keys": [RSAKey.generate_key(parameters={"kid": kid}).as_dict(private=False)]}
    monkeypatch.setitem(provider.server.app.view_functions, "oidc-provider-mock.jwks", lambda: foreign)
    assert "bad_signature" in enter(client := visitor(), provider, "ada").json()["error"]["message"]
    assert client.get("/api/me").status_code == 401


def test_several_tabs_may_sign_in_at_once_and_their_cookies_do_not_pile_up(visitor, provider):
    client = visitor()
    *_, first, second = (begin(client, provider, "ann", next=f"/?tab={tab}") for tab in range(6))
    assert len(client.cookies) == 3
    assert [client.get(url).headers["Location"] for url in (second, first)] == [f"{SITE}/?tab=5", f"{SITE}/?tab=4"]


def test_the_return_address_stays_on_this_site(visitor, provider):
    client = visitor()
    kept = {"/?k=产品#a": "/?k=%E4%BA%A7%E5%93%81#a", "#keys": "/#keys", "/shop?a=%2F": "/shop?a=%2F"}
    elsewhere = ["https://elsewhere.example", "//elsewhere.example", "/\\elsewhere.example", "@elsewhere.example"]
    for address in [
        *kept,
        *elsewhere,
        ".elsewhere.example",
        "/%2E./other",
        "/\r\nX: y",
        "/auth/login",
        "/" + "a" * 5000,
    ]:
        assert enter(client, provider, "ann", next=address).headers["Location"] == SITE + kept.get(address, "/")


def test_a_browser_is_told_why_on_the_page(visitor, provider):
    client = visitor()
    client.headers["Accept"] = "text/html"
    denied = httpx.post(client.get("/auth/login").headers["Location"], data={"action": "deny"})
    replies = {
        "not_a_member": enter(client, provider, "eve"),
        "unverified_email": enter(client, provider, "mallory"),
        "denied": client.get(denied.headers["Location"]),
        "attempt_expired": client.get("/auth/callback", params={"state": "unknown", "code": "x"}),
        "provider_failed": visitor(oidc_issuer=f"{provider.url}/absent").get("/auth/login", headers=client.headers),
    }
    for reason, reply in replies.items():
        assert reply.headers["Location"] == f"{SITE}/?sign_in_error={reason}"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": SITE, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": SITE, "Host": "backend:8000"}, 200),
        ({"Origin": "https://blog.youju.example", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://youju.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": SITE, "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Referer": f"{SITE}.elsewhere.example/"}, 403),
    ],
)
def test_a_write_by_cookie_must_come_from_the_page(visitor, provider, headers, status):
    enter(client := visitor(allowed_origins=("*",)), provider, "ada")
    headers = {"Cookie": "; ".join(map("=".join, client.cookies.items())), **headers}
    replies = [
        client.put("/api/knowledge/new", headers=headers),
        client.get("/api/v1/ai/generate_stream?message=hi", headers=headers),
        client.post("/auth/logout", headers=headers),
    ]
    assert [reply.status_code for reply in replies] == [status] * 3
    assert not any("Access-Control-Allow-Credentials" in reply.headers for reply in replies)


def test_a_sign_in_ends_on_the_server(team, database):
    site = team()
    with ExitStack() as stack:
        ada, left, ended, expired = (stack.enter_context(signed_in(site, name)) for name in ("ada", *["ann"] * 3))
        copied = dict(left.cookies)
        assert left.post("/auth/logout").status_code == 200 and not left.cookies
        left.cookies = copied
        assert failure(ended.get("/api/sign-ins")) == (403, "forbidden")
        last, middle, own = ada.get("/api/sign-ins").json()["sign_ins"]
        assert (middle["email"], middle["current"], own["current"]) == ("ann@example.com", False, True)
        assert ada.delete(f"/api/sign-ins/{middle['id']}").status_code == 200
        assert failure(ada.delete(f"/api/sign-ins/{middle['id']}")) == (404, "sign_in_not_found")
        assert expired.get("/api/me").status_code == 200
        with database.connection() as connection:
            connection.execute(
                "UPDATE sign_ins SET expires_at = expires_at - interval '12 hours' WHERE id = %s", (last["id"],)
            )
        for client in (left, ended, expired):
            assert failure(ask(client)) == (401, "unauthorized")


def test_the_lists_are_asked_at_every_request(visitor, provider):
    enter(client := visitor(), provider, "ada")
    assert visitor(client.cookies, oidc_admins=()).get("/api/me").json()["role"] == "member"
    for changed in ({"oidc_admins": (), "oidc_members": ("group:hr",)}, {"oidc_issuer": f"{provider.url}/other"}):
        assert failure(visitor(client.cookies, **changed).get("/api/me")) == (401, "unauthorized")


def test_it_works_under_a_stage_prefix_across_lambda_instances(provider, database_url, monkeypatch):
    stage = "https://abc.execute-api.us-east-1.amazonaws.com/prod"
    for name, value in {**provider.settings(stage), "database_url": database_url}.items():
        monkeypatch.setenv(f"YOUJU_{name.upper()}", value if isinstance(value, str) else ",".join(value))
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "youju")
    monkeypatch.setattr("youju.logs.configure", lambda level: None)

    def invoke(function, method, path, cookie=""):
        handler = importlib.reload(importlib.import_module(f"youju_{function}.handler")).handler
        headers = {"Cookie": cookie.partition(";")[0], "Origin": stage.removesuffix("/prod")}
        reply = handler(gateway_event(method, path, headers=headers), None)
        asyncio.run(asyncio.sleep(0))
        return reply, reply["multiValueHeaders"].get("set-cookie") or [reply["headers"].get("set-cookie")]

    reply, [attempt] = invoke("chat", "GET", "/auth/login?next=/%23keys")
    callback = provider.authorize(reply["headers"]["location"], "ada")
    reply, [cookie, _] = invoke("chat", "GET", callback.removeprefix(stage), attempt)
    assert reply["headers"]["location"] == f"{stage}/#keys"
    assert {"Path=/prod", "Secure"} <= set(cookie.split("; "))
    assert json.loads(invoke("chat", "GET", "/api/me", cookie)[0]["body"])["role"] == "admin"
    assert invoke("ingest", "PUT", "/api/knowledge/new", cookie)[0]["statusCode"] == 200


def test_doctor_checks_the_provider_and_the_client(youju, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with MockProvider(require_client_registration=True) as provider:
        client = httpx.post(f"{provider.url}/oauth2/clients", json={"redirect_uris": [f"{SITE}/auth/callback"]}).json()

        def finding(**changed):
            settings = {"ISSUER": provider.url, "ADMINS": "ada@example.com", "CLIENT_ID": client["client_id"]}
            settings |= {"CLIENT_SECRET": client["client_secret"], **changed}
            variables = {f"YOUJU_OIDC_{name}": value for name, value in settings.items()}
            checks = youju("doctor", "--json", YOUJU_PUBLIC_URL=SITE, **variables).json["checks"]
            return next(f"{check['status']} {check['detail']}" for check in checks if check["check"] == "Sign-in")

        assert (working := finding()).startswith("ok") and f"{SITE}/auth/callback" in working
        assert "failed The provider does not accept this client" in finding(CLIENT_SECRET="wrong")
        assert "answered 404" in finding(ISSUER=f"{provider.url}/absent")
