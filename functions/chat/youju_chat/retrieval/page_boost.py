"""Among passages that look alike, prefers those about the product, code or page that is meant.

It goes by identifiers, addresses and titles. A passage of another product or code is marked off target, and one
of the product that is meant gets its names.
"""

from collections.abc import Sequence

from youju.text import pages
from youju.text.identifiers import Identifier, identifiers
from youju.text.terms import normalise
from youju_chat.types.hits import Hit, Stage, by_score
from youju_chat.types.page import PageContext
from youju_chat.types.query import Query

# Enough to decide between look-alikes, and too little to lift a passage that is beside the point.
_FOCUS_BOOST = 2.5
_OFF_TARGET_BOOST = -4.0
_OWN = 1.0
_TIES = {"sku_id": 1.4, "page_key": _OWN, "product_id": _OWN, "site": 0.4}
_EXACT_PRODUCT = 0.4
_DESCRIBES_A_PRODUCT = 0.2
_NAME_CHARS = 60


def page_keys(page: PageContext) -> dict[str, list[str]]:
    """The metadata of the passages that belong to a page. Its source may be stored with or without the query."""
    keys = {
        "sku_id": [pages.product_key(page.sku_id)],
        "product_id": [pages.product_key(page.product_id)],
        "page_key": [pages.page_key(url) for url in (page.whole_url, page.url) if url],
        "site": [pages.site(page.url)] if page.url else [],
    }
    return {key: known for key, values in keys.items() if (known := [value for value in values if value])}


class PageBoost(Stage):
    """What the question names comes first, then what the question before it named, then the page."""

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        named, keys = identifiers(query.query_str), page_keys(query.page)
        if not (named or keys or query.earlier):
            return hits
        products = _products(named, hits)
        nearness = _nearness(hits, query.page)
        talked_of = [0.0] * len(hits) if products else _talked_of(hits, query)
        if keys and _moves_on(hits, query, nearness):
            nearness, talked_of = talked_of, [0.0] * len(hits)
        at_hand = [hit for hit, near in zip(hits, nearness, strict=True) if near >= _OWN]
        is_bound = bool(at_hand or query.page.product_id)
        if not is_bound and query.history_weight == 1:
            at_hand = [hit for hit, talked in zip(hits, talked_of, strict=True) if talked >= _OWN]
            is_bound = any(_has_product(hit) or identifiers(hit.title) for hit in at_hand)
        # Files carry no product id, but a sibling's title has a code like that of the product at hand.
        family = identifiers(at_hand[0].title) if is_bound and at_hand else ()
        asked = hits[0].coverage(query.query_str if is_bound else "")
        known = asked.parts(" ".join(hit.wording for hit in at_hand))

        def is_another_product(hit: Hit) -> bool:
            if products:
                return not any(name.is_in(hit.wording) for name in products)
            described = sum(share for unit, share in asked.parts(hit.identity).items() if unit not in known)
            return is_bound and not any(hit is own for own in at_hand) and described < _DESCRIBES_A_PRODUCT

        boosted = []
        for hit, near, talked in zip(hits, nearness, talked_of, strict=True):
            wording = hit.wording
            mentioned = [name for name in named if name.is_in(wording)]
            is_product = _has_product(hit) or any(name.has_kin_in(hit.identity) for name in family)
            off_target = _names_another(named, mentioned, wording) or (is_product and is_another_product(hit))
            exact = any(pages.product_key(name.text) == hit.metadata.get("product_id") for name in mentioned)
            focus = near + talked + len(mentioned) / max(len(named), 1) + _EXACT_PRODUCT * exact
            boost = _OFF_TARGET_BOOST if off_target else _FOCUS_BOOST * focus
            # In a price list, though, the name picks the row.
            is_about = hit.kind != "chunk" or any(name.is_in(hit.identity) for name in products)
            names = [name.text for name in products if is_about and name in mentioned]
            if names or (not products and max(near, talked) >= _OWN):
                names += _names(hit)
            scores = {**hit.scores, "focus": boost}
            boosted.append(hit.noted(hit.raw_score + boost, scores=scores, off_target=off_target, product=names))
        return by_score(boosted)


def _nearness(hits: Sequence[Hit], page: PageContext) -> list[float]:
    """At least 1 for the page's own passages. Ties beyond the strongest count half."""
    keys = page_keys(page)
    if not keys:
        return [0.0] * len(hits)
    name = normalise(page.product_id or page.sku_id or "").strip()[:_NAME_CHARS]
    names = [Identifier(name), *identifiers(name)] if name else []

    def nearness(hit: Hit) -> float:
        product = hit.metadata.get("product_id")
        # A page that has changed its product may still send the SKU or the address of the one before.
        if product and product not in keys.get("product_id", [product]):
            return 0.0
        ties = [_TIES[key] for key, values in keys.items() if hit.metadata.get(key) in values]
        # Files carry no product id, but their titles often do.
        if not (product and "product_id" in keys) and any(one.is_in(hit.identity) for one in names):
            ties.append(_OWN)
        return (max(ties) + sum(ties)) / 2 if ties else 0.0

    return [nearness(hit) for hit in hits]


def _talked_of(hits: Sequence[Hit], query: Query) -> list[float]:
    """Up to 1 for the sources that the latest question which named any did name."""
    for earlier in query.earlier:
        if products := _products(identifiers(earlier), hits):
            return [float(products[0].is_in(hit.identity)) for hit in hits]
        coverage = hits[0].coverage(earlier)
        shares = [coverage.of(hit.identity) for hit in hits]
        if (best := max(shares)) >= _DESCRIBES_A_PRODUCT and earlier is query.earlier[0]:
            return [query.history_weight * share / best for share in shares]
    return [0.0] * len(hits)


def _moves_on(hits: Sequence[Hit], query: Query, nearness: Sequence[float]) -> bool:
    """Whether the question just before, on this very page, turned to another product."""
    products = _products(identifiers(query.earlier[0]), hits) if query.earlier else []
    own = [hit.identity for hit, near in zip(hits, nearness, strict=True) if near >= _OWN]
    return bool(products) and not any(name.is_in(identity) for name in products for identity in own)


def _products(named: Sequence[Identifier], hits: Sequence[Hit]) -> list[Identifier]:
    """The identifiers that a whole source is about."""
    identities = {hit.identity for hit in hits} if named else ()
    return [name for name in named if any(map(name.is_in, identities))]


def _names(hit: Hit) -> list[str]:
    product = hit.metadata.get("product_id") or hit.metadata.get("sku_id")
    return [*(name.text for name in identifiers(hit.title)), *([product] if product else [])]


def _has_product(hit: Hit) -> bool:
    return "product_id" in hit.metadata or "sku_id" in hit.metadata


def _names_another(named: Sequence[Identifier], mentioned: Sequence[Identifier], wording: str) -> bool:
    """Whether a passage has an identifier like one that is asked for, but none of that family that is."""
    return any(
        name.has_kin_in(wording)
        and not any(name.has_kin_in(other.text) or other.is_in(name.text) for other in mentioned)
        for name in named
        if name not in mentioned
    )
