"""What in a text must be repeated exactly: numbers, amounts, dates and identifiers."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from youju.text.dates import Day
from youju.text.terms import normalise
from youju_chat.answer.verification.dates import Date, Time, named_months, take_dates
from youju_chat.answer.verification.numbers import Amount, amounts

_RUNS_AT_ONCE = 8

_BULLET = re.compile(r"^[ \t>#]*\(?(\d{1,3})[.)、](?!\d)", re.MULTILINE)
_CLAUSE = re.compile(
    r"(?:§|\b(?:section|clause|article|paragraph|item|step)s?) ?(\d{1,3})(?![\d.]\d)|第 ?(\d{1,3}) ?[条节款项步章]",
    re.IGNORECASE,
)
# "The first three" and 这三项 point at items that were already named.
_POINTING = r"(?:\b(?:the|these|those|all|first|last|other) |[这那前后]|上述|以上)"
_EMPHASIS = re.compile(r"\*+|\\(?=[^\w\s])")
_CODE = re.compile(r"(?<!`)(`++)([^`]+)\1")
_PLACEHOLDER = re.compile(r"<[\w -]{1,40}>")
_TOKEN = re.compile(r"(?:(?<![\w-])--?(?=[A-Za-z]))?[A-Za-z\d]++(?:[-_.@]++[A-Za-z\d]++)*+", re.ASCII)
_IDENTIFIER = re.compile(
    r"^--|^-[a-z]$|^[A-Za-z]+[_.]?\d|^[A-Z]+-\d|[_@]|^[a-z]{2,}[A-Z]|^\d+\.\d+\.\d|[A-Za-z]{2}\.[a-z]{2}|\d[A-Za-z]+\d\d[A-Za-z\d]{2}"
)
_BRAND = re.compile(r"[A-Za-z.]+")
_PRICE = re.compile(r"(?:usd|rmb|cny|eur|gbp)[\d.]+", re.IGNORECASE)
_PHONE = re.compile(
    r"(?<![\w.-])(?:\(\d{2,4}\) ?|\d{3,4}[- ])\d{3,4}[- ]\d{4}(?![\w-])|(?<!\w)0\d{2,3}-\d{7,8}", re.ASCII
)
_RUN = re.compile(r"[a-z]+|\d+(?:\.\d+)*", re.ASCII)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_TIMES = {"once": 1, "single": 1, "twice": 2, "double": 2, "both": 2, "pair": 2, "triple": 3, "双": 2, "俩": 2}
_IMPLIED = _TIMES | {word: number for number, word in enumerate(_ORDINALS, 1)}
_IMPLYING = re.compile(rf"(?<![a-z])(?:{'|'.join(_IMPLIED)})(?![a-z])")


class Literals:
    """A text's literals, both as what it asserts and as what it can vouch for."""

    def __init__(self, text: str) -> None:
        # Normalising would turn a Chinese comma between two numbers into a thousands separator.
        text = _EMPHASIS.sub("", normalise(text.replace("，", ", ")))
        self._numbering = set(map(int, _BULLET.findall(text)))
        self._text = text = " ".join(_BULLET.sub("", text).split())
        self.dates, self.times, self._undated = take_dates(text)

    def missing_from(self, sources: Sequence["Literals"], asked: "Literals | None" = None) -> list[str]:
        """This text's literals that no source holds, as it spells them.

        Code may also repeat what was `asked`, since an example is rightly adapted to the asker's own names and values.
        So may a name like Node.js, which a source about it need not spell out.
        """
        with_question = [*sources, asked] if asked else sources
        missing = [date.text for date in self.dates if not any(source._has_date(date) for source in sources)]
        missing += (time.text for time in self.times if not any(source._has_time(time) for source in sources))
        for name in self.identifiers:
            if not any(source.has_name(name) for source in (with_question if _BRAND.fullmatch(name) else sources)):
                missing.append(name)
        missing += (word for word in self._code if not any(source.has_name(word) for source in with_question))
        missing += (amount.text for amount in self.amounts if self._is_missing(amount, sources))
        return list(dict.fromkeys(missing))

    @cached_property
    def identifiers(self) -> list[str]:
        """Outside code: model numbers, error codes, versions, settings, flags, addresses and telephone numbers."""
        return [*_PHONE.findall(self._prose), *filter(_is_identifier, _TOKEN.findall(self._prose))]

    @cached_property
    def amounts(self) -> list[Amount]:
        return amounts(_without_identifiers(_PHONE.sub(" ; ", self._prose)))

    def has_name(self, name: str) -> bool:
        """Whatever the letter case and the separators: X-200 is x200, and v1.2 is 1.2."""
        if re.fullmatch("-[A-Za-z]", name):
            return name in self._flags
        runs = _RUN.findall(re.sub(r"^v(?=\d)", "", name.lower()))
        starts = range(0, len(runs), _RUNS_AT_ONCE)
        return all("".join(runs[at : at + _RUNS_AT_ONCE]) in self._names for at in starts)

    @cached_property
    def _prose(self) -> str:
        return _CODE.sub(" ; ", self._undated)

    @cached_property
    def _code(self) -> list[str]:
        return [
            word for _, code in _CODE.findall(self._undated) for word in _TOKEN.findall(_PLACEHOLDER.sub(" ", code))
        ]

    @cached_property
    def _clauses(self) -> set[int]:
        return {int("".join(number)) for number in _CLAUSE.findall(self._prose)}

    def _is_missing(self, amount: Amount, sources: Sequence["Literals"]) -> bool:
        if any(source._has_amount(amount) for source in sources):
            return False
        if amount.value in self._clauses and any(amount.value in source._numbering for source in sources):
            return False
        small = amount.spelled and not amount.readings and amount.value <= 10
        if small and re.search(_POINTING + re.escape(amount.text), self._prose, re.IGNORECASE):
            return False
        # In "there are three ways: ...", the writer has counted what follows.
        counted = not amount.readings and amount.value <= 10 and ":" in self._prose.partition(amount.text)[2]
        if amount.definite and not counted:
            return True
        # Other numbers are held only against a source that counts the same thing: "two devices", "five devices".
        countable = amount.value >= 2 and not amount.readings and amount.noun not in ("", "个", "of")
        return countable and not counted and any(amount.noun in source._nouns for source in sources)

    def _has_amount(self, amount: Amount) -> bool:
        """A unit must agree where both sides give one. A table's cell or a setting's default has none."""
        if not amount.readings:
            return amount.value in self._values or ("", amount.value) in self._readings
        plain = (size for dimension, size in amount.readings if not dimension)
        return not self._readings.isdisjoint(amount.readings) or not self._bare.isdisjoint((amount.value, *plain))

    def _has_date(self, date: Date) -> bool:
        """The year may stand elsewhere in the text, as in a title."""
        return any(
            (year, month, day) in self._days or (year in self._values and (0, month, day) in self._days)
            for year, month, day in date.readings
        )

    def _has_time(self, time: Time) -> bool:
        hours = {hour for minutes in time.readings if minutes % 60 == 0 for hour in (minutes // 60, minutes // 60 % 12)}
        return not self._minutes.isdisjoint(time.readings) or not self._bare.isdisjoint(hours)

    @cached_property
    def _stated(self) -> list[Amount]:
        return amounts(_without_identifiers(self._undated.replace("`", "")))

    @cached_property
    def _readings(self) -> set[tuple[str, Fraction]]:
        return {reading for amount in self._stated for reading in amount.readings}

    @cached_property
    def _bare(self) -> set[Fraction]:
        return {amount.value for amount in self._stated if not amount.readings and amount.definite}

    @cached_property
    def _values(self) -> set[Fraction | int | None]:
        """Every number, also one inside a date or a name: HTTP2 vouches for "HTTP 2"."""
        runs = (run for run in _RUN.findall(self._text) if run[0].isdigit() and run.count(".") < 2 and len(run) < 40)
        return {
            *(amount.value for amount in self._stated),
            *map(Fraction, runs),
            *(int(re.sub(r"\D", "", phone)) for phone in _PHONE.findall(self._text)),
            *(part for date in self.dates for day in date.readings for part in day if part),
            *(minutes // 60 % hours for minutes in self._minutes for hours in (12, 24)),
            *(_IMPLIED[word] for word in _IMPLYING.findall(self._text.lower())),
        }

    @cached_property
    def _nouns(self) -> set[str]:
        return {amount.noun for amount in self._stated if amount.definite and not amount.readings}

    @cached_property
    def _days(self) -> set[Day]:
        """Each date with and without its year and its day. Year 0 stands for a date that was given without one."""
        given = {day for date in self.dates for day in date.readings} | named_months(self._text)
        return {(y, month, d) for year, month, day in given for y in (year or 0, None) for d in (day, None)}

    @cached_property
    def _minutes(self) -> set[int]:
        return {minutes for time in self.times for minutes in time.readings}

    @cached_property
    def _flags(self) -> set[str]:
        return {f"-{letter}" for token in _TOKEN.findall(self._text) if re.match(r"-\w", token) for letter in token[1:]}

    @cached_property
    def _names(self) -> set[str]:
        """Every string that neighbouring runs of letters or digits make up."""
        runs = _RUN.findall(self._text.lower())
        return {name for at in range(len(runs)) for name in accumulate(runs[at : at + _RUNS_AT_ONCE])}


def _is_identifier(token: str) -> bool:
    return bool(_IDENTIFIER.search(token)) and not _PRICE.fullmatch(token)


def _without_identifiers(text: str) -> str:
    return _TOKEN.sub(lambda token: " ; " if _is_identifier(token[0]) else token[0], text)
