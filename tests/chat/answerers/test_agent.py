"""The loop between the model and its tools."""

from datetime import datetime

import pytest

from tests.support.agent import citing
from tests.support.models import Reply
from tests.support.service import add_documents, bearer, sse_events
from tests.support.shop import KETTLE, UNANSWERABLE, WARRANTY, ask, stored
from youju.db.keys import Keys
from youju.usage import estimate_tokens
from youju_chat.answer import prompts

LONG = {"id": "long.md", "text": "\n\n".join(f"## Part {n}\n\n{f'Rule {n} holds. ' * 40}" for n in range(60))}


def always_calling(request):
    if request.tools:
        return Reply(calls=[("search", {"query": f"lamp {len(request.texts)}"})], usage=(3000, 10))
    return Reply("Two years [1]. I did not get to the rest.", usage=(3000, 10))


def test_a_question_and_its_follow_up_take_one_call_each(agent, model_server):
    client = agent()
    model_server.chat.script(citing("Nine watts", "nine watts"), citing("九瓦", "nine watts"))
    first = ask(client, "Which bulb does the desk lamp use?", top_k=1).json()
    second = ask(client, "退货, in Chinese", session_id=first["session_id"], top_k=1).json()
    assert len(model_server.chat.requests) == 2
    assert (second["answer"], second["references"][0]["source_id"], second["steps"]) == ("九瓦 [1].", "lamp", [])
    assert "Nine watts." in model_server.chat.requests[-1].texts


@pytest.mark.parametrize("change", ["edited", "deselected"])
def test_the_last_answers_passage_is_not_shown_once_it_is_out_of_date_or_scope(agent, model_server, change):
    client = agent()
    model_server.chat.script(citing("As stated", "two years"), "NO_ANSWER")
    session = ask(client).json()["session_id"]
    if change == "edited":
        add_documents(client, "manuals", KETTLE | {"text": "The X200 kettle has a warranty of one year."})
    ask(client, "Shorter, please", session_id=session, knowledge=["manuals" if change == "edited" else "政策"])
    assert "two years" not in "".join(model_server.chat.requests[-1].texts)


def test_no_gate_stands_before_the_model_and_it_is_told_the_date_and_the_language(agent, model_server):
    client = agent()
    model_server.chat.always("NO_ANSWER")
    for question, fields, language in [
        (UNANSWERABLE, {}, "English"),
        ("谁画的？", {}, "Chinese"),
        ("Who?", {"language": "zh"}, "Chinese"),
    ]:
        assert ask(client, question, **fields).json()["status"] == "refused"
        system, asked = model_server.chat.requests[-1].texts
        assert f"Answer in {language}" in system and f"{datetime.now():%Y-%m-%d}" in system and "[1] " in asked


def test_steps_are_streamed_stored_and_paid_for_and_rounds_only_append(agent, model_server):
    client = agent()
    calls = [("get_source", {"source_id": "退货/政策"}), ("list_sources", {})]
    model_server.chat.script(Reply("Let me look.", calls=calls, usage=(100, 5)), citing("Seven days", "七天"))
    events = sse_events(client.post("/api/chat/stream", json={"message": WARRANTY, "top_k": 1}).text)
    steps, done = [data for name, data in events if name == "step"], events[-1][1]
    assert steps[0] == {"tool": "get_source", "arguments": {"source_id": "退货/政策"}, "summary": "Reading 政策"}
    assert steps == done["steps"] == stored(client, done["session_id"])[1]["steps"] and len(steps) == 2
    assert (done["answer"], done["references"][0]["knowledge"]) == ("Seven days [1].", "政策")
    assert [data["text"][:5] for _, data in events if data.get("restart")] == ["Seven"]
    assert done["token_usage"]["total_tokens"] == model_server.prompt_tokens + model_server.completion_tokens
    first, second = (request.body["messages"] for request in model_server.chat.requests)
    assert second[: len(first)] == first


def test_other_clients_get_only_the_answer(agent, model_server):
    model_server.chat.script(Reply("Let me look.", calls=[("list_sources", {})]), "Two years.", "Two years [1].")
    reply = agent().get("/api/v1/ai/generate_stream_rag", params={"message": WARRANTY, "ragTags": "manuals"})
    assert "".join(data["result"]["output"]["text"] for _, data in sse_events(reply.text)).startswith("Two years [1].")


def test_a_faulty_call_gets_a_short_error_and_the_loop_goes_on(agent, model_server):
    good = ("search", {"query": "lamp"})
    faulty = [("search", "{broken"), ("search", {}), ("rm", {}), ("get_source", {"source_id": "lamps"}), good, good]
    model_server.chat.script(Reply(calls=faulty), "Two years [1].")
    reply = ask(agent()).json()
    results = model_server.chat.requests[-1].results
    causes = ["JSON", "query: Field required", "Use one of: search", 'Did you mean "lamp"', "Shown above", "very call"]
    assert all(cause in result and len(result) < 200 for cause, result in zip(causes, results, strict=True))
    assert reply["status"] == "answered"


@pytest.mark.parametrize("steps", [0, 2])
def test_at_the_step_limit_the_model_must_answer(agent, model_server, steps):
    model_server.chat.always(always_calling)
    reply = ask(agent(max_steps=steps)).json()
    assert (reply["status"], len(reply["steps"]), len(model_server.chat.requests)) == ("answered", steps, steps + 1)
    last = model_server.chat.requests[-1]
    assert (prompts.LAST_ROUND in last.texts, "tools" in last.body) == (bool(steps), bool(steps))


def test_near_the_budget_the_model_must_answer(agent, model_server, database):
    client = agent()
    secret, _ = Keys(database).create("small", "chat", daily_tokens=10_000)
    model_server.chat.always(always_calling)
    reply = ask(client, headers=bearer(secret)).json()
    assert reply["status"] == "answered" and 6000 < reply["token_usage"]["total_tokens"] <= 10_000


def test_near_the_deadline_the_model_must_answer(agent, model_server, monkeypatch):
    client = agent(request_timeout=300)
    model_server.chat.always(always_calling)
    monkeypatch.setattr(
        "youju.deadline.Deadline.remaining", lambda _: 300.0 if len(model_server.chat.requests) < 2 else 60.0
    )
    assert len(ask(client).json()["steps"]) == 2


def test_every_prompt_leaves_room_for_a_reply_in_a_small_window(agent, model_server):
    client = agent(llm_context_window=4096)
    add_documents(client, "manuals", LONG)
    model_server.chat.always(
        lambda request: (
            Reply(calls=[("get_source", {"source_id": "long.md", "offset": 900 * len(request.texts)})])
            if request.tools
            else "Rules hold [1]."
        )
    )
    assert ask(client, "Summarise the rules").json()["status"] == "answered"
    last = model_server.chat.requests[-1]
    assert "only a part" in last.results[0] and prompts.LAST_ROUND in last.texts
    assert estimate_tokens("".join(last.texts) + str(last.body["tools"])) + last.body["max_tokens"] <= 4096


def test_raising_the_context_shows_more(agent, model_server):
    add_documents(agent(), "manuals", LONG, {"id": "one.md", "text": "Rule zero holds always. " * 4000})
    model_server.chat.always("NO_ANSWER")
    sizes = []
    for tokens in (1000, 4000, 16_000):
        ask(agent(context_tokens=tokens, llm_context_window=100_000), "Which rule holds?")
        sizes.append(estimate_tokens(model_server.chat.requests[-1].texts[-1]) / tokens)
    assert all(0.45 < share < 1.2 for share in sizes), sizes


def test_a_server_without_tools_answers_in_one_pass(agent, model_server):
    refusal = Reply(status=400, body={"error": {"message": "this model does not support tools"}})
    model_server.chat.always(lambda request: refusal if "tools" in request.body else "Two years [1].")
    assert ask(agent()).json()["answer"] == "Two years [1]."


def test_the_model_sees_no_path_of_the_server_no_file_time_and_no_secret_of_the_page(agent, model_server):
    client = agent()
    dated = {"id": "srv/private/hr/new.md", "text": "Leave is 25 days.", "created_at": "2026-03-04T12:00:00Z"}
    undated = {"id": "srv/private/hr/old.md", "text": "Leave is 20 days.", "modified_at": "2019-05-06T12:00:00Z"}
    add_documents(client, "hr", dated, undated)
    calls = [("list_sources", {}), ("get_source", {"source_id": "hr/old.md"}), ("get_source", {"source_id": "olde"})]
    model_server.chat.script(Reply(calls=calls), "NO_ANSWER")
    reply = ask(client, "How much leave?", context={"url": "https://me:pw@shop.example/a?token=s3cret#s3cret"}).json()
    prompt = "".join(model_server.chat.requests[-1].texts)
    assert 'source_id="hr/new.md"' in prompt and 'date="2026-03-04"' in prompt and "https://shop.example/a" in prompt
    assert not any(word in prompt for word in ("private", "2019", "s3cret", "pw@"))
    assert stored(client, reply["session_id"])[0]["request"]["context"]["url"] == "https://shop.example/a"
    assert "s3cret" not in client.get("/api/insights").text
