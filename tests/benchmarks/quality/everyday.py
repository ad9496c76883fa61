"""Short, loosely worded questions to small bases, which the public sets lack. The labels are model-labelled.

In everyday.json, each question maps to text that a right answer holds, to null, or if it is off the topic to false.
Earlier questions stand before it, each followed by ` >> `, and `@K2 ` in front asks it on that product's page. Groups
without sources ask the demo. unseen_shop.json has the same form, and is only measured: fit and tune nothing to it.
"""

import json
import re
from collections import defaultdict
from pathlib import Path

import httpx

GROUPS = json.loads(Path(__file__).with_suffix(".json").read_bytes())
UNSEEN_SHOP = json.loads(Path(__file__).with_name("unseen_shop.json").read_bytes())


def read(written):
    """The page's product, and the questions in order."""
    product, questions = re.fullmatch(r"(?:@(\w+) )?(.+)", written).groups()
    return product, questions.split(" >> ")


def measure(url, groups):
    outcomes = defaultdict(list)
    with httpx.Client(base_url=url, timeout=120) as client:
        for group in groups:
            for kind in group.keys() & {"documents", "conversations"}:
                path = f"/api/knowledge/{group['knowledge'][0]}/{kind}"
                client.post(path, json={kind: group[kind]}).raise_for_status()
            for written, fact in group["questions"].items():
                reply = _last_reply(client, group["knowledge"], *read(written))
                answered = reply["status"] == "answered"
                measured = "answered rightly" if fact else "declined when absent"
                outcomes[group["part"], measured].append(answered and fact in reply["answer"] if fact else not answered)
    for (part, measured), right in outcomes.items():
        print(f"everyday, {part}: {measured} {sum(right)} of {len(right)}", flush=True)


def _last_reply(client, knowledge, product, questions):
    reply = {"session_id": None}
    for question in questions:
        request = {"knowledge": knowledge, "context": {"productId": product}, "session_id": reply["session_id"]}
        reply = client.post("/api/chat", json=request | {"message": question}).raise_for_status().json()
    return reply
