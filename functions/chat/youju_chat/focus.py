"""Preferring passages about what the question names or the page shows, among others that look just like them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from youju.terms import normalise
from youju_chat.codes import Code, codes
from youju_chat.coverage import Coverage
from youju_chat.inquiry import PageContext
from youju_chat.question import Question
from youju_chat.ranking import Finding, by_points

# Enough to decide between look-alikes, and too little to lift a passage that is beside the point.
_FOCUS_POINTS = 2.5
_RIVAL_POINTS = -4.0
_CLOSENESS = {"sku_id": 1.4, "page_key": 1.0, "product_id": 1.0, "site": 0.4}
_ON_THE_PAGE = 1.0
_NAMES_THE_SUBJECT = 0.75
_BACKGROUND_FOCUS = 0.4
_SUBJECT_CHARS = 60


def resolve(question: Question, findings: Sequence[Finding], context: PageContext, keys: Mapping[str, str]) -> Question:
    """Give "this one" the name that the page's own passages use for it."""
    if not question.points or question.subject:
        return question
    own = max(findings, key=lambda finding: _closeness(finding, keys), default=None)
    names = [normalise(name).strip() for name in (context.product_id, context.sku_id) if name]
    if own is None or _closeness(own, keys) < _ON_THE_PAGE:
        return replace(question, subject=names[0][:_SUBJECT_CHARS] if names else "")
    title = normalise(own.match.metadata.get("title", ""))
    wording = normalise(f"{own.label}\n{own.match.text}")
    used = [name for name in names if Code(name).is_in(wording)] + [code.text for code in codes(title)] + [title]
    return replace(question, subject=used[0][:_SUBJECT_CHARS])


def refocus(
    findings: Sequence[Finding], question: Question, context: PageContext, keys: Mapping[str, str]
) -> list[Finding]:
    """Raise what is in focus and lower its rivals.

    A passage that belongs to no product is never a product's rival, so a general page stays within reach.
    """
    named = question.codes
    if not (named or keys or question.subject or question.background):
        return list(findings)
    wordings = [_wording(finding) for finding in findings]
    closeness = [_closeness(finding, keys) for finding in findings]
    if max(closeness, default=0.0) < _ON_THE_PAGE and context.product_id:
        # Files carry no product id, but their titles often do.
        product = Code(normalise(context.product_id))
        closeness = [max(near, product.is_in(_identity(f))) for near, f in zip(closeness, findings, strict=True)]
    products = [code for code in named if any(code.is_in(_identity(finding)) for finding in findings)]
    has_own_page = max(closeness, default=0.0) >= _ON_THE_PAGE
    means_the_page = (
        question.points and has_own_page and not codes(question.asked) and _is_page(question, findings, closeness)
    )
    topic = Coverage(question.subject or question.background)
    topic_focus = 1.0 if question.subject else _BACKGROUND_FOCUS

    focused = []
    for finding, wording, near in zip(findings, wordings, closeness, strict=True):
        metadata = finding.match.metadata
        mentioned = [code for code in named if code.is_in(wording)]
        rival = _names_another(named, mentioned, wording)
        if metadata.get("product_id") or metadata.get("sku_id"):
            rival |= bool(products) and not any(code in mentioned for code in products)
            rival |= means_the_page and near < _ON_THE_PAGE
        if means_the_page and near >= _ON_THE_PAGE:
            rival = False
        focus = near + (len(mentioned) / len(named) if named and not means_the_page else 0.0)
        if topic and not named and not means_the_page and topic.of(wording) >= _NAMES_THE_SUBJECT:
            focus += topic_focus
        points = _RIVAL_POINTS if rival else _FOCUS_POINTS * focus
        focused.append(replace(finding.scored(finding.points + points, focus=points), focus=focus, rival=rival))
    return by_points(focused)


def _is_page(question: Question, findings: Sequence[Finding], closeness: Sequence[float]) -> bool:
    """Whether the pointer was resolved to the page, and not to a product that an earlier turn named."""
    own = [_wording(finding) for finding, near in zip(findings, closeness, strict=True) if near >= _ON_THE_PAGE]
    return all(any(code.is_in(wording) for wording in own) for code in question.codes)


def _names_another(named: Sequence[Code], mentioned: Sequence[Code], wording: str) -> bool:
    return any(
        code.has_kin_in(wording)
        and not any(code.has_kin_in(other.text) or other.is_in(code.text) for other in mentioned)
        for code in named
        if code not in mentioned
    )


def _closeness(finding: Finding, keys: Mapping[str, str]) -> float:
    """The mean of the best tie to the page and the sum of all, so that each further tie still counts."""
    ties = [_CLOSENESS[key] for key, value in keys.items() if finding.match.metadata.get(key) == value]
    return (max(ties) + sum(ties)) / 2 if ties else 0.0


def _identity(finding: Finding) -> str:
    metadata = finding.match.metadata
    return normalise(" ".join(metadata.get(key, "") for key in ("product_id", "sku_id", "title")))


def _wording(finding: Finding) -> str:
    return normalise(f"{_identity(finding)}\n{finding.match.metadata.get('section', '')}\n{finding.match.text}")
