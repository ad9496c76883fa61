"""What an answerer yields: any steps and deltas, and last `Done`. Routes import this, so it does without LlamaIndex."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from youju_chat.schemas import Claim, FinishReason, Reference, Related, Status, Step

if TYPE_CHECKING:
    from youju_chat.answer.verification import Source
    from youju_chat.pipeline import Ranking


@dataclass(frozen=True, slots=True)
class Delta:
    """`answer` is the answer so far, this delta included. Where it is only this delta, any earlier ones are void.

    `references` are all so far, where this one cites anew. An LLM's words come with the `sources` that they cite.
    Those that cite none yet are `tentative`: a tool call or a second try may follow.
    """

    text: str
    answer: str
    references: Sequence[Reference] = ()
    sources: "Sequence[Source]" = ()
    tentative: bool = False


@dataclass(frozen=True, slots=True)
class Done:
    """`ranking` is that of the first search. `model` is set where the request's own did not answer."""

    status: Status
    answer: str
    ranking: "Ranking | None" = None
    references: Sequence[Reference] = ()
    claims: Sequence[Claim] = ()
    related: Sequence[Related] = ()
    finish_reason: FinishReason = "stop"
    model: str | None = None


Event = Step | Delta | Done


def at_once(done: Done) -> Generator[Event]:
    yield Delta(done.answer, done.answer)
    yield done
