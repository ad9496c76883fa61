"""The Markdown that SpecStory saves for Cursor, Claude Code, Codex and others."""

import re

from youju.sources import Conversation
from youju_ingest.readers.chats import markers
from youju_ingest.readers.chats.copies import derived_id
from youju_ingest.readers.chats.dialogue import Dialogue, at, joined, neighbour, parsed, string, without_tags
from youju_ingest.readers.chats.injected import is_command, typed, typed_in_cursor
from youju_ingest.readers.files import File

_SPEAKER = re.compile(r"^_\*\*((?:(?:User|Assistant|Agent)\b[^\n*]*)?)\*\*_[ \t]*$", re.MULTILINE)
_SESSION = re.compile(r"<!--[^>\n]*? Session (\S+)(?: \((.*?)\))?")
_HEADING = re.compile(r"^##? (?!SpecStory\s*$)(.+?)(?: \(([^()]*\d[^()]*)\))?[ \t]*$", re.MULTILINE)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+(?:Z|[+-][\d:]+)?")
_TOOL_ELEMENT = re.compile(r"^<tool-use (?:(?!\n<tool-use ).)*?</tool-use>$", re.DOTALL | re.MULTILINE)
_TOOL_DETAILS = re.compile(
    r"<details>\s*<summary>\s*(?:Tool use|Thought Process|Listed|Searched|Grep|Read (?:file|lints)|Edit file|[^<]*•)"
    r"(?:(?!<details>).)*?</details>",
    re.DOTALL,
)
_TOOL_LINE = re.compile(r"^(?:Read file: \S.*|Deleted? file: \S.*|_Tools used: .*_)$", re.MULTILINE)
# Such a step has no end mark, but its arguments and results are all marked up, and the reply's prose is not.
_TOOL_STEP = re.compile(
    r"^Tool use: \*\*.*(?:\n[ \t]*$|\n(`{3,}).*\n(?:(?!\1[ \t]*$).*\n)*+\1[ \t]*$"
    r"|\n(?!---$)(?:[`<|>*-]|(?:Result|Output|Error|Input|Pattern|Path)s?\b.{0,20}:|Lines added:|[ \t]).*)*",
    re.MULTILINE,
)
# Early files show an edit or a command as a step that is nothing but its code block and output.
_CODE_STEP = re.compile(
    r"```(?:diff|bash)\n(?:(?!\n```\n).)*\n```(?:\s*```\n.*```)?(?:\s*Lines added:[^\n]*)?", re.DOTALL
)
_RULE = re.compile(r"(?<=\n\n)---[ \t]*(?=\n\n|\s*\Z)|\n---\s*\Z")


def recognises(head: str) -> bool:
    """A marker inside a code block belongs to a document about the format."""
    first = _SPEAKER.search(head)
    top = head[: first.start()] if first else ""
    return bool(first and first[1] and "```" not in top and len(top) < 4000)


def read(file: File) -> Conversation:
    # Tool output goes first, since it can quote the markers of another chat.
    top, parts = markers.split(_SPEAKER, _TOOL_ELEMENT.sub("", file.text()))
    dialogue = Dialogue()
    speaker, after_command = "", False
    for marker, body in parts:
        # A slash command's expansion follows it under the very same marker.
        is_expansion = after_command and marker == speaker and marker != "User"
        speaker, after_command = marker or speaker, is_command(body)
        if "sidechain" in speaker or is_expansion:
            continue
        if marker.startswith("User"):
            dialogue.add("user", typed(typed_in_cursor(body.rstrip().removesuffix("\n---"))))
        else:
            dialogue.add("assistant", _reply(body, continues=not marker))
    dialogue.require_messages()
    session, heading, time = _SESSION.search(top), _HEADING.search(top), _TIME.search(top)
    title, date = heading.groups("") if heading else ("", "")
    # The title changes as the chat goes on, so it only counts where there is no date.
    chat_id = session[1] if session else derived_id(date or title, dialogue.messages[0].content)
    return dialogue.conversation(
        chat_id, "" if _TIME.fullmatch(title) or title == "Untitled" else title, _project(file), time and time[0]
    )


def _reply(body: str, *, continues: bool) -> str:
    text = _TOOL_LINE.sub("", _TOOL_STEP.sub("", _TOOL_DETAILS.sub("", without_tags(body, "tool-use", "think"))))
    steps = [step.strip() for step in _RULE.split(text)]
    return joined(step for index, step in enumerate(steps) if not ((index or continues) and _CODE_STEP.fullmatch(step)))


def _project(file: File) -> str | None:
    folders = file.name.parts[:-1]
    if ".specstory" not in folders:
        return None
    stated = file.folder and at(parsed(neighbour(file.folder.parent / ".project.json")), "project_name")
    above = folders[: folders.index(".specstory")]
    return string(stated) or (above[-1] if above else None)
