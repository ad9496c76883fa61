"""Where coding tools keep their chat histories."""

from typing import Literal

from youju_ingest.readers import Reading, read_paths

Tool = Literal["cursor", "claude-code", "codex"]


def read_history(tool: str) -> Reading:
    return read_paths([])
