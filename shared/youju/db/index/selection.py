"""LlamaIndex's metadata filters, sorted by how the index can serve them. No key or value becomes SQL text.

Four keys test a node's source, where its nodes have no index for that or do not repeat it:

    source:id              EQ
    source:path            TEXT_MATCH, that its id starts with the value
    source:metadata:KEY    ANY, that the entry is or lists one of the values
    source:date            GTE and LT, on a document's date and the own time of a turn or message, in ISO 8601
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

from llama_index.core.vector_stores.types import FilterCondition, FilterOperator, MetadataFilter, MetadataFilters

from youju.db.connection import Connection
from youju.db.index import lexemes
from youju.errors import InvalidRequestError
from youju.text.names import storable

Filter = MetadataFilter | MetadataFilters

SOURCE_ID, SOURCE_PATH, SOURCE_METADATA, SOURCE_DATE = "source:id", "source:path", "source:metadata:", "source:date"

METADATA = """coalesce((
    SELECT (jsonb_build_object(
        'created_at', to_char(dated_from AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"+00:00"')
    ) || nodes.metadata::jsonb)::text
    FROM sources WHERE key = nodes.source AND kind = 'document' AND dated_from IS NOT NULL
), nodes.metadata::text)"""
"""A node's metadata as it is handed out. A document's date joins it here, so that a new one rewrites no node."""

_COMPARISONS = {
    FilterOperator.EQ: "=",
    FilterOperator.NE: "<>",
    FilterOperator.GT: ">",
    FilterOperator.GTE: ">=",
    FilterOperator.LT: "<",
    FilterOperator.LTE: "<=",
}
_BARE_VALUE = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
_TEXT = "(metadata ->> {key}::text)"
_JSON = "(metadata::jsonb -> {key}::text)"
_TESTS = {
    FilterOperator.IN: _TEXT + " = ANY({texts}::text[])",
    FilterOperator.NIN: _TEXT + " <> ALL({texts}::text[])",
    FilterOperator.ANY: _JSON + " ?| {texts}::text[]",
    FilterOperator.ALL: _JSON + " ?& {texts}::text[]",
    FilterOperator.CONTAINS: _JSON + " @> {json}::jsonb",
    FilterOperator.TEXT_MATCH: "strpos(" + _TEXT + ", {text}) > 0",
    FilterOperator.TEXT_MATCH_INSENSITIVE: "strpos(lower(" + _TEXT + "), lower({text})) > 0",
    FilterOperator.IS_EMPTY: "coalesce(" + _TEXT + ", '') IN ('', '[]')",
}


@dataclass(frozen=True, slots=True)
class Selection:
    """A node is selected if it is in one of the bases (None: in any), has one lexeme of each group of `facets`, and
    meets `condition`, the SQL for whatever else was asked.

    `of_sources` is the part of that which tests the table of sources. Once `narrowed` has put the keys of those that
    pass in the parameter `sources`, `listed` counts their nodes.
    """

    knowledge: list[str] | None = None
    facets: list[list[str]] = field(default_factory=list)
    of_nodes: str = "true"
    parameters: Mapping[str, object] = field(default_factory=dict)
    of_sources: str = ""
    listed: int | None = None

    @classmethod
    def of(cls, filters: MetadataFilters | None) -> Self:
        knowledge: list[str] | None = None
        facets, conditions, of_sources = [], [], []
        parameters: dict[str, object] = {}
        for part in _conjuncts(filters) if filters else ():
            options = _alternatives(part)
            if isinstance(part, MetadataFilter) and (tests := _source_tests(part, parameters)):
                of_sources.append(tests[0])
                conditions.append(tests[1])
            elif options is not None and all(key == "knowledge" for key, _ in options):
                knowledge = [name for _, name in options if knowledge is None or name in knowledge]
            elif options and all(key in lexemes.FACETS for key, _ in options):
                facets.append([lexemes.of_facet(key, value) for key, value in options])
            else:
                conditions.append(_condition(part, parameters))
        return cls(knowledge, facets, " AND ".join(conditions) or "true", parameters, " AND ".join(of_sources))

    @property
    def condition(self) -> str:
        """`IS TRUE` keeps the list of sources a hash table to look into, where the planner might make it a join."""
        if not self.of_sources:
            return self.of_nodes
        keys = f"key FROM sources WHERE {self.of_sources}" if self.listed is None else "unnest(%(sources)s::bigint[])"
        return f"(source IN (SELECT {keys})) IS TRUE AND {self.of_nodes}"

    def narrowed(self, connection: Connection) -> Self:
        """With its sources looked up once, which also tells a search how many rows it faces."""
        if not self.of_sources:
            return self
        [(keys, nodes)] = connection.execute(
            f"""
            SELECT coalesce(array_agg(key), '{{}}')::text, coalesce(sum(nodes), 0) FROM sources
            WHERE {self.of_sources} AND knowledge = ANY(ARRAY(
                SELECT key FROM knowledge WHERE %(names)s::text[] IS NULL OR name = ANY(%(names)s::text[])
            ))
            """,
            {**self.parameters, "names": self.knowledge},
            prepare=False,
        )
        return replace(self, parameters={**self.parameters, "sources": keys}, listed=nodes)

    @property
    def facet_query(self) -> str:
        return lexemes.all_of(lexemes.any_of(map(lexemes.quoted, group)) for group in self.facets)

    def as_sql(self) -> tuple[str, dict[str, object]]:
        """One condition on the table of nodes, with its parameters, for uses that the planner may serve as it likes."""
        conditions = [self.condition]
        if self.knowledge is not None:
            conditions.append("knowledge IN (SELECT key FROM knowledge WHERE name = ANY(%(names)s::text[]))")
        if self.facets:
            conditions.append("lexemes @@ %(facets)s::tsquery")
        return " AND ".join(conditions), {**self.parameters, "names": self.knowledge, "facets": self.facet_query}

    def most_rows(self, nodes: int, frequencies: Mapping[str, int]) -> int:
        nodes = nodes if self.listed is None else min(nodes, self.listed)
        return min([nodes, *(sum(frequencies.get(lexeme, 0) for lexeme in group) for group in self.facets)])


def _conjuncts(part: Filter) -> Iterator[Filter]:
    if isinstance(part, MetadataFilters) and (part.condition in (FilterCondition.AND, None) or not part.filters):
        for inner in part.filters:
            yield from _conjuncts(inner)
    else:
        yield part


def _alternatives(part: Filter) -> list[tuple[str, str]] | None:
    """The keys and values of a filter that is an OR of equalities, and None for any other."""
    if isinstance(part, MetadataFilter):
        equality = part.operator in (FilterOperator.EQ, FilterOperator.IN)
        return [(part.key, value) for value in _texts(part.value)] if equality else None
    if part.condition != FilterCondition.OR:
        return None
    options = []
    for inner in part.filters:
        if (found := _alternatives(inner)) is None:
            return None
        options += found
    return options


def _condition(part: Filter, parameters: dict[str, object]) -> str:
    if isinstance(part, MetadataFilters):
        joint = " AND " if part.condition in (FilterCondition.AND, None) else " OR "
        joined = joint.join(_condition(inner, parameters) for inner in part.filters) or "true"
        return f"(({joined}) IS NOT TRUE)" if part.condition == FilterCondition.NOT else f"({joined})"
    if tests := _source_tests(part, parameters):
        return f"(source IN (SELECT key FROM sources WHERE {tests[0]}) AND {tests[1]})"
    values = {
        "key": storable(part.key),
        "text": storable(str(part.value)),
        "texts": _texts(part.value),
        "json": json.dumps(part.value),
    }
    return _bound(_test(part), values, parameters)


def _bound(template: str, values: Mapping[str, object], parameters: dict[str, object]) -> str:
    number = len(parameters)
    parameters.update({f"{name}{number}": value for name, value in values.items()})
    return template.format_map({name: f"%({name}{number})s" for name in values})


def _source_tests(part: MetadataFilter, parameters: dict[str, object]) -> tuple[str, str] | None:
    """For one of the keys about sources: a test of the source, and what is left to test of each of its nodes."""
    texts = _texts(part.value)
    if (part.key, part.operator) == (SOURCE_ID, FilterOperator.EQ):
        return _bound("id = {source_id}", {"source_id": texts[0]}, parameters), "true"
    if (part.key, part.operator) == (SOURCE_PATH, FilterOperator.TEXT_MATCH):
        return _bound("starts_with(id, {path})", {"path": texts[0]}, parameters), "true"
    if part.key.startswith(SOURCE_METADATA) and part.operator == FilterOperator.ANY:
        key = storable(part.key.removeprefix(SOURCE_METADATA))
        spellings = [spelling for text in texts for spelling in _spellings(text)]
        entries = [f"{{{json.dumps(key)}:{form}}}" for spelling in spellings for form in (spelling, f"[{spelling}]")]
        return _bound("metadata::jsonb @> ANY({entries}::jsonb[])", {"entries": entries}, parameters), "true"
    if part.key == SOURCE_DATE and part.operator in (FilterOperator.GTE, FilterOperator.LT):
        time = {"time": datetime.fromisoformat(texts[0]).astimezone(UTC).isoformat()}
        column, sign = ("dated_until", ">=") if part.operator == FilterOperator.GTE else ("dated_from", "<")
        return (
            _bound(f"{column} {sign} {{time}}::timestamptz", time, parameters),
            _bound(f"""((metadata ->> 'created_at') COLLATE "C" {sign} {{time}}) IS NOT FALSE""", time, parameters),
        )
    return None


def _spellings(text: str) -> list[str]:
    """A value in JSON. `2024` finds the number as well as the string, since a command line cannot tell them apart."""
    return [json.dumps(text), *([text] if _BARE_VALUE.fullmatch(text) else [])]


def _test(part: MetadataFilter) -> str:
    """A number is compared with numbers, and a string as text even where it looks like a number."""
    if part.operator in _TESTS:
        return _TESTS[part.operator]
    if part.operator not in _COMPARISONS:
        raise InvalidRequestError(f"The filter operator {part.operator.value!r} is not supported.")
    sign = _COMPARISONS[part.operator]
    if isinstance(part.value, str):
        return f"{_TEXT} {sign} {{text}}"
    return f"(jsonb_typeof({_JSON}) = jsonb_typeof({{json}}::jsonb) AND {_JSON} {sign} {{json}}::jsonb)"


def _texts(value: Any) -> list[str]:
    return [storable(str(item)) for item in (value if isinstance(value, list) else [value])]
