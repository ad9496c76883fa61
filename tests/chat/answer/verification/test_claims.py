"""An answer's claims, the judge, and the route."""

import json

import pytest

from tests.support.models.server import Reply
from tests.support.service import bearer, client_for
from youju.db.keys import Keys
from youju.errors import ProviderUnavailableError
from youju_chat.answer.verification import Source, check_claims

LAMP = Source("The lamp is not waterproof. The **warranty** is two years.\nIt charges in 3 hours.", "L2 manual")
RETURNS = Source("退货请在七天内申请。运费由买家承担。退款会原路退回。")


def outline(answer, sources=(LAMP, RETURNS), **options):
    return [(claim.text, claim.citations, claim.verdict) for claim in check_claims(answer, sources, **options)]


def judging(*entries):
    return lambda messages: f"<think>{{}}</think>```json\n{json.dumps({'claims': entries})}\n```"


def test_each_sentence_is_held_against_what_it_cites():
    answer = (
        "The L2 has 2 years of warranty [1]. Return it in 7 days. [1] 七天内可退。[2][1]\n\n- It takes 3 hours\n- Or 4"
    )
    assert outline(answer) == [
        ("The L2 has 2 years of warranty.", [1], "unchecked"),
        ("Return it in 7 days.", [1], "unsupported"),
        ("七天内可退。", [2, 1], "unchecked"),
        ("It takes 3 hours", [], "unchecked"),
        ("Or 4", [], "unsupported"),
    ]


@pytest.mark.parametrize(
    ("answer", "citations"),
    [
        ("[1] It lasts two years. [2] Return it in 7 days.", [[1], [2]]),
        ("- [1] 保修两年。[2] 七天内可退。", [[1], [2]]),
        ("In short: [1] It lasts two years. [2] Return it in 7 days. [1]", [[1], [2, 1]]),
        ("[1]\nIt lasts two years.\n[2] Return it in 7 days.", [[1], [2]]),
        ("It lasts two years. [1] Return it in 7 days. [2]", [[1], [2]]),
    ],
)
def test_a_marker_before_a_sentence_belongs_to_it(answer, citations):
    assert [(cited, verdict) for _, cited, verdict in outline(answer)] == [(each, "unchecked") for each in citations]


def test_a_wrong_figure_is_named_beside_the_sources_own_words():
    [claim] = check_claims("The warranty is five years [1].", [LAMP], question="Is the warranty five years?")
    assert (claim.verdict, claim.missing) == ("unsupported", ["five years"])
    assert claim.quote == "The **warranty** is two years."


def test_a_marker_without_a_source_supports_nothing():
    assert outline("It is white [3].") == [("It is white.", [3], "unsupported")]


def test_the_writers_own_numbering_and_the_askers_brand_are_no_findings():
    answer = "**Step 5:** Open Lamps.com [1].\n第 6 步：(7) 充电 [1]。\n\n| 8 | Charge for 9 hours [1] |"
    claims = check_claims(answer, [LAMP], question="How do I use Lamps.com?")
    assert [claim.missing for claim in claims] == [[], [], ["9 hours"]]


def test_code_is_one_claim_and_may_repeat_the_question():
    answer, sources = (
        "Write:\n```toml\nlocal_port = 8080\nids = rows[1]\n```\n[1]",
        [Source("local_port = 22, rows[1]")],
    )
    assert outline(answer, sources, question="And for port 8080?")[1][1:] == ([1], "unchecked")
    assert check_claims(answer, sources)[1].missing == ["8080"]


def test_the_quote_is_found_across_languages(local_embedder):
    claims = check_claims(
        "The buyer pays for shipping [2]. 这盏灯不防水 [1]。", [LAMP, RETURNS], embedder=local_embedder
    )
    assert [claim.quote for claim in claims] == ["运费由买家承担。", "The lamp is not waterproof."]


def test_supported_needs_a_real_quote_from_a_cited_source_and_the_right_figures():
    answer = "It has a warranty [1]. It floats [1]. Buyers pay [1]. It lasts five years [1]. It is waterproof [1]. Hi."
    judge = judging(
        {"id": 1, "verdict": "supported", "quote": "The warranty is  two years."},
        {"id": 2, "verdict": "supported", "quote": "The lamp floats."},
        {"id": 3, "verdict": "supported", "quote": "运费由买家承担。"},
        {"id": 4, "verdict": "supported", "quote": "The warranty is two years."},
        {"id": "5", "verdict": "Unsupported", "quote": None},
        {"id": None},
    )
    claims = check_claims(answer, [LAMP, RETURNS], judge=judge)
    verdicts = ["supported", "unchecked", "unchecked", "unsupported", "unsupported", "unchecked"]
    assert [claim.verdict for claim in claims] == verdicts
    assert claims[0].quote == "The **warranty** is two years."


@pytest.mark.parametrize(
    ("entry", "verdict", "judged"),
    [
        ({"verdict": "supported", "quote": "the WARRANTY is two years"}, "supported", True),
        ({"verdict": "supported", "quote": "The lamp is ... waterproof. The warranty…"}, "supported", True),
        ({"verdict": "supported", "quote": "The lamp is ... waterproof. It floats."}, "unchecked", False),
        ({"verdict": "supported", "quote": "..."}, "unchecked", False),
        ({"verdict": "silent", "quote": "The warranty is two years."}, "unchecked", True),
        ({"verdict": "unsupported"}, "unsupported", True),
        ({"verdict": "maybe"}, "unchecked", False),
        ({"id": 7, "verdict": "unsupported"}, "unchecked", False),
    ],
)
def test_the_claims_say_whether_the_judge_could_be_relied_on(entry, verdict, judged):
    claims = check_claims("The lamp has a warranty [1].", [LAMP], judge=judging({"id": 1} | entry))
    assert (claims[0].verdict, claims.judged) == (verdict, judged)


def test_a_heading_backs_nothing_and_passes_its_marker_on():
    judge = judging({"id": 1, "verdict": "supported", "quote": "The lamp is not waterproof."})
    expected = [("The lamp", [1], "unchecked"), ("It weighs 9 kg.", [1], "unsupported")]
    assert outline("[1] # The lamp\n\nIt weighs 9 kg.", judge=judge) == expected


def test_of_a_long_answer_the_cited_sentences_are_judged_first():
    cases = []
    check_claims("Hello. " * 60 + "It has a warranty [1].", [LAMP], judge=lambda sent: cases.append(sent[-1]) or "")
    claims = json.loads(cases[0].content)["claims"]
    assert (len(claims), claims[-1]["id"]) == (40, 61)


def test_a_failed_or_garbled_judgement_changes_nothing():
    def failing(messages):
        raise ProviderUnavailableError("Down.")

    answer = "It has a warranty [1]. It lasts five years [1]."
    assert outline(answer, judge=failing) == outline(answer, judge=lambda _: '{"claims": [{"id') == outline(answer)


BODY = {"answer": "It has a warranty [1]. It charges in 5 hours.", "passages": [LAMP.text]}


def test_the_route_checks_anyones_answer_within_limits(client):
    claims = client.post("/api/verify", json=BODY).json()["claims"]
    assert [(claim["verdict"], claim["missing"]) for claim in claims] == [
        ("unchecked", []),
        ("unsupported", ["5 hours"]),
    ]
    assert "100,000 characters" in client.post("/api/verify", json=BODY | {"passages": ["a" * 60_000] * 2}).text
    assert "500 sentences and numbers" in client.post("/api/verify", json=BODY | {"answer": "1天。" * 300}).text
    assert "4,000 sentences" in client.post("/api/verify", json=BODY | {"passages": ["two, " * 5000]}).text
    assert client.post("/api/verify", json=BODY | {"passages": []}).status_code == 422


def test_the_judges_tokens_count_against_the_budget(make_runtime, model_server, database):
    client = client_for(make_runtime(**model_server.settings | {"verify": "llm"}))
    secret, _ = Keys(database).create("site", "chat", daily_tokens=100)
    verdict = judging({"id": 1, "verdict": "supported", "quote": "The warranty is two years."})(None)
    model_server.chat.script(Reply(status=400), Reply(verdict, usage=(90, 20)))
    failed, judged, refused = (client.post("/api/verify", json=BODY, headers=bearer(secret)) for _ in range(3))
    assert failed.json()["claims"][0]["verdict"] == "unchecked"
    assert (judged.json()["claims"][0]["verdict"], judged.json()["token_usage"]["total_tokens"]) == ("supported", 110)
    assert refused.json()["error"]["code"] == "budget_exceeded"
