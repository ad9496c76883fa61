"""Preferring passages about what the question names or the page shows, among others that look just like them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from youju.text import pages
from youju.text.terms import normalise, query_terms
from youju_chat.codes import Code, codes
from youju_chat.coverage import Coverage
from youju_chat.findings import Finding, by_points
from youju_chat.inquiry import PageContext
from youju_chat.question import Question

# Enough to decide between look-alikes, and too little to lift a passage that is beside the point.
_FOCUS_POINTS = 2.5
_RIVAL_POINTS = -4.0
_OWN = 1.0
_TIES = {"sku_id": 1.4, "page_key": _OWN, "product_id": _OWN, "site": 0.4}
_PRODUCT_TERM_WEIGHT = 0.1
_NAMES_THE_SUBJECT = 0.75
_SLIGHT_FOCUS = 0.4
_DESCRIBES_A_PRODUCT = 0.2
_ANY_PRODUCT = re.compile(
    r"哪一?[款些个种台]|其[他它]|别的|对比|区别|推荐"
    r"|\b(?:(?:which|what) (?:one|model|product)s?|others?|compare|recommend)\b",
    re.IGNORECASE,
)
_SUBJECT_CHARS = 60


class Page:
    """The page on which a question was asked. `keys` is the metadata of the passages that belong to it."""

    def __init__(self, context: PageContext) -> None:
        keys = {
            "sku_id": pages.product_key(context.sku_id),
            "product_id": pages.product_key(context.product_id),
            "page_key": pages.page_key(context.url) if context.url else None,
            "site": pages.site(context.url) if context.url else None,
        }
        self.keys = {key: value for key, value in keys.items() if value}
        names = (normalise(name or "").strip()[:_SUBJECT_CHARS] for name in (context.product_id, context.sku_id))
        self._names = [code for name in names if name for code in (Code(name), *codes(name))]

    @property
    def terms(self) -> dict[str, float]:
        """Light query terms that bring in passages which only mention the product."""
        return dict.fromkeys(query_terms(" ".join(name.text for name in self._names)), _PRODUCT_TERM_WEIGHT)

    def nearness(self, finding: Finding) -> float:
        """At least 1 for the page's own passages. Ties beyond the strongest count half."""
        metadata = finding.match.metadata
        ties = [_TIES[key] for key, value in self.keys.items() if metadata.get(key) == value]
        # Files carry no product id, but their titles often do.
        compared = "product_id" in metadata and "product_id" in self.keys
        if not compared and any(name.is_in(finding.identity) for name in self._names):
            ties.append(_OWN)
        return (max(ties) + sum(ties)) / 2 if ties else 0.0

    def resolve(self, question: Question, findings: Sequence[Finding]) -> Question:
        """Give "this one" the name that the page's own passages use, since its id may be a number found in none."""
        if not question.points or question.subject or not self.keys:
            return question
        own = max(findings, key=self.nearness, default=None)
        if own is None or self.nearness(own) < _OWN:
            return replace(question, subject=self._names[0].text, means_the_page=True) if self._names else question
        title = normalise(own.match.metadata.get("title", ""))[:_SUBJECT_CHARS]
        used = [name for name in self._names if name.is_in(f"{own.label}\n{own.match.text}")] or codes(title)
        return replace(question, subject=used[0].text if used else title, means_the_page=True)


def named_products(question: Question, findings: Sequence[Finding]) -> list[Code]:
    """The question's codes that a whole source is about."""
    identities = {finding.identity for finding in findings} if question.codes else ()
    return [code for code in question.codes if any(map(code.is_in, identities))]


def refocus(findings: Sequence[Finding], question: Question, page: Page, products: Sequence[Code]) -> list[Finding]:
    """Raise what is in focus and lower its rivals.

    A question that names no product is about the page's, or else about the one last talked of. There the user may have
    changed the subject, so a look-alike can still win, unless the question is a mere sequel such as "容量呢".
    """
    named = question.codes
    if not (named or page.keys or question.subject or question.earlier):
        return list(findings)
    nearness = [page.nearness(finding) for finding in findings]
    own = [finding for finding, near in zip(findings, nearness, strict=True) if near >= _OWN]
    talked_of = [] if own or products else _last_product(question.earlier, findings)
    products = [code for code in products if not question.means_the_page or code in codes(question.asked)]
    topic = Coverage("" if named or question.means_the_page else question.subject or question.background)
    asked = Coverage(question.asked if own or talked_of else "")
    at_hand = asked.parts(" ".join(finding.wording for finding in own or talked_of))
    asks_for_any = _ANY_PRODUCT.search(question.asked) is not None

    def is_asked_for(finding: Finding) -> bool:
        """Whether the question describes the passage's product in words that the one at hand lacks, or asks for any."""
        described = sum(share for unit, share in asked.parts(finding.identity).items() if unit not in at_hand)
        return asks_for_any or described >= _DESCRIBES_A_PRODUCT

    def is_wanted(finding: Finding, near: float) -> bool:
        """Of a passage that belongs to a product. One that belongs to none stays within reach from every page."""
        if products:
            return any(code.is_in(finding.wording) for code in products) or (question.means_the_page and near >= _OWN)
        if near >= _OWN or asks_for_any:
            return True
        if question.means_the_page or not own:
            return not question.means_the_page
        return is_asked_for(finding)

    focused = []
    for finding, near in zip(findings, nearness, strict=True):
        metadata, wording = finding.match.metadata, finding.wording
        mentioned = [code for code in named if code.is_in(wording)]
        expected = codes(question.asked) if question.means_the_page and near >= _OWN else named
        rival = _names_another(expected, mentioned, wording) or (_has_product(finding) and not is_wanted(finding, near))
        strays = _is_look_alike(finding, talked_of) and not is_asked_for(finding)
        rival |= strays and question.is_sequel
        focus = near + len(mentioned) / max(len(named), 1)
        if any(pages.product_key(code.text) == metadata.get("product_id") for code in mentioned):
            focus += _SLIGHT_FOCUS
        if topic and topic.of(wording) >= _NAMES_THE_SUBJECT:
            focus += 1.0 if question.subject else _SLIGHT_FOCUS
        points = _RIVAL_POINTS if rival or strays else _FOCUS_POINTS * focus
        focused.append(replace(finding.scored(finding.points + points, focus=points), focus=focus, rival=rival))
    return by_points(focused)


def _last_product(subjects: Sequence[str], findings: Sequence[Finding]) -> list[Finding]:
    """The passages of the latest subject that is a product."""
    for subject in subjects:
        if named := codes(subject):
            found = [finding for finding in findings if named[0].is_in(finding.identity)]
        else:
            name = Coverage(subject)
            found = [one for one in findings if _has_product(one) and name.of(one.identity) >= _NAMES_THE_SUBJECT]
        if found:
            return found
    return []


def _is_look_alike(finding: Finding, product: Sequence[Finding]) -> bool:
    """Whether a passage is of another model of the product's family, or is another product's section of one name."""
    if not product or any(finding.identity == own.identity for own in product):
        return False
    if models := codes(product[0].identity):
        return models[0].has_kin_in(finding.identity) and not models[0].is_in(finding.wording)
    section = finding.match.metadata.get("section")
    return _has_product(finding) and any(section == own.match.metadata.get("section") for own in product)


def _has_product(finding: Finding) -> bool:
    return "product_id" in finding.match.metadata or "sku_id" in finding.match.metadata


def _names_another(named: Sequence[Code], mentioned: Sequence[Code], wording: str) -> bool:
    """Whether a passage has a code like one that is asked for, but none of that family that is."""
    return any(
        code.has_kin_in(wording)
        and not any(code.has_kin_in(other.text) or other.is_in(code.text) for other in mentioned)
        for code in named
        if code not in mentioned
    )
