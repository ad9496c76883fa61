"""An app whose LLM is scripted, and replies for it that cite as a model would."""

import json
import re

import pytest

from tests.support.models import Reply
from tests.support.service import client_for
from tests.support.shop import ask, stock


def marker(request, words):
    """Of the passage that holds these words."""
    passages = re.split(r"(?m)^(?=\[\d+\])", "\n".join(request.texts))[1:]
    return next(re.match(r"\[\d+\]", passage)[0] for passage in passages if words in passage.partition("</source>")[0])


def citing(sentence, words):
    return lambda request: f"{sentence} {marker(request, words)}."


def verdicts(*claims):
    """A judge's reply, from each claim's verdict and quote."""
    entries = [{"id": number, "verdict": said, "quote": quote} for number, (said, quote) in enumerate(claims, 1)]
    return json.dumps({"claims": entries})


@pytest.fixture
def agent(make_runtime, model_server):
    """A function from settings to a client, with the shop's documents stored."""
    return lambda **settings: stock(client_for(make_runtime(**model_server.settings | settings)))


@pytest.fixture
def use_tool(model_server):
    """Have the model make one call and then cite some words of its result. Return that result, and the reply."""

    def use(client, tool, arguments, cite=None, **fields):
        model_server.chat.script(Reply(calls=[(tool, arguments)]), citing("So it says", cite) if cite else "NO_ANSWER")
        reply = ask(client, **fields).json()
        return model_server.chat.requests[-1].results[0], reply

    return use
