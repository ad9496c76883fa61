"""Fields that describe a document, as front matter and JSON records spell them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from youju.sources import Document

_KNOWN = {"title": "title", "url": "url", "productid": "product_id", "skuid": "sku_id", "sku": "sku_id"}


def described(document: Document, fields: Mapping[str, Any]) -> Document:
    """Take the title and URL from the fields, and keep their other plain values as metadata."""
    metadata = {
        _KNOWN.get(plain_key(key), key): str(value).strip()
        for key, value in fields.items()
        if isinstance(value, str | int | float) and str(value).strip()
    }
    title, url = metadata.pop("title", document.title), metadata.pop("url", None)
    return replace(document, title=" ".join(title.split()), url=url, metadata=metadata)


def plain_key(key: str) -> str:
    """`product_id`, `productId` and `Product ID` are one key."""
    return re.sub(r"[\s_-]", "", key).lower()
