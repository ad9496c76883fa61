"""Fields that describe a document, as front matter and JSON records spell them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from youju.sources import Document

_KNOWN = {"title": "title", "url": "url", "productid": "product_id", "skuid": "sku_id", "sku": "sku_id"}


def described(document: Document, fields: Mapping[str, Any]) -> Document:
    """Take the title, URL and date from the fields, and keep their other plain values and lists as metadata."""
    metadata = {_KNOWN.get(plain_key(key), key): value for key, raw in fields.items() if (value := _plain(raw))}
    title, url = (metadata.pop(key) if isinstance(metadata.get(key), str) else None for key in ("title", "url"))
    date = _date(str(metadata.get("date"))) or document.created_at
    return replace(
        document, title=" ".join((title or document.title).split()), url=url, metadata=metadata, created_at=date
    )


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [text for item in value if not isinstance(item, list) and (text := _plain(item))]
    return str(value).strip() if isinstance(value, str | int | float) else None


def _date(text: str) -> datetime | None:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def plain_key(key: str) -> str:
    """`product_id`, `productId` and `Product ID` are one key."""
    return re.sub(r"[\s_-]", "", key).lower()
