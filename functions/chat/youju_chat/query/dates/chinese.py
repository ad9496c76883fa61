"""The rules for times in Chinese.

No spaces mark the words, so a pattern also looks at the characters beside it: 本周 is no date in 版本周期.
"""

import re

from youju.text.dates import CHINESE_DAY, CHINESE_MONTH, numeral, spellings
from youju_chat.query.dates import periods
from youju_chat.query.dates.periods import FEW, DateTerm, Unit, ago, days, months, part, past, relative, weekdays, year
from youju_chat.query.dates.rules import YEAR, DateRule, calendar_terms

_UNITS = {
    **dict.fromkeys(("小时", "钟头"), Unit.HOUR),
    **dict.fromkeys(("天", "日"), Unit.DAY),
    **dict.fromkeys(("周", "星期", "礼拜"), Unit.WEEK),
    "月": Unit.MONTH,
    "季度": Unit.QUARTER,
    "年": Unit.YEAR,
}
_OFFSETS = {"今": 0, "本": 0, "这": 0, "昨": -1, "去": -1, "前": -2, "大前": -3, "明": 1}
_THIRDS = {"初": 0, "上旬": 0, "中": 1, "中旬": 1, "底": 2, "末": 2, "下旬": 2}
_TIMES_OF_DAY = {
    **dict.fromkeys(("凌晨", "早上", "早晨", "上午", "早"), periods.MORNING),
    "中午": periods.NOON,
    "下午": periods.AFTERNOON,
    **dict.fromkeys(("傍晚", "晚上", "夜里", "深夜", "晚", "夜"), periods.NIGHT),
}

_NUMERAL = "[一二两俩三四五六七八九十]"
_FIRST = r"(?<![\d.a-z第一二两三四五六七八九十百千])"
_COUNT = rf"(\d{{1,3}}(?:[-~到至]\d{{1,3}})?|{_NUMERAL}{{1,3}}|好?几|十几|半)"
_UNIT = " ?(?:个?多|个)? ?(小时|钟头|天|周|星期|礼拜|(?<=[个多两俩])月|季度|年)多?"
_MONTH, _DAY = f"({CHINESE_MONTH})", f"({CHINESE_DAY})"
_TO = " ?[-~到至] ?"
_WEEK = "(?:周(?![期边围年岁])|星期|礼拜)"
_WEEKDAY = r"([一二三四五六1-6](?![\d起直共些个次样般下条种篇])|日(?![志报常程历])|天(?![气天猫])|末)"
_WHICH = "((?<![以线网加马晚早])(?:大|上{0,2})上|(?<![以线一])下{1,3}|这|(?<![版脚成基日文样副根资])本)一?个?"


def _stretch(count: str, name: str) -> tuple[Unit, int, int]:
    """A unit, with the least and the most of it. Two numerals side by side, as in 两三天, are a span."""
    unit = _UNITS[name]
    if count == "半":
        return {Unit.YEAR: (Unit.MONTH, 6, 6), Unit.MONTH: (Unit.DAY, 12, 18)}.get(unit, (unit, 0, 1))
    if "几" in count or count == "些":
        return (unit, 11, 19) if "十" in count else (unit, *FEW)
    numbers = [numeral(word) for word in re.findall(r"\d+|.?十.?|[^-~到至]", count)]
    return unit, min(numbers), max(numbers)


def _past(match: re.Match[str]) -> list[DateTerm]:
    unit, _, most = _stretch(match[1], match[2])
    return [past(unit, 15 if (match[1], match[2]) == ("半", "月") else most)]


def _offset(which: str) -> int:
    return which.count("下") - which.count("上") - which.count("大")


def _weekday(name: str) -> DateTerm:
    return periods.WEEKEND if name == "末" else weekdays(6 if name in "日天" else numeral(name) - 1)


def _days(match: re.Match[str]) -> list[DateTerm]:
    return [days(numeral(match[1]), numeral(match[2] or match[1]))]


RULES = [
    DateRule(
        "((?<![如至])今|昨|大前|(?<![目以之当提从空])前|(?<![说证表声])明)(?:天|(?<!前)日|儿个?)",
        lambda m: [relative(Unit.DAY, _OFFSETS[m[1]])],
    ),
    DateRule(
        "(今|昨|(?<![目以之当提])前)(早|晚|夜)上?",
        lambda m: [relative(Unit.DAY, _OFFSETS[m[1]]), _TIMES_OF_DAY[m[2]]],
    ),
    DateRule("(凌晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|深夜)", lambda m: [_TIMES_OF_DAY[m[1]]], "company"),
    DateRule(
        "((?<![如至])今|(?<![过失除减])去|大前|(?<![目以之当提从])前|(?<![说证表声])明)年(?![龄假薪])",
        lambda m: [relative(Unit.YEAR, _OFFSETS[m[1]])],
    ),
    DateRule(f"{_WHICH}年度?(?![龄假薪纪代])", lambda m: [relative(Unit.YEAR, _offset(m[1]))]),
    DateRule(f"{_WHICH}季度", lambda m: [relative(Unit.QUARTER, _offset(m[1]))]),
    DateRule(f"{_WHICH}月份?(?![薪租饼])", lambda m: [relative(Unit.MONTH, _offset(m[1]))]),
    DateRule(
        f"{_WHICH}{_WEEK}{_WEEKDAY}?",
        lambda m: [relative(Unit.WEEK, _offset(m[1])), *([_weekday(m[2])] if m[2] else [])],
    ),
    DateRule(f"(?<![\\d个半几]|{_NUMERAL}){_WEEK}(?!末){_WEEKDAY}", lambda m: [_weekday(m[1])]),
    DateRule("周末", lambda _: [periods.WEEKEND], "company"),
    DateRule("周末(?=我|咱|聊|讨论|那)", lambda _: [periods.WEEKEND]),
    DateRule(
        f"{_FIRST}(?<!提前)(?<!至少){_COUNT}{_UNIT}[以之]?前(?![端台往提])",
        lambda m: [ago(*_stretch(m[1], m[2]))],
    ),
    DateRule(f"{_FIRST}(一|两)个?半月[以之]?前", lambda m: [ago(Unit.MONTH, numeral(m[1]), numeral(m[1]) + 1)]),
    DateRule(f"(?:最近|过去|(?<![将接附])近)的?这? ?{_COUNT}{_UNIT}(?:以?[内来]|之内)?", _past),
    DateRule(f"这(两三?|几|些|半|[三四五六七八九十]|\\d{{1,2}}){_UNIT}(?:以?来)?", _past),
    DateRule(f"{_FIRST}{_COUNT}{_UNIT}(?:以来|之?内(?=[我咱]?们?都?(?:聊|讨论)))", _past),
    DateRule(
        f"(?<![的提目])前(两三?|几|些)(?!个?季){_UNIT}",
        lambda m: [ago(_UNITS[m[2]], 1, FEW[1] + 1 if m[1] in "几些" else 2 + 2 * (m[2] == "天"))],
    ),
    DateRule(
        "(?<!最)(?:最近(?![邻最]|的?一[次个条家])|近期|近来|近日|前不久|不久前|[前这]一?(?:段时间|阵子)|前些日子)",
        lambda _: [periods.RECENTLY],
    ),
    DateRule(rf"{_FIRST}({YEAR}|二[零〇][零〇一二三四五六七八九]{{2}}) ?年度?", lambda m: [year(numeral(m[1]))]),
    DateRule(rf"{_FIRST}([12]\d) ?年", lambda m: [year(2000 + int(m[1]))], "company"),
    *(DateRule(f"{_FIRST}{spelling}(?!(?<=月)(?:[薪租饼]|一次))", calendar_terms) for spelling in spellings().chinese),
    DateRule(
        f"{_FIRST}{_MONTH}[-~到至、]{_MONTH} ?月份?(?![薪租饼]|一次)", lambda m: [months(numeral(m[1]), numeral(m[2]))]
    ),
    DateRule(f"{_FIRST}{_DAY}(?:{_TO}{_DAY})? ?(?:号(?![线楼])|日(?![志内]))", _days, "company"),
    DateRule(f"{_FIRST}{_DAY}(?:{_TO}{_DAY})? ?[号日](?=那天|当天|我|咱|聊|讨论|{_TO}{_DAY} ?[号日])", _days),
    DateRule("([上下])半年", lambda m: [months(1, 6) if m[1] == "上" else months(7, 12)]),
    DateRule("([上下前后])半个?月", lambda m: [part(m[1] in "下后", 2)], "company"),
    DateRule("(?<![上下这每前近])第?([一二三四1-4])季度", lambda m: [periods.quarter(numeral(m[1]))]),
    DateRule("([春夏秋冬])[天季]", lambda m: [periods.season("春夏秋冬".index(m[1]))], "company"),
    DateRule(
        f"(?:第([一二三四五1-5])|最后一)个?{_WEEK}",
        lambda m: [periods.week_of_month(numeral(m[1]) if m[1] else -1)],
        "company",
    ),
    DateRule(
        f"(?<![\\d个]|{_NUMERAL})([年月])(初(?![步始级])|中|底|末)", lambda m: [part(_THIRDS[m[2]], 3, _UNITS[m[1]])]
    ),
    DateRule(
        "(?:(?<=[年月周度份])|(?<=[年月]的))[年月]?([上中下]旬|初(?![步始级稿次])|底(?![层部])|末|中(?=[的聊我]|讨论))",
        lambda m: [part(_THIRDS[m[1]], 3)],
        "company",
    ),
]
