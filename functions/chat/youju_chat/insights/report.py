"""The insights, as the route and the command give them."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.db.insights.report import Reports
from youju.runtime import Runtime

MAX_DAYS = 3660


def reports(
    runtime: Runtime,
    caller: Caller,
    days: int,
    knowledge: Sequence[str] | None,
    zone: tzinfo | None = None,
    *,
    patience: float = 1,
) -> Reports:
    """`patience` is how many seconds each kind of pending work on the gaps may take first."""
    from youju_chat.insights.gaps import catch_up

    selected = caller.selection(knowledge) if knowledge else None
    Catalog(runtime.database).require(selected or ())
    catch_up(runtime, patience)
    zone = zone or runtime.settings.timezone or datetime.now().astimezone().tzinfo or UTC
    return Reports(runtime.database, days, selected, zone)
