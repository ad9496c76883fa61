"""What is shown of a match in a conversation: its turn, or of a long one the part that matched and the outcome."""

from collections.abc import Sequence

from youju.db.catalog import ConversationMessage
from youju.sources import NodeKind
from youju.text.coverage import Coverage
from youju.usage import estimate_tokens
from youju_chat.types.hits import Hit

_SHOWN_CHARS = 6000
_SIGN_OFF_BYTES = 24
# An agent narrates its steps in short messages, so a longer one says something of its own.
_NARRATION_BYTES = 300
_SPEAKERS = {"user": "User", "assistant": "AI"}

Said = list[tuple[ConversationMessage, str]]


def shown(hit: Hit) -> tuple[NodeKind, Said]:
    """Each message with its text as shown. There are none for a chunk, or for a source that has just been deleted."""
    turn, strategy = hit.messages, hit.note("strategy")
    if not turn:
        return hit.kind, []
    if strategy != "message" and _length(turn) <= _SHOWN_CHARS:
        return "turn", _cut(turn, hit.text, _SHOWN_CHARS)
    matched = _matched(hit)
    if strategy == "message" or (strategy != "turn" and matched.role == "assistant"):
        return "message", _cut([matched], hit.text, _SHOWN_CHARS)
    # A prompt is of little use without its outcome, which an agent gives last.
    other = turn[-1] if matched.role == "user" else turn[0]
    return "turn", _cut([one for one in turn if one is matched or one is other], hit.text, _SHOWN_CHARS)


def transcript(hit: Hit, tokens: int) -> str:
    """The turn for an LLM. Of one that is too long: its prompt, what matched, and its conclusion."""
    turn = hit.messages
    if (size := sum(estimate_tokens(message.content) for message in turn)) > tokens:
        kept = (turn[0], _matched(hit), _conclusion(turn))
        said = _cut([one for one in turn if one in kept], hit.text, _length(turn) * tokens // size)
    else:
        said = [(message, message.content) for message in turn]
    return "\n\n".join(f"{_SPEAKERS[message.role]}: {text}" for message, text in said)


def quotable(hit: Hit, coverage: Coverage) -> str:
    """A turn's conclusion. Before it stands what matched, if that states something which the conclusion lacks."""
    if not hit.messages:
        return hit.text
    conclusion, matched = _conclusion(hit.messages), _matched(hit)
    if matched.role == "user":
        says_more = (
            not matched.content.rstrip().endswith(("?", "？")) and len(matched.content.encode()) < _NARRATION_BYTES * 2
        )
        says_more = says_more and coverage.of(conclusion.content) < coverage.of(matched.content) / 3
    else:
        says_more = len(matched.content.encode()) >= _NARRATION_BYTES
        says_more = says_more and coverage.of(conclusion.content) < coverage.of(matched.content)
    messages = [matched, conclusion] if says_more and matched is not conclusion else [conclusion]
    return "\n\n".join(text.strip() for _, text in _cut(messages, hit.text, 2 * _SHOWN_CHARS))


def _conclusion(turn: Sequence[ConversationMessage]) -> ConversationMessage:
    """The last reply that is more than a sign-off."""
    replies = [message for message in reversed(turn) if message.role == "assistant"] or [turn[-1]]
    return next((reply for reply in replies[:2] if len(reply.content.encode()) >= _SIGN_OFF_BYTES), replies[0])


def _matched(hit: Hit) -> ConversationMessage:
    own = [message for message in hit.messages if hit.kind == "message" and message.id in hit.metadata["message_ids"]]
    return max(reversed(own or hit.messages), key=lambda message: _locate(hit.text, message.content)[0])


def _locate(passage: str, content: str) -> tuple[int, int]:
    """How much of a passage is in a message, and about where. The passage may run on into the next message."""
    lines = [line for line in map(str.strip, passage.splitlines()) if line]
    found = [(len(line), at) for line in lines if (at := content.find(line)) >= 0]
    _, longest_at = max(found, default=(0, 0))
    whole_at = content.find(passage)
    return sum(length for length, _ in found), whole_at if whole_at >= 0 else longest_at


def _cut(messages: Sequence[ConversationMessage], passage: str, chars: int) -> Said:
    share = chars if _length(messages) <= chars else chars // len(messages)
    return [(message, _around(message.content, passage, share)) for message in messages]


def _around(content: str, passage: str, length: int) -> str:
    if len(content) <= length:
        return content
    before = max(0, min(length // 3, length - len(passage)))
    start = max(0, min(_locate(passage, content)[1] - before, len(content) - length))
    return ("…" if start else "") + content[start : start + length] + ("…" if start + length < len(content) else "")


def _length(messages: Sequence[ConversationMessage]) -> int:
    return sum(len(message.content) for message in messages)
