import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju_chat.inquiry import Remark
from youju_chat.query import follow_ups, message
from youju_chat.types.page import PageContext

PIECES = [
    "X200",
    "K2",
    " ",
    "它",
    "的功率",
    "和",
    " and ",
    "how ",
    "?",
    "？",
    "。",
    ". ",
    "呢",
    "保修",
    "lamp",
    "\n",
    "'",
]


def asked(*questions, page=None, declined=False):
    pairs = ((Remark("user", text, page=page), Remark("assistant", "…", declined)) for text in questions)
    return [said for pair in pairs for said in pair]


def test_no_word_is_cut_from_a_message():
    assert message.tidy("请问下水道堵了怎么办？") == "请问下水道堵了怎么办?"
    assert message.tidy("HOW LONG  IS THE WARRANTY") == "how long is the warranty"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("X217 的额定功率是多少？保修期多久", ["X217 的额定功率是多少?", "X217 保修期多久"]),
        ("上海和北京的人口", ["上海的人口", "北京的人口"]),
        ("电影在俄罗斯和美国的上映时间", ["电影在俄罗斯的上映时间", "电影在美国的上映时间"]),
        ("2022年和2023年的人数", ["2022年的人数", "2023年的人数"]),
        ("中华人民共和国的首都", []),
        ("员工如何参与持股计划", []),
        ("参与抽奖和退款的条件", ["参与抽奖的条件", "参与退款的条件"]),
        ("Compare K2 and K3 power", ["Compare K2 power", "Compare K3 power"]),
        ("how do I log in and where is the invoice", ["how do I log in", "where is the invoice"]),
        ("I spilled tea and milk on my lamp. Does the warranty cover it?", []),
        ("Who founded the St. Louis office?", []),
    ],
)
def test_a_message_is_divided_by_its_form(text, parts):
    assert message.parts(message.tidy(text)) == parts


@pytest.mark.parametrize(
    ("earlier", "text", "completed"),
    [
        (["X200 的功率"], "那 X300 呢?", "X300 的功率"),
        (["How loud is the X200?", "X300?"], "What about the X400?", "How loud is the X400?"),
        (["X200 的功率"], "X300 的保修期", "X300 的保修期"),
        (["How do I log in?"], "ERR_4471", "ERR_4471"),
    ],
)
def test_a_bare_identifier_asks_the_earlier_question_again(earlier, text, completed):
    assert follow_ups.completed(text, asked(*earlier), PageContext()) == completed


def test_a_declined_question_counts_only_for_its_identifiers():
    assert follow_ups.earlier_questions(
        "保修呢", asked("Weather?", "Is the K2 pink?", declined=True), PageContext()
    ) == ("K2",)


def test_a_product_stays_behind_on_the_page_where_it_was_named():
    history = asked("K2 的功率", page=PageContext("K2"))
    assert follow_ups.earlier_questions("保修呢", history, PageContext("K2")) == ("K2 的功率",)
    assert follow_ups.earlier_questions("保修呢", history, PageContext("K3")) == ("的功率",)


@pytest.mark.parametrize(
    ("earlier", "text", "completed"),
    [
        ("K1 的容量是多少", "那这个呢?", "容量是多少"),
        ("What does E01 mean?", "what about this one", "What does E01 mean?"),
        ("K1 的容量是多少", "这个多重", "这个多重"),
    ],
)
def test_pointing_at_the_page_asks_the_earlier_question_again(earlier, text, completed):
    assert follow_ups.completed(text, asked(earlier, page=PageContext("K1")), PageContext("K2")) == completed


def test_the_less_a_message_says_the_more_its_history_counts():
    assert (
        1
        == follow_ups.history_weight("And the warranty?")
        > follow_ups.history_weight("Who pays customs duties on parcels?")
        > 0
    )


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1))
def test_any_exchange_gives_a_question(texts):
    text = follow_ups.completed(message.tidy(texts[0]), asked(*texts[1:]), PageContext("K2"))
    assert bool(text) == bool(texts[0].strip())
    assert all(map(str.strip, message.parts(text)))
