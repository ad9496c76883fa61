"""An OpenAI-compatible server on loopback whose replies are written by whoever reads its folder.

Each request becomes `N.request`, and waits for `N.reply`: the reply's text, or a line `CALL NAME {ARGUMENTS}` for each
tool call. What an earlier request held already, such as the rounds before, is named and not repeated.
"""

import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE_SECONDS = 1800

_CALL = re.compile(r"^CALL (\w+) (.*)$", re.MULTILINE)


class Relay(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._folder, self._numbers, self._lock, self._seen = folder, itertools.count(1), threading.Lock(), {}
        folder.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def message_for(self, request):
        with self._lock:
            number = f"{next(self._numbers):03}"
            (draft := self._folder / "draft").write_text(self._text(number, request), encoding="utf-8")
            draft.rename(self._folder / f"{number}.request")
        reply, ends = self._folder / f"{number}.reply", time.monotonic() + PATIENCE_SECONDS
        while not (reply.exists() and reply.stat().st_size) and time.monotonic() < ends:
            time.sleep(0.2)
        time.sleep(0.2)
        text = reply.read_text(encoding="utf-8").strip()
        calls = [
            {"index": at, "id": f"call_{number}_{at}", "function": {"name": name, "arguments": arguments}}
            for at, (name, arguments) in enumerate(_CALL.findall(text))
        ]
        return {"role": "assistant", "content": _CALL.sub("", text).strip(), "tool_calls": calls}

    def _text(self, number, request):
        messages = request["messages"]
        keys = [json.dumps(messages[: count + 1]) for count in range(len(messages))]
        known = max((count + 1 for count, key in enumerate(keys[:-1]) if key in self._seen), default=0)
        parts = [f"(The first {known} messages are as in request {self._seen[keys[known - 1]]}.)"] if known else []
        for key, message in zip(keys[known:], messages[known:], strict=True):
            self._seen.setdefault(key, number)
            calls = "".join(f"\nCALL {' '.join(call['function'].values())}" for call in message.get("tool_calls", ()))
            parts.append(f"=== {message['role']} ===\n{message.get('content') or ''}{calls}")
        tools = json.dumps([tool["function"] for tool in request.get("tools", ())], ensure_ascii=False)
        if not request.get("tools") or request.get("tool_choice") == "none":
            tools = "None may be called."
        elif (first := self._seen.setdefault(tools, number)) != number:
            tools = f"As in request {first}."
        return "\n\n".join([*parts, f"=== tools ===\n{tools}\n"])


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        if not self.path.endswith("/chat/completions"):
            return self.send_error(404)
        message = self.server.message_for(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        chunk = {"choices": [{"index": 0, "delta": message, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        return self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())
