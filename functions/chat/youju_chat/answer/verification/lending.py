"""Citations for an answer whose model wrote no usable marker. In doubt, none is lent."""

import re
from collections.abc import Sequence

from youju.text.terms import is_character
from youju_chat.answer.verification.negation import negations
from youju_chat.answer.verification.sources import Excerpt, Source
from youju_chat.answer.verification.statements import spans

_SUPPORTED_SHARE = 0.7
_CLOSING = re.compile(r"(?<![.!?。！？])[.!?。！？]*\Z")
_CLAUSE_END = re.compile(r"[,;，；]\s*(?!\d{3})|\bbut\b")
# Chinese particles, which a paraphrase changes freely. English ones are not terms to begin with.
_PARTICLES = frozenset("的了是为在和与及或有个这那其该之也都就可以会将于对从把被它根据")


def lend_citations(answer: str, question: str, sources: Sequence[Source]) -> list[tuple[int, int]]:
    """Offsets in `answer`, each with the position of the source to cite there.

    Empty unless the sources hold most of what the answer adds to the question. Otherwise "the manual does not give
    the X200's warranty" would be supported by the X200's manual.
    """
    asked = _words(Excerpt(question))
    held = [_words(Excerpt(f"{source.heading.text} {source.text}")) for source in sources]
    places, claimed, supported = [], 0, 0
    for start, end, _ in spans(answer):
        sentence = Excerpt(answer[start:end].rstrip())
        if not (added := _words(sentence) - asked):
            continue
        claimed += len(added)
        figures = {
            word for word in added if word[0].isdigit()
        }  # These may be spelled otherwise, and are checked apart.
        shares = sorted((-len(added & words | figures) / len(added), at) for at, words in enumerate(held))
        lenders = (at for share, at in shares if -share >= _SUPPORTED_SHARE and _agrees(sentence, sources[at]))
        if (lender := next(lenders, None)) is not None:
            supported += len(added)
            closing = _CLOSING.search(sentence.text)
            places.append((start + (closing.start() if closing else len(sentence.text)), lender))
    return places if 2 * supported > claimed else []


def _agrees(sentence: Excerpt, source: Source) -> bool:
    """Each clause must have the figures of the source's closest sentence, and negate as its closest clause does."""
    if sentence.literals.missing_from([source.literals]):
        return False
    theirs = [(clause, excerpt) for excerpt in source.excerpts for clause in _clauses(excerpt)]
    for clause in _clauses(sentence):
        # Figures are left out of the comparison, or a wrong one would choose the sentence that it came from.
        figures = {amount.text for amount in clause.literals.amounts}
        words = _words(clause) - _words(Excerpt(" ".join(figures))) or _words(clause)
        shared = [len(words & other.terms) for other, _ in theirs]
        if not (most := max(shared, default=0)):
            continue
        closest = [pair for pair, count in zip(theirs, shared, strict=True) if count == most]
        if any(negations(other.text) != negations(clause.text) for other, _ in closest):
            return False
        stated = [source.heading.literals, *(excerpt.literals for _, excerpt in closest)]
        if not figures.isdisjoint(clause.literals.missing_from(stated)):
            return False
    return True


def _clauses(sentence: Excerpt) -> list[Excerpt]:
    return [Excerpt(clause) for clause in _CLAUSE_END.split(sentence.text)]


def _words(excerpt: Excerpt) -> set[str]:
    """Words, and single Chinese characters: unlike pairs, these survive a paraphrase."""
    return {term for term in excerpt.terms if term.isascii() or is_character(term) or len(term) > 2} - _PARTICLES
