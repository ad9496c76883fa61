"""What the gate knows about a passage and a question. Their weights are fitted, so none of them decides alone."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

from youju.similarity import closeness
from youju.text.identifiers import identifiers, without
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

_RUNNERS_UP = 8
_CLAUSE_END = re.compile(r"[,.?!。;](?!\d)")
_NUMBER = re.compile(r"\d{2,}")
_IRRELEVANT_LOGIT = -8.0
_LARGE_BASE = 2000
_SOME_LIKENESS = 0.5


def features(hit: Hit, hits: Sequence[Hit], query: Query) -> dict[str, float]:
    """`hits` are all that compete, this one among them."""
    others = [other for other in hits if other is not hit and not other.rival]
    found = _of_words(hit, hits, query) | _of_question(hit, query)
    cosines = sorted((other.scores.get("vector", 0.0) for other in others), reverse=True)[:_RUNNERS_UP]
    near = closeness(hit.scores.get("vector", 0.0), query.unrelated_cosine)
    size = math.log(1 + min(hit.note("among", 0), _LARGE_BASE))
    found |= {
        "closeness": near,
        "closeness_across_languages": near * found["across_languages"],
        "closeness_of_others": closeness(fmean(cosines), query.unrelated_cosine) if cosines else 0.0,
        "is_turn": hit.kind != "chunk",
        "is_recalled": query.recalled is not None and hit.kind != "chunk",
        "best_closeness": max([near, *(closeness(cosine, query.unrelated_cosine) for cosine in cosines[:1])]),
        "base_size": size,
        "closeness_by_size": near * size,
    }
    return found | (_of_reranker(hit, others, size) if hit.note("calibrated") else {})


def _of_words(hit: Hit, hits: Sequence[Hit], query: Query) -> dict[str, float]:
    """A product's name is left out, since all of its manual would cover that. Two languages share no words."""
    asked = hit.asked(query)
    # In a price list, though, the name picks the row.
    unlisted = [name for name in identifiers(asked) if name.is_in(hit.identity) or not name.is_in(hit.text)]
    products = [name for name in unlisted if any(name.is_in(other.identity) for other in hits)]
    codes = [name for name in identifiers(asked) if name not in products]
    coverage = hit.coverage(without(products, asked)) or hit.coverage(asked)
    same_language = not coverage.is_foreign_to(hit.text)
    wording, source = hit.wording, hit.source
    titled, covered = coverage.parts(hit.identity), coverage.parts(wording)
    left_open = sum(weight for unit, weight in coverage.weights.items() if unit not in titled)
    beyond_title = sum(share for unit, share in covered.items() if unit not in titled) / left_open if left_open else 1
    by_source = coverage.of(*(other.wording for other in hits if other.source == source))
    sentence = coverage.of_best_sentence(hit.text, f"{hit.identity}\n{hit.section}")
    has_code = any(code.is_in(wording) for code in codes)
    return {
        "across_languages": not same_language,
        "coverage_beyond_title": beyond_title * same_language,
        "coverage_by_source": by_source * same_language,
        "coverage_by_base": coverage.in_base * same_language,
        "coverage_by_sentence": sentence**2,
        # The reranker rewards every word that question and passage share, so it underrates a question of few words.
        "coverage_of_few_words": sentence**2 / max(coverage.length, 1),
        "in_focus": hit.scores.get("focus", 0) > 0 and not identifiers(asked),
        "names_product": bool(products),
        "has_code": has_code,
        "lacks_code": any(not code.is_in(wording) for code in codes),
        "lacks_number": any(one not in wording for one in _NUMBER.findall(without(identifiers(asked), asked))),
        "words": math.log(1 + coverage.length),
    }


def _of_question(hit: Hit, query: Query) -> dict[str, float]:
    """Greetings, thanks and stories come in clauses of their own, and lower every other feature."""
    clauses = [clause for clause in _CLAUSE_END.split(hit.asked(query)) if clause.strip()]
    return {
        "clauses": math.log(min(len(clauses), 4) or 1),
        "no_subject": max(0.0, query.likeness.greeting - _SOME_LIKENESS, query.likeness.vague - _SOME_LIKENESS),
        "earlier_coverage": query.carry * hit.coverage(query.earlier[0]).of(hit.wording) if query.earlier else 0.0,
        "carry": query.carry,
    }


def _of_reranker(hit: Hit, others: Sequence[Hit], size: float) -> dict[str, float]:
    """A near miss scores by its subject alone, which its competitors share."""
    logit = hit.scores["rerank"]
    logits = [other.scores["rerank"] for other in others if "rerank" in other.scores]
    return {
        "logit": logit,
        "best_logit": max([logit, *logits]),
        "logit_by_size": logit * size,
        "logit_above_zero": max(logit, 0.0),
        "logit_of_others": fmean(logits) if logits else _IRRELEVANT_LOGIT,
    }
