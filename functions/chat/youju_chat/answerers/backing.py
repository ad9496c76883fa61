"""The check that comes after the model: an answer stands if its sources back it."""

from collections.abc import Sequence

from youju.logs import stage
from youju.runtime import Runtime
from youju_chat.answer.draft import Draft
from youju_chat.answer.generation import Generation
from youju_chat.answer.verification import Source, check_claims
from youju_chat.inquiry import Question
from youju_chat.schemas import Claim


def check(
    runtime: Runtime, generation: Generation, question: Question, draft: Draft
) -> tuple[list[Claim], bool | None]:
    """The answer's claims, and whether it is backed: None where the judge gave no usable verdict.

    What the model read in a picture has no words to be held against, so it stands as `unchecked`.
    """
    mode = runtime.settings.verify
    if mode == "off":
        return [], True
    with stage("verify"):
        judge = generation.complete if mode == "llm" else None
        claims = check_claims(
            draft.text, draft.sources, question=_given(question), embedder=runtime.embedder, judge=judge
        )
    pictures = {n for n, hit in enumerate(draft.cited, 1) if hit.note("is_picture") and generation.takes_pictures}
    if pictures:
        unchecked = {"verdict": "unchecked", "missing": []}
        return [
            claim.model_copy(update=unchecked) if pictures & {*claim.citations} else claim for claim in claims
        ], True
    cited = [claim for claim in claims if claim.citations] or claims
    if claims and all(claim.verdict == "unsupported" for claim in cited):
        return claims, False
    if mode == "literals" or any(claim.verdict in ("supported", "calculated") for claim in claims):
        return claims, True
    return claims, False if claims.judged else None


def check_stopped(runtime: Runtime, question: Question, text: str, sources: Sequence[Source]) -> list[Claim]:
    """As far as it got, and with no model, since the request is over."""
    return (
        check_claims(text, sources, question=_given(question)) if sources and runtime.settings.verify != "off" else []
    )


def _given(question: Question) -> str:
    """What the model may repeat with no source."""
    earlier = [said.content for said in question.history if said.role == "user"]
    return "\n".join([*earlier, question.text, f"(Asked on {question.now:%Y-%m-%d}.)"])
