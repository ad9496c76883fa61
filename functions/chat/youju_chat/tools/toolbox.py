"""The tools that there are, and how they are bound to a scope for MCP and for LlamaIndex."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, get_args

from llama_index.core.base.llms.types import ContentBlock, TextBlock
from llama_index.core.tools import FunctionTool, ToolMetadata
from pydantic import BaseModel, TypeAdapter, create_model

from youju_chat.inquiry import Language
from youju_chat.tools.compare_sources import compare_sources
from youju_chat.tools.conversations import list_conversations
from youju_chat.tools.get_source import get_source
from youju_chat.tools.list_sources import list_sources
from youju_chat.tools.query_table import query_table
from youju_chat.tools.results import MCP_ONLY, ToolResult
from youju_chat.tools.scope import Scope
from youju_chat.tools.search import search

_SUMMARY_VALUE_CHARS = 80


class _Arguments(BaseModel):
    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
        return _schema(cls)


@dataclass(frozen=True)
class Tool:
    """`function` takes a Scope and then the caller's arguments, and its docstring is what a model reads.

    `steps` say what a call does, for the person who waits. A tool that `reads_sources` can show a whole one.
    """

    function: Callable[..., ToolResult]
    steps: Mapping[Language, str]
    reads_sources: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def signature(self) -> inspect.Signature:
        """Without the scope."""
        whole = inspect.signature(self.function)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    @cached_property
    def arguments(self) -> type[BaseModel]:
        """Those that an LLM is offered."""
        fields: dict[str, Any] = {
            name: (each.annotation, ... if each.default is each.empty else each.default)
            for name, each in self.signature.parameters.items()
            if MCP_ONLY not in get_args(each.annotation)
        }
        return create_model(self.name, __base__=_Arguments, **fields)

    def summary(self, arguments: Mapping[str, Any], language: Language) -> str:
        words = {name: " ".join(str(value).split()) for name, value in arguments.items()}
        words |= {name: text.rpartition("/")[2] or text for name, text in words.items() if name.endswith("source_id")}
        return self.steps[language].format_map({name: text[:_SUMMARY_VALUE_CHARS] for name, text in words.items()})

    def for_llm(self, scope: Scope) -> FunctionTool:
        """Its output is passages, numbered on from those in `scope.passages`."""

        def call(**given: Any) -> list[ContentBlock]:
            shown = self.function(scope, **dict(self.arguments.model_validate(given))).shown()
            return [TextBlock(text=scope.passages.show(shown.passages, shown.remark)), *shown.pictures]

        description = " ".join((self.function.__doc__ or "").split())
        return FunctionTool(call, ToolMetadata(description, self.name, self.arguments))


TOOLS = (
    Tool(search, {"en": "Searching for “{query}”", "zh": "搜索“{query}”"}),
    Tool(list_sources, {"en": "Listing the sources", "zh": "列出来源"}),
    Tool(get_source, {"en": "Reading {source_id}", "zh": "阅读 {source_id}"}, reads_sources=True),
    Tool(
        compare_sources,
        {"en": "Comparing {source_id} with {other_source_id}", "zh": "对比 {source_id} 与 {other_source_id}"},
        reads_sources=True,
    ),
    Tool(query_table, {"en": "Querying {source_id}", "zh": "查询 {source_id}"}, reads_sources=True),
    Tool(list_conversations, {"en": "Listing the conversations", "zh": "列出对话"}),
)


def offered(scope: Scope) -> Iterator[Tool]:
    """A model gets no tool that its caller could not call. Anyone may read their own attachments whole."""
    reads = scope.caller.is_admin or scope.caller.read_sources or scope.question.attachments
    return (tool for tool in TOOLS if reads or not tool.reads_sources)


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """Only types and descriptions: every call pays for these tokens, and some servers refuse the rest."""
    schema = TypeAdapter(arguments).json_schema()
    properties = {name: _plain(field) for name, field in schema["properties"].items()}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    typed = field | next((option for option in field.get("anyOf", ()) if option.get("type") != "null"), {})
    plain = {key: typed[key] for key in ("type", "description") if key in typed}
    return plain | ({"items": _plain(typed["items"])} if "items" in typed else {})
