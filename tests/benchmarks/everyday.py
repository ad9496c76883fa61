"""Short, loosely worded questions to small bases, which the public sets lack. The labels are model-labelled.

In everyday.json, each question maps to text that a right answer holds, or to null. Groups without sources ask the demo.
"""

import json
from collections import defaultdict
from pathlib import Path

import httpx


def measure(url):
    outcomes = defaultdict(list)
    with httpx.Client(base_url=url, timeout=120) as client:
        for group in json.loads(Path(__file__).with_suffix(".json").read_bytes()):
            for kind in group.keys() & {"documents", "conversations"}:
                path = f"/api/knowledge/{group['knowledge'][0]}/{kind}"
                client.post(path, json={kind: group[kind]}).raise_for_status()
            for question, fact in group["questions"].items():
                request = {"message": question, "knowledge": group["knowledge"]}
                reply = client.post("/api/chat", json=request).raise_for_status().json()
                answered = reply["status"] == "answered"
                measured = "answered rightly" if fact else "declined when absent"
                outcomes[group["part"], measured].append(answered and fact in reply["answer"] if fact else not answered)
    for (part, measured), right in outcomes.items():
        print(f"everyday, {part}: {measured} {sum(right)} of {len(right)}", flush=True)
