"""The past time that a question names, in Chinese or English.

Rules find terms. Neighbouring terms join into a date, two dates into a range, and a word such as "since" opens one end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from youju_chat.query.dates import chinese, english
from youju_chat.query.dates.periods import DateTerm, Interval, Unit, chained, containing, resolve
from youju_chat.query.dates.rules import DateRule, numeric_rules
from youju_chat.types.query import Period

# One character for one, so that positions in the plain text are positions in the question.
_PLAIN = str.maketrans(
    "０１２３４５６７８９／－～．’\u00a0\u3000\t\n週個這號禮兩幾過從來後間時鐘頭陣現當裡內討論們開與說",
    "0123456789/-~.'    周个这号礼两几过从来后间时钟头阵现当里内讨论们开与说",
)
_CONTEXT_CHARS = 40
_MOST_MENTIONS = 60
_FIRST_YEAR = 1970

_JOINS = r",? ?(?:(?:of|in|on) )?(?:the )?|的"
_UNTIL = r" ?(?:[-–—~到至]|一?直到) ?| (?:to|through|thru|until|till) (?:the )?"
_AND = r" ?(?:[和与跟、]|或者?|还是) ?|,? (?:and|or) (?:in |on )?(?:the )?"
_RECURS = r"\b(?:every|each|every other) |每个?[年月周]?的?"
_SINCE, _AFTER = r"\b(?:ever )?since (?:the )?|\bstarting (?:from |in |on )?", r"\bafter (?:the )?"
_BEFORE, _UP_TO = (
    r"\b(?:before|prior to|earlier than) (?:the )?",
    r"\b(?:until|till|up to|up until) (?:the )?|截[至止]到?",
)
_FROM = r"\b(?:from|between) (?:the )?|自从|从|(?<![来各])自"
_ONWARDS = r" (?:onwards?|(?:to|until|till|and) now)\b| ?(?:以来|至今|到现在|到目前)(?:为止)?"
_ENDS_WORD = r"(?=[的我咱聊都有,，?？ ]|讨论|$)"
_LEAD = (
    r"\b(?:(?:back|sometime|some time|earlier|just|about|around|roughly|so far) )?"
    r"(?:(?:in|on|at|during|over|from|for|within|throughout|around|of) )?(?:the |this |these )?"
    r"|(?:大[概约])?(?<![现正存])在|大[概约]"
)
_TAIL = (
    r"'s\b| (?:so far|or so)\b|早些时候| (?:at|around) \d[\d:]* ?[ap]m\b|[\d一二两三四五六七八九十]{1,2}点[半多钟]?"
    r"| ?(?:那天|当天|那会儿?|期间|之间|左右|前后|的?时候|里(?!程)|之?内(?![存容部网核]))?的?"
)


@dataclass(frozen=True, slots=True)
class _Mention:
    """Terms at a place in the text. One that is not `sure` is a date only as an end of a range."""

    start: int
    end: int
    terms: list[DateTerm]
    sure: bool


def find_date_range(text: str, now: datetime) -> Period | None:
    """`now` is in the asker's zone. "March" and "Tuesday" are the latest that have begun, and the future is no range.

    Of several times, one counted from now is taken first: in "yesterday's chat on the March budget" it dates the chat.
    """
    plain = text.translate(_PLAIN)
    found = sorted(_periods(plain, now), key=lambda each: min(term.vagueness for term in each[0].terms))
    for mention, period in found:
        first, last, start, end = _opened(plain, mention, period, now)
        may_hold_chats = (start is None or start <= now) and end.year >= _FIRST_YEAR
        if may_hold_chats and _before(_RECURS, plain, mention.start) is None:
            lead, tail = _before(_LEAD, plain, first), _after(_TAIL, plain, last)
            return Period(
                start,
                end,
                text[first:last].strip(),
                _closed(text[: first if lead is None else lead], text[tail or last :]),
                any(term.vagueness != 1 for term in mention.terms),
            )
    return None


def _periods(text: str, now: datetime) -> Iterator[tuple[_Mention, Interval]]:
    dates = _dates(text, now)
    while dates:
        date = dates.pop(0)
        period = resolve(date.terms, now) if date.sure else None
        if dates and (link := _link(text, date, dates[0])):
            other = dates.pop(0)
            if link == "range":
                period = _range(date.terms, other.terms, now)
            elif period and (second := resolve(other.terms, now)):
                period = Interval(min(period.start, second.start), max(period.end, second.end))
            date = replace(date, end=other.end)
        if period:
            yield date, period


def _link(text: str, first: _Mention, second: _Mention) -> str | None:
    """An unsure end must be of the other's kind, as in "from March to May"."""
    alike = first.terms[-1].unit == second.terms[-1].unit
    if not ((first.sure and second.sure) or (alike and (first.sure or second.sure))):
        return None
    if Unit.PART in (first.terms[0].cycle, second.terms[0].cycle):
        return None
    gap = text[first.end : second.start]
    if re.fullmatch(_AND, gap, re.IGNORECASE):
        between = _before(r"\bbetween (?:the )?", text, first.start) is not None or _after("之间", text, second.end)
        return "range" if between else "list" if first.sure else None
    return "range" if re.fullmatch(_UNTIL, gap, re.IGNORECASE) else None


def _range(first: list[DateTerm], last: list[DateTerm], now: datetime) -> Interval | None:
    """The end that says more is placed first, and the other as near to it as can be: "March to May 2025"."""
    cycles = [-1 if terms[0].cycle is None or terms[0].over else terms[0].cycle for terms in (first, last)]
    if cycles[1] < cycles[0]:
        end = resolve(last, now)
        start = end and resolve(first, end.start)
    else:
        start = resolve(first, now)
        end = start and (resolve(last, now) if cycles[1] < 0 else resolve(last, start.start, forwards=True))
    if not (start and end):
        return None
    period = Interval(min(start.start, end.start), max(start.end, end.end))
    # "Monday to Friday" tells opening hours, not a week.
    return None if cycles == [Unit.WEEK] * 2 and (period.end - period.start).days >= 5 else period


def _opened(text: str, at: _Mention, period: Interval, now: datetime) -> tuple[int, int, datetime | None, datetime]:
    """Where the words begin and end once "since", "before" and their like are counted in, and what they cover."""
    first, last, tonight = at.start, at.end, containing(now, Unit.DAY).end
    week_of, that_week = _before(r"\bweek of (?:the )?", text, first), _after("那一?个?(?:周|星期|礼拜)", text, last)
    if week_of is not None or that_week:
        first, last, period = (
            first if week_of is None else week_of,
            that_week or last,
            containing(period.start, Unit.WEEK),
        )
    begun = _before(_FROM, text, first)
    wide = first if begun is None else begun
    if end := _after(_ONWARDS if begun is None else f"{_ONWARDS}|起|开始", text, last):
        return wide, end, period.start, tonight
    if end := _after(f" ?(?:[之以]后|后{_ENDS_WORD})", text, last):
        return wide, end, period.end, tonight
    if end := _after(f" ?(?:[之以]前|前{_ENDS_WORD})", text, last):
        return first, end, None, period.start
    for words, start, stop in (
        (_SINCE, period.start, tonight),
        (_AFTER, period.end, tonight),
        (_BEFORE, None, period.start),
        (_UP_TO, None, period.end),
    ):
        if (begin := _before(words, text, first)) is not None:
            return begin, last, start, stop
    return wide, last, period.start, period.end


def _dates(text: str, now: datetime) -> list[_Mention]:
    """Mentions, with those joined that narrow each other."""
    dates: list[_Mention] = []
    for mention in _mentions(text, now):
        previous = dates[-1] if dates else None
        if (
            previous
            and re.fullmatch(_JOINS, text[previous.end : mention.start], re.IGNORECASE)
            and (terms := chained([*previous.terms, *mention.terms]))
        ):
            dates[-1] = _Mention(previous.start, mention.end, terms, True)
        else:
            dates.append(mention)
    return dates


def _mentions(text: str, now: datetime) -> list[_Mention]:
    """Where matches overlap, the first wins, then the longest, then a sure one."""
    rules: list[DateRule] = [
        *(numeric_rules(now) if re.search(r"\d[-/.]\d", text) else ()),
        *(english.RULES if re.search("[a-zA-Z]", text) else ()),
        *(chinese.RULES if re.search("[一-鿿]", text) else ()),
    ]
    matches = [(match, rule) for rule in rules for match in re.finditer(rule.pattern, text, re.IGNORECASE | re.ASCII)]
    mentions: list[_Mention] = []
    for match, rule in sorted(matches, key=lambda found: (found[0].start(), -found[0].end()))[:_MOST_MENTIONS]:
        sure = not rule.needs or (rule.needs != "company" and _before(rule.needs, text, match.start()) is not None)
        if mentions and sure and not mentions[-1].sure and match.start() == mentions[-1].start:
            mentions.pop()
        if not mentions or match.start() >= mentions[-1].end:
            mentions.append(_Mention(*match.span(), rule.terms(match), sure))
    return mentions


def _before(pattern: str, text: str, position: int) -> int | None:
    """Where the pattern begins, if it ends at this position."""
    compiled = re.compile(f"(?:{pattern})\\Z", re.IGNORECASE | re.ASCII)
    match = compiled.search(text, max(0, position - _CONTEXT_CHARS), position)
    return match.start() if match else None


def _after(pattern: str, text: str, position: int) -> int | None:
    """Where the pattern ends, if it begins at this position."""
    match = re.compile(pattern, re.IGNORECASE | re.ASCII).match(text, position)
    return match.end() if match else None


def _closed(left: str, right: str) -> str:
    """The two sides of a cut, joined."""
    left, right = left.rstrip(), right.lstrip()
    if not left:
        return right.lstrip(",，、:： ")
    return f"{left} {right}" if left[-1].isascii() and right[:1].isascii() and right[:1].isalnum() else left + right
