"""The calendar behind dates in any language: periods, and the terms that pick one.

"Last year", "March" and "the 3rd" are a term each. Taken from the largest to the smallest, each picks its period from
within the one before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

FEW = (2, 6)
"""The least and the most that "a few" stands for."""

_LONGEST_CYCLE = 9
"""The years from one 29 February to another, at most."""


class Unit(IntEnum):
    YEAR = 0
    QUARTER = 1
    MONTH = 2
    WEEK = 3
    DAY = 4
    HOUR = 5
    PART = 6


_MONTHS = {Unit.YEAR: 12, Unit.QUARTER: 3, Unit.MONTH: 1}


class Interval(NamedTuple):
    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class DateTerm:
    """A term that recurs, as March does, has a `cycle` and picks from one. Others pick from the present instant.

    With `over`, as in "last March", an occurrence that is still running does not count.
    `vagueness` orders the times of one question: 0 is counted from now, 1 is on the calendar, and 2 is "recently".
    """

    unit: Unit
    pick: Callable[[Interval], Interval]
    cycle: Unit | None = None
    over: bool = False
    vagueness: int = 1


def shifted(moment: datetime, unit: Unit, count: int) -> datetime:
    """Days follow the wall clock and hours do not. A day that the month lacks becomes its last."""
    if unit == Unit.HOUR:
        return (moment.astimezone(UTC) + timedelta(hours=count)).astimezone(moment.tzinfo)
    if unit not in _MONTHS:
        return moment + timedelta(days=count * (7 if unit == Unit.WEEK else 1))
    years, month = divmod(moment.month - 1 + count * _MONTHS[unit], 12)
    first = moment.replace(year=moment.year + years, month=month + 1, day=1)
    last = (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    return first.replace(day=min(moment.day, last.day))


def containing(moment: datetime, unit: Unit, offset: int = 0) -> Interval:
    """The calendar's unit around a moment, or one that many later. A week begins on Monday."""
    start = moment.replace(hour=moment.hour if unit == Unit.HOUR else 0, minute=0, second=0, microsecond=0)
    if unit == Unit.WEEK:
        start -= timedelta(days=start.weekday())
    elif unit in _MONTHS:
        start = start.replace(month=start.month - (start.month - 1) % _MONTHS[unit], day=1)
    return Interval(shifted(start, unit, offset), shifted(start, unit, offset + 1))


def relative(unit: Unit, first: int, last: int | None = None) -> DateTerm:
    """From the `first` unit after the present one to the `last`. Last week is -1."""

    def pick(now: Interval) -> Interval:
        end = containing(now.start, unit, first if last is None else last).end
        return Interval(containing(now.start, unit, first).start, end)

    return DateTerm(unit, pick, vagueness=0)


def ago(unit: Unit, least: int, most: int) -> DateTerm:
    """Nobody counts hours to the minute, so they get one more on each side."""
    margin = unit == Unit.HOUR
    return relative(unit, -most - margin, -least + margin)


def past(unit: Unit, count: int) -> DateTerm:
    """The stretch that ends now, in whole days unless it is counted in hours."""

    def pick(now: Interval) -> Interval:
        grain = max(unit, Unit.DAY)
        return Interval(containing(shifted(now.start, unit, -count), grain).start, containing(now.start, grain).end)

    return DateTerm(Unit.PART, pick, vagueness=0)


def year(number: int) -> DateTerm:
    return DateTerm(Unit.YEAR, lambda now: containing(now.start.replace(year=number, day=1), Unit.YEAR))


def months(first: int, last: int | None = None) -> DateTerm:
    """A run such as November to January begins in the year that it is picked from."""
    count = 1 if last is None else (last - first) % 12 + 1

    def pick(whole: Interval) -> Interval:
        start = whole.start.replace(month=first)
        return Interval(start, shifted(start, Unit.MONTH, count))

    return DateTerm(Unit.MONTH if count == 1 else Unit.QUARTER, pick, Unit.YEAR)


def quarter(number: int) -> DateTerm:
    return months(3 * number - 2, 3 * number)


def season(number: int) -> DateTerm:
    """In the northern hemisphere, from spring as 0."""
    return months(3 * number + 3, 3 * number + 5)


def week_of_month(number: int) -> DateTerm:
    """Seven days counted from the month's first, or with -1 its last seven."""

    def pick(month: Interval) -> Interval:
        start = shifted(month.end, Unit.WEEK, -1) if number < 0 else shifted(month.start, Unit.WEEK, number - 1)
        return Interval(start, min(shifted(start, Unit.WEEK, 1), month.end))

    return DateTerm(Unit.DAY, pick, Unit.MONTH)


def days(first: int, last: int | None = None) -> DateTerm:
    def pick(month: Interval) -> Interval:
        end = month.start.replace(day=max(first, last or first))
        return Interval(month.start.replace(day=first), shifted(end, Unit.DAY, 1))

    return DateTerm(Unit.DAY, pick, Unit.MONTH)


def weekdays(first: int, count: int = 1) -> DateTerm:
    """From Monday as 0."""

    def pick(week: Interval) -> Interval:
        return Interval(shifted(week.start, Unit.DAY, first), shifted(week.start, Unit.DAY, first + count))

    return DateTerm(Unit.DAY, pick, Unit.WEEK)


def hours(first: int, end: int) -> DateTerm:
    def pick(day: Interval) -> Interval:
        return Interval(day.start + timedelta(hours=first), day.start + timedelta(hours=end))

    return DateTerm(Unit.HOUR, pick, Unit.DAY)


MORNING, NOON, AFTERNOON, NIGHT = hours(0, 12), hours(11, 14), hours(12, 19), hours(17, 30)
WEEKEND = weekdays(5, 2)
RECENTLY = replace(past(Unit.DAY, 30), vagueness=2)


def part(index: int, of: int, cycle: Unit = Unit.PART) -> DateTerm:
    """A half or a third of whatever it is said of. A month divides as if it had 30 days."""

    def pick(whole: Interval) -> Interval:
        length = (whole.end - whole.start).days
        if length < of:
            return whole
        unit, count = (Unit.MONTH, round(length / 30)) if length > 80 else (Unit.DAY, 30 if length > 27 else length)
        end = whole.end if index == of - 1 else shifted(whole.start, unit, -(-count * (index + 1) // of))
        return Interval(shifted(whole.start, unit, count * index // of), end)

    return DateTerm(Unit.PART, pick, cycle)


def chained(terms: Sequence[DateTerm]) -> list[DateTerm] | None:
    """The terms from the largest to the smallest, if each lies within the one before."""
    if any(term.unit == Unit.DAY and term.cycle == Unit.MONTH for term in terms):
        terms = [term for term in terms if term.cycle != Unit.WEEK]  # "Tuesday, 3 March" says the day twice.
    chain = sorted(terms, key=lambda term: (term.unit, term.cycle is not None))
    fits = all(inner.cycle in (outer.unit, Unit.PART) and not inner.over for outer, inner in pairwise(chain))
    return chain if fits else None


def resolve(chain: Sequence[DateTerm], now: datetime, *, forwards: bool = False) -> Interval | None:
    """What recurs is taken at its latest up to `now`, or `forwards` at its first. None if there is no such day."""
    cycle = chain[0].cycle
    if cycle is None:
        return _picked(chain, Interval(now, now))
    for offset in range(_LONGEST_CYCLE):
        period = _picked(chain, containing(now, cycle, offset if forwards else -offset))
        if period and (period.end > now if forwards else (period.end if chain[0].over else period.start) <= now):
            return period
    return None


def _picked(chain: Sequence[DateTerm], period: Interval) -> Interval | None:
    try:
        for term in chain:
            period = term.pick(period)
    except (ValueError, OverflowError):
        return None
    return period
