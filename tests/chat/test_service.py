from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.models import Reply
from tests.support.service import add_documents, client_for
from tests.support.shop import DESIGN, KETTLE, UNANSWERABLE, WARRANTY, ask, failure, stock, stored
from youju.db.sessions import Sessions


def test_a_first_question_opens_a_session_and_is_answered_by_quotation(client):
    body = ask(stock(client), context={"productId": 7}).json()
    assert (body["status"], body["model"]) == ("answered", "extractive")
    assert body["answer"] == f"{KETTLE['text']} [1]"
    (reference,) = body["references"]
    assert (reference["index"], reference["knowledge"], reference["snippet"]) == (1, "manuals", KETTLE["text"])
    assert "text" not in reference
    assert body["token_usage"] == {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0, "estimated": False}

    question, answer = stored(client, body["session_id"])
    assert (question["role"], question["content"]) == ("user", WARRANTY)
    assert question["request"]["context"]["product_id"] == "7"
    assert (answer["id"], answer["content"], answer["status"]) == (body["message_id"], body["answer"], "answered")
    assert ask(client).json()["session_id"] != body["session_id"]


@pytest.mark.parametrize(
    ("language", "phrase"), [(None, "可靠"), ("en-US", "reliable grounds"), ("auto", "reliable grounds")]
)
def test_no_evidence_is_declined_in_the_users_language(client, language, phrase):
    body = ask(stock(client), UNANSWERABLE, language=language).json()
    assert (body["status"], body["references"]) == ("refused", [])
    assert phrase in body["answer"]


def test_an_empty_installation_refuses(client):
    assert ask(client).json()["status"] == "refused"
    assert client.post("/api/search", json={"query": "anything"}).json() == {"results": [], "total": 0}


def test_the_product_on_the_page_is_cited(client):
    manuals = [
        {"id": name, "title": "Kettle manual", "text": f"The power is {watts} watts.", "metadata": {"product_id": name}}
        for name, watts in (("K1", 1200), ("K2", 1500), ("K3", 1800))
    ]
    add_documents(client, "manuals", *manuals)
    for name in ("K1", "K2", "K3"):
        body = ask(client, "What is the power in watts?", context={"productId": name}).json()
        assert [reference["source_id"] for reference in body["references"]] == [name]


def test_selected_bases_are_one_ranking_with_one_top_k(client):
    names = ["产品文档", "2024", "007", "nan", "a :b", "100%", "Bob's notes", "x' OR '1'='1", "7", "other"]
    for name in [*names, "unselected"]:
        add_documents(client, name, KETTLE)

    def bases(**fields):
        reply = client.post("/api/search", json={"query": WARRANTY, **fields})
        return [result["knowledge"] for result in reply.json()["results"]]

    assert len(bases(knowledge=names)) == 5
    assert sorted(bases(ragTags=names, top_k=50)) == sorted(names)
    assert len(bases(top_k=50)) == 11
    for name in names:
        assert bases(knowledge=[f" {name} "]) == [name]


def test_a_conversation_is_found_as_a_whole_turn_that_leads_to_its_source(client):
    client.post("/api/knowledge/chats/conversations", json={"conversations": [DESIGN]})
    best = client.post("/api/search", json={"query": "How are backups made?"}).json()["results"][0]
    assert (best["kind"], best["turn_index"], best["message_ids"], best["project"]) == ("turn", 1, ["m2", "m3"], "shop")
    messages = client.get(f"/api/knowledge/chats/sources/{best['source_id']}").json()["messages"]
    assert (
        messages[3].items() >= {"id": "m3", "role": "assistant", "content": best["ai_message"], "turn_index": 1}.items()
    )


def test_every_call_is_counted_and_outlives_its_session(llm_client, model_server):
    model_server.chat.script(
        Reply("Nine watts [1].", usage=(100, 10)),
        Reply(calls=[("list_sources", {})], usage=(30, 3)),
        Reply("Two years【1】.", reasoning="secret", usage=(200, 20)),
    )
    first = ask(stock(llm_client), "Which bulb does the desk lamp use?").json()
    second = ask(llm_client, session_id=first["session_id"], explain=True).json()

    assert (second["answer"], second["references"][0]["source_id"]) == ("Two years[1].", "kettle")
    assert (second["explain"]["query"], second["explain"]["gate"]["threshold"]) == (WARRANTY, 0)
    assert second["explain"]["candidates"][0]["scores"]
    usage = {"prompt_tokens": 230, "completion_tokens": 23, "total_tokens": 253, "estimated": False}
    assert second["token_usage"] == stored(llm_client, first["session_id"])[-1]["token_usage"] == usage

    assert llm_client.delete(f"/api/sessions/{first['session_id']}").status_code == 200
    (today,) = llm_client.get("/api/usage").json()["usage"]
    assert (today["model"], today["key"], today["requests"], today["total_tokens"]) == ("test-model", "local", 2, 363)


def test_a_search_with_history_calls_no_llm(llm_client, model_server):
    history = [{"role": "user", "content": "Tell me about the X200 kettle"}]
    reply = stock(llm_client).post("/api/search", json={"query": "and that?", "history": history})
    assert (reply.json()["results"][0]["source_id"], model_server.chat.requests) == ("kettle", [])


def test_unreported_usage_is_estimated(llm_client, model_server):
    model_server.chat.script(Reply("Two years [1].", usage=False))
    usage = ask(stock(llm_client)).json()["token_usage"]
    assert usage["estimated"]
    assert usage["prompt_tokens"] > usage["completion_tokens"] > 0


def test_a_reply_that_is_all_reasoning_is_an_outage_not_a_refusal(llm_client, model_server):
    model_server.chat.script("<think>on and on")
    assert failure(ask(stock(llm_client))) == (503, "provider_unavailable")


def test_an_empty_selection_is_plain_chat_and_needs_an_llm(client, llm_client, model_server):
    assert failure(ask(client, knowledge=[])) == (503, "llm_not_configured")
    model_server.chat.script("Hello, a[1]!")
    body = ask(llm_client, knowledge=[], render=True).json()
    assert (body["status"], body["answer"], body["references"]) == ("ungrounded", "Hello, a[1]!", [])
    assert body["answer_html"].startswith("<p>Hello")


def test_only_configured_models_can_be_requested(make_runtime, model_server):
    client = stock(client_for(make_runtime(**model_server.settings, llm_models=("second",))))
    assert failure(ask(client, model="costly")) == (422, "invalid_request")
    assert ask(client, model="extractive").json()["model"] == "extractive"
    assert ask(client, model="second").json()["model"] == "second"
    assert [request.body["model"] for request in model_server.chat.requests] == ["second"]


def test_references_outlive_their_source(client):
    body = ask(stock(client)).json()
    client.delete("/api/knowledge/manuals")
    assert stored(client, body["session_id"])[1]["references"] == body["references"]
    assert ask(client).json()["references"] == []


def test_overlapping_requests_in_one_session_stay_paired(llm_client, model_server):
    model_server.chat.always(lambda request: Reply(f"re {request.texts[-1]}", delay=0.05))
    session = ask(llm_client, "start", knowledge=[]).json()["session_id"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: ask(llm_client, f"q{n}", knowledge=[], session_id=session), range(8)))
    contents = [message["content"] for message in stored(llm_client, session)]
    assert sorted(contents[2::2]) == [f"q{n}" for n in range(8)]
    assert contents[1::2] == [f"re {question}" for question in contents[::2]]


def test_sessions_are_listed_by_last_use_in_pages_and_pruned_by_age(client, database):
    first, second, third = (ask(client, f"question {n}").json()["session_id"] for n in range(3))
    ask(client, session_id=first)
    page = client.get("/api/sessions?limit=2").json()
    rest = client.get("/api/sessions", params={"cursor": page["next_cursor"]}).json()
    assert [session["id"] for session in page["sessions"] + rest["sessions"]] == [first, third, second]
    assert (page["sessions"][0]["title"], rest["next_cursor"]) == ("question 0", None)

    with database.connection() as connection:
        connection.execute("UPDATE sessions SET updated_at = now() - interval '31 days' WHERE id = %s", (second,))
    assert Sessions(database).prune(30) == 1
    assert failure(client.get(f"/api/sessions/{second}")) == (404, "session_not_found")
    assert len(stored(client, first)) == 4


def test_messages_cannot_be_altered(client, database):
    ask(client)
    with pytest.raises(psycopg.Error, match="append-only"), database.connection() as connection:
        connection.execute("UPDATE session_messages SET content = ''")
