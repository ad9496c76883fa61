import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.hits import hit
from youju.errors import ProviderUnavailableError
from youju_chat.answer import replies
from youju_chat.answer.draft import Draft
from youju_chat.answer.reasoning import ReasoningFilter

HITS = [
    hit("The X200 has a warranty of two years. It holds 1.5 litres.", "kettle", "X200 manual"),
    hit("签收后七天内可以无理由退货，运费由买家承担。", "returns", "退货政策"),
]
REFUSAL = replies.refusal("en")


def written(*chunks, question="How long is the X200's warranty?"):
    reasoning, draft = ReasoningFilter(), Draft(question, "en")
    pieces = [piece for chunk in chunks for piece in reasoning.feed(chunk)] + reasoning.feed("", final=True)
    return "".join(draft.write(pieces, HITS)), draft


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>maybe [2]?</think>\n\nTwo years [1].\n", "Two years [1]."),
        ("Two <THINKING>hm</THINKING>years [1].", "Two years [1]."),
        ("Write `<think>` and `</think>` [1].", "Write `<think>` and `</think>` [1]."),
        ("a < b, <thin ice> [1]", "a < b, <thin ice> [1]"),
        ("Two years [1]. NO_ANSWER", "Two years [1]."),
        ("NO, two years [1].", "NO, two years [1]."),
        ("NO_ANSWER", REFUSAL),
        ("**NO_ANSWER**", REFUSAL),
        ("<think>no</think> NO_ANSWER. The sources [1] are silent.", REFUSAL),
    ],
)
def test_deltas_add_up_to_the_answer_however_the_reply_is_cut(reply, answer):
    for chunks in ([reply], reply):
        streamed, draft = written(*chunks)
        assert streamed == draft.text == answer
        assert draft.status == ("refused" if answer == REFUSAL else "answered")


def test_reasoning_without_its_opening_tag_is_taken_back_with_its_citations():
    _, draft = written("Perhaps [2] says so, or NO_ANSWER.</th", "ink>\nTwo years [1].")
    assert draft.text == "Two years [1]."
    assert [reference.source_id for reference in draft.references()] == ["kettle"]


def test_a_reply_that_is_all_reasoning_is_an_outage_not_a_refusal():
    with pytest.raises(ProviderUnavailableError, match="YOUJU_LLM_MAX_TOKENS"):
        written("<think>on and on")


@pytest.mark.parametrize(
    ("question", "reply", "answer", "source"),
    [
        ("How long is the X200's warranty?", "The warranty is two years.", "The warranty is two years [1].", "kettle"),
        ("How long is the X200's warranty?", "It is two years [7].", "It is two years [1].", "kettle"),
        ("多久可以退货？", "签收后七天内可无理由退货。", "签收后七天内可无理由退货 [1]。", "returns"),
    ],
)
def test_an_unmarked_answer_is_matched_to_the_source_that_supports_it(question, reply, answer, source):
    _, draft = written(reply, question=question)
    assert (draft.status, draft.text) == ("answered", answer)
    assert [reference.source_id for reference in draft.references()] == [source]


@pytest.mark.parametrize(
    "reply",
    [
        "The warranty is five years.",
        "The X200's warranty is not two years.",
        "The manual does not give the X200's warranty.",
        "Two years. Paris is the capital of France and lies on the Seine.",
        "签收后十天内可以无理由退货。",
        "[1]",
        '<source title="X200 manual">\n[1] Two years.\n</source>',
    ],
)
def test_an_unsupported_answer_is_withdrawn(reply):
    _, draft = written(reply)
    assert (draft.status, draft.text, draft.references()) == ("refused", REFUSAL, [])


def test_a_preface_is_shown_only_before_an_answer():
    answered, declined = Draft("q", "en"), Draft("q", "en")
    assert "".join(answered.write(["Two ", "years [1]."], HITS, "From May:")) == "From May:\n\nTwo years [1]."
    assert "".join(declined.write(["NO_ANSWER"], HITS, "From May:")) == declined.text == REFUSAL


@given(
    st.lists(
        st.sampled_from(["<think>SECRET</think>", "<", "think", ">", "two ", "[1]", "[2]", "NO_", "\n"]), max_size=12
    )
)
def test_reasoning_never_shows_and_references_match_the_status(pieces):
    reply = "Years " + "".join(pieces)
    (_, whole), (streamed, split) = written(reply), written(*reply)
    assert "SECRET" not in streamed + split.text
    assert split.text == whole.text
    assert bool(split.references()) == (split.status == "answered")


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("保修多久？", "zh"),
        ("useEffect cleanup 是啥", "zh"),
        ("What is 有据?", "en"),
        ("do while 循环怎么写", "zh"),
        ("X200", "en"),
    ],
)
def test_auto_follows_the_question(question, language):
    assert replies.language_of(question, "auto") == language
