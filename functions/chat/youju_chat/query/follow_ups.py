"""What earlier questions add to a message, without an LLM. The less a message says itself, the more they count."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from youju.text.coverage import Coverage
from youju.text.identifiers import Identifier, identifiers, without
from youju_chat.inquiry import Remark
from youju_chat.query.message import tidy
from youju_chat.types.page import PageContext

_RECENT_QUESTIONS = 4
_DEPENDENT_WORDS = 1.5
_DEMONSTRATIVE = re.compile(r"这(?!样|么|是)|\bthis\b", re.IGNORECASE | re.ASCII)


def earlier_questions(message: str, history: Sequence[Remark], page: PageContext) -> tuple[str, ...]:
    """The latest first. One that was declined counts only for its identifiers."""
    earlier = []
    for question, declined in _questions(history):
        text = tidy(question.content)
        has_moved = page.subject and question.page is not None and question.page.subject != page.subject
        if has_moved or _points_at_page(message, page):
            # The product of this page takes the place of those named before.
            text = without(identifiers(text), text)
        if declined:
            text = " ".join(name.text for name in identifiers(text))
        if Coverage(text):
            earlier.append(text.strip())
    return tuple(earlier)


def completed(message: str, history: Sequence[Remark], page: PageContext) -> str:
    """A message that only names a product ("X300 呢？") or points at one ("这个呢？") repeats the last question."""
    if _points_at_page(message, page) and not Coverage(message):
        return next(
            filter(Coverage, (_without_product(question, page) for question, _ in _questions(history))), message
        )
    name = _only_identifier(message) if history else ""
    if not name:
        return message
    for question, declined in _questions(history):
        earlier = tidy(question.content)
        if _only_identifier(earlier):
            continue
        named = identifiers(earlier)
        if old := next((one for one in named if one.has_kin_in(name)), None):
            return earlier.replace(old.text, name)
        return f"{name} {earlier}" if not named and (declined or message != name) else message
    return message


def history_weight(message: str) -> float:
    """From 1 for a message of one word or none, such as "and the warranty?", towards 0 for one that stands alone."""
    return min(1.0, _DEPENDENT_WORDS / max(Coverage(message).length, 1.0))


def _points_at_page(message: str, page: PageContext) -> bool:
    return bool((page.product_id or page.sku_id) and _DEMONSTRATIVE.search(message))


def _without_product(question: Remark, page: PageContext) -> str:
    """Other identifiers, such as an error's code, stay."""
    text = tidy(question.content)
    products = [Identifier(one.subject) for one in (page, question.page) if one and one.subject]
    named = [name for name in identifiers(text) if any(one.has_kin_in(name.text) for one in products)]
    return without(named, text).strip(" 的")


def _only_identifier(text: str) -> str:
    named = identifiers(text)
    return named[0].text if named and not Coverage(without(named, text)) else ""


def _questions(history: Sequence[Remark]) -> Iterator[tuple[Remark, bool]]:
    """Recent questions, the latest first, each with whether it was declined."""
    pairs = reversed(list(pairwise([*history, None])))
    asked = ((said, bool(reply and reply.declined)) for said, reply in pairs if said and said.role == "user")
    return islice(asked, _RECENT_QUESTIONS)
