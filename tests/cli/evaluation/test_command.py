"""`youju eval` on a small library in which every stage loses a question."""

import json

import pytest

from youju.db.catalog import Catalog
from youju.db.keys import Keys
from youju.db.sessions import Sessions
from youju.sources import Document, Unread
from youju_ingest.service import IngestService

THINGS = ("kettle", "lantern", "toaster", "blender", "heater", "scooter", "router", "speaker")
ANSWERABLE = [{"question": f"How long is the {thing} warranty?", "source": f"{thing}.md"} for thing in THINGS]
UNANSWERABLE = [{"question": f"Which colours has the {thing} range?", "source": None} for thing in THINGS]


@pytest.fixture
def evaluate(youju, runtime, tmp_path):
    service = IngestService(runtime)
    manuals = [Document(f"docs/{thing}.md", f"The {thing} warranty is two years long.", thing) for thing in THINGS]
    list(service.write("docs", [*manuals, Unread("docs/scan.pdf", "failed", "It is scanned.")]))
    list(service.write("hr", [Document("leave.md", "Annual leave is twenty days.")]))

    def evaluate(questions, *flags, **variables):
        (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, questions)))
        variables["YOUJU_EMBEDDING_MODEL"] = runtime.embedder.model_name
        return youju("eval", tmp_path / "q.jsonl", "-k", "docs", *flags, **variables)

    return evaluate


def test_each_miss_names_the_stage_that_lost_it(evaluate, database):
    kettle = ANSWERABLE[0]
    cases = [
        (kettle | {"answer": "Two Years"}, None),
        (kettle | {"source": "Kettle"}, None),
        ({"question": "Who won the football championship?", "unanswerable": True}, None),
        (kettle | {"source": "absent.md"}, "not ingested: no source is named absent.md"),
        (kettle | {"source": "scan.pdf"}, "not ingested: docs/scan.pdf failed: It is scanned."),
        ({"question": "How many days of leave?", "source": "leave.md"}, "base not selected: the source is in hr"),
        (kettle | {"source": "toaster.md"}, "ranked too low: ranked "),
        (kettle | {"answer": "ten years"}, "answer lacks the expected text: ten years"),
        (kettle | {"source": "unanswerable"}, "passed the gate: score "),
    ]
    report = evaluate([question for question, _ in cases], "--top-k", 1, "--json").succeeded().json
    for miss, expected in zip(report["misses"], [stage for _, stage in cases if stage], strict=True):
        assert f"{miss['stage']}: {miss['detail']}".startswith(expected)
    figures = [report[name] for name in ("right_answers", "wrong_answers", "wrong_refusals", "right_refusals")]
    assert (report["recall"], figures) == (3 / 7, [2, 5, 1, 1])
    assert Sessions(database).page(None, 10)[0] == []


def test_the_gate_and_the_model_are_told_apart(evaluate, model_server):
    assert "stopped by the gate: ranked 1st" in evaluate(ANSWERABLE[:1], YOUJU_GATE_THRESHOLD=1).out
    model_server.chat.always("Bananas ripen quickly.")
    assert "not cited: ranked 1st" in evaluate(ANSWERABLE[:1], **model_server.env).out


def test_calibration_mends_a_bad_threshold_and_saves_only_on_request(evaluate, database):
    catalog, questions = Catalog(database), ANSWERABLE + UNANSWERABLE
    catalog.save_gate_threshold(1)
    assert "On the other 8" in evaluate(questions, "--calibrate").succeeded().out
    assert catalog.gate_threshold() == 1
    calibration = evaluate(questions, "--calibrate", "--save", "--json").succeeded().json["calibration"]
    assert (calibration["before"]["right_answers"], calibration["after"]["right_answers"]) == (0, 4)
    assert catalog.gate_threshold() == calibration["threshold"]
    assert evaluate(questions, "--json").json["misses"] == []
    evaluate(ANSWERABLE, "--calibrate").failed_with("unanswerable")


def test_unsupported_sentences_are_counted_and_questions_are_not_logged(evaluate, model_server, client):
    model_server.chat.always("The warranty is two years long [1]. It can be extended to five years [1].")
    report = evaluate(ANSWERABLE[:2], "--json", **model_server.env).succeeded().json
    assert (report["sentences"], report["unsupported_rate"]) == (4, 0.5)
    assert report["unsupported"][0]["missing"] == ["five years"]
    assert "50%  2 of 4 written" in evaluate(ANSWERABLE[:2], **model_server.env).out
    assert client.get("/api/insights").json()["questions"] == 0


def test_a_deployed_service_is_graded_like_a_local_one(evaluate, serve, runtime, database):
    questions = [ANSWERABLE[0], ANSWERABLE[1] | {"source": "scan.pdf"}, ANSWERABLE[2] | {"source": "kettle.md"}]
    url, (key, _) = serve(runtime), Keys(database).create("grader", "chat")
    remote = evaluate(questions, "--json", "--url", url, YOUJU_API_KEY=key, YOUJU_DATABASE_URL="unused").succeeded()
    assert remote.json == evaluate(questions, "--json").json
    assert Sessions(database).page(None, 10)[0] == []
    evaluate(questions, "--url", url).failed_with("YOUJU_API_KEY")
