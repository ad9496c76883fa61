"""An answer's statements with their verdicts and quotes."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from youju_chat.answer.verification.judge import Judge, Judgement, ask_judge, verbatim
from youju_chat.answer.verification.literals import Literals
from youju_chat.answer.verification.misplaced import misplaced
from youju_chat.answer.verification.quotes import find_quotes
from youju_chat.answer.verification.sources import Excerpt, Source
from youju_chat.answer.verification.statements import Statement, statements
from youju_chat.schemas import Claim

if TYPE_CHECKING:
    from youju.providers.base import Embedder

# The writer's own numbering: "Step 2:", 第 2 步：, "(2)", a table's first column.
_NUMBERING = re.compile(r"^\**(?:[^\W\d]{2,8} ?\d|第 ?\d ?\w)\**[:：]|^\| *\d{1,2} *\||[(（]\d[)）]")


def check_claims(
    answer: str,
    sources: Sequence[Source],
    *,
    question: str = "",
    embedder: "Embedder | None" = None,
    judge: Judge | None = None,
) -> list[Claim]:
    """`[n]` in the answer cites `sources[n - 1]`, and a statement without a marker is held against them all.

    A missing literal makes a statement unsupported, whatever the judge says. Only a judge can call one supported.
    """
    said = statements(answer, len(sources))
    cited = [
        [sources[n - 1] for n in each.citations if 1 <= n <= len(sources)] if each.citations else sources
        for each in said
    ]
    quotes = find_quotes([(each.text, group) for each, group in zip(said, cited, strict=True)], embedder)
    judgements = ask_judge(judge, question, said, sources) if judge and said and sources else {}
    asked = Literals(question)
    return [_claim(said[at], cited[at], asked, quotes[at], judgements.get(at)) for at in range(len(said))]


def _claim(
    statement: Statement, sources: Sequence[Source], asked: Literals, quote: str | None, judgement: Judgement | None
) -> Claim:
    held = [source.literals for source in sources]
    if statement.is_code:
        missing = Literals(statement.text.partition("\n")[2].rstrip("`~ \n")).missing_from([*held, asked])
    else:
        sentence = Excerpt(_NUMBERING.sub(" ", statement.text))
        missing = sentence.literals.missing_from(held, asked) or misplaced(sentence, sources)
    judged = judgement.verdict if judgement else None
    proof = verbatim(judgement.quote, sources) if judgement else None
    return Claim(
        text=statement.text,
        citations=list(statement.citations),
        verdict=(
            "unsupported"
            if missing or judged == "unsupported" or (statement.citations and not sources)
            else "supported"
            if judged == "supported" and proof
            else "unchecked"
        ),
        quote=proof or quote,
        missing=missing,
    )
