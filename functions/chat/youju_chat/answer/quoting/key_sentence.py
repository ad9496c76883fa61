"""Puts a sentence in bold where it is clearly ahead of the others."""

import re
from itertools import pairwise

from youju.text.coverage import Coverage
from youju.text.joining import LIST_ITEM
from youju.text.outline import blocks
from youju.text.sentences import sentence_ends

# Of what the title leaves open, the sentence must have this share, and the next best at most this share of that.
_TELLING_COVERAGE, _RUNNER_UP = 0.5, 0.6
_QUESTION_END = re.compile(r"[?？][\W_]*\Z")
_QUOTE_MARKS = re.compile(r"(?:\s*>)*\s*")


def emphasised(text: str, about: str, coverage: Coverage) -> str:
    """`about` is the title, whose words tell no sentence from another. A text of one sentence needs no emphasis."""
    spans = _sentences(text)
    if not spans or text.strip() == text[slice(*spans[0])]:
        return text
    given = coverage.parts(about)
    said = [text[start:end] for start, end in spans]
    scores = [sum(share for unit, share in coverage.parts(one).items() if unit not in given) for one in said]
    best = scores.index(max(scores))
    runner_up = max(scores[:best] + scores[best + 1 :], default=0.0)
    if scores[best] < _TELLING_COVERAGE * (1 - sum(given.values())) + 1e-9 or runner_up > _RUNNER_UP * scores[best]:
        return text
    # In a list of questions and answers it is the question that matches.
    start, end = spans[next((at for at in range(best, len(said)) if not _QUESTION_END.search(said[at])), best)]
    if text[start:end].count("**") % 2 or text[start:end].count("`") % 2:
        return text
    plain = re.sub(r"(`[^`]*`)|\*\*", lambda found: found[1] or "", text[start:end])
    return f"{text[:start]}**{plain}**{text[end:]}"


def _sentences(text: str) -> list[tuple[int, int]]:
    """Those of the prose, without their list and quotation marks."""
    spans, at = [], 0
    for block in blocks(text):
        for start, end in pairwise([0, *sentence_ends(block.text)]) if block.kind == "prose" else ():
            sentence = block.text[start:end].rstrip()
            marks = LIST_ITEM.match(sentence) or _QUOTE_MARKS.match(sentence)
            words = sentence[marks.end() if marks else 0 :].lstrip()
            if any(map(str.isalpha, words)):
                spans.append((at + start + len(sentence) - len(words), at + start + len(sentence)))
        at += len(block.text)
    return spans
