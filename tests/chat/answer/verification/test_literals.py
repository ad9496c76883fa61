"""Numbers, dates and identifiers, however they are spelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju_chat.answer.verification.literals import Literals


def missing(claim, source):
    return Literals(claim).missing_from([Literals(source)])


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("The warranty is 2 years.", "保修期为两年。"),
        ("保修期为 24 个月。", "A two-year warranty."),
        ("保固期為兩年。", "保修期 ２ 年"),
        ("It takes twenty-five days.", "二十五个工作日内"),
        ("One hundred and five people came.", "105 attended"),
        ("Between seven and ten days.", "7～10 天"),
        ("It costs $1,299.50.", "售价 1299.5 美元"),
        ("There are 1.5 million users.", "用户有一百五十万"),
        ("预算 3 万元", "CNY30000"),
        ("They raised $5k.", "five thousand dollars"),
        ("半小时后", "after 30 min"),
        ("Wait an hour and a half, so 90 minutes.", "等一个半小时"),
        ("Wait 1 hour 30 minutes.", "90 分钟"),
        ("Wait 7 days.", "It takes about a week."),
        ("Wait 10 days.", "within ten (10) business days"),
        ("百分之五十", "a 50% share"),
        ("You get 20% off.", "全场八折"),
        ("Fill it to 2/3.", "不超过三分之二"),
        ("Fill it to two thirds.", "不超过 2/3"),
        ("It weighs 1.2 kg.", "净重 1200 克"),
        ("重两千克", "weighs 2 kg"),
        ("Heat to 200°C.", "200 度"),
        ("The timeout is 30 seconds.", "| timeout | 30 |"),
        ("The sizes are 100 and 200.", "规格有 100，200 两种"),
        ("It starts on March 5, 2026.", "2026年3月5日起"),
        ("二〇二六年三月五日", "from 2026-03-05T08:00"),
        ("On 5th of March 2026.", "03/05/2026"),
        ("In March 2026.", "Plan for 2026. Starts on 5 March."),
        ("三月开始", "It starts in March."),
        ("It closes at 6 pm.", "营业时间 9:00-18:00"),
        ("下午三点半", "at 3:30 p.m."),
        ("The x-200 shows ERR_4471.", "X200 报错 err-4471"),
        ("Since v1.2.3.", "版本 1.2.3"),
        ("Call 4001234567.", "热线 400-123-4567"),
        ("Call 400 123 4567.", "热线 4001234567"),
        ("Run `tar -x <file>`.", "tar -xzf FILE"),
        ("Which one is best, e.g. for a day out?", "No figures."),
        ("三文鱼十分新鲜，一定要第一个试试，两三天内吃完。", "No figures."),
        ("There are three ways: mail, phone and chat.", "By mail, phone or chat."),
    ],
)
def test_another_spelling_is_found(claim, source):
    assert missing(claim, source) == []


@pytest.mark.parametrize(
    ("claim", "source", "absent"),
    [
        ("The warranty is five years.", "The warranty is two years.", "five years"),
        ("保修期为一年。", "保修期为两年。", "一年"),
        ("It takes 3 weeks.", "3 天", "3 weeks"),
        ("It takes 3 to 5 weeks.", "3-5 days, or 5 weeks", "3"),
        ("It costs €100.", "It costs $100.", "€100"),
        ("It costs $523.", "It costs $5.23.", "$523"),
        ("It holds 20 items.", "It holds 200 items.", "20"),
        ("It pairs with two devices.", "It pairs with five devices.", "two"),
        ("最多连接五台设备", "up to three devices", "五"),
        ("Wait 3 days.", "1. Ask.\n2. Pay.\n3. Wait.", "3 days"),
        ("It starts on May 3, 2026.", "2026-03-05", "May 3, 2026"),
        ("It starts on March 5, 2025.", "2026-03-05, unlike 2025", "March 5, 2025"),
        ("It closes at 6 am.", "9:00-18:00", "6 am"),
        ("The X200 is white.", "The X2000 is white.", "X200"),
        ("Since 1.2.3.", "Since 1.2.30.", "1.2.3"),
        ("Pass --force.", "Pass --all.", "--force"),
        ("Pass `-u`.", "Pass -p, u know.", "-u"),
        ("Set `maxDays`.", "Set maxSize in days.", "maxDays"),
        ("Write to help@shop.example.", "Write to sales@shop.example.", "help@shop.example"),
        ("Call 400-123-4568.", "热线 400-123-4567", "400-123-4568"),
    ],
)
def test_another_value_is_missing(claim, source, absent):
    assert missing(claim, source) == [absent]


PIECES = [
    "1",
    "20",
    "0",
    "3.5",
    ",",
    ".",
    "/",
    "-",
    ":",
    "`",
    "十",
    "两",
    "万",
    "点",
    "半",
    "分之",
    "年",
    "月",
    "日",
    "one",
    "hundred",
    "and",
    "half",
    "a",
    "May",
    "pm",
    "$",
    "%",
    "kg",
    "v",
    "X",
    "_",
    "第",
    "折",
    "٣",
]


@given(st.lists(st.sampled_from([*PIECES, " ", " ", "\n"]), max_size=12).map("".join))
def test_a_text_vouches_for_itself(text):
    assert missing(text, text) == []


@pytest.mark.parametrize(
    ("claim", "found"),
    [
        ("See section 6.", []),
        ("§14 and 第 6 条 apply.", []),
        ("The first three are critical, and 这四项 are not.", []),
        ("See section 7.", ["7"]),
        ("There are 6 licences.", ["6"]),
        ("It covers three licences for the first four days.", ["three", "four days"]),
    ],
)
def test_a_clauses_number_and_a_count_of_named_items(claim, found):
    assert missing(claim, "**6. Trademarks.** They stay ours, as 2 条 say.\n## 14. Notices") == found
