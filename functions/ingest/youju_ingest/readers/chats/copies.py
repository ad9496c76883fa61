"""One copy of each chat, however many files hold it.

Which copy is the best is known only after the last file, so chats wait in a temporary file. Handing out each
copy as it came would overwrite the same source back and forth, and embed it again on every run.
"""

import pickle
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from youju.sources import Conversation, Message
from youju_ingest.readers.files import digest, source_id

_DERIVED = "saved-chat-"
_TITLE_CHARS = 60
_COMPARED_REPLY_CHARS = 60


def derived_id(*marks: str) -> str:
    """The id of a saved chat that states none, from what stays the same as it grows or its file is renamed."""
    return _DERIVED + digest(*("".join(mark.split()) for mark in marks))


@dataclass(frozen=True, slots=True)
class _Copy:
    offset: int
    size: int
    outline: tuple[str, ...]
    fullness: tuple[int, bool, int]
    details: Conversation
    changed: float


class FullestCopies:
    def __enter__(self) -> Self:
        self._spool = tempfile.SpooledTemporaryFile(max_size=2**24)
        self._copies: dict[str, _Copy] = {}
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._copies)

    def add(self, conversation: Conversation) -> None:
        outline = _outline(conversation.messages)
        while parting := self._parting(conversation.id, outline):
            conversation = replace(conversation, id=source_id(f"{conversation.id}~{parting}"))
        prompts = sum(message.role == "user" for message in conversation.messages)
        fullness = (prompts, any(message.created_at for message in conversation.messages), len(conversation.messages))
        known = self._copies.get(conversation.id)
        first = known.details if known else conversation
        # Where both tell when they were changed, the later wins even if it is shorter, as after an edited prompt.
        lead = first.modified_at and conversation.modified_at and conversation.modified_at - first.modified_at
        is_later = bool(lead and lead > timedelta(0))
        details = _details(conversation, first) if is_later else _details(first, conversation)
        if known and not (is_later if lead else fullness > known.fullness):
            self._copies[conversation.id] = replace(known, details=details)
            return
        offset = self._spool.tell()
        size = self._spool.write(pickle.dumps(conversation))
        self._copies[conversation.id] = _Copy(offset, size, outline, fullness, details, _changed(conversation))

    def fullest(self, *, newest_first: bool) -> Iterator[tuple[Conversation, float]]:
        """Yield each chat, with the share of all their text that is out once it is."""
        by_opening: dict[str, list[_Copy]] = defaultdict(list)
        for copy in self._copies.values():
            by_opening[copy.outline[0]].append(copy)
        kept = [copy for copy in self._copies.values() if not _is_within(copy, by_opening[copy.outline[0]])]
        if newest_first:
            kept.sort(key=lambda copy: copy.changed, reverse=True)
        total, out = sum(copy.size for copy in kept), 0
        for copy in kept:
            self._spool.seek(copy.offset)
            full: Conversation = pickle.loads(self._spool.read(copy.size))
            out += copy.size
            title = copy.details.title or _first_words(full.messages)
            yield (
                replace(copy.details, title=title, messages=full.messages, unreadable_records=full.unreadable_records),
                out / total,
            )

    def _parting(self, chat_id: str, outline: tuple[str, ...]) -> str | None:
        """Where a chat parts from another one that has the same id, if it is indeed another one.

        Copies under a tool's own id may differ, as after an edit, so long as they have anything in common.
        """
        known = self._copies[chat_id].outline if chat_id in self._copies else ()
        if not chat_id.startswith(_DERIVED) and not set(known).isdisjoint(outline):
            return None
        return next((own for own, other in zip(outline, known, strict=False) if own != other), None)


def _changed(conversation: Conversation) -> float:
    times = [conversation.created_at, conversation.modified_at, *(each.created_at for each in conversation.messages)]
    return max((time.timestamp() for time in times if time), default=0.0)


def _details(first: Conversation, later: Conversation) -> Conversation:
    """Each file knows different things about a chat: a transcript has no title, for one."""
    return replace(
        first,
        messages=(),
        title=first.title or later.title,
        project=first.project or later.project,
        created_at=first.created_at or later.created_at,
        modified_at=first.modified_at or later.modified_at,
    )


def _outline(messages: Sequence[Message]) -> tuple[str, ...]:
    """The prompts and how each reply begins, which is all that different formats of one chat agree on."""
    marks = []
    for previous, message in zip([None, *messages], messages, strict=False):
        if message.role == "user":
            marks.append(digest("".join(message.content.split())))
        elif previous is None or previous.role == "user":
            opening = message.content.partition("\n")[0]
            marks.append(digest("".join(opening.split())[:_COMPARED_REPLY_CHARS]))
    return tuple(marks)


def _is_within(copy: _Copy, others: Sequence[_Copy]) -> bool:
    """Whether a chat without an id of its own is all there in a longer one, or in one that has an id."""
    if not copy.details.id.startswith(_DERIVED):
        return False
    return any(
        other.outline[: len(copy.outline)] == copy.outline
        and (len(other.outline) > len(copy.outline) or not other.details.id.startswith(_DERIVED))
        for other in others
    )


def _first_words(messages: Sequence[Message]) -> str:
    first = next((message for message in messages if message.role == "user"), messages[0])
    line = " ".join(first.content.partition("\n")[0][: 10 * _TITLE_CHARS].split())
    if len(line) <= _TITLE_CHARS:
        return line
    # The cut never leaves part of a word, which redaction could not know for part of a key.
    return re.sub("[!-~]*.$", "", line[: _TITLE_CHARS + 1]).rstrip() + "…"
