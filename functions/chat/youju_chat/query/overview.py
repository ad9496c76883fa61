"""Whether a question asks what went on, and names no subject besides a time or a project."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from youju.providers.base import Embedder
from youju.text.coverage import Coverage
from youju_chat.query.subject import subjectless
from youju_chat.types.query import Query

_MOST_WORDS = 5


@dataclass(frozen=True, slots=True)
class Overview:
    """`closeness`, up to 1, is how near the rest of the question is to those that have no subject."""

    project: str | None
    closeness: float


def as_overview(query: Query, project: str | None, projects: Sequence[str], embedder: Embedder) -> Overview | None:
    """None for a question that names neither a time nor a project, or says too much else."""
    rest = query.period.rest if query.period else query.query_str
    for name in sorted(projects, key=len, reverse=True):
        pattern = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
        if project in (None, name) and (found := re.search(pattern, rest, re.IGNORECASE | re.ASCII)):
            project, rest = name, f"{rest[: found.start()].rstrip()} {rest[found.end() :].lstrip()}"
            break
    words = Coverage(rest).length
    if not (query.period or project) or words > _MOST_WORDS:
        return None
    return Overview(project, subjectless(embedder, [rest.strip()])[0] if words else 1.0)
