"""Puts the conversations of the time that a question names first, and hides nothing."""

from datetime import datetime

from youju_chat.types.hits import Hit, Stage, by_points
from youju_chat.types.query import Query

# Enough to lead whatever the reranker says. A turn gets none of them at the first share of the best turn's points,
# and all from the second on, so that one on another subject stays behind.
_MOST_POINTS = 14.0
_UNRELATED, _MATCHING = 0.15, 0.5
_LEAST_BEST_POINTS = 8.0


class PeriodBoost(Stage):
    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        if (period := query.period) is None:
            return hits

        best = max([_LEAST_BEST_POINTS, *(hit.points for hit in hits)])

        def boosted(hit: Hit) -> Hit:
            time = hit.metadata.get("created_at")
            if hit.kind == "chunk" or not time or not period.holds(datetime.fromisoformat(time)):
                return hit
            points = _MOST_POINTS * min(max((hit.points / best - _UNRELATED) / (_MATCHING - _UNRELATED), 0.0), 1.0)
            return hit.scored(points, period=points)

        return by_points(map(boosted, hits))
