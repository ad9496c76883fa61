"""A request's `filter`, and its translation into LlamaIndex's metadata filters."""

import json
import re
from datetime import UTC, date, datetime, tzinfo
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

from youju.errors import InvalidRequestError
from youju.limits import MAX_ID_CHARS
from youju.settings import Settings
from youju.web.fields import CLEANED, Text

if TYPE_CHECKING:
    from llama_index.core.vector_stores.types import MetadataFilters

_MOST_KEYS = 32
_MOST_VALUES = 1000


def _moment(value: object) -> datetime | None:
    """A date is its midnight, without a zone. The first and last years of the calendar overflow in some zones."""
    if value is None or value == "":
        return None
    try:
        # An offset's plus sign arrives as a space where a query string did not escape it.
        text = value.isoformat() if isinstance(value, date) else re.sub(r"(T[\d:.]+) ", r"\1+", value)  # type: ignore[call-overload]
        moment = datetime.fromisoformat(text.strip())
    except (TypeError, ValueError):
        raise ValueError("write a date as 2026-11-01, or an instant as 2026-11-01T09:30:00+08:00") from None
    return moment.replace(year=min(max(moment.year, 1000), 9998))


def _known_zone(name: str | None) -> str | None:
    try:
        return ZoneInfo(name).key if name else None
    except (ValueError, KeyError, OSError):
        raise ValueError("is no time zone: use an IANA name such as Asia/Shanghai") from None


ZoneName = Annotated[str | None, AfterValidator(_known_zone)]
Moment = Annotated[datetime | None, BeforeValidator(_moment)]
_Value = Text | bool | int | FiniteFloat


class Filter(BaseModel):
    """Every part must hold. Dates are those of documents, and of the turns of conversations."""

    model_config = ConfigDict(extra="forbid")

    after: Moment = Field(None, description="From this date or instant on")
    before: Moment = Field(None, description="Up to but not including this date or instant")
    path: Annotated[str, Field(max_length=MAX_ID_CHARS), CLEANED] | None = Field(
        None, description="Sources whose ids start so"
    )
    source_id: Annotated[str, Field(max_length=MAX_ID_CHARS), CLEANED] | None = Field(None, description="This source")
    metadata: dict[Text, _Value | Annotated[list[_Value], Field(max_length=_MOST_VALUES)]] | None = Field(
        None, max_length=_MOST_KEYS, description="Documents with all of these keys, each with any of its values"
    )

    def period(self, timezone: tzinfo) -> tuple[datetime | None, datetime | None]:
        """`after` and `before` as instants, read in this zone unless they name their own."""
        after, before = (each and each.replace(tzinfo=each.tzinfo or timezone) for each in (self.after, self.before))
        if after and before and after > before:
            raise InvalidRequestError("`after` is later than `before`, so nothing can match. Swap them.")
        return after, before


def zone(name: str | None, settings: Settings) -> tzinfo:
    """The zone that a request names, or else the configured one, or else the machine's."""
    if name:
        return ZoneInfo(name)
    if settings.timezone:
        return settings.timezone
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (KeyError, ValueError):  # TZ may hold a rule such as CST-8 in place of a name.
        return datetime.now().astimezone().tzinfo or UTC


def metadata_filters(given: Filter | None, timezone: tzinfo) -> list["MetadataFilters"]:
    """The conditions to AND with a search's others."""
    if given is None:
        return []
    from llama_index.core.vector_stores.types import FilterOperator, MetadataFilter, MetadataFilters

    from youju.db.index.selection import SOURCE_ID, SOURCE_METADATA, SOURCE_PATH

    parts = [*in_range(*given.period(timezone)).filters]
    if given.path:
        parts.append(MetadataFilter(key=SOURCE_PATH, value=given.path, operator=FilterOperator.TEXT_MATCH))
    if given.source_id:
        parts.append(MetadataFilter(key=SOURCE_ID, value=given.source_id))
    for key, wanted in (given.metadata or {}).items():
        values = wanted if isinstance(wanted, list) else [wanted]
        texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
        parts.append(MetadataFilter(key=SOURCE_METADATA + key, value=texts, operator=FilterOperator.ANY))
    return [MetadataFilters(filters=parts)] if parts else []


def in_range(start: datetime | None, end: datetime | None) -> "MetadataFilters":
    """Documents, turns and messages from `start` up to but not including `end`. What has no date is in no range."""
    from llama_index.core.vector_stores.types import FilterOperator, MetadataFilter, MetadataFilters

    from youju.db.index.selection import SOURCE_DATE

    bounds = {FilterOperator.GTE: start, FilterOperator.LT: end}
    return MetadataFilters(
        filters=[MetadataFilter(key=SOURCE_DATE, value=at.isoformat(), operator=op) for op, at in bounds.items() if at]
    )
