"""A scriptable model server on loopback that speaks OpenAI's, `/rerank`'s and Bedrock's protocols.

    with ModelServer() as server:                       # in tests: the fixture `model_server`
        Settings(**server.settings)                     # the LLM alone; `server.env` is the same as variables
        Settings(**server.settings_for("llm", "embedding", "rerank"))     # also `env_for(...)`
        server.env_for("llm", "embedding", bedrock=True)                  # includes the AWS endpoint variables
        Settings(**server.settings | {"verify": "llm"})                   # with the judge, whose call is otherwise off

        server.chat.script("Two years [1].", ["Two ", "years [", "1]."])  # the next replies: a text, a chunk list
        server.chat.script(Reply(status=429, headers={"Retry-After": "0"}), Reply(body=b"<html>"), Reply(hang=True))
        server.chat.script(Reply(["a", "b"], gate=threading.Event()))     # sends "a", then waits for the gate
        server.chat.script(Reply(calls=[("search", {"query": "lamp"}), ("get_source", "{broken")]), "It is [2].")
        server.pages["/v1/models"] = {"data": [...]}    # what a GET of that path answers; other paths are 404
        server.chat.always(Reply(status=500))           # once the script is used up; or a function of the Request
        server.embeddings.script(Reply(), Reply(status=500))              # one normal reply, then a failure
        server.embeddings.max_batch = 10                # larger batches get 400

        server.chat.requests[-1].body, .headers, .texts # what arrived; `texts` are the messages or the inputs
        server.chat.requests[-1].tools, .results        # the names of the tools it may call; the tools' results
        server.prompt_tokens, server.completion_tokens  # sums of the usage that it reported
        server.hung_up.wait(5)                          # a client left before its reply was complete

Unscripted, chat answers `DEFAULT_ANSWER`, embeddings are hashed words, and reranking scores shared words.
"""

import json
import select
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.models import wire

API_KEY = "sk-loopback-0123456789abcdef"
DEFAULT_ANSWER = ("The sources ", "answer this ", "[1].")
_MODELS = {"llm": "test-model", "embedding": "test-embedder", "rerank": "test-reranker"}
_BEDROCK_MODELS = {
    "llm": "amazon.nova-pro-v1:0",
    "embedding": "cohere.embed-multilingual-v3",
    "rerank": "cohere.rerank-v3-5:0",
}


@dataclass(frozen=True)
class Reply:
    text: str | list[str] | tuple[str, ...] = DEFAULT_ANSWER
    calls: list | tuple = ()  # tool calls as (name, arguments); with them, the default text is left out
    reasoning: str | None = None  # sent in the vendor's reasoning field
    usage: tuple[int, int] | bool = True  # (prompt, completion); True counts words; False reports none
    finish: str | None = None  # the vendor's reason for stopping, such as "length"; None is a natural end
    delay: float = 0  # seconds before the first byte
    gap: float = 0  # seconds between chunks
    gate: threading.Event | None = None  # awaited after the first chunk, or before a buffered reply
    hang: bool = False  # never answers
    then: str = "end"  # after a stream's chunks: "end", "error" (an event), "drop" (the connection), "hang"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | dict | list | None = None  # sent as it is, instead of a proper reply
    trickle: float = 0  # seconds between the bytes of a buffered reply
    buffered: bool = False  # answers a request for a stream with plain JSON


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]  # names in lower case
    body: dict

    @property
    def tools(self):
        if "toolConfig" in self.body:
            return [tool["toolSpec"]["name"] for tool in self.body["toolConfig"]["tools"]]
        return [tool["function"]["name"] for tool in self.body.get("tools", ()) if "tool_choice" not in self.body]

    @property
    def results(self):
        messages = self.body["messages"]
        blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
        from_bedrock = [_text([block]) for block in blocks if "toolResult" in block]
        return from_bedrock or [message["content"] for message in messages if message["role"] == "tool"]

    @property
    def texts(self):
        body = self.body
        if "messages" in body:
            contents = [body.get("system", []), *(message["content"] for message in body["messages"])]
            return [_text(content) for content in contents if content]
        if "sources" in body:
            return [source["inlineDocumentSource"]["textDocument"]["text"] for source in body["sources"]]
        if isinstance(body.get("input"), dict):
            return body["input"]["documents"]
        texts = next(body[key] for key in ("input", "texts", "inputText", "documents") if key in body)
        return [texts] if isinstance(texts, str) else texts


def _text(content):
    if isinstance(content, str):
        return content
    return "".join(block.get("text") or _text(block.get("toolResult", {}).get("content", "")) for block in content)


class Endpoint:
    def __init__(self):
        self.requests = []
        self.max_batch = None
        self._script = deque()
        self._default = Reply()

    def script(self, *replies):
        self._script.extend(replies)

    def always(self, reply):
        self._default = reply

    def reply_to(self, request):
        self.requests.append(request)
        if self.max_batch and len(request.texts) > self.max_batch:
            message = f"batch size is invalid, it should not be larger than {self.max_batch}"
            return Reply(status=400, body={"error": {"message": message}, "message": message})
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self._default
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.chat, self.embeddings, self.rerank = Endpoint(), Endpoint(), Endpoint()
        self.dimension = 384
        self.pages = {}
        self.prompt_tokens = self.completion_tokens = 0
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self._counting = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def settings(self):
        return self.settings_for("llm")

    @property
    def env(self):
        return self.env_for("llm")

    def settings_for(self, *kinds):
        fields = {"base_url": f"{self.url}/v1", "api_key": API_KEY}
        named = {
            f"{kind}_{name}": value for kind in kinds for name, value in {**fields, "model": _MODELS[kind]}.items()
        }
        return named | ({"verify": "literals"} if "llm" in kinds else {})

    def env_for(self, *kinds, bedrock=False):
        if not bedrock:
            return {f"YOUJU_{name.upper()}": value for name, value in self.settings_for(*kinds).items()}
        env = {f"AWS_ENDPOINT_URL_{service}": self.url for service in ("BEDROCK_RUNTIME", "BEDROCK_AGENT_RUNTIME")}
        for kind in kinds:
            env |= {f"YOUJU_{kind.upper()}_PROVIDER": "bedrock", f"YOUJU_{kind.upper()}_MODEL": _BEDROCK_MODELS[kind]}
        return env | ({"YOUJU_VERIFY": "literals"} if "llm" in kinds else {})

    def report(self, request, reply, text):
        usage = reply.usage
        if usage is True:
            usage = (sum(len(wire.words(message)) for message in request.texts), len(wire.words(text)))
        if usage:
            with self._counting:
                self.prompt_tokens += usage[0]
                self.completion_tokens += usage[1]
        return usage or None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(Reply(status=404 if page is None else 200), page() if callable(page) else page)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        routes = {
            "completions": (self.server.chat, self._chat),
            "converse": (self.server.chat, self._chat),
            "converse-stream": (self.server.chat, self._chat),
            "embeddings": (self.server.embeddings, self._embed),
            "invoke": (self.server.embeddings, self._embed),
            "rerank": (self.server.rerank, self._rerank),
            "reranks": (self.server.rerank, self._rerank),
            "text-rerank": (self.server.rerank, self._rerank),
        }
        try:
            if route := routes.get(self.path.partition("?")[0].rpartition("/")[2]):
                self._answer(request, *route)
            elif self.path in self.server.pages:
                self.do_GET()
            else:
                self._send(Reply(status=404), {"error": {"message": "No such route"}})
        except ConnectionError:
            self.server.hung_up.set()
            raise

    def _answer(self, request, endpoint, respond):
        reply = endpoint.reply_to(request)
        self._pause(float("inf") if reply.hang else reply.delay)
        if reply.body is not None:
            self._send(reply, reply.body)
        elif reply.status != 200:
            # Real providers repeat the key in their errors, and Youju must not pass it on.
            message = f"Scripted failure for {request.headers.get('authorization')}"
            self._send(reply, {"error": {"message": message}, "message": message})
        else:
            respond(request, reply)

    def _chat(self, request, reply):
        vendor = (wire.OpenAIChat if "completions" in request.path else wire.BedrockChat)(reply.finish, reply.calls)
        chunks = [reply.text] if isinstance(reply.text, str) else reply.text
        chunks = () if reply.calls and chunks is DEFAULT_ANSWER else chunks
        text = "".join(chunks)
        if reply.buffered or not (request.body.get("stream") or request.path.endswith("-stream")):
            self._send(reply, vendor.whole(text, reply.reasoning, self.server.report(request, reply, text)))
            return
        self._start(reply, {"Content-Type": vendor.stream_type, "Transfer-Encoding": "chunked"})
        self._write_chunk(vendor.start(reply.reasoning))
        for chunk in chunks:
            self._write_chunk(vendor.delta(chunk))
            self._pause(reply.gap, reply.gate)
        self._pause(float("inf") if reply.then == "hang" else 0)
        if reply.then == "drop":
            self.close_connection = True
        elif reply.then == "error":
            self._write_chunk(vendor.error(f"Scripted failure for {API_KEY}"), last=True)
        else:
            asked = "stream_options" in request.body or isinstance(vendor, wire.BedrockChat)
            self._write_chunk(vendor.end(self.server.report(request, reply, text) if asked else None), last=True)

    def _embed(self, request, reply):
        vectors = [wire.hashed_vector(text, self.server.dimension).tolist() for text in request.texts]
        if "input" in request.body:
            self._send(reply, {"data": [{"index": i, "embedding": vector} for i, vector in enumerate(vectors)]})
        else:
            self._send(reply, {"embeddings": vectors} if "texts" in request.body else {"embedding": vectors[0]})

    def _rerank(self, request, reply):
        bedrock = "queries" in request.body
        query = request.body["queries"][0]["textQuery"]["text"] if bedrock else request.body["query"]
        key = "relevanceScore" if bedrock else "relevance_score"
        results = [{"index": i, key: wire.overlap(query, text)} for i, text in enumerate(request.texts)]
        self._send(reply, {"results": sorted(results, key=lambda result: -result[key])})

    def _send(self, reply, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._pause(0, reply.gate)
        self._start(reply, {"Content-Type": "application/json", "Content-Length": str(len(data))})
        for part in (bytes([byte]) for byte in data) if reply.trickle else [data]:
            self.wfile.write(part)
            self._pause(reply.trickle)

    def _start(self, reply, headers):
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _write_chunk(self, data, last=False):
        self.wfile.write(b"%x\r\n%b\r\n%b" % (len(data), data, b"0\r\n\r\n" if last else b""))

    def _pause(self, seconds, gate=None):
        """Wait out the time and the gate, watching for the client to leave: it has nothing else to say."""
        ends = time.monotonic() + seconds
        while time.monotonic() < ends or (gate and not gate.is_set()):
            readable, _, _ = select.select([self.connection], [], [], 0.005)
            if self.server.closing.is_set() or readable:
                raise ConnectionAbortedError
