"""A source as the checks see it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from youju.text.sentences import cells, sentence_ends
from youju.text.terms import index_terms
from youju_chat.answer.verification.literals import Literals

_LONGEST_QUOTE_CHARS = 500
_PIECE = re.compile(
    rf"\S.{{0,{_LONGEST_QUOTE_CHARS}}}(?:\Z|(?<=[\s，；、]))|\S.{{0,{_LONGEST_QUOTE_CHARS}}}", re.DOTALL
)
_NUMERIC_CELL = re.compile(r"[*$¥€£ ]*(-?\d{1,20}(?:,\d{3}){0,6}(?:\.\d{1,20})?)[^\d]{0,8}")


@dataclass(frozen=True)
class SourceSentence:
    """One sentence, table row or line of a source, in its own words."""

    text: str

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(index_terms(self.text))

    @cached_property
    def literals(self) -> Literals:
        return Literals(self.text)


@dataclass(frozen=True)
class Source:
    """The title and the section can vouch for a literal, such as the product's name, but are never quoted."""

    text: str
    title: str = ""
    section: str = ""

    @cached_property
    def heading(self) -> SourceSentence:
        return SourceSentence(f"{self.title} ; {self.section}")

    @cached_property
    def literals(self) -> Literals:
        return Literals(f"{self.heading.text} ;\n{self.text}")

    @cached_property
    def excerpts(self) -> list[SourceSentence]:
        sentences = (self.text[start:end] for start, end in pairwise([0, *sentence_ends(self.text)]))
        pieces = (piece.strip() for sentence in sentences for piece in _PIECE.findall(sentence))
        return [SourceSentence(piece) for piece in pieces if any(map(str.isalnum, piece))]

    @cached_property
    def letters(self) -> tuple[str, list[int]]:
        """The text's letters and digits in lower case, and the place of each."""
        places = [at for at, character in enumerate(self.text) if character.isalnum()]
        return "".join(self.text[at].lower()[0] for at in places), places

    @cached_property
    def columns(self) -> list[list[Fraction]]:
        return table_columns(line for line in self.text.splitlines() if line.startswith("|"))


def table_columns(rows: Iterable[str]) -> list[list[Fraction]]:
    """The numbers in each column of a Markdown table."""
    columns = defaultdict(list)
    for row in rows:
        for place, cell in enumerate(cells(row)):
            if number := _NUMERIC_CELL.fullmatch(cell):
                columns[place].append(Fraction(number[1].replace(",", "")))
    return list(columns.values())
