from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from llama_index.core.vector_stores.types import FilterCondition, MetadataFilters
from pydantic import ValidationError

from tests.support.index import candidates, texts, write
from youju.errors import InvalidRequestError
from youju.sources import Conversation, Document, Message
from youju_chat.types.filters import Filter, in_range, metadata_filters


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def conditions(timezone=UTC, **parts):
    return MetadataFilters(filters=metadata_filters(Filter(**parts), timezone))


def test_each_part_selects_just_its_sources(runtime):
    write(
        runtime,
        Document("hr/leave", "leave", metadata={"team": "hr", "tags": ["a", "b"]}, created_at=at("2025-10-31T20:00")),
        Document("hr_x/pay", "pay", metadata={"team": "hr", "year": 2024, "draft": True}, created_at=at("2025-12-01")),
        Document("it/100%", "vpn", metadata={"team": "i't", "tags": "c", "year": "2024"}, modified_at=at("2020-01-01")),
        Document("new", "undated"),
        Conversation("undated", (Message("m", "user", "no time"),)),
        Conversation("began", (Message("m", "user", "chat's time"),), created_at=at("2025-11-15")),
        Conversation(
            "long",
            tuple(Message(day, "user", f"said {day}", at(f"2025-{day}")) for day in ("10-01", "11-30", "12-01")),
        ),
        strategy="message",
    )
    for parts, expected in [
        ({"after": "2025-11-01", "before": "2025-12-01"}, ["chat's time", "said 11-30"]),
        ({"after": "2025-11-01", "before": "2025-11-02", "timezone": ZoneInfo("Asia/Shanghai")}, ["leave"]),
        ({"after": "2025-12-01T00:00:00Z", "before": "2025-12-01T08:00:00.5+08:00"}, ["pay", "said 12-01"]),
        ({"after": "2025-12-02", "before": "9999-12-31"}, ["undated"]),
        ({"before": "2021-01-01"}, ["vpn"]),
        ({"path": "hr/"}, ["leave"]),
        ({"path": "hr_"}, ["pay"]),
        ({"path": "%"}, []),
        ({"metadata": {"team": "hr"}}, ["leave", "pay"]),
        ({"metadata": {"team": "hr", "tags": ["b", "c"]}}, ["leave"]),
        ({"metadata": {"tags": ["b", "c"]}}, ["leave", "vpn"]),
        ({"metadata": {"year": 2024}}, ["pay", "vpn"]),
        ({"metadata": {"year": "2024", "draft": True}}, ["pay"]),
        ({"metadata": {"team": "i't"}, "path": "it", "before": "2025-01-01"}, ["vpn"]),
        ({"metadata": {'"}{%s': "x"}}, []),
        ({"metadata": {"team": []}}, []),
    ]:
        assert texts(runtime, conditions(**parts)) == expected, parts
        assert sorted(node.text for node in runtime.store.get_nodes(filters=conditions(**parts))) == expected, parts
    either = [conditions(path="it"), in_range(at("2025-11-20"), at("2025-12-01"))]
    assert texts(runtime, MetadataFilters(filters=either, condition=FilterCondition.OR)) == ["said 11-30", "vpn"]
    dates = {match.text: match.metadata.get("created_at") for match in candidates(runtime, "anything").matches}
    assert (dates["leave"], dates["said 11-30"]) == ("2025-10-31T20:00:00+00:00", "2025-11-30T00:00:00+00:00")
    assert dates["no time"] is None


def test_narrow_and_wide_filters_lose_nothing_in_an_index_too_large_to_scan(runtime):
    def report(number):
        pages = "\f".join(f"report {number} page {page}" for page in range(10))
        day = at("2024-01-01") + timedelta(days=number)
        return Document(f"{number:03}", pages, metadata={"rare": number == 7}, paged=True, created_at=day)

    write(runtime, *map(report, range(300)))
    for parts in ({"path": "007"}, {"metadata": {"rare": True}}, {"after": "2024-01-08", "before": "2024-01-09"}):
        found = candidates(runtime, "report 250", conditions(**parts), limit=10).matches
        assert sorted(match.text for match in found) == [f"report 7 page {page}" for page in range(10)]
    found = candidates(runtime, "report 7 page 3", conditions(after="2024-01-09"), limit=10).matches
    assert len(found) >= 10 and all(match.metadata["source_id"] > "007" for match in found)


@pytest.mark.parametrize(
    "parts", [{"since": "2025-01-01"}, {"after": "soon"}, {"after": 2025}, {"metadata": {"a": {"b": 1}}}]
)
def test_a_part_that_is_not_understood_is_refused(parts):
    with pytest.raises(ValidationError):
        Filter(**parts)


def test_a_range_that_runs_backwards_is_refused():
    with pytest.raises(InvalidRequestError, match="Swap"):
        conditions(after="2025-02-01", before="2025-01-01")
