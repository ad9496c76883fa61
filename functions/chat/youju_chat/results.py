"""Showing a finding: a chunk as it is, a match in a conversation inside its whole turn."""

from collections.abc import Sequence

from youju.db.catalog import StoredMessage
from youju.sources import NodeKind, Role
from youju_chat.findings import Finding
from youju_chat.inquiry import Candidate, Hit

_SHOWN_CHARS = 6000
_PREVIEW_CHARS = 80


def as_candidate(finding: Finding) -> Candidate:
    metadata = finding.match.metadata
    return Candidate(
        knowledge=metadata["knowledge"],
        source_id=metadata["source_id"],
        kind=metadata["kind"],
        turn_index=metadata.get("turn_index"),
        preview=" ".join(finding.match.text.split())[:_PREVIEW_CHARS],
        scores={stage: round(score, 4) for stage, score in {**finding.stages, "final": finding.score}.items()},
    )


def as_hit(finding: Finding) -> Hit:
    match, metadata = finding.match, finding.match.metadata
    kind, shown = _choose(finding)
    share = _SHOWN_CHARS if _length(shown) <= _SHOWN_CHARS else _SHOWN_CHARS // len(shown)
    said = [(message.role, _excerpt(message.content, match.text, share)) for message in shown]
    return Hit(
        kind=kind,
        knowledge=metadata["knowledge"],
        source_id=metadata["source_id"],
        title=metadata.get("title", ""),
        text="\n\n".join(content for _, content in said) or match.text,
        score=finding.score,
        url=metadata.get("url"),
        page=metadata.get("page"),
        project=metadata.get("project"),
        user_message=_side(said, "user") if kind == "turn" else None,
        ai_message=_side(said, "assistant") if kind == "turn" else None,
        role=shown[0].role if shown and kind == "message" else None,
        turn_index=metadata.get("turn_index"),
        message_ids=tuple(message.id for message in shown),
        section=metadata.get("section", "") if kind == "chunk" else "",
        passage=match.text,
        created_at=metadata.get("created_at"),
    )


def _choose(finding: Finding) -> tuple[NodeKind, Sequence[StoredMessage]]:
    """What to show of a turn. There are no messages for a chunk, or for a source that has just been deleted."""
    turn, strategy = finding.turn, finding.strategy
    if not turn:
        return finding.match.metadata["kind"], ()
    if strategy != "message" and _length(turn) <= _SHOWN_CHARS:
        return "turn", turn
    matched = _matched_message(finding, turn)
    if strategy == "message" or (strategy != "turn" and matched.role == "assistant"):
        return "message", [matched]
    # A prompt is of little use without its outcome, which an agent gives last.
    other = turn[-1] if matched.role == "user" else turn[0]
    return "turn", [message for message in turn if message is matched or message is other]


def _matched_message(finding: Finding, turn: Sequence[StoredMessage]) -> StoredMessage:
    metadata = finding.match.metadata
    own = [message for message in turn if metadata["kind"] == "message" and message.id in metadata["message_ids"]]
    return max(reversed(own or turn), key=lambda message: _locate(finding.match.text, message.content)[0])


def _locate(passage: str, content: str) -> tuple[int, int]:
    """How much of a passage is in a message, and about where. The passage may run on into the next message."""
    lines = [line for line in map(str.strip, passage.splitlines()) if line]
    found = [(len(line), at) for line in lines if (at := content.find(line)) >= 0]
    _, longest_at = max(found, default=(0, 0))
    whole_at = content.find(passage)
    return sum(length for length, _ in found), whole_at if whole_at >= 0 else longest_at


def _excerpt(content: str, passage: str, length: int) -> str:
    if len(content) <= length:
        return content
    start = max(0, min(_locate(passage, content)[1] - length // 3, len(content) - length))
    return ("…" if start else "") + content[start : start + length] + ("…" if start + length < len(content) else "")


def _length(messages: Sequence[StoredMessage]) -> int:
    return sum(len(message.content) for message in messages)


def _side(said: Sequence[tuple[Role, str]], role: Role) -> str | None:
    return "\n\n".join(content for speaker, content in said if speaker == role) or None
