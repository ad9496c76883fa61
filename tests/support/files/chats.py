"""Records in the shapes that chat tools write them."""

import json
import sqlite3
from contextlib import closing

CHAT = "0b6f3c1e-7a52-4d0c-9a41-5e2f8d6c7b10"
ROLES = ("user", "assistant")


def alternating(*texts):
    return [(ROLES[index % 2], text) for index, text in enumerate(texts)]


def chatgpt_message(role, *parts, content_type="text", time=None, **fields):
    content = {"content_type": content_type, "parts": list(parts)}
    return {"author": {"role": role}, "content": content, "create_time": time, "recipient": "all", **fields}


def chatgpt_chat(chat_id, messages, **fields):
    """A chat with one branch. Its nodes are n0, n1 and so on, under `root`."""
    names = ["root", *(f"n{index}" for index in range(len(messages)))]
    mapping = {"root": {"id": "root", "parent": None, "message": None}}
    for parent, name, message in zip(names, names[1:], messages, strict=False):
        mapping[name] = {"id": name, "parent": parent, "message": message}
    return {"id": chat_id, "title": None, "mapping": mapping, "current_node": names[-1], **fields}


def chatgpt_talk(chat_id, *texts):
    return chatgpt_chat(chat_id, [chatgpt_message(role, text) for role, text in alternating(*texts)])


def claude_code_line(role, content, **fields):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": CHAT, "cwd": "/home/ada/shop", "message": message, **fields}


def codex_line(kind, **payload):
    return {"timestamp": "2026-03-01T08:00:00Z", "type": kind, "payload": payload}


def codex_item(role, *texts):
    content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text} for text in texts]
    return codex_line("response_item", type="message", role=role, content=content)


def transcript_lines(*texts):
    tagged = [
        (role, f"<user_query>\n{text}\n</user_query>" if role == "user" else text) for role, text in alternating(*texts)
    ]
    return [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in tagged]


def bubbles(*texts):
    return [{"type": 1 + index % 2, "text": text} for index, text in enumerate(texts)]


def composer_rows(chat_id, bubble_list, **fields):
    """The rows of one chat in Cursor's current layout, the last bubble written first. None has no row."""
    headers = [
        {"bubbleId": f"b{index}", "type": (bubble or {}).get("type")} for index, bubble in enumerate(bubble_list)
    ]
    rows = {
        f"bubbleId:{chat_id}:b{index}": bubble for index, bubble in reversed(list(enumerate(bubble_list))) if bubble
    }
    return rows | {f"composerData:{chat_id}": {"composerId": chat_id, "fullConversationHeadersOnly": headers, **fields}}


def put_rows(connection, table, rows):
    connection.execute(f"CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
    values = ((key, json.dumps(value) if isinstance(value, dict) else value) for key, value in rows.items())
    connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)
    connection.commit()


def cursor_database(path, rows=None, items=None):
    """Write `rows` to cursorDiskKV, which old files lack, and `items` to ItemTable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = OFF")
        put_rows(connection, "ItemTable", items or {})
        if rows is not None:
            put_rows(connection, "cursorDiskKV", rows)
    return path
