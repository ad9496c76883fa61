"""What members, admins and their keys may do."""

from contextlib import ExitStack

import httpx
import pytest

from tests.support.models import Reply
from tests.support.oidc import signed_in
from tests.support.service import add_documents, bearer
from tests.support.shop import KETTLE, ask, failure, stock, stored
from youju.db import keys
from youju.db.catalog import Catalog
from youju_chat.service import ChatService


@pytest.fixture
def site(team, model_server):
    model_server.chat.always(Reply(usage=(90, 10)))
    return team(**model_server.settings, member_daily_tokens=200)


@pytest.fixture
def people(site):
    """The admin and two members."""
    with ExitStack() as stack:
        ada, ann, bob = (stack.enter_context(signed_in(site, name)) for name in ("ada", "ann", "bob"))
        for name in ("manuals", "政策"):
            ada.put(f"/api/knowledge/{name}/readers", json={"readers": None})
        yield stock(ada), ann, bob


def personal_key(client):
    return bearer(client.post("/api/me/keys", json={"name": "laptop"}).json()["key"])


def session_ids(client, **parameters):
    return [session["id"] for session in client.get("/api/sessions", params=parameters).json()["sessions"]]


def bases(site, key):
    return [base["name"] for base in httpx.get(f"{site}/api/knowledge", headers=key, verify=False).json()["knowledge"]]


def test_a_member_reads_and_asks_but_does_not_administer(people):
    _, ann, _ = people
    assert ask(ann).json()["status"] == "answered"
    assert ann.get("/api/knowledge/manuals/sources/kettle").json()["text"] == KETTLE["text"]
    for method, path in (("DELETE", "knowledge/manuals"), ("GET", "keys"), ("GET", "usage"), ("GET", "sessions?all=1")):
        assert failure(ann.request(method, f"/api/{path}")) == (403, "forbidden")


def test_each_person_has_a_history_of_their_own(people, client):
    ada, ann, bob = people
    of_nobody = ask(client).json()["session_id"]  # As the command line stores one: with no key.
    of_ada, of_ann = (ask(person).json()["session_id"] for person in (ada, ann))
    assert [session_ids(person) for person in people] == [[of_ada], [of_ann], []]
    assert session_ids(ada, all=True) == [of_ann, of_ada, of_nobody]
    for session in (of_ann, of_nobody):
        for reply in (bob.get(f"/api/sessions/{session}"), bob.delete(f"/api/sessions/{session}")):
            assert failure(reply) == (404, "session_not_found")
        assert failure(ask(bob, session_id=session)) == (404, "session_not_found")
    assert len(stored(ann, of_ann)) == len(stored(ada, of_ann)) == 2


def test_a_persons_budget_and_usage_take_in_their_keys(people):
    ada, ann, bob = people
    key = personal_key(ann)
    statuses = [ask(ann, knowledge=[], headers=headers).status_code for headers in (None, key, None, key)]
    assert statuses == [200, 200, 429, 429]
    assert ask(bob, knowledge=[]).status_code == 200
    assert ann.get("/api/me").json()["tokens_today"] == 200
    assert {(row["person"], row["key"], row["total_tokens"]) for row in ada.get("/api/usage").json()["usage"]} == {
        ("ann@example.com", "ann@example.com", 100),
        ("ann@example.com", "laptop", 100),
        ("bob@example.com", "bob@example.com", 100),
    }


def test_a_personal_key_follows_its_owner(people, site, provider, database):
    ada, ann, _ = people
    key = personal_key(ann)
    ada.put("/api/knowledge/政策/readers", json={"readers": ["group:hr"]})
    assert bases(site, key) == ["manuals", "政策"]
    with database.connection() as connection:
        connection.execute("UPDATE people SET signed_in_at = now() - interval '31 days'")
    assert "paused" in ann.get("/api/me", headers=key).json()["error"]["message"]
    provider.describe("ann", email="ann@example.com", email_verified=True)
    with signed_in(site, "ann"):
        assert bases(site, key) == ["manuals"]
    provider.describe("ann", email="ann@elsewhere.example", email_verified=True)
    assert ann.get(provider.authorize(ann.get("/auth/login").headers["Location"], "ann")).status_code == 403
    assert ann.get("/api/me", headers=key).status_code == ann.get("/api/me").status_code == 401


def test_a_personal_key_neither_administers_nor_makes_keys(people):
    ada, *_ = people
    key = personal_key(ada)
    for path in ("/api/keys", "/api/me/keys"):
        assert failure(ada.post(path, json={"name": "more", "role": "admin"}, headers=key)) == (403, "forbidden")
    in_url = {"message": "hi", "key": key["Authorization"].split()[1]}
    assert failure(ada.get("/api/v1/ai/generate_stream", params=in_url)) == (403, "forbidden")


def test_personal_keys_are_their_owners_to_list_and_revoke(people, monkeypatch):
    ada, ann, bob = people
    monkeypatch.setattr(keys, "MAX_PERSONAL_KEYS", 2)
    first, second = personal_key(ann), personal_key(ann)
    assert failure(ann.post("/api/me/keys", json={"name": "third"})) == (422, "invalid_request")
    listed = ann.get("/api/me/keys").json()["keys"]
    assert listed == ada.get("/api/keys").json()["keys"] and listed[0]["owner"] == "ann@example.com"
    assert bob.get("/api/me/keys").json() == {"keys": []}
    assert failure(bob.delete(f"/api/me/keys/{listed[0]['id']}")) == (404, "key_not_found")
    assert ann.delete(f"/api/me/keys/{listed[0]['id']}").status_code == 200
    assert [ann.get("/api/me", headers=key).status_code for key in (first, second)] == [401, 200]

    person = next(found for found in ada.get("/api/sign-ins").json()["sign_ins"] if found["name"] == "Ann")
    assert ada.delete(f"/api/people/{person['person_id']}/access").status_code == 200
    assert [ann.get("/api/me", headers=key).status_code for key in (second, None)] == [401, 401]
    assert bob.get("/api/me").status_code == 200


def test_an_admin_creates_and_revokes_keys(people, site):
    ada, *_ = people
    wanted = {"name": "shop", "role": "chat", "knowledge": ["政策"], "visitor_requests_per_minute": 20}
    made = ada.post("/api/keys", json={**wanted, "origin": "https://Shop.example/"}).json()
    assert made.items() >= {**wanted, "origins": ["https://shop.example"], "revoked_at": None}.items()
    assert bases(site, bearer(made["key"])) == ["政策"]
    assert made["key"] not in ada.get("/api/keys").text
    assert failure(ada.post("/api/keys", json={**wanted, "daily_token": 5})) == (422, "invalid_request")
    assert ada.delete(f"/api/keys/{made['id']}").status_code == 200
    assert failure(ada.delete(f"/api/keys/{made['id']}")) == (404, "key_not_found")
    assert ada.get("/api/me", headers=bearer(made["key"])).status_code == 401


def test_a_restriction_tells_which_keys_get_past_it(people, site):
    ada, ann, bob = people
    naming, general, admin = (
        bearer(ada.post("/api/keys", json={"name": name, "role": role, "knowledge": knowledge}).json()["key"])
        for name, role, knowledge in (("bot", "chat", ["manuals"]), ("any", "chat", None), ("ops", "admin", None))
    )
    report = ada.put("/api/knowledge/manuals/readers", json={"readers": [" ANN@example.com"]}).json()
    assert report == ada.get("/api/knowledge/manuals/readers").json()
    assert report["readers"] == ["ann@example.com"]
    assert [key["name"] for key in report["keys"] + report["shut_out_keys"]] == ["bot", "any"]
    assert [bases(site, key) for key in (naming, general, admin)] == [["manuals"], ["政策"], ["manuals", "政策"]]
    late = ada.post("/api/keys", json={"name": "late", "role": "chat", "knowledge": ["manuals", "政策"]})
    assert late.json()["restricted_knowledge"] == ["manuals"]
    assert [ask(person, knowledge=["manuals"]).status_code for person in (ann, bob)] == [200, 403]


def test_a_restriction_outlives_its_base_until_it_is_lifted(people):
    ada, _, bob = people
    path = "/api/knowledge/manuals"
    assert failure(ada.get(f"{path}s/readers")) == (404, "knowledge_not_found")
    for body in ({}, *({"readers": [entry]} for entry in ("hr", *(f"group:hr{gap}group:it" for gap in " ;、")))):
        assert failure(ada.put(f"{path}/readers", json=body)) == (422, "invalid_request")
    ada.put(f"{path}/readers", json={"readers": []})
    ada.delete(path)
    stock(ada)
    assert bob.get(f"{path}/sources").status_code == 403
    assert ada.get("/api/readers").json() == {"restricted": {"manuals": []}}
    ada.put(f"{path}/readers", json={"readers": None})
    assert bob.get(f"{path}/sources").status_code == 200


def test_readers_that_name_no_one_are_pointed_out(people):
    ada, *_ = people
    readers = ["group:hr", "group:HR", "group:CN=HR,OU=Groups", "@example.com", "anne@example.com"]
    report = ada.put("/api/knowledge/manuals/readers", json={"readers": readers}).json()
    assert report["readers"] == readers
    assert report["unmatched"] == ["group:HR", "group:CN=HR,OU=Groups", "anne@example.com"]


def test_a_new_base_is_for_admins_however_it_is_made_and_earlier_ones_stay_open(team, client, database):
    add_documents(client, "earlier", KETTLE)
    site = team()
    with signed_in(site, "ada") as ada, signed_in(site, "bob") as bob:
        general = bearer(ada.post("/api/keys", json={"name": "any", "role": "chat"}).json()["key"])
        add_documents(ada, "written", KETTLE)
        ada.post("/api/knowledge/uploaded/files", files={"file": ("a.txt", b"Pay is monthly.")})
        Catalog(database).create("by a worker")  # As any process does that has no settings for sign-in.
        ada.put("/api/knowledge/opened/readers", json={"readers": None})
        assert bases(site, personal_key(bob)) == bases(site, general) == ["earlier", "opened"]
        assert ada.get("/api/readers").json()["restricted"] == {"by a worker": [], "uploaded": [], "written": []}
        assert ada.get("/api/knowledge/written/readers").json()["readers"] == []
        ada.delete("/api/knowledge/earlier")
        add_documents(ada, "earlier", KETTLE)
        assert bases(site, general) == ["opened"]


def test_a_request_reads_only_the_bases_that_were_open_when_it_began(people, monkeypatch):
    ada, _, bob = people
    search = ChatService.search

    def after_a_new_base(*arguments):
        add_documents(ada, "payroll", KETTLE)
        return search(*arguments)

    monkeypatch.setattr(ChatService, "search", after_a_new_base)
    results = bob.post("/api/search", json={"query": KETTLE["text"]}).json()["results"]
    assert results and "payroll" not in {result["knowledge"] for result in results}


def test_a_sign_in_that_begins_at_another_name_of_the_server_is_led_to_the_public_address(site, provider):
    elsewhere = {"Host": f"localhost:{site.rpartition(':')[2]}"}
    first = httpx.get(f"{site}/auth/login?next=/%23/keys", headers=elsewhere, verify=False)
    assert first.headers["Location"].startswith(f"{site}/auth/login?next=%2F%23%2Fkeys") and not first.cookies
    # Behind a proxy that rewrites Host, it must not go round for ever.
    assert (
        httpx.get(first.headers["Location"], headers=elsewhere, verify=False)
        .headers["Location"]
        .startswith(provider.url)
    )


def test_groups_that_the_provider_left_out_are_named_as_the_cause(site, provider):
    provider.describe("bob", email="bob@example.com", _claim_names={"groups": "src1"})
    with httpx.Client(base_url=site, verify=False) as bob:
        callback = provider.authorize(bob.get("/auth/login").headers["Location"], "bob")
        assert bob.get(callback, headers={"Accept": "text/html"}).headers["Location"].endswith("=too_many_groups")
