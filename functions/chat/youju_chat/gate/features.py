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
_MANY_WORDS = 8
_IRRELEVANT_LOGIT = -8.0
_LARGE_BASE = 2000
_SOME_CLOSENESS = 0.5


def features(hit: Hit, hits: Sequence[Hit], query: Query) -> dict[str, float]:
    """`hits` are all that compete, this one among them."""
    others = [other for other in hits if other is not hit and not other.off_target]
    found = _of_words(hit, hits, query)
    near, *runners_up = (closeness(one.scores.get("vector", 0.0), query.unrelated_cosine) for one in (hit, *others))
    runners_up = sorted(runners_up, reverse=True)[:_RUNNERS_UP]
    clauses = [clause for clause in _CLAUSE_END.split(hit.asked(query)) if clause.strip()]
    found |= {
        "closeness_across_languages": near * found["across_languages"],
        "closeness_of_others": fmean(runners_up or [0.0]),
        "best_closeness": max([near, *runners_up]),
        "base_size": math.log(1 + min(hit.note("among", 0), _LARGE_BASE)),
        # Greetings, thanks and stories come in clauses of their own, and lower every other feature.
        "clauses": math.log(min(len(clauses), 4) or 1),
        "no_subject": max(query.small_talk.greeting, query.small_talk.vague, _SOME_CLOSENESS) - _SOME_CLOSENESS,
        # A question to a conversation has words of looking back, which no turn covers.
        "is_turn": hit.kind != "chunk",
        "history_weight": query.history_weight,
        "closeness": near,
    }
    return found | (_of_reranker(hit, others) if hit.note("calibrated") else {})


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
    return {
        "across_languages": not same_language,
        "coverage_beyond_title": beyond_title * same_language,
        "coverage_by_source": by_source * same_language,
        "coverage_by_sentence": sentence**2,
        "in_focus": hit.scores.get("focus", 0) > 0 and not identifiers(asked),
        "has_code": any(code.is_in(wording) for code in codes),
        "lacks_code": any(not code.is_in(wording) for code in codes),
        "words": math.log(1 + min(coverage.length, _MANY_WORDS)),
    }


def _of_reranker(hit: Hit, others: Sequence[Hit]) -> dict[str, float]:
    """A near miss scores by its subject alone, which its competitors share."""
    logit = hit.scores["rerank"]
    logits = [other.scores["rerank"] for other in others if "rerank" in other.scores]
    return {
        "logit": logit,
        "best_logit": max([logit, *logits]),
        "logit_above_zero": max(logit, 0.0),
        "logit_of_others": fmean(logits) if logits else _IRRELEVANT_LOGIT,
    }
