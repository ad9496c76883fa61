from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju_chat.query.dates import find_date_range

SHANGHAI = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 1, 8, 15, 30, tzinfo=SHANGHAI)  # A Thursday, a week into the year.

# The first day and the last, and the ways to say so.
DAYS = {
    "2026-01-08 2026-01-08": "today|earlier today|今天|今日|on Thursday",
    "2026-01-07 2026-01-07": "yesterday|YESTERDAY|昨天|昨日|周三|星期三|这周三|on Wednesday|last Wednesday|on the 7th",
    "2026-01-06 2026-01-06": "the day before yesterday|two days ago|2 days back|前天|两天前|2天前|本周二|禮拜二",
    "2026-01-05 2026-01-05": "大前天|三天之前|on Mon|this Monday|1月5号|一月五日|on Jan. 5|on 1/5"
    "|１月５日|1.5号|5号那天",
    "2026-01-01 2026-01-01": "last Thursday at 3pm|上周四|上週四|上个星期四|Thursday last week"
    "|on Thursday of last week",
    "2026-01-05 2026-01-11": "this week|earlier this week|这周|本周|这个星期|這週",
    "2025-12-29 2026-01-04": "last week|the previous week|a week ago|上周|上个礼拜|上一周|一周前|the week of Dec 31",
    "2025-12-27 2025-12-28": "two weekends ago|上上周末",
    "2025-11-01 2025-12-31": "a month and a half ago|一个半月前",
    "2025-12-22 2025-12-28": "大上周|the week before last|two weeks ago|a fortnight ago|上上周|两个星期前|12月24日那周",
    "2026-01-03 2026-01-04": "last weekend|over the weekend|this past weekend|上周末|上个周末",
    "2025-12-29 2025-12-31": "early last week|at the start of last week|上周初|上周一到周三|Dec 29-31|12月29到31号",
    "2026-01-01 2026-01-31": "this month|in January|这个月|本月|1月|今年一月份|in 2026-01",
    "2025-12-01 2025-12-31": "last month|in December|last December|a month ago|上个月|上月|12月|十二月份"
    "|去年12月|一个月前",
    "2025-11-01 2025-11-30": "in Nov|back in november|November 2025|November last year|上上个月"
    "|2025年11月|25年11月|两个月前",
    "2025-05-01 2025-05-31": "in May|in may|May 2025|last May|五月|二〇二五年五月|2025 年 5 月",
    "2025-01-01 2025-01-31": "last January|去年1月|in January of last year",
    "2025-12-01 2025-12-10": "early December|at the beginning of last month|上个月初|12月上旬|上月月初",
    "2025-12-11 2025-12-20": "in mid-December|in the middle of December 2025|12月中旬",
    "2025-12-21 2025-12-31": "in late December|at the end of last month|上个月底|去年12月下旬|月底",
    "2025-12-25 2025-12-31": "in the last week of December|12月最后一周|12月的最后一个星期",
    "2025-11-01 2025-11-07": "in the first week of November|11月第一周",
    "2025-12-15 2025-12-15": "on December 15|on 15 December|on the 15th of December|on Dec 15th, 2025|on 2025-12-15"
    "|on Monday, December 15|on 15/12/2025|on 12/15/2025|on 15.12.2025|2025/12/15|2025.12.15|on 15-Dec-2025"
    "|on the 15th of last month|上个月15号|2025年12月15日|十二月十五号|12/15那天",
    "2025-12-01 2025-12-05": "between 1 and 5 December|on 1-5 Dec 2025|from the 1st to the 5th of December"
    "|12月1日至5日",
    "2026-01-05 2026-01-08": "past couple of days|三天内|since Monday",
    "2025-01-20 2025-01-20": "on January 20|1月20日",
    "2024-02-29 2024-02-29": "on February 29|2月29日",
    "2025-01-01 2025-12-31": "last year|in 2025|去年|2025年|上一年",
    "2024-01-01 2024-12-31": "the year before last|two years ago|前年",
    "2025-10-01 2025-12-31": "last quarter|in Q4|Q4 2025|in the fourth quarter of 2025|上个季度"
    "|去年第四季度|去年Q4|10到12月",
    "2025-07-01 2025-12-31": "in the second half of last year|H2 2025|去年下半年",
    "2025-09-01 2025-12-31": "late last year|at the end of 2025|去年年底|去年底|年底",
    "2025-06-01 2025-08-31": "last summer|in the summer of 2025|去年夏天|from June to August"
    "|between June and August 2025",
    "2026-01-01 2026-01-08": "in the past week|over the last 7 days|in the last seven days|最近一周"
    "|过去7天|近七天|since January 1",
    "2025-12-08 2026-01-08": "in the past month|in the last month|最近一个月|近1个月内",
    "2025-07-08 2026-01-08": "in the last six months|近半年|这半年",
    "2025-12-09 2026-01-08": "recently|lately|最近|近期|前段时间|in the past 30 days|最近三十天",
    "2026-01-02 2026-01-06": "a few days ago|几天前",
    "2026-01-05 2026-01-06": "two or three days ago|a couple of days ago|两三天前|on Monday and Tuesday",
    "2026-01-01 2026-01-07": "the other day|前几天",
    "2026-01-07 2026-01-08": "since yesterday|yesterday or today|昨天和今天|从昨天开始|昨天到现在|after Tuesday",
    "2025-12-28 2026-01-03": "from December 28 to January 3|between Dec 28 and Jan 3, 2026"
    "|12月28日到1月3日|从去年12月28号至3号"
    "|from 2025-12-28 to 2026-01-03|from 28 December to 3 January|12月28日和1月3日之间|12月28日-1月3日",
    "2025-11-01 2026-01-08": "since November|11月以来|自去年11月起|from November until now|after October|10月之后",
    "None 2025-11-30": "before December|before last month|until November|12月之前|上个月以前|截至11月",
}
NOT_DATES = [
    "Can I return it within 30 days?",
    "May I cancel, and may the order ship anyway?",
    "Logging in may fail, and this may help; version 5 may too",
    "Does the battery last 3 days, or last a week?",
    "What happens in the last 3 days of the trial?",
    "Upgrade from 3.11 to 3.12.4, or to version 2024.11.3",
    "Is port 2024 open on 10.0.0.1:8080?",
    "It timed out after 2048 ms, in 2020 requests",
    "Raise it from 2020 to 3000",
    "Use gpt-4o-2024-08-06 with api-version=2024-02-01 for CVE-2024-12",
    "Is support on 24/7, Monday to Friday, or every Sunday?",
    "Evict the least recently used entry",
    "Is this Spring Boot app slow on the 3rd try in the morning?",
    "How loud is the Q3 kettle?",
    "What did April say about the end of the file?",
    "What is planned for next Friday, tomorrow or in 2031?",
    "on February 30",
    "保修两年，7天内可以退货吗",
    "试用期3个月，前3天免费，提前3天申请",
    "版本周期和脚本月度成本是多少",
    "目前天气如何，以前年假怎么算",
    "每周一开会，每月15号发工资，每年3月体检",
    "周一到周五几点上班，周末发货吗",
    "3号线到5号楼怎么走",
    "最近邻搜索和最近最少使用",
    "下周三和明天有什么安排",
    "升级到 3.12 之后端口 8080 不通",
    "一周三次够吗",
    "What was signed on July 4, 1776?",
    "What lived 505 million years ago?",
    pytest.param("上" * 16_000, id="one character over and over"),
]


@pytest.mark.parametrize("span", DAYS)
def test_wordings_give_their_days_and_leave_the_rest(span):
    for words in DAYS[span].split("|"):
        asked = "What did we decide about caching {}?" if words.isascii() else "我们{}聊了缓存吗？"
        found = find_date_range(asked.format(words), NOW)
        assert found, words
        assert f"{found.start and found.start.date()} {(found.end - timedelta(days=1)).date()}" == span, words
        assert found.rest == asked.replace(" {}", "").replace("{}", ""), words
        assert found.words in words


@pytest.mark.parametrize("text", NOT_DATES)
def test_other_numbers_and_words_are_no_dates(text):
    assert find_date_range(text, NOW) is None


@pytest.mark.parametrize(
    ("text", "words", "rest"),
    [
        ("上周一起讨论的方案", "上周", "一起讨论的方案"),
        ("上周三个方案", "上周", "三个方案"),
        ("昨天后端的报错", "昨天", "后端的报错"),
        ("上个月初步定的方案", "上个月", "初步定的方案"),
        ("3月份的预算昨天怎么说的", "昨天", "3月份的预算怎么说的"),
        ("Last week, what broke in 2 places?", "Last week", "what broke in 2 places?"),
        ("Summarise yesterday's chat on the March budget", "yesterday", "Summarise chat on the March budget"),
        ("What did I recently read on 3 June?", "3 June", "What did I recently read?"),
        ("our November chat", "November", "our chat"),
        ("last week 聊的 Redis", "last week", "聊的 Redis"),
    ],
)
def test_a_date_takes_only_its_own_words(text, words, rest):
    found = find_date_range(text, NOW)
    assert (found.words, found.rest) == (words, rest)


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("last night", "07 17", "08 06"),
        ("昨晚", "07 17", "08 06"),
        ("this morning", "08 00", "08 12"),
        ("昨天下午", "07 12", "07 19"),
        ("on Tuesday afternoon", "06 12", "06 19"),
        ("3 hours ago", "08 11", "08 14"),
        ("过去24小时", "07 15", "08 16"),
    ],
)
def test_times_of_day(words, start, end):
    found = find_date_range(words, NOW)
    assert (f"{found.start:%d %H}", f"{found.end:%d %H}", found.rest) == (start, end, "")


def test_the_askers_zone_decides_the_day_and_the_order_of_numbers():
    instant = datetime(2025, 12, 31, 20, tzinfo=UTC)
    assert find_date_range("last year", instant.astimezone(SHANGHAI)).start.year == 2025
    assert find_date_range("last year", instant.astimezone(ZoneInfo("America/New_York"))).start.year == 2024
    assert find_date_range("on 3/4/2025", instant.astimezone(ZoneInfo("America/New_York"))).start.month == 3
    assert find_date_range("on 3/4/2025", instant.astimezone(ZoneInfo("Europe/London"))).start.month == 4


def test_short_months_and_short_days():
    assert find_date_range("last month", datetime(2026, 3, 31, tzinfo=UTC)).start == datetime(2026, 2, 1, tzinfo=UTC)
    assert find_date_range("近一个月", datetime(2026, 3, 31, tzinfo=UTC)).start == datetime(2026, 2, 28, tzinfo=UTC)
    found = find_date_range("yesterday", datetime(2026, 3, 9, 9, tzinfo=ZoneInfo("America/New_York")))
    assert found.end.timestamp() - found.start.timestamp() == 23 * 3600


PIECES = sorted(
    {piece for wordings in DAYS.values() for words in wordings.split("|") for piece in (words, *words.split())}
)


@given(
    st.lists(st.sampled_from([*PIECES, *"到和的前十半月年-", "999 years ago", "十十十天前", "13/13/2025"]), max_size=5),
    st.sampled_from(["", " "]),
    st.datetimes(
        datetime(2020, 1, 1), datetime(2040, 1, 1), timezones=st.sampled_from([SHANGHAI, ZoneInfo("Europe/Paris")])
    ),
)
def test_any_jumble_gives_a_range_that_has_begun_or_none(pieces, joint, now):
    text = joint.join(pieces)
    if found := find_date_range(text, now):
        assert found.start is None or (found.start <= now and found.start < found.end)
        assert found.words in text and len(found.rest) < len(text)
