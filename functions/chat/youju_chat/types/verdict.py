"""What `explain` shows."""

from dataclasses import dataclass
from typing import Literal

from youju.sources import NodeKind


@dataclass(frozen=True, slots=True)
class Verdict:
    """The gate's decision. `score` and `threshold` run from 0 to 1; `topics` are the nearest titles.

    `only_courtesy` marks a message that is only a greeting or thanks.
    """

    status: Literal["answered", "clarify", "refused"]
    score: float
    threshold: float
    reason: str
    topics: tuple[str, ...] = ()
    only_courtesy: bool = False


@dataclass(frozen=True, slots=True)
class Candidate:
    """A passage that was considered, with its score at each stage that it reached."""

    knowledge: str
    source_id: str
    kind: NodeKind
    turn_index: int | None
    preview: str
    scores: dict[str, float]
