"""Puts the conversations of the time that a question names first, and hides nothing.

An older chat that repeats the wording of a loose question outscores any turn that only has its subject. So a turn is
also tried by what is left of the question without the words that the two share: if that asks for nothing more, they
were the subject.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from youju.text.terms import index_terms
from youju_chat.types.hits import Hit, Stage, by_score
from youju_chat.types.query import Period, Query

# Enough to lead whatever the reranker says. A turn gets none of it at the first share of the best turn's score,
# and all from the second on, so that one on another subject stays behind.
_MOST_BOOST = 14.0
_UNRELATED, _MATCHING = 0.15, 0.5
_LEAST_BEST_SCORE = 8.0
# Closeness to questions without a subject: of a whole one that has none, of a rest, and what the rest must gain.
_NO_SUBJECT, _NOTHING_MORE, _GAIN = 0.85, 0.4, 0.03
_MOST_TRIED = 8
_WHEN = "时"
_UNIT = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|.", re.DOTALL)


class _Split(NamedTuple):
    """A question's words that a turn has, and its `rest`. They are not `whole` if the phrase goes on after them."""

    shared: str
    rest: str
    whole: bool


class PeriodBoost(Stage):
    """`subjectless` tells of each text how near it is to a question that looks back and names no subject."""

    subjectless: Callable[[Sequence[str]], Sequence[float]]

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        period = query.period
        if period is None or not (timely := [hit for hit in hits if _is_from(hit, period)]):
            return hits
        best = max(_LEAST_BEST_SCORE, *(hit.raw_score for hit in hits))
        subjects = self._subjects(timely, period)
        lead = _MOST_BOOST + best - max((hit.raw_score for hit in timely if id(hit) in subjects), default=0.0)

        def boosted(hit: Hit) -> Hit:
            if id(hit) in subjects:
                return hit.noted(asked=subjects[id(hit)] or hit.asked(query)).scored(lead, period=lead)
            boost = _MOST_BOOST * min(max((hit.raw_score / best - _UNRELATED) / (_MATCHING - _UNRELATED), 0.0), 1.0)
            return hit.scored(boost, period=boost)

        return by_score(boosted(hit) if _is_from(hit, period) else hit for hit in hits)

    def _subjects(self, timely: Sequence[Hit], period: Period) -> dict[int, str]:
        """The turns that lead, by `id`. With each, the subject for later stages to judge it by, where that is sure."""
        splits = {id(hit): split for hit in timely[:_MOST_TRIED] if (split := _split(period.rest, hit)).shared}
        texts = list(dict.fromkeys([period.rest, *(split.rest for split in splits.values())]))
        worded = [text for text in texts if text.strip()]
        closeness = dict.fromkeys(texts, 1.0) | dict(zip(worded, self.subjectless(worded), strict=True))
        if closeness[period.rest] >= _NO_SUBJECT:
            return dict.fromkeys(map(id, timely), "")
        least = max(_NOTHING_MORE, closeness[period.rest] + _GAIN)
        return {key: split.shared * split.whole for key, split in splits.items() if closeness[split.rest] >= least}


def _is_from(hit: Hit, period: Period) -> bool:
    time = hit.metadata.get("created_at")
    return bool(hit.kind != "chunk" and time and period.holds(datetime.fromisoformat(time)))


def _split(question: str, hit: Hit) -> _Split:
    coverage = hit.coverage(question)
    found = {unit for unit, share in coverage.parts(hit.wording).items() if share == coverage.weights[unit]}
    units = groupby(_UNIT.findall(question), lambda unit: not found.isdisjoint(index_terms(unit)))
    runs = [(is_shared, list(run)) for is_shared, run in units]
    following = next((unit for unit in runs[-1][1] if unit.strip()), "") if runs and not runs[-1][0] else ""
    return _Split(
        " ".join("".join(run) for is_shared, run in runs if is_shared),
        "".join("".join(run) for is_shared, run in runs if not is_shared),
        following == _WHEN or coverage.weights.keys().isdisjoint(index_terms(following)),
    )
