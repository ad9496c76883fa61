"""A whole /api/chat request, with its session stored, beside a bare call of a stock query engine."""

import asyncio
import json

from tests.benchmarks import corpus
from tests.benchmarks.scale.retrieval import PERCENTS, cases, stock_options
from tests.benchmarks.timing import race, report_race
from tests.support.service import build_app
from youju.providers.llm import ASSUMED_WINDOW, ChatModel
from youju.runtime import Runtime
from youju.settings import Settings
from youju.usage import Usage


class _InstantApi:
    def reply(self, prompt, *, stream):
        yield "The first source says so [1]."
        yield Usage(500, 8)


class _InstantRuntime(Runtime):
    def llm(self, model):
        return self._once(model, lambda: ChatModel(_InstantApi(), model, 256, ASSUMED_WINDOW))


def compare_speed(database, stock):
    """The gate is open, so that every request is carried through to a cited answer."""
    settings = Settings(llm_provider="bedrock", llm_model="instant", rerank_provider="none", gate_threshold=0)
    runtime = _InstantRuntime(settings, database, embedder=corpus.InstantEmbedder())
    app, statuses = build_app(runtime), []

    def stock_chat(question, bases):
        return stock.as_query_engine(runtime.llm("instant"), **stock_options(bases)).query(question)

    with asyncio.Runner() as runner:

        def chat(question, bases):
            body = {"message": question, "knowledge": bases, "language": "en"}
            statuses.append(runner.get_loop().run_until_complete(_post(app, "/api/chat", body))["status"])

        for percent in PERCENTS:
            ours, theirs = race(cases(percent), chat, stock_chat)
            report_race(f"Whole /api/chat, {percent}% selected, median", ours.median, theirs.median)
    assert statuses.count("answered") > 0.9 * len(statuses), "refusals would flatter the result"


async def _post(app, path, body):
    """The app is called as a server would call it, since the stock engine is not behind a socket either."""
    requests, reply = asyncio.Queue(), []
    requests.put_nowait({"type": "http.request", "body": json.dumps(body).encode()})

    async def send(message):
        reply.append(message.get("body", b""))

    headers = [(b"host", b"127.0.0.1"), (b"content-type", b"application/json")]
    address = ("127.0.0.1", 8000)
    scope = {"type": "http", "method": "POST", "scheme": "http", "path": path, "query_string": b""}
    await app(scope | {"headers": headers, "client": address, "server": address}, requests.get, send)
    return json.loads(b"".join(reply))
