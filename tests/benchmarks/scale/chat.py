"""A whole /api/chat request, with its session stored and its claim judged, beside a bare call of the stock stack."""

import asyncio
import json
import random
from contextlib import contextmanager

from llama_index.core.agent.workflow import FunctionAgent

from tests.benchmarks import corpus
from tests.benchmarks.scale.retrieval import PERCENTS, cases, stock_options
from tests.benchmarks.timing import race, report_race
from tests.support.service import build_app
from youju.providers.chat import ToolCall
from youju.providers.llm import ASSUMED_WINDOW, ChatModel
from youju.runtime import Runtime
from youju.settings import Settings
from youju.usage import Usage

_ROUNDS = 3
_ANSWER = "The first source says so [1]."


def compare_speed(database, stock):
    with _service(database, rounds=0) as (chat, llm, _):

        def stock_chat(question, bases):
            return stock.as_query_engine(llm, **stock_options(bases)).query(question)

        for percent in PERCENTS:
            ours, theirs = race(cases(percent), chat, stock_chat)
            report_race(f"Whole /api/chat, {percent}% selected, median", ours.median, theirs.median)


def compare_agents(database, stock):
    """Youju also makes its own first search, so it searches four times and the stock agent three."""
    with _service(database, rounds=_ROUNDS) as (chat, llm, run):

        async def stock_agent(question, bases):
            def search(query: str) -> str:
                """Find passages."""
                return "\n\n".join(node.text for node in stock.as_retriever(**stock_options(bases)).retrieve(query))

            assert str(await FunctionAgent(tools=[search], llm=llm).run(question)) == _ANSWER

        for percent in PERCENTS:
            ours, theirs = race(cases(percent)[:150], chat, lambda *case: run(stock_agent(*case)))
            report_race(f"Three rounds of tools, {percent}% selected, median", ours.median, theirs.median)


class _ScriptedApi:
    """It searches for some rounds and cites the first passage. As the judge, it quotes that passage."""

    def __init__(self, rounds):
        self._rounds = rounds
        self._questions = corpus.questions()
        self._chance = random.Random(0)

    def reply(self, prompt, *, stream):
        if prompt.turns[0].text.startswith('{"sources"'):
            quote = json.loads(prompt.turns[0].text)["sources"][0]["text"][:60]
            yield json.dumps({"claims": [{"id": 1, "verdict": "supported", "quote": quote}]})
        elif (done := sum(bool(turn.calls) for turn in prompt.turns)) < self._rounds:
            query = self._chance.choice(self._questions[done :: self._rounds])
            yield ToolCall(f"call-{done}", "search", json.dumps({"query": query}))
        else:
            yield _ANSWER
        yield Usage(500, 8)


@contextmanager
def _service(database, rounds):
    """A function that asks the app, the model that it uses, and one that runs a coroutine in the same loop."""
    llm = ChatModel(_ScriptedApi(rounds), "instant", 256, ASSUMED_WINDOW)
    settings = Settings(llm_provider="bedrock", llm_model="instant", rerank_provider="none")
    runtime = Runtime(settings, database, embedder=corpus.InstantEmbedder())
    runtime.llm = lambda model: llm
    app = build_app(runtime)
    with asyncio.Runner() as runner:
        run = runner.get_loop().run_until_complete

        def chat(question, bases):
            reply = run(_post(app, "/api/chat", {"message": question, "knowledge": bases, "language": "en"}))
            assert (reply["status"], len(reply["steps"])) == ("answered", rounds), reply

        yield chat, llm, run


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
