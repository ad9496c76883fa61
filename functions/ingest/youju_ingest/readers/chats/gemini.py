"""Gemini's activity in Google Takeout: a list of prompts with their replies, which rarely names their chats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from youju.sources import Conversation, Unread
from youju_ingest.readers.chats.dialogue import Dialogue, at, items, joined, seconds, string
from youju_ingest.readers.documents import html
from youju_ingest.readers.files import File, Item, digest

_Entry = dict[str, Any]

_PAUSE_SECONDS = 30 * 60
_ENGLISH_LABEL = "Prompted"
_LABELS = (re.compile(r"[^:：\n]{1,30}[:：]"), re.compile(r"\S{1,30}(?=\s)"))
_CHAT_ADDRESS = re.compile(r"https?://gemini\.google\.com/[^?#]+/(\w[\w-]*)")


def is_record(record: _Entry) -> bool:
    """The product's name is part of the header in every language."""
    return record.keys() >= {"title", "time"} and ("safeHtmlItem" in record or "Gemini" in string(record.get("header")))


def read(records: Iterable[Any], file: File) -> Iterator[Item]:
    whole = Dialogue()
    entries = sorted(filter(is_record, whole.objects(records)), key=_time, reverse=True)[::-1]
    label = _label([string(entry["title"]) for entry in entries if entry.get("safeHtmlItem")])
    # The rest is other activity, such as feedback.
    said = [one for one in entries if one.get("safeHtmlItem") or (label and string(one["title"]).startswith(label))]
    yield from (_conversation(chat_id, chat, label) for chat_id, chat in _chats(said).items())
    if whole.unreadable:
        reason = f"{whole.unreadable:,} of the file's records could not be read. Export it again."
        yield Unread(file.id, "failed", reason, "conversation", code="damaged")
    elif not said:
        yield Unread(file.id, "skipped", "The activity holds no prompt or reply.", "conversation", code="empty")


def _time(entry: _Entry) -> float:
    return seconds(entry["time"])


def _label(titles: list[str]) -> str:
    """What stands before each prompt, in the account's language: the opening that most titles share."""
    if not titles or any(title.startswith(_ENGLISH_LABEL) for title in titles):
        return _ENGLISH_LABEL
    for pattern in _LABELS:
        openings = Counter(found[0] for title in set(titles) if (found := pattern.match(title)))
        for opening, count in openings.most_common(1):
            if count > max(1, len(set(titles)) / 2):
                return opening
    return ""


def _chats(entries: list[_Entry]) -> dict[str, list[_Entry]]:
    """By the chat's address where an entry gives it, and else by pauses."""
    chats: dict[str, list[_Entry]] = defaultdict(list)
    unnamed = ""
    for entry in entries:
        addresses = [entry.get("titleUrl"), *(at(detail, "url") for detail in items(entry.get("details")))]
        if named := next(filter(None, (_CHAT_ADDRESS.match(string(address)) for address in addresses)), None):
            chats[named[1]].append(entry)
            continue
        if not unnamed or _time(entry) - _time(chats[unnamed][-1]) > _PAUSE_SECONDS:
            unnamed = digest(str(entry["time"]), string(entry["title"]))
        chats[unnamed].append(entry)
    return chats


def _conversation(chat_id: str, entries: list[_Entry], label: str) -> Conversation:
    dialogue = Dialogue()
    for entry in entries:
        dialogue.add("user", string(entry["title"]).removeprefix(label), time=entry["time"])
        reply = joined(html.to_markdown(string(at(part, "html"))) for part in items(entry.get("safeHtmlItem")))
        dialogue.add("assistant", reply, time=entry["time"])
    return dialogue.conversation(f"gemini-{chat_id}")
