"""The rules for times in English."""

import re
from dataclasses import replace

from youju.text.dates import DAY, MONTH_NAME, ORDINAL_ENDING, month_number, spellings
from youju_chat.query.dates import periods
from youju_chat.query.dates.periods import FEW, DateTerm, Unit, ago, days, months, part, past, relative, weekdays, year
from youju_chat.query.dates.rules import YEAR, DateRule, apart, calendar_terms

_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_SEASONS = {"spring": 0, "summer": 1, "autumn": 2, "fall": 2, "winter": 3}
_TIMES_OF_DAY = {
    "morning": periods.MORNING,
    "afternoon": periods.AFTERNOON,
    "evening": periods.NIGHT,
    "night": periods.NIGHT,
}
_ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_NUMBERS = {word: number for number, word in enumerate(f"{_ONES}|{_TEENS}".split("|"), 1)}
_NUMBERS |= {"a": 1, "an": 1, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}

_NUMBER = rf"\d{{1,3}}|(?:twenty|thirty|forty)[- ](?:{_ONES})|{'|'.join(_NUMBERS)}"
_COUNT = rf"(?:a )?(?:few|couple(?: of)?)|several|some|(?:{_NUMBER})(?:(?: or | to |-)(?:{_NUMBER}))?"
_UNIT = "(hour|day|week|fortnight|month|quarter|year)"
# A noun after "may" or a number shows that it is the verb, or counts something.
_NO_NOUN = (
    r"(?! (?!(?:and|or|to|through|until|last|this|of|we|i|you|about|on|in|at|for|with|wh\w+|that|did|the)\b)[a-z])"
)
_NO_VERB = rf"(?:(?<!may)|(?<=(?-i:May))(?! i\b)|{_NO_NOUN})"
_MONTH = rf"({MONTH_NAME}){_NO_VERB}(?:\.(?= \d))?"
_DAYS = rf"({DAY}){ORDINAL_ENDING}?(?: ?[-–] ?| (?:to|through|and) (?:the )?)({DAY}){ORDINAL_ENDING}?"
_WEEKDAY = "(monday|tuesday|wednesday|thursday|friday|saturday|sunday|weekend)"
_SHORT_WEEKDAY = "(mon|tues?|wed|thu(?:rs?)?|fri|sat)"
_SEASON = f"(?-i:({'|'.join(_SEASONS)}))(?! boot)"
_WHICH = "(this past|last|previous|this|next)"
_IN = r"\b(?:in|during|since|from|between|before|after|until|till|through|throughout|around) (?:the )?"


def _count(words: str | None) -> tuple[int, int]:
    """The least and the most."""
    words = (words or "1").lower()
    if "couple" in words:
        return 2, 3
    numbers = [
        sum(_NUMBERS.get(word) or int(word) for word in re.split("[- ]", number))
        for number in re.findall(rf"\b(?:{_NUMBER})\b", words.removeprefix("a few"))
    ]
    return (min(numbers), max(numbers)) if numbers else FEW


def _stretch(count: str | None, unit: str) -> tuple[Unit, int, int]:
    least, most = _count(count)
    if unit.lower() == "fortnight":
        return Unit.WEEK, 2 * least, 2 * most
    return Unit[unit.upper()], least, most


def _past(match: re.Match[str]) -> list[DateTerm]:
    unit, _, most = _stretch(match[1], match[2])
    return [past(unit, most)]


def _month(name: str) -> DateTerm:
    return months(month_number(name))


def _weekday(name: str) -> DateTerm:
    return periods.WEEKEND if name.lower() == "weekend" else weekdays(_WEEKDAYS.index(name[:3].lower()))


def _which(word: str, term: DateTerm) -> list[DateTerm]:
    if word.lower() == "next" and term.cycle is not None:
        return [relative(term.cycle, 1), term]
    return [replace(term, over=word.lower() != "this", vagueness=0)]


def _offset(word: str) -> int:
    return {"this": 0, "current": 0, "next": 1}.get(word.lower(), -1)


_RULES = [
    DateRule("today", lambda _: [relative(Unit.DAY, 0)]),
    DateRule("yesterday", lambda _: [relative(Unit.DAY, -1)]),
    DateRule("tomorrow", lambda _: [relative(Unit.DAY, 1)]),
    DateRule("day before yesterday", lambda _: [relative(Unit.DAY, -2)]),
    DateRule("the other (day|week)", lambda m: [relative(Unit[m[1].upper()], -7 if m[1].lower() == "day" else -3, -1)]),
    DateRule("(?<!most )(?<!least )recent(?:ly| days| weeks)?|lately", lambda _: [periods.RECENTLY]),
    DateRule("tonight", lambda _: [relative(Unit.DAY, 0), periods.NIGHT]),
    DateRule(
        f"(this|last) ({'|'.join(_TIMES_OF_DAY)})",
        lambda m: [relative(Unit.DAY, _offset(m[1])), _TIMES_OF_DAY[m[2].lower()]],
    ),
    DateRule(f"({'|'.join(_TIMES_OF_DAY)})", lambda m: [_TIMES_OF_DAY[m[1].lower()]], "company"),
    DateRule(
        "(this|current|(?<!the )last|previous|prior|next) (?:calendar )?(week|month|quarter|year)(?! of )",
        lambda m: [relative(Unit[m[2].upper()], _offset(m[1]))],
    ),
    DateRule("(week|month|quarter|year) before last(?: \\1)?", lambda m: [relative(Unit[m[1].upper()], -2)]),
    DateRule("(week|month|year)[- ]to[- ]date", lambda m: [relative(Unit[m[1].upper()], 0)]),
    DateRule(rf"({_COUNT}) {_UNIT}s?(?: or so)? ago", lambda m: [ago(*_stretch(m[1], m[2]))]),
    DateRule(rf"({_COUNT}) {_UNIT}s? back", lambda m: [ago(*_stretch(m[1], m[2]))]),
    DateRule(rf"(?:a|one) {_UNIT} or two (?:ago|back)", lambda m: [ago(*_stretch("1 or 2", m[1]))]),
    DateRule(
        rf"({_COUNT}) {_UNIT}s? and a half ago",
        lambda m: [ago(*_stretch(f"{_count(m[1])[0]} or {_count(m[1])[0] + 1}", m[2]))],
    ),
    DateRule(rf"({_NUMBER}) {_WEEKDAY}s ago", lambda m: [relative(Unit.WEEK, -_count(m[1])[0]), _weekday(m[2])]),
    DateRule("earlier in the (day|week|month|year)", lambda m: [relative(Unit[m[1].upper()], 0)]),
    DateRule("half a year ago", lambda _: [ago(Unit.MONTH, 5, 7)]),
    DateRule(rf"(?:last|past) (few|several|couple(?: of)?) {_UNIT}s(?! of | before )", _past),
    # Without "the" or a preposition, "last" is what a battery does.
    DateRule(
        rf"(?:last|past|previous) (?:({_COUNT}) )?{_UNIT}s?(?! of | before )",
        _past,
        rf"^|\b(?:the|this|these|my|over) |{_IN}",
    ),
    DateRule(rf"{_WHICH} {_WEEKDAY}", lambda m: _which(m[1], _weekday(m[2]))),
    DateRule(rf"{_WHICH} {_SHORT_WEEKDAY}", lambda m: _which(m[1], _weekday(m[2]))),
    DateRule(rf"{_WHICH} {_MONTH}", lambda m: _which(m[1], _month(m[2]))),
    DateRule(rf"{_WHICH} {_SEASON}", lambda m: _which(m[1], periods.season(_SEASONS[m[2]]))),
    DateRule("weekend", lambda _: [periods.WEEKEND], r"\b(?:over|during|at|on) the "),
    DateRule(f"(?<!black )(?<!cyber )(?!weekend){_WEEKDAY}", lambda m: [_weekday(m[1])]),
    DateRule(_SHORT_WEEKDAY, lambda m: [_weekday(m[1])], r"\b(?:on|since) "),
    *(DateRule(spelling + _NO_VERB, calendar_terms) for spelling in spellings().english),
    DateRule(rf"{_MONTH} (?:the )?{_DAYS}(?! {_MONTH})", lambda m: [_month(m[1]), days(int(m[2]), int(m[3]))]),
    DateRule(rf"{_DAYS} (?:of )?{_MONTH}", lambda m: [_month(m[3]), days(int(m[1]), int(m[2]))]),
    DateRule(_MONTH, lambda m: [_month(m[1])], _IN),
    DateRule("(january|february|july|september|october|november|december)", lambda m: [_month(m[1])]),
    DateRule(rf"(?=(?-i:[A-Z][a-z]{{3}})|May){_MONTH}", lambda m: [_month(m[1])], r"\b(?:the|our|my|that) "),
    DateRule(rf"({DAY}){ORDINAL_ENDING}{_NO_NOUN}", lambda m: [days(int(m[1]))], r"\b(?:on|since|from|between) the "),
    DateRule(rf"(20[1-9]\d){_NO_NOUN}(?! (?:to|and) (?!20)\d)", lambda m: [year(int(m[1]))], _IN),
    DateRule(f"({YEAR})", lambda m: [year(int(m[1]))], "company"),
    DateRule(_SEASON, lambda m: [periods.season(_SEASONS[m[1]])], r"\b(?:over|during) the "),
    DateRule("q([1-4])", lambda m: [periods.quarter(int(m[1]))], r"\b(?:in|during|since) "),
    DateRule("h([12])", lambda m: [months(6 * int(m[1]) - 5, 6 * int(m[1]))], "company"),
    DateRule(f"({'|'.join(_ORDINALS)}) quarter", lambda m: [periods.quarter(_ORDINALS[m[1].lower()])], _IN),
    DateRule("(?:last|final) quarter(?= of )", lambda _: [periods.quarter(4)], "company"),
    DateRule(
        f"({'|'.join(_ORDINALS)}|last|final) week(?= of | in )",
        lambda m: [periods.week_of_month(_ORDINALS.get(m[1].lower(), -1))],
        "company",
    ),
    DateRule(
        "(beginning|start|middle|end) of the (week|month|year)",
        lambda m: [part(_THIRDS[m[1].lower()], 3, Unit[m[2].upper()])],
    ),
    DateRule("(first|second) half of the year", lambda m: [part(_ORDINALS[m[1].lower()] - 1, 2, Unit.YEAR)]),
    DateRule("(first|second) half(?= of )", lambda m: [part(_ORDINALS[m[1].lower()] - 1, 2)], "company"),
    DateRule(
        "(early|mid|late|(?:beginning|start|middle|end)(?= of ))",
        lambda m: [part(_THIRDS[m[1].lower()], 3)],
        "company",
    ),
    DateRule(rf"(early|mid|late)-{_MONTH}", lambda m: [_month(m[2]), part(_THIRDS[m[1].lower()], 3)]),
    DateRule(rf"(early|mid|late)-({YEAR})", lambda m: [year(int(m[2])), part(_THIRDS[m[1].lower()], 3)]),
]
RULES = [replace(rule, pattern=apart(rule.pattern)) for rule in _RULES]
