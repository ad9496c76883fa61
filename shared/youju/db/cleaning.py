"""Making nested values fit for PostgreSQL's json."""

import math
from collections.abc import Mapping
from typing import Any

from youju.text.names import storable


def storable_json(value: Any) -> Any:
    """Strings lose their NULs and lone surrogates, and what JSON has no form for becomes a string."""
    if isinstance(value, Mapping):
        return {storable(str(key)): storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return storable(str(value))
