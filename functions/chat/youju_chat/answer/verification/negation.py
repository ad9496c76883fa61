"""Whether a text negates, going by the few words and characters that grammar has for it."""

import re

from youju.text.terms import normalise

_NEGATION = re.compile(
    r"\b(?:no|not|never|neither|nor|none|nothing|nobody|without|cannot|non|unable|(?:ca|do|does|did|is|are|wo)nt)\b|n['’]t\b"
    r"|[不没无未勿]|非(?!常)|禁止|严禁",
    re.IGNORECASE | re.ASCII,
)
# 能不能, 有没有 and "or not" ask; they do not deny.
_ALTERNATIVE = re.compile(r"(.)[不没]\1|\bor not\b|[不没](?=\W*$)", re.IGNORECASE)


def negations(text: str) -> int:
    return len(_NEGATION.findall(_ALTERNATIVE.sub(" ", normalise(text))))
