import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from youju_chat.codes import Code, codes
from youju_chat.inquiry import Inquiry, PageContext, Remark
from youju_chat.question import interpret
from youju_chat.statements import Statement, statements


def standalone(query, *earlier, **context):
    """An earlier question that starts with "!" was declined."""
    history = [
        remark
        for asked in earlier
        for remark in (
            Remark("user", asked.removeprefix("!")),
            Remark("assistant", "…", declined=asked.startswith("!")),
        )
    ]
    return interpret(Inquiry(query, None, history=tuple(history), context=PageContext(**context))).text


@pytest.mark.parametrize(
    ("earlier", "query", "expected"),
    [
        (["X200 的功率是多少"], "它的保修期呢", "X200的保修期呢"),
        (["请问星云净水器多久换滤芯"], "它多少钱", "星云净水器多少钱"),
        (["X200 的功率", "它的容量呢", "!今天天气"], "它的重量呢", "X200的重量呢"),
        (["X200 的功率", "X300 的功率"], "它的重量呢", "X300的重量呢"),
        (["X200 的功率是多少"], "那 X300 呢", "X300 的功率是多少"),
        (["!这款的功率是多少"], "X300", "X300的功率是多少"),
        (["What does the Falcon Pro cost?"], "What is its range?", "What is Falcon Pro's range?"),
        (["how heavy is the desk lamp"], "is it dimmable", "is desk lamp dimmable"),
        (["how heavy is the desk lamp"], "It is dimmable?", "desk lamp is dimmable?"),
    ],
)
def test_a_follow_up_gets_the_earlier_subject(earlier, query, expected):
    assert standalone(query, *earlier) == expected


@pytest.mark.parametrize(
    "query",
    [
        "退货政策是什么",
        "其他颜色有哪些",
        "应该设备先断电吗",
        "X300 有多重,它防水吗",
        "这款 X300 防水吗",
        "Is it possible to pay by card?",
        "Who runs the IT desk?",
    ],
)
def test_a_question_that_stands_alone_is_left_alone(query):
    assert standalone(query, "X200 的功率是多少") == query


def test_this_one_means_the_page_even_after_another_product_was_named():
    assert standalone("这款的功率", "X200 的功率", product_id="X300") == "这款的功率"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([*"它这款的呢那,?\\(", " ", "X2", "it", "and", "a_b", "!"])).map("".join), min_size=1
    )
)
def test_any_exchange_gives_a_question(texts):
    assert bool(standalone(*texts)) == bool(texts[0].strip())


def test_codes_are_told_from_words_and_quantities():
    found = codes("K2, X200-BLK or getUserById's max_size: 220V, 5G, 1970s, 2024, well-known iPhone, SKU 880213")
    assert [code.text for code in found] == ["K2", "X200-BLK", "X200", "getUserById", "max_size", "880213"]


@pytest.mark.parametrize(
    ("code", "text", "exact", "kin"),
    [
        ("X200", "型号ｘ２００的功率", True, True),
        ("X200", "X2000", False, True),
        ("ERR_4471", "err-4471", True, True),
        ("v2", "v2.1", False, True),
        ("X200", "max200", False, False),
    ],
)
def test_a_code_matches_whole(code, text, exact, kin):
    assert (Code(code).is_in(text), Code(code).has_kin_in(text)) == (exact, kin)


def test_a_passage_is_read_as_statements():
    passage = "## Care\nQ: Can I wash it\nA: Yes. Dry it.\n- Rinse\n\n"
    passage += "| Part | Days |\n|---|---|\n| Lid | 7 |\n```sh\nwash. now"
    assert statements(passage) == [
        Statement("cue", "Care"),
        Statement("cue", "Q: Can I wash it"),
        Statement("sentence", "Yes."),
        Statement("sentence", "Dry it."),
        Statement("item", "- Rinse"),
        Statement("row", "Part: Lid; Days: 7"),
        Statement("code", "```sh\nwash. now\n```"),
    ]
