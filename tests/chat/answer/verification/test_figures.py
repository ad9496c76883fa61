"""Figures that were worked out, rounded, or given by the user."""

import random

import pytest

from youju_chat.answer.verification import Source, check_claims

PRICES = Source("The Basic plan costs $120 a year. The Pro plan costs $300 a year. Students get 15% off.")
TRAVEL = Source("住宿每晚最多报销 450 元。餐补为每天 80 元。报销须在返回后 21 天内提交。")
TERMS = Source("The warranty is two years. The care plan adds 18 months. The X200 is covered.")
TABLE = Source(
    "| region | revenue | margin | month |\n|---|---|---|---|\n| North | 1234567.891 | 0.15 | 2026-03 |\n"
    "| South | 820 | 0.15234 | 2026-04 |\n| West | 1300 | -0.081 | 2026-05 |"
)


def last(answer, source, question=""):
    claim = check_claims(answer, [source], question=question)[-1]
    return claim.missing or claim.verdict


@pytest.mark.parametrize(
    ("source", "question", "answer", "right", "wrong"),
    [
        (PRICES, "", "Together they cost {} [1].", "$420", "$430"),
        (PRICES, "", "Pro costs {} more than Basic [1].", "$180", "$170"),
        (PRICES, "", "Basic is {} of the price of Pro [1].", "40%", "45%"),
        (PRICES, "", "Going from $120 to $300 is a rise of {} [1].", "150%", "160%"),
        (PRICES, "", "A student pays {} for Pro [1].", "$255", "$265"),
        (PRICES, "We are 7 people.", "For 7 people, Pro comes to {} [1].", "$2,100", "$2,200"),
        (PRICES, "", "| Basic | $120 |\n| Pro | $300 |\n| Both | {} |", "$420", "$410"),
        (TRAVEL, "我住了 3 晚", "3 晚最多可报销 {} [1]。", "1350 元", "1250 元"),
        (TRAVEL, "我花了 500 元", "超出的 {}需自付 [1]。", "50 元", "60 元"),
        (TRAVEL, "住 3 晚", "住宿 450 元 × 3 = 1350 元，餐补 80 元 × 3 = 240 元 [1]。合计 {}。", "1590 元", "1580 元"),
        (TRAVEL, "我 2026年3月20日 返回", "请在 {}前提交 [1]。", "4月10日", "4月12日"),
        (TERMS, "", "With the plan you are covered for {} in total [1].", "42 months", "40 months"),
        (TERMS, "I bought it on 5 May 2025.", "Your warranty ends on {} [1].", "5 May 2027", "5 May 2028"),
        (TABLE, "", "West is {} ahead of South [1].", "480", "490"),
        (TABLE, "", "All regions made {} [1].", "1,236,688", "1,236,788"),
    ],
)
def test_a_right_result_is_calculated_and_a_wrong_one_flagged(source, question, answer, right, wrong):
    assert last(answer.format(right), source, question) == "calculated"
    assert last(answer.format(wrong), source, question) == [wrong]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("15%", "16%"),
        ("15.2%", "15.3%"),
        ("8%", "9%"),
        ("1,234,567.89", "1,234,567.98"),
        ("$1.2 million", "$1.4 million"),
        ("123.5 万", "125.5 万"),
        ("1,235,000", "1,237,000"),
        ("March 2026", "June 2026"),
    ],
)
def test_a_tables_figure_may_be_rounded_or_written_otherwise(right, wrong):
    assert (last(f"It was {right} [1].", TABLE), last(f"It was {wrong} [1].", TABLE)) == ("unchecked", [wrong])


def test_the_users_own_figures_are_not_flagged():
    question = "Draft a letter: order SO-99812, $75, bought 14 months ago. Today is 2026-12-03."
    letter = "December 3, 2026: order SO-99812 for $75 is 14 months old, so the warranty holds [1]."
    assert last(letter, TERMS, question) == "unchecked"
    assert last(letter, TERMS) == ["December 3, 2026", "SO-99812", "$75", "14 months"]


@pytest.mark.parametrize(
    ("source", "question", "answer", "missing"),
    [
        (TERMS, "Is the warranty five years?", "The warranty is five years [1].", "five years"),
        (TRAVEL, "餐补是每天 100 元吗？", "是的，餐补是每天 100 元 [1]。", "100 元"),
        (TERMS, "And the X300?", "The X300 is covered [1].", "X300"),
        (PRICES, "", "The Pro plan costs $420 a year [1].", "$420"),
    ],
)
def test_a_figure_put_in_the_place_of_the_sources_is_flagged(source, question, answer, missing):
    assert last(answer, source, question) == [missing]


def test_the_judge_can_overrule_a_result_that_is_right_by_luck():
    verdict = '{"id": 1, "verdict": "unsupported"}'
    assert check_claims("Shipping is $180 [1].", [PRICES], judge=lambda _: verdict)[0].verdict == "unsupported"


def test_a_source_full_of_figures_lets_few_wrong_results_pass():
    chance = random.Random(1)
    source = Source(
        " ".join(f"Part {chr(65 + at)}{chr(97 + at)} costs ${chance.randint(10, 500)}." for at in range(26))
    )
    verdicts = [last(f"The sum is ${total} [1].", source) for total in range(10, 1000, 7)]
    assert verdicts.count("calculated") < len(verdicts) / 20
