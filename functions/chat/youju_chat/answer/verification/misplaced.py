"""Figures that a source holds, but for something else: its telephone number given as its fax number."""

from collections.abc import Sequence

from youju.text.terms import is_character
from youju_chat.answer.verification.literals import Quantity
from youju_chat.answer.verification.sources import Source, SourceSentence

_MOST_COMPARISONS = 600
_LEAD = 3


def misplaced(statement: SourceSentence, sources: Sequence[Source]) -> list[str]:
    """The statement's figures for which a sentence of a source, clearly closer in its words, has another."""
    figures = statement.literals.figures
    if len(figures) * sum(len(source.excerpts) for source in sources) > _MOST_COMPARISONS:
        return []
    return [figure.text for figure in figures if _is_misplaced(figure, statement, sources)]


def _is_misplaced(figure: Quantity, statement: SourceSentence, sources: Sequence[Source]) -> bool:
    words = {term for term in statement.terms if not term[0].isdigit() and not is_character(term)}
    said = {each.value for each in statement.literals.figures}
    holders, rivals = [], []
    for source in sources:
        # A sentence leans on the title and on what leads up to it: "It lasts two years."
        title, lead_in = words & source.heading.terms, set[str]()
        for excerpt in source.excerpts:
            shared = words & excerpt.terms
            values = {each.value for each in excerpt.literals.figures if each.kind == figure.kind}
            if figure.value in values:
                holders.append((shared, shared | title | lead_in))
            elif values and values.isdisjoint(said):
                rivals.append(shared)
            lead_in = set() if values else lead_in | shared
    # A version or a telephone number has one word for its label. An amount is told by a sentence.
    least = 1 if figure.kind in ("version", "telephone") else _LEAD
    return bool(holders) and any(
        all(len(rival - around) >= max(least, _LEAD * len(own - rival)) for own, around in holders) for rival in rivals
    )
