"""Token counts."""

import math
import re
from dataclasses import dataclass

_WIDE = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens spent on LLM calls. `estimated` marks a sum with a part that no provider reported."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.estimated or other.estimated,
        )


def estimate_tokens(text: str) -> int:
    """Count without the model's tokenizer: one token for a CJK character, one for four of any other."""
    narrow = len(text if text.isascii() else _WIDE.sub("", text))
    return len(text) - narrow + math.ceil(narrow / 4)
