"""LlamaIndex's metadata filters, sorted by how the index can serve them. No key or value becomes SQL text."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from llama_index.core.vector_stores.types import FilterCondition, FilterOperator, MetadataFilter, MetadataFilters

from youju.db.index import lexemes
from youju.errors import InvalidRequestError
from youju.text.names import storable

Filter = MetadataFilter | MetadataFilters

_COMPARISONS = {
    FilterOperator.EQ: "=",
    FilterOperator.NE: "<>",
    FilterOperator.GT: ">",
    FilterOperator.GTE: ">=",
    FilterOperator.LT: "<",
    FilterOperator.LTE: "<=",
}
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
    """

    knowledge: list[str] | None = None
    facets: list[list[str]] = field(default_factory=list)
    condition: str = "true"
    parameters: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, filters: MetadataFilters | None) -> Self:
        knowledge: list[str] | None = None
        facets, conditions = [], []
        parameters: dict[str, object] = {}
        for part in _conjuncts(filters) if filters else ():
            options = _alternatives(part)
            if options is not None and all(key == "knowledge" for key, _ in options):
                knowledge = [name for _, name in options if knowledge is None or name in knowledge]
            elif options and all(key in lexemes.FACETS for key, _ in options):
                facets.append([lexemes.of_facet(key, value) for key, value in options])
            else:
                conditions.append(_condition(part, parameters))
        return cls(knowledge, facets, " AND ".join(conditions) or "true", parameters)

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
    number = len(parameters)
    values = {
        "key": storable(part.key),
        "text": storable(str(part.value)),
        "texts": _texts(part.value),
        "json": json.dumps(part.value),
    }
    parameters.update({f"{name}{number}": value for name, value in values.items()})
    return _test(part).format_map({name: f"%({name}{number})s" for name in values})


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
