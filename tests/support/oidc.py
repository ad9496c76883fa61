"""An OpenID Connect provider on loopback, and a team that signs in with it. Import both fixtures where they are used.

    site = team(member_daily_tokens=100)      # a served Youju; settings as keywords
    with signed_in(site, "ann") as client:    # an httpx client with the cookie
    sign_in_on(page, "ann")                   # in a browser that has just been sent to the provider

ada is an admin; ann (group hr) and bob are members; eve is a stranger; mallory claims ada's address, unverified.
"""

import contextlib
import re
import threading
from functools import cache
from importlib.metadata import version
from operator import attrgetter

import httpx
import pytest

from tests.support.service import build_app, served

PEOPLE = {
    "ada": {"email": "ada@example.com", "email_verified": True, "name": "Ada"},
    "ann": {"email": "Ann@Example.com", "email_verified": True, "name": "Ann", "groups": ["hr"]},
    "bob": {"email": "bob@example.com", "email_verified": True, "name": "Bob"},
    "eve": {"email": "eve@elsewhere.example", "email_verified": True},
    "mallory": {"email": "ada@example.com", "email_verified": False},
}
# Everything here is plain HTTP, and loading the root certificates is slow.
_HTTP = httpx.Client(verify=False, timeout=60)


class MockProvider:
    """`requests` has the path and form of each request that it got."""

    def __init__(self, **options):
        import flask
        import oidc_provider_mock
        from werkzeug.serving import WSGIRequestHandler, make_server

        class Quiet(WSGIRequestHandler):
            def log(self, *_):
                pass

        _fit_to_authlib()
        users = [oidc_provider_mock.User(sub=name, claims=claims) for name, claims in PEOPLE.items()]
        app = oidc_provider_mock.app(require_nonce=True, user_claims=users, **options)
        self.requests, self.described = [], set()
        app.before_request(lambda: self.requests.append((flask.request.path, dict(flask.request.form))))
        app.after_request(_without_outside_links)
        self.server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def settings(self, public_url):
        return {
            "oidc_issuer": self.url,
            "oidc_client_id": "youju",
            "oidc_client_secret": "loopback-client-secret",
            "oidc_members": ("@example.com", "group:guests"),
            "oidc_admins": ("ada@example.com",),
            "public_url": public_url,
        }

    def describe(self, name, /, **claims):
        self.described.add(name)
        _HTTP.put(f"{self.url}/users/{name}", json=claims).raise_for_status()

    def authorize(self, authorization_url, name):
        """The callback's address."""
        return _HTTP.post(authorization_url, data={"sub": name}).headers["Location"]


@cache
def _fit_to_authlib():
    """The mock's last version for Python 3.11 was written for an authlib that had other names for four things."""
    if version("oidc-provider-mock").startswith("0.3."):
        from authlib.oauth2.rfc6749 import OAuth2Request
        from oidc_provider_mock._app import OpenIDCode

        for name in ("redirect_uri", "data"):
            setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")))
        OpenIDCode.get_client_claims = lambda self, _: {"iss": self.get_jwt_config(None)["iss"]}
        OpenIDCode.resolve_client_private_key = lambda self, _: self.get_jwt_config(None)["key"]


def _without_outside_links(response):
    """Its pages name a style sheet on the internet."""
    if response.mimetype == "text/html":
        response.set_data(re.sub(rb"<(link|script)\b[^>]*https?://[^>]*>", b"", response.get_data()))
    return response


@cache
def _shared_provider():
    """Making its key takes long, so one serves the whole run."""
    return MockProvider().__enter__()


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    provider = _shared_provider()
    provider.requests.clear()
    yield provider
    for name in provider.described & PEOPLE.keys():
        provider.describe(name, **PEOPLE[name])
    provider.described.clear()


@pytest.fixture
def team(provider, make_runtime):
    with contextlib.ExitStack() as stack:

        def start(**settings):
            # The app needs its own address, which is known only once something listens.
            apps = []

            async def forward(scope, receive, send):
                if scope["type"] == "http":
                    await apps[0](scope, receive, send)

            site = stack.enter_context(served(forward))
            apps.append(build_app(make_runtime(**provider.settings(site) | settings)))
            return site

        yield start


@contextlib.contextmanager
def signed_in(site, name):
    with httpx.Client(base_url=site, verify=False, timeout=60) as client:
        callback = _HTTP.post(client.get("/auth/login").headers["Location"], data={"sub": name}).headers["Location"]
        assert client.get(callback).status_code == 303
        yield client


def sign_in_on(page, name):
    page.get_by_role("button", name=name, exact=True).click()
