"""What tools take and give. An MCP client gets a result's fields, and an LLM its numbered passages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from llama_index.core.base.llms.types import ImageBlock
from llama_index.core.schema import TextNode
from pydantic import BaseModel, BeforeValidator, Field

from youju.db.sources.listing import SourceSummary
from youju.limits import MAX_ID_CHARS
from youju.web.fields import AS_TEXT, CLEANED, Text
from youju_chat.types.filters import Filter, Moment, ZoneName
from youju_chat.types.hits import CERTAIN_SCORE, Hit

MCP_ONLY = object()
"""Marks an argument that an LLM is not offered, because its request has already settled it."""


def _as_selection(value: object) -> object:
    """Models often send one name as a string, and an empty value for an argument that they do not need."""
    return (value.split(",") if value and isinstance(value, str) else value) or None


def _as_name(value: object) -> object:
    return (value[0] if isinstance(value, list) and len(value) == 1 else value) or None


Name = Annotated[str, Field(max_length=MAX_ID_CHARS), CLEANED, AS_TEXT]
OptionalName = Annotated[Name | None, BeforeValidator(_as_name)]
Base = Annotated[OptionalName, Field(description="Its base, if several have this source_id")]
Bases = Annotated[list[Name] | None, BeforeValidator(_as_selection), Field(description="Only these bases")]
Project = Annotated[OptionalName, Field(description="Only this project's conversations")]
After = Annotated[Moment, Field(description="From this day or instant on, like 2026-11-01")]
Before = Annotated[Moment, Field(description="Up to but not including this day or instant")]
Cursor = Annotated[Annotated[Text, AS_TEXT] | None, Field(description="The last page's next_cursor")]
Offset = Annotated[int, Field(ge=0, description="The last part's next_offset")]
Timezone = Annotated[ZoneName, Field(description="The user's IANA zone, for dates. Default: the server's"), MCP_ONLY]
Narrowing = Annotated[Filter | None, Field(description="Only these dates, this path or this metadata"), MCP_ONLY]
Notice = Annotated[str | None, Field(description="For a project that does not exist, the names of those that do")]


@dataclass(frozen=True, slots=True)
class Shown:
    """Only the `passages` can be cited. The `remark` stands before them."""

    passages: Sequence[Hit] = ()
    remark: str = ""
    pictures: Sequence[ImageBlock] = ()


class ToolResult(BaseModel):
    @property
    def pictures(self) -> Sequence[ImageBlock]:
        return ()

    def shown(self) -> Shown:
        raise NotImplementedError


def passage(source: SourceSummary, text: str, place: dict[str, Any] | None = None, **notes: Any) -> Hit:
    """Text that was looked up in a source. `place` may hold its `section`, `page` or `turn_index`."""
    created_at = source.created_at and source.created_at.isoformat()
    metadata = {
        "kind": "chunk" if source.kind == "document" else "turn",
        "created_at": created_at,
        **{key: getattr(source, key) for key in ("knowledge", "source_id", "title", "url", "project")},
        **(place or {}),
    }
    hit = Hit(node=TextNode(text=text, metadata=metadata), score=CERTAIN_SCORE)
    return hit.noted(date=source.created_at, verbatim=True, **notes)
