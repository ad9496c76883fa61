"""Logged questions, ratings, the report and its export."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.service import add_documents, bearer
from youju.db.insights.questions import QuestionLog
from youju.db.keys import Keys
from youju.text.spreadsheets import as_text, as_typed
from youju_cli.evaluation.questions import LabelledQuestion, read_questions

ANSWERED, DECLINED = "How long is the kettle warranty?", "Who won the football championship?"


@pytest.fixture
def ask(client):
    kettle = {"id": "kettle.md", "title": "Kettle", "text": "The kettle warranty is two years long."}
    add_documents(client, "docs", kettle, {"id": "lamp.md", "text": "Lamps glow."})
    add_documents(client, "hr", {"id": "leave.md", "text": "Annual leave is twenty days."})

    def ask(message, headers=None, **fields):
        return client.post(
            "/api/chat", json={"message": message, "knowledge": ["docs"], **fields}, headers=headers
        ).json()

    return ask


def insights(client, **query):
    return client.get("/api/insights", params=query).json()


def rate(client, reply, rating, headers=None, **fields):
    url = f"/api/messages/{reply['message_id']}/feedback"
    return client.post(url, json={"rating": rating, **fields}, headers=headers)


def test_a_question_counts_at_once(client, ask):
    ask(ANSWERED)
    ask("Is there a ferry to the island?", knowledge=["hr"])
    for wording in (DECLINED, DECLINED.upper(), DECLINED[:-1]):
        ask(wording, context={"url": "https://shop.example/ball"})
    report = insights(client)
    today = report["days"][-1]
    assert (report["questions"], report["answered"], len(report["days"])) == (5, 1, 30)
    assert (today["answered"], today["clarify"] + today["refused"]) == (1, 4)
    assert [(gap["count"], gap["knowledge"]) for gap in report["gaps"]] == [(3, ["docs"]), (1, ["hr"])]
    assert report["gaps"][0]["examples"] == [DECLINED]
    assert report["gaps"][0]["pages"] == [{"url": "https://shop.example/ball", "count": 3}]
    assert report["top_sources"] == [{"knowledge": "docs", "source_id": "kettle.md", "title": "Kettle", "citations": 1}]
    assert [source["source_id"] for source in report["uncited_sources"]] == ["lamp.md", "leave.md"]
    hr = insights(client, knowledge="hr")
    assert (hr["questions"], hr["total_gaps"], hr["top_sources"], hr["total_uncited_sources"]) == (1, 1, [], 1)
    assert insights(client, knowledge="hr,docs")["questions"] == 5
    assert insights(client, knowledge="sales")["error"]["code"] == "knowledge_not_found"


def test_days_are_those_of_the_zone(client, ask, database):
    ask(DECLINED)
    zone = ZoneInfo("Asia/Shanghai")
    noon = datetime.now(zone).replace(hour=12) - timedelta(2)
    with database.connection() as connection:
        connection.execute("UPDATE questions SET asked_at = %s", (noon.replace(hour=1).astimezone(UTC),))
    [day] = [day for day in insights(client, timezone=zone.key)["days"] if day["refused"] or day["clarify"]]
    assert day["day"] == noon.date().isoformat()
    assert insights(client, days=1)["gaps"] == []
    assert insights(client, timezone="Mars/Olympus")["error"]["code"] == "invalid_request"


def test_a_later_rating_replaces_the_earlier(client, ask):
    reply = ask(ANSWERED)
    rate(client, reply, "down", comment="Too\0 short")
    [vote] = insights(client)["downvoted"]
    assert (vote["question"], vote["answer"], vote["comment"]) == (ANSWERED, reply["answer"], "Too short")
    assert insights(client, knowledge="hr")["downvoted"] == []
    rate(client, reply, "up")
    assert [insights(client)[name] for name in ("downvoted", "upvotes", "downvotes")] == [[], 1, 0]
    client.delete(f"/api/messages/{reply['message_id']}/feedback")
    assert insights(client)["upvotes"] == 0
    assert rate(client, reply, "sideways").status_code == 422
    assert rate(client, {"message_id": "nonsense"}, "up").status_code == 404


def test_only_who_may_read_a_session_rates_it_and_only_admins_see_insights(client, ask, database):
    asker, other, admin = (
        bearer(Keys(database).create(name, role)[0]) for name, role in (("a", "chat"), ("b", "chat"), ("c", "admin"))
    )
    reply = ask(ANSWERED, asker)
    assert [rate(client, reply, "up", key).status_code for key in (asker, other, admin)] == [200, 404, 200]
    for route in ("/api/insights", "/api/insights/export"):
        assert [client.get(route, headers=key).status_code for key in (asker, admin)] == [403, 200]


def test_questions_go_with_their_session_or_at_their_age(client, ask, database):
    reply = ask(DECLINED)
    rate(client, reply, "down")
    client.post("/v1/chat/completions", json={"model": "youju", "messages": [{"role": "user", "content": DECLINED}]})
    assert insights(client)["gaps"][0]["count"] == 2
    client.delete(f"/api/sessions/{reply['session_id']}")
    assert [insights(client)[name] for name in ("questions", "downvoted")] == [1, []]
    assert [QuestionLog(database).prune(days) for days in (1, 0)] == [0, 1]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_eval_reads_the_export(client, ask, tmp_path, form):
    formula = '=HYPERLINK("http://shop.example","ferry"),\n渡轮'
    ask(ANSWERED)
    rate(client, ask(ANSWERED), "down", comment="@wrong")
    ask(formula)
    (file := tmp_path / "questions").write_bytes(client.get("/api/insights/export", params={"format": form}).content)
    assert read_questions(file) == [
        LabelledQuestion(ANSWERED, ("kettle.md",)),
        LabelledQuestion(ANSWERED),
        LabelledQuestion(formula),
    ]
    if form == "csv":
        rows = list(csv.DictReader(io.StringIO(file.read_text(encoding="utf-8-sig"))))
        assert (rows[1]["rating"], rows[1]["comment"], rows[2]["question"]) == ("down", "'@wrong", f"'{formula}")


@given(st.text("='+-@ \t07a渡"))
def test_a_cell_stays_text_and_reads_back(text):
    assert as_typed(as_text(text)) == text
    assert not as_text(text).lstrip().startswith(tuple("=+-@")) and not as_text(text).isdigit()


def test_the_command_shows_and_exports(youju, client, ask, runtime, tmp_path):
    assert "No questions" in youju("insights").succeeded().out
    rate(client, ask(ANSWERED), "down", comment="[red]bad\x1b[0m")
    ask(DECLINED)
    shown = youju("insights", "-k", "docs").succeeded().out
    assert all(text in shown for text in ("2 questions", DECLINED, "[red]bad", "docs: lamp.md")) and "\x1b" not in shown
    assert youju("insights", "--json").json["gaps"][0]["question"] == DECLINED
    youju("insights", "--export", file := tmp_path / "q.jsonl").succeeded()
    assert [json.loads(line)["rating"] for line in file.read_text().splitlines()] == ["down", None]
    youju("insights", "--export", file).failed_with("exists")
