"""The insights, as the route and the command give them."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.db.insights.curated import CuratedQuestions
from youju.db.insights.report import Reports
from youju.runtime import Runtime

MAX_DAYS = 3660


def reports(
    runtime: Runtime,
    caller: Caller,
    days: int,
    knowledge: Sequence[str] | None,
    zone: tzinfo | None = None,
    assistant: str | None = None,
) -> Reports:
    """No model is loaded or called."""
    selected = caller.selection(knowledge) if knowledge else None
    Catalog(runtime.database).require(selected or ())
    CuratedQuestions(runtime.database).close_same_wording()
    zone = zone or runtime.settings.timezone or datetime.now().astimezone().tzinfo or UTC
    return Reports(runtime.database, days, selected, zone, assistant)
