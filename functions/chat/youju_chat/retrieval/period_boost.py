"""Puts the conversations of the time that a question names first, and hides nothing."""

from datetime import datetime

from youju_chat.types.hits import Hit, Stage, by_points
from youju_chat.types.query import Query

# A turn's points are doubled, up to this many more: one that matches then leads, and one that does not stays behind.
_MOST_POINTS = 7.0


class PeriodBoost(Stage):
    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        if (period := query.period) is None:
            return hits

        def boosted(hit: Hit) -> Hit:
            time = hit.metadata.get("created_at")
            if hit.kind == "chunk" or not time or not period.holds(datetime.fromisoformat(time)):
                return hit
            points = min(max(hit.points, 0.0), _MOST_POINTS)
            return hit.scored(points, period=points)

        return by_points(map(boosted, hits))
