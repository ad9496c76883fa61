import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from youju_chat.codes import Code, codes
from youju_chat.inquiry import Inquiry, PageContext, Remark
from youju_chat.question import interpret
from youju_chat.statements import Statement, statements

PIECES = [*"它这款的呢那我,.?!\\( ", "X2", "it", "and", "a_b", "hi", "谢谢", "请问", "we said ", "上次说的"]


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


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Hello, quick question: how long does the battery last? Thanks!", "how long does the battery last?"),
        ("hey can u tell me the warranty pls", "the warranty"),
        ("亲，麻烦问下你们家运费是怎么算的哈", "运费是怎么算的"),
        ("您好，请问下单以后几天能到？麻烦啦", "下单以后几天能到?"),
        ("請問下載地址在哪", "下载地址在哪"),
        ("What did we decide last month about thumbnails?", "thumbnails?"),
        ("We talked about pagination a while ago. What was the conclusion?", "pagination."),
        ("In our last chat, what rate limit did you suggest?", "what rate limit?"),
        ("Can you pull up our conversation about last month's outage?", "last month's outage?"),
        ("还记得上次说的灰度方案吗", "灰度"),
        ("帮我找一下之前关于国际化的讨论", "国际化"),
        ("之前聊过的下单接口是什么", "下单接口是什么"),
    ],
)
def test_courtesies_and_looking_back_are_not_searched_for(query, expected):
    assert standalone(query) == expected


@pytest.mark.parametrize(
    "query",
    [
        "How do I say thank you in French?",
        "hello world in Go",
        "Hello, World!",
        "Thanks!",
        "Can I ask for a refund?",
        "explain analyze is slow",
        "What did the court decide last month?",
        "How do we choose a reviewer?",
        "I picked up the wrong parcel",
        "What did we decide last month?",
        "法院最后决定怎么处理",
        "我们定价多少",
        "上次提交的订单在哪",
        "之前的聊天记录怎么导出",
        "可以查看下载记录吗",
    ],
)
def test_the_same_words_stay_where_they_are_the_question(query):
    assert standalone(query) == query


@pytest.mark.parametrize(
    ("query", "parts"),
    [
        ("K1 的容量是多少？保修期多久？", ["K1 的容量是多少?", "K1 保修期多久?"]),
        ("My kids love our L2. Does it withstand rain?", ["L2 Does it withstand rain?"]),
        ("我昨天下的单，可以修改收货地址吗", ["可以修改收货地址吗"]),
        ("My lamp flickers. What should I do?", []),
        ("I spilled tea on my lamp. Does the warranty cover it?", []),
        ("在 2019 年，谁是主席？", []),
        ("Who founded the St. Louis office?", []),
    ],
)
def test_a_part_of_a_message_stands_alone_only_where_it_says_enough(query, parts):
    assert interpret(Inquiry(query, None)).parts == parts


def test_this_one_means_the_page_even_after_another_product_was_named():
    assert standalone("这款的功率", "X200 的功率", product_id="X300") == "这款的功率"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1))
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
