"""A model that an admin connects, without variables or a restart."""

import pytest

from tests.support.models.server import API_KEY, ModelServer, Reply
from tests.support.service import bearer, client_for
from tests.support.shop import ask, stock
from youju.db.keys import Keys
from youju.db.team.connected_llm import LLMStore

pytestmark = pytest.mark.usefixtures("short_pauses")
ROUTE = "/api/settings/llm"


@pytest.fixture
def process(make_runtime):
    return lambda **settings: client_for(make_runtime(**{"secret_key": "x", "verify": "off", **settings}))


@pytest.fixture
def chosen(model_server):
    return {"base_url": f"{model_server.url}/v1", "model": "m", "api_key": API_KEY}


def test_a_change_takes_effect_at_once_in_another_process(process, model_server, chosen):
    admin, other = process(), stock(process())
    assert ask(other).json()["model"] == "extractive"
    admin.put(ROUTE, json=chosen).raise_for_status()
    assert ask(other).json()["model"] == "m" and other.get("/api/config").json()["models"] == ["m"]
    admin.put(ROUTE, json=chosen | {"api_key": "sk-second"})
    ask(other)
    first, *_, last = (request.headers["authorization"] for request in model_server.chat.requests)
    assert (first, last) == (f"Bearer {API_KEY}", "Bearer sk-second")
    admin.delete(ROUTE)
    assert ask(other).json()["model"] == "extractive"


def test_the_key_is_encrypted_never_returned_and_kept_for_its_address_alone(process, model_server, chosen, database):
    admin, keyless = process(llm_api_key="sk-of-a-variable"), {"base_url": chosen["base_url"] + "/", "model": "n"}
    shown = admin.put(ROUTE, json=chosen).text + admin.put(ROUTE, json=keyless).text + admin.get(ROUTE).text
    assert API_KEY not in shown + repr(LLMStore(database).get())
    assert admin.get(ROUTE).json() == {"source": "page", "base_url": chosen["base_url"], "model": "n", "has_key": True}
    admin.post(f"{ROUTE}/test", json=keyless)
    assert model_server.chat.requests[-1].headers["authorization"] == f"Bearer {API_KEY}"
    with ModelServer() as elsewhere:
        moved = {"base_url": elsewhere.url, "model": "m"}
        for refused in (
            admin.put(ROUTE, json=moved),
            admin.post(f"{ROUTE}/test", json=moved),
            admin.post(f"{ROUTE}/models", json={"base_url": elsewhere.url}),
        ):
            assert "give api_key again" in refused.json()["error"]["message"]
        assert not admin.put(ROUTE, json=moved | {"api_key": ""}).json()["has_key"]
        admin.post(f"{ROUTE}/test", json=moved)
        assert ["authorization" in request.headers for request in elsewhere.chat.requests] == [False]


def test_a_key_from_under_another_secret_is_asked_for_again(process, chosen):
    process().put(ROUTE, json=chosen)
    assert "Enter it again" in ask(stock(process(secret_key="y"))).json()["error"]["message"]


def test_variables_win_and_show_no_login(process, model_server, chosen):
    address = model_server.url.replace("//", "//me:pass@") + "/v1?key=k"
    admin = stock(process(llm_base_url=address, llm_model="test-model"))
    expected = {"source": "variables", "base_url": chosen["base_url"], "model": "test-model", "has_key": False}
    assert admin.put(ROUTE, json=chosen).json() == expected
    assert ask(admin).json()["model"] == "test-model"


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        (Reply(calls=[("search", {"query": "warranty"})]), {"ok": True, "tools": True, "context_window": 32_000}),
        (Reply(), {"ok": True, "tools": False}),
        (Reply(status=401), {"ok": False, "cause": "key"}),
        (Reply(status=404), {"ok": False, "cause": "address"}),
        (Reply(status=503), {"ok": False, "cause": "busy"}),
    ],
)
def test_a_trial_names_the_cause_and_says_whether_tools_work(process, model_server, chosen, reply, found):
    model_server.chat.always(reply)
    trial = (admin := process()).post(f"{ROUTE}/test", json=chosen)
    assert found.items() <= trial.json().items() and API_KEY not in trial.text and "YOUJU_" not in trial.text
    assert admin.get(ROUTE).json()["source"] is None


def test_the_servers_own_models_are_listed(process, model_server, chosen):
    model_server.pages["/v1/models"] = {"data": [{"id": "b"}, {"id": "a"}]}
    assert process().post(f"{ROUTE}/models", json={"base_url": chosen["base_url"]}).json() == {"models": ["a", "b"]}


def test_bad_input_is_refused_without_being_repeated(process, chosen):
    admin = process()
    addresses = ("localhost:11434", "ftp://127.0.0.1", "http://127.0.0.1:x", "http://me:hush@127.0.0.1", "http://[")
    others = ({"model": " "}, {"model": "extractive"}, {"api_key": "hush\n密"}, {"apikey": "hush"})
    for change in (*({"base_url": address} for address in addresses), *others):
        refused = admin.put(ROUTE, json=chosen | change)
        assert refused.json()["error"]["code"] == "invalid_request" and "hush" not in refused.text


def test_only_an_admin_may(process, chosen, database):
    client, headers = process(), bearer(Keys(database).create("site", "chat")[0])
    for method, path in (("GET", ""), ("PUT", ""), ("DELETE", ""), ("POST", "/test"), ("POST", "/models")):
        assert client.request(method, ROUTE + path, json=chosen, headers=headers).status_code == 403
