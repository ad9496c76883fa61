"""What a user typed, out of the text that a coding agent sends to its model in the user's name."""

import re

from youju_ingest.readers.chats.dialogue import joined, without_tags

_NOT_TYPED = (
    # Claude Code
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<user-prompt-submit-hook>",
    "<teammate-message",
    "[Request interrupted",
    "Stop hook feedback:",
    "This session is being continued",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    # Codex
    "<environment_context>",
    "# AGENTS.md",
    "<user_instructions>",
    "<INSTRUCTIONS>",
    "<permissions instructions>",
    "<turn_aborted>",
    "<skill>",
    "<recommended_plugins>",
    "<subagent_notification>",
    "<goal_context>",
    "<user_shell_command>",
    "<user_action>",
    "<image name=",
    "</image>",
)
_CONTEXT_TAGS = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "environment_context",
    "attached_files",
    "cursor_commands",
    "system_reminder",
    "user_info",
    "open_and_recently_viewed_files",
)
_CODEX_REQUEST = "## My request for Codex:"


def typed(text: str) -> str:
    text = without_tags(text, *_CONTEXT_TAGS).strip()
    if is_command(text):
        name, arguments = _inside(text, "command-name"), _inside(text, "command-args")
        return f"{name} {arguments}".strip() if arguments else ""
    if _CODEX_REQUEST in text:
        return text.partition(_CODEX_REQUEST)[2]
    return "" if text.startswith(_NOT_TYPED) else text


def typed_in_cursor(text: str) -> str:
    queries = re.findall(r"<user_query>(.*?)(?:</user_query>|\Z)", without_tags(text, *_CONTEXT_TAGS), re.DOTALL)
    return joined(queries) if queries else without_tags(text, "timestamp", *_CONTEXT_TAGS)


def is_command(text: str) -> bool:
    """Whether this is Claude Code's record of a slash command, of which only the arguments were typed."""
    return text.lstrip().startswith(("<command-name>", "<command-message>"))


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
