"""An answer's statements with their verdicts and quotes."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from youju_chat.answer.verification.figures import FigureChecker
from youju_chat.answer.verification.judge import Judge, Judgement, ask_judge, verbatim
from youju_chat.answer.verification.literals import Literals
from youju_chat.answer.verification.quotes import find_quotes
from youju_chat.answer.verification.sources import Source, SourceSentence
from youju_chat.answer.verification.statements import Statement, statements
from youju_chat.schemas import Claim

if TYPE_CHECKING:
    from youju.providers.base import Embedder

# The writer's own numbering: "Step 2:", 第 2 步：, "(2)", a table's first column.
_NUMBERING = re.compile(r"^\**(?:[^\W\d]{2,8} ?\d|第 ?\d ?\w)\**[:：]|^\| *\d{1,2} *\||[(（]\d[)）]")


class Claims(list[Claim]):
    judged = False
    """Whether a judge gave a verdict on the answer that can be relied on."""


def check_claims(
    answer: str,
    sources: Sequence[Source],
    *,
    question: str = "",
    embedder: "Embedder | None" = None,
    judge: Judge | None = None,
) -> Claims:
    """`[n]` in the answer cites `sources[n - 1]`, and a statement without a marker is held against them all.

    A missing literal makes a statement unsupported, whatever the judge says. Only a judge can call one supported.
    `question` holds all that the user said, whose figures the answer may work with.
    """
    said = statements(answer, len(sources))
    cited = [
        [sources[n - 1] for n in each.citations if 1 <= n <= len(sources)] if each.citations else sources
        for each in said
    ]
    judgements = ask_judge(judge, question, said, sources) if judge and said and sources else {}
    proofs = {at: verbatim(each.quote, cited[at]) for at, each in judgements.items()}
    quotes = find_quotes([(each.text, () if proofs.get(at) else cited[at]) for at, each in enumerate(said)], embedder)
    figures = FigureChecker(Literals(question))
    claims = Claims(
        _claim(each, cited[at], figures, judgements.get(at), proofs.get(at), quotes[at]) for at, each in enumerate(said)
    )
    # A judge that approves without a real quote has said nothing.
    approvals_hold = all(claims[at].verdict != "unchecked" for at, each in judgements.items() if each.approves)
    claims.judged = bool(judgements) and (approvals_hold or any(claim.verdict == "supported" for claim in claims))
    return claims


def _claim(
    statement: Statement,
    sources: Sequence[Source],
    figures: FigureChecker,
    judgement: Judgement | None,
    proof: str | None,
    closest: str | None,
) -> Claim:
    claim = Claim(text=statement.text, citations=list(statement.citations), verdict="unchecked", quote=proof or closest)
    calculated = False
    if statement.code is not None:
        claim.missing = Literals(statement.code).missing_from([*(source.literals for source in sources), figures.asked])
    else:
        sentence = SourceSentence(_NUMBERING.sub(" ", statement.text))
        claim.missing, calculated = figures.check(sentence, sources)
    if claim.missing or (judgement and judgement.verdict == "unsupported") or (statement.citations and not sources):
        claim.verdict = "unsupported"
    elif judgement and judgement.verdict == "silent":
        claim.quote = None
    elif calculated:
        claim.verdict = "calculated"
    elif judgement and judgement.approves and proof:
        claim.verdict = "supported"
    return claim
