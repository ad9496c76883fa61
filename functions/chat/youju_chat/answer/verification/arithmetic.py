"""Figures that no source states, but that follow from stated ones by one step of arithmetic."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from fractions import Fraction
from itertools import accumulate, combinations, permutations, product

from youju_chat.answer.verification.dates import Date
from youju_chat.answer.verification.numbers import Amount

_DIGITS = re.compile(r"\d[\d,]*(?:\.(\d+))?")
_DAY_SECONDS = Fraction(86_400)
_LEAP_YEAR = 2024


def is_rounded(amount: Amount, figures: Iterable[Fraction]) -> bool:
    """Whether the amount is one of these figures in fewer digits: 15.2% for 0.15234, or 1,200 for 1,234."""
    margin = _margin(amount, zeros=amount.value >= 1000)
    spans = [(size * (1 - margin), size * (1 + margin)) for size in {amount.value, *dict(amount.readings).values()}]
    return any(low <= abs(figure) <= high for figure in figures for low, high in spans)


def follows(amount: Amount, shown: Sequence[Amount], stated: Sequence[Amount], totals: Sequence[Fraction]) -> bool:
    """`shown` are figures that the answer or the user gave, and `stated` are a few that only the sources give.

    Among enough figures, some pair gives any result. So a product or a quotient must use a shown one, or a percentage.
    """
    known = [*shown, *stated]
    if _is_percentage(amount):
        results = [100 * share for share in _shares(known)]
        results += _sums([each.value for each in known if _is_percentage(each)] + [Fraction(100)])
    else:
        results = list(totals)
        factors = [each.value for each in shown if each.value and not _is_percentage(each)]
        rates = [each.value / 100 for each in known if _is_percentage(each)]
        # A result without a unit is in that of its operands.
        units = [amount] if amount.readings else [each for each in known if not _is_percentage(each)]
        for alike in {_in_unit(unit, known) for unit in units}:
            results += _sums(alike)
            for value, factor in product(alike, factors):
                if value != factor or alike.count(value) > 1:
                    results += (value * factor, value / factor)
            results += (value * part for value, rate in product(alike, rates) for part in (rate, 1 - rate, 1 + rate))
    # Too much rounds to a single digit.
    is_digit = amount.value.denominator == 1 and amount.value < 10 and not _is_percentage(amount)
    margin = 0 if is_digit else amount.value * _margin(amount)
    low, high = amount.value - margin, amount.value + margin
    return any(low <= abs(result) <= high for result in results)


def are_days_apart(amount: Amount, dates: Sequence[Date]) -> bool:
    apart = {abs(one - other).days for one, other in combinations(_days(dates), 2)}
    return any(("time", days * _DAY_SECONDS) in amount.readings for days in apart)


def date_follows(wanted: Date, dates: Sequence[Date], periods: Sequence[Amount]) -> bool:
    """Whether it lies one of these periods before or after one of these dates."""
    lengths = {reading for period in periods for reading in period.readings}
    for start in _days(dates):
        for end in _days([wanted], start.year) + _days([wanted], start.year + 1):
            months = abs(12 * (end.year - start.year) + end.month - start.month)
            if end.day == start.day and ("months", Fraction(months)) in lengths:
                return True
            if ("time", abs(end - start).days * _DAY_SECONDS) in lengths:
                return True
    return False


def _days(dates: Sequence[Date], usual_year: int | None = None) -> list[date]:
    readings = [reading for each in dates for reading in each.readings]
    usual_year = usual_year or next((year for year, _, _ in readings if year), _LEAP_YEAR)
    days = []
    for year, month, day in readings:
        with suppress(ValueError):
            days.append(date(year or usual_year, month, day or 0))
    return days


def _margin(amount: Amount, *, zeros: bool = False) -> Fraction:
    """Half of the last digit written, as a share of the amount. With `zeros`, closing zeros may be rounding too."""
    written = _DIGITS.search(amount.text)
    if not written or not (number := Fraction(written[0].replace(",", ""))):
        return Fraction(0)
    step = Fraction(1, 10 ** len(written[1] or ""))
    while zeros and not written[1] and number % (10 * step) == 0 and number >= 100 * step:
        step *= 10
    return step / 2 / number


def _is_percentage(amount: Amount) -> bool:
    return ("", amount.value / 100) in amount.readings


def _in_unit(unit: Amount, amounts: Sequence[Amount]) -> tuple[Fraction, ...]:
    return tuple(value for amount in amounts if (value := _converted(amount, unit)) is not None)


def _converted(amount: Amount, unit: Amount) -> Fraction | None:
    """None if the two measure different things. A bare number, such as a table's cell, can measure anything."""
    if _is_percentage(amount) != _is_percentage(unit):
        return None
    if not (unit.readings and amount.readings and unit.value):
        return amount.value
    # Where there are two readings, a year is twelve months rather than 365 days.
    shared = (
        size / own for name, size in sorted(amount.readings) for other, own in sorted(unit.readings) if name == other
    )
    return next((ratio * unit.value for ratio in shared), None)


def _sums(values: Sequence[Fraction]) -> Iterator[Fraction]:
    """Of any two, of any that follow each other, and their mean."""
    for one, other in combinations(values, 2):
        yield from (one + other, one - other)
    for start in range(len(values)):
        yield from list(accumulate(values[start:]))[2:]
    if len(values) > 1:
        yield sum(values, Fraction(0)) / len(values)


def _shares(amounts: Sequence[Amount]) -> Iterator[Fraction]:
    """One as a share of another or of all, and the change from one to another."""
    counts = [each for each in amounts if each.value and not _is_percentage(each)]
    for whole, other in permutations(counts, 2):
        if part := _converted(other, whole):
            yield from (part / whole.value, part / whole.value - 1)
    for part_of_all in counts:
        if (total := sum(_in_unit(part_of_all, counts))) > part_of_all.value:
            yield part_of_all.value / total
