"""`--include` and `--exclude`."""

import re
from collections.abc import Sequence

from pathspec import GitIgnoreSpec

from youju.errors import InvalidRequestError


class Globs:
    """Patterns are written as in .gitignore, so `*.md` matches at any depth and `drafts` takes a whole folder."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._include = _compiled(include) if include else None
        self._exclude = _compiled(exclude)

    def admit(self, path: str) -> bool:
        return not self.exclude(path) and (self._include is None or self._include.match_file(path))

    def exclude(self, path: str) -> bool:
        return self._exclude.match_file(path)


def _compiled(patterns: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", pattern) for pattern in patterns)
    except (ValueError, re.error) as error:
        raise InvalidRequestError(f"{error}. Write patterns as in .gitignore, such as *.md or drafts/.") from None
