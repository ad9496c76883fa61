"""What the inverted index holds. Beside its terms, a node is listed under its base and its facets, so that one index
scan applies the filter too, and one table of frequencies tells how many rows a filter selects.
"""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

FACETS = ("kind", "project", "product_id", "sku_id", "page_key", "site", "source_id")


def of_base(key: int) -> str:
    return f"#={key}"


def of_facet(name: str, value: object) -> str:
    """Values are hashed because a lexeme is limited to 2 KB and an address is not."""
    return f"#={blake2b(f'{name}={value}'.encode(errors='replace'), digest_size=8).hexdigest()}"


def of_metadata(metadata: Mapping[str, object]) -> list[str]:
    return [of_facet(name, metadata[name]) for name in FACETS if metadata.get(name) is not None]


def quoted(lexeme: str) -> str:
    """As an operand of a tsquery."""
    return "'" + lexeme.replace("\\", "\\\\").replace("'", "''") + "'"


def any_of(queries: Iterable[str]) -> str:
    return _joined("|", queries)


def all_of(queries: Iterable[str]) -> str:
    return _joined("&", queries)


def _joined(operator: str, queries: Iterable[str]) -> str:
    """Empty operands are left out."""
    operands = [query for query in queries if query]
    return f"({operator.join(operands)})" if len(operands) > 1 else "".join(operands)
