"""Accounting for a sentence's literals that its sources do not state: the user gave them, or they were worked out."""

import heapq
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from youju.text.terms import STOP_CHARACTERS, is_character
from youju_chat.answer.verification import arithmetic
from youju_chat.answer.verification.dates import Date
from youju_chat.answer.verification.literals import Literals
from youju_chat.answer.verification.numbers import Amount
from youju_chat.answer.verification.sources import Source, SourceSentence, table_columns

# More figures to work from would let more wrong results pass by luck.
_MOST_SHOWN = 8
_MOST_STATED = 4
_CLOSEST_SENTENCES = 6
_RESTATED_SHARE = 0.8
# This bounds the work on a very long answer, whose later figures stay missing.
_MOST_EXPLAINED = 100


class FigureChecker:
    """Reads an answer sentence by sentence, since one may work with the figures of those before it."""

    def __init__(self, asked: Literals) -> None:
        self.asked = asked
        self._amounts: list[Amount] = []
        self._dates: list[Date] = []
        self._rows: list[str] = []
        self._explained = 0

    def check(self, sentence: SourceSentence, sources: Sequence[Source]) -> tuple[list[str], bool]:
        """The literals that nothing accounts for, and whether any was calculated."""
        said = sentence.literals
        missing = said.missing_from([source.literals for source in sources], self.asked)
        unknown, calculated = set(missing), False
        self._amounts += (each for each in said.amounts if each.definite and each.text not in unknown)
        self._dates += (each for each in said.dates if each.text not in unknown)
        if missing and self._explained + len(missing) <= _MOST_EXPLAINED:
            self._explained += len(missing)
            missing, calculated = self._explain(sentence, sources, missing)
        self._rows = [*self._rows, sentence.text] if sentence.text.startswith("|") else []
        return missing, calculated

    def _explain(
        self, sentence: SourceSentence, sources: Sequence[Source], missing: list[str]
    ) -> tuple[list[str], bool]:
        said, calculated = sentence.literals, False
        excerpts = ((excerpt, source) for source in sources for excerpt in source.excerpts)
        closest = heapq.nlargest(_CLOSEST_SENTENCES, excerpts, lambda pair: len(pair[0].terms & sentence.terms))
        given = set(missing) - set(said.missing_from([self.asked]))
        given -= {name for name in said.identifiers if _has_lookalike(name, said, sources)}
        explained = given - {amount.text for amount in said.amounts}
        stated = [each for excerpt, _ in closest for each in excerpt.literals.amounts if each.definite]
        dates = [*self.asked.dates[-_MOST_SHOWN:], *self._dates[-_MOST_SHOWN:]]
        dates += [each for excerpt, _ in closest for each in excerpt.literals.dates][:_MOST_STATED]
        unstated = [amount for amount in said.amounts if amount.text in missing][:_MOST_SHOWN]
        for amount in unstated:
            if any(_replaces(amount, sentence, *pair) for pair in closest):
                continue
            cells = (cell for source in sources for column in source.columns for cell in column)
            if amount.text in given or arithmetic.is_rounded(amount, cells):
                explained.add(amount.text)
            elif self._follows(amount, said, stated, sources) or arithmetic.are_days_apart(amount, dates):
                explained.add(amount.text)
                calculated = True
            else:
                continue
            self._amounts.append(amount)
        for date in said.dates[:_MOST_SHOWN]:
            periods = [*self._shown, *stated[:_MOST_STATED]]
            if date.text in set(missing) - given and arithmetic.date_follows(date, dates, periods):
                explained.add(date.text)
                calculated = True
        return [text for text in missing if text not in explained], calculated

    @property
    def _shown(self) -> list[Amount]:
        asked = [each for each in self.asked.amounts if each.definite][-_MOST_STATED:]
        latest = self._amounts[-_MOST_SHOWN:]
        return latest + [each for each in asked if not _among(each, latest)]

    def _follows(self, amount: Amount, said: Literals, stated: Sequence[Amount], sources: Sequence[Source]) -> bool:
        """A sentence that shows two figures beside its result is held to those."""
        own = [each for each in self._amounts[-_MOST_SHOWN:] if any(each is other for other in said.amounts)]
        columns = [column for source in sources for column in source.columns] + table_columns(self._rows)
        if len(own) > 1:
            return arithmetic.follows(amount, own, [], list(_totals(columns)))
        shown = self._shown
        others = [each for each in stated if not _among(each, shown)][:_MOST_STATED]
        return arithmetic.follows(amount, shown, others, list(_totals(columns)))


def _among(amount: Amount, others: Sequence[Amount]) -> bool:
    return any(amount.value == other.value for other in others)


def _totals(columns: Sequence[Sequence[Fraction]]) -> Iterator[Fraction]:
    for column in columns:
        total = sum(column, Fraction(0))
        yield from (total, total / len(column), Fraction(len(column)))


def _replaces(amount: Amount, sentence: SourceSentence, original: SourceSentence, source: Source) -> bool:
    """Whether the sentence repeats one of the source's with this amount in the place of its own.

    Then it neither works with the user's figure nor calculates: it agrees with "Is the warranty five years?".
    """
    measures = {name for name, _ in amount.readings}
    stated = [each for each in original.literals.amounts if each.definite]
    theirs = [each for each in stated if measures & {name for name, _ in each.readings}]
    if len(theirs) != 1 or _among(theirs[0], sentence.literals.amounts) or original.text.startswith("|"):
        return False
    if not all(_among(each, [amount, *stated]) for each in sentence.literals.amounts if each.definite):
        return False
    terms = SourceSentence(sentence.text.replace(amount.text, " ")).terms - STOP_CHARACTERS
    words = {term for term in terms if term.isascii() or is_character(term)}
    return bool(words) and len(words & (original.terms | source.heading.terms)) >= _RESTATED_SHARE * len(words)


def _has_lookalike(name: str, said: Literals, sources: Sequence[Source]) -> bool:
    """The user's X300 does not pass in a sentence about the source's X200."""
    shape = re.sub(r"\d", "0", name.lower())
    alike = [
        each for source in sources for each in source.literals.identifiers if re.sub(r"\d", "0", each.lower()) == shape
    ]
    return bool(alike) and not any(map(said.has_name, alike))
