import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.hits import hit
from youju_chat.answer import replies
from youju_chat.answer.draft import Draft
from youju_chat.answer.passages import Passages
from youju_chat.answer.reasoning import ReasoningFilter, Restart

PASSAGES = Passages()
PASSAGES.show([hit("The X200 has a warranty of two years.", "kettle"), hit("签收后七天内可以无理由退货。", "returns")])


def written(*chunks):
    reasoning, draft = ReasoningFilter(), Draft(PASSAGES)
    streamed = ""
    for piece in [piece for chunk in chunks for piece in reasoning.feed(chunk)] + reasoning.feed("", final=True):
        draft, streamed = (
            (Draft(PASSAGES), "") if isinstance(piece, Restart) else (draft, streamed + draft.write(piece))
        )
    return streamed + draft.write("", final=True), draft


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>maybe [2]?</think>\n\nTwo years [1].\n", "Two years [1]."),
        ("Perhaps [2] says so, or NO_ANSWER.</think>\nTwo years [1].", "Two years [1]."),
        ("Two <THINKING>hm</THINKING>years [1].", "Two years [1]."),
        ("Write `<think>` and `</think>` [1].", "Write `<think>` and `</think>` [1]."),
        ("a < b, <thin ice> [1]", "a < b, <thin ice> [1]"),
        ("Two years [1]. NO_ANSWER", "Two years [1]."),
        ("NO, two years [1].", "NO, two years [1]."),
        ("**CLA** means two years [1].", "**CLA** means two years [1]."),
    ],
)
def test_deltas_add_up_to_the_answer_however_the_reply_is_cut(reply, answer):
    for chunks in ([reply], reply):
        streamed, draft = written(*chunks)
        assert streamed == draft.text == answer
        assert draft.is_cited and not draft.declined and [cited.source[1] for cited in draft.cited] == ["kettle"]


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        ("NO_ANSWER", "refused", ""),
        ("**NO_ANSWER**.", "refused", ""),
        ("<think>no</think> NO_ANSWER. The sources [1] are silent.", "refused", "The sources are silent."),
        ("\n`CLARIFY`：哪一款？", "clarify", "哪一款？"),
    ],
)
def test_a_signal_never_shows(reply, status, words):
    for chunks in ([reply], reply):
        streamed, draft = written(*chunks)
        assert (streamed, draft.declined, draft.own_words) == ("", status, words)


@pytest.mark.parametrize("reply", ["Two years.", "Two years [7].", "[1]", '<source title="X">\n[1] Two.\n</source>'])
def test_a_reply_with_no_cited_statement_is_told(reply):
    assert not written(reply)[1].is_cited


@given(
    st.lists(
        st.sampled_from(["<think>SECRET</think>", "<", "think", ">", "two ", "[1]", "[2]", "NO_", "\n"]), max_size=12
    )
)
def test_reasoning_never_shows_and_each_marker_has_its_passage(pieces):
    reply = "Years " + "".join(pieces)
    (_, whole), (streamed, split) = written(reply), written(*reply)
    assert "SECRET" not in streamed
    assert split.text == whole.text
    assert len(split.cited) == sum(marker in split.text for marker in ("[1]", "[2]"))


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
