"""What the loopback model server says, in each vendor's format."""

import json
import re
import struct
import uuid
import zlib

import numpy as np

_CJK = "\u2e80-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+")
TOKEN = re.compile(rf"[{_CJK}]|[^\W{_CJK}]{{1,12}}|\S")


def words(text):
    return _WORD.findall(text.lower())


def hashed_vector(text, dimension):
    slots = [zlib.crc32(word.encode()) % dimension for word in words(text) or [text]]
    vector = np.sqrt(np.bincount(slots, minlength=dimension), dtype=np.float32)
    return vector / np.linalg.norm(vector)


def overlap(query, passage):
    """A stand-in reranker's probability: the share of the query's words that the passage has."""
    wanted = set(words(query))
    return 0.001 + 0.998 * len(wanted & set(words(passage))) / max(len(wanted), 1)


def _numbered(calls):
    return [
        (f"call_{uuid.uuid4().hex[:8]}", name, given if isinstance(given, str) else json.dumps(given))
        for name, given in calls
    ]


class OpenAIChat:
    stream_type = "text/event-stream"

    def __init__(self, finish=None, calls=()):
        self.finish = finish or ("tool_calls" if calls else "stop")
        self.calls = _numbered(calls)

    def whole(self, text, reasoning, usage):
        message = {"role": "assistant", "content": text, "reasoning_content": reasoning}
        message["tool_calls"] = [
            {"id": i, "function": {"name": name, "arguments": text}} for i, name, text in self.calls
        ]
        choice = {"index": 0, "message": message, "finish_reason": self.finish}
        return {"object": "chat.completion", "choices": [choice], "usage": self._usage(usage)}

    def start(self, reasoning):
        return self._chunk({"role": "assistant", "content": None, "reasoning_content": reasoning})

    def delta(self, text):
        return self._chunk({"content": text})

    def end(self, usage):
        counts = self._event({"choices": [], "usage": self._usage(usage)}) if usage else b""
        calls = b"".join(
            self._chunk({"tool_calls": [{"index": index, **piece}]})
            for index, (call_id, name, text) in enumerate(self.calls)
            for piece in (
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}},
                *({"function": {"arguments": half}} for half in (text[:5], text[5:])),
            )
        )
        return calls + self._chunk({}, self.finish) + counts + b"data: [DONE]\n\n"

    def error(self, message):
        return self._event({"error": {"message": message, "type": "server_error"}})

    def _chunk(self, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._event({"object": "chat.completion.chunk", "choices": [choice], "usage": None})

    def _event(self, body):
        return f"data: {json.dumps(body, ensure_ascii=False)}\n\n".encode()

    def _usage(self, usage):
        return usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}


class BedrockChat:
    stream_type = "application/vnd.amazon.eventstream"

    def __init__(self, finish=None, calls=()):
        self.finish = finish or ("tool_use" if calls else "end_turn")
        self.calls = _numbered(calls)

    def whole(self, text, reasoning, usage):
        thought = (
            [{"reasoningContent": {"reasoningText": {"text": reasoning, "signature": "signed"}}}] if reasoning else []
        )
        calls = [{"toolUse": {"toolUseId": i, "name": name, "input": json.loads(text)}} for i, name, text in self.calls]
        message = {"role": "assistant", "content": [*thought, {"text": text}, *calls]}
        return {"output": {"message": message}, "stopReason": self.finish, **self._usage(usage)}

    def start(self, reasoning):
        pieces = ({"text": reasoning}, {"signature": "signed"}) if reasoning else ()
        thought = b"".join(self._block({"reasoningContent": piece}, 0) for piece in pieces)
        return self._frame("event", "messageStart", {"role": "assistant"}) + thought

    def delta(self, text):
        return self._block({"text": text}, 1)

    def end(self, usage):
        stop = self._frame("event", "messageStop", {"stopReason": self.finish})
        calls = b""
        for index, (call_id, name, text) in enumerate(self.calls, 2):
            start = {"contentBlockIndex": index, "start": {"toolUse": {"toolUseId": call_id, "name": name}}}
            calls += self._frame("event", "contentBlockStart", start)
            calls += b"".join(self._block({"toolUse": {"input": half}}, index) for half in (text[:5], text[5:]))
        return calls + stop + self._frame("event", "metadata", self._usage(usage))

    def error(self, message):
        return self._frame("exception", "modelStreamErrorException", {"message": message})

    def _block(self, delta, index):
        return self._frame("event", "contentBlockDelta", {"contentBlockIndex": index, "delta": delta})

    def _usage(self, usage):
        return (
            {"usage": {"inputTokens": usage[0], "outputTokens": usage[1], "totalTokens": sum(usage)}} if usage else {}
        )

    def _frame(self, kind, name, body):
        fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
        headers = b"".join(
            bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for key, value in fields.items()
        )
        payload = json.dumps(body).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
        return frame + struct.pack(">I", zlib.crc32(frame))
