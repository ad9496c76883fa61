"""The Markdown that Cursor's "Export chat" writes. Its only date is that of the export."""

import re

from youju.sources import Conversation
from youju.text.outline import fences
from youju_ingest.readers.chats import markers
from youju_ingest.readers.chats.copies import derived_id
from youju_ingest.readers.chats.dialogue import Dialogue, without_tags
from youju_ingest.readers.chats.local_times import local_time
from youju_ingest.readers.files import File

_HEADER = re.compile(r"(?:^# (.*)\s*)?^[_*]Exported on (.*) from Cursor \(.*\)[_*][ \t]*$", re.MULTILINE)
_SPEAKER = re.compile(r"^---[ \t]*\n\s*\*\*(User|Cursor)\*\*[ \t]*$", re.MULTILINE)


def recognises(head: str) -> bool:
    header = _HEADER.search(head[:4000])
    if not header or fences(head[: header.start()]):
        return False
    return bool(_SPEAKER.search(head)) or not head[header.end() :].strip("-\r\n ")


def read(file: File) -> Conversation:
    top, parts = markers.split(_SPEAKER, file.text())
    dialogue = Dialogue()
    for speaker, body in parts:
        body = body.rstrip().removesuffix("\n---")
        if speaker == "User":
            dialogue.add("user", body)
        else:
            dialogue.add("assistant", without_tags(body, "think"))
    dialogue.require_messages()
    header = _HEADER.search(top)
    title, date = header.groups("") if header else ("", "")
    chat_id = derived_id(title, *(message.content for message in dialogue.messages[:2]))
    return dialogue.conversation(chat_id, title, time=local_time(date), changed=local_time(date))
