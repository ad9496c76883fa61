"""The questions within a message that holds more: several of them, or a personal story first."""

import re

_OPENS_A_QUESTION = r"(?:how|what|when|where|which|who|why|can|could|should|will|do|does|is|are)\b"
_BREAK = re.compile(
    rf"(?<=[.!?]) |(?<=[。!?])(?=[^\W\da-z])|(?<=[\u4e00-\u9fff]),|(?:, and|, so| and)(?= {_OPENS_A_QUESTION} )"
)
_ASKS = re.compile(rf"^{_OPENS_A_QUESTION}.* .* |[吗呢哪谁]|什么|怎么|如何|多[少久]", re.IGNORECASE)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b|我")
_MOST_QUESTIONS = 4


def questions(message: str) -> list[str]:
    """None for one question with its conditions, such as "在 2019 年，谁是主席？": its answer must fit all of it."""
    clauses = [clause for piece in _BREAK.split(message) if (clause := piece.strip())]
    asking = [clause for clause in clauses if _ASKS.search(clause)]
    has_a_story = any(_PERSONAL.search(clause) for clause in clauses[:-1] if clause not in asking)
    if has_a_story and not asking and message.endswith("?"):
        return clauses[-1:]
    return asking[-_MOST_QUESTIONS:] if has_a_story or len(asking) > 1 else []
