"""Questions that ask for a price or a weight without using the word. Models take any figure for their answer."""

import re

_ASKED_AND_STATED = [
    (re.compile(asked, re.IGNORECASE), re.compile(stated, re.IGNORECASE))
    for asked, stated in (
        (
            r"多少钱|什么价|\bhow much\b.*\bcosts?\b",
            r"[$¥€£元块圆镑钱价费万亿]|\b(?:pric|cost|fee|free|charges?\b|pa[iy]|dollar|euro|pound|yuan|cents?\b"
            r"|[mb]illion|usd|rmb|cny|eur\b|gbp)",
        ),
        (
            r"多重[啊呀呢]?\W*$|\bhow heavy\b|\bhow much\b.*\bweighs?\b",
            r"[重克斤吨磅]|weigh|gram|\b(?:mass|pound|ounce|ton)|\d ?(?:[km]?g|lbs?|oz)\b",
        ),
    )
]


def is_stated(question: str, passage: str) -> bool | None:
    """Whether the passage has the kind of quantity that is asked for. None if the question asks for neither."""
    return next((bool(stated.search(passage)) for asked, stated in _ASKED_AND_STATED if asked.search(question)), None)
