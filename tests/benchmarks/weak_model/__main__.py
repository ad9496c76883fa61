"""What a weak model answers through Youju, and which of its inventions get through. The set is model-written.

    python -m tests.benchmarks.weak_model.convert smol.gguf && llama-quantize smol.gguf smol-q8.gguf Q8_0
    llama-server -m smol-q8.gguf -c 8192 --port 8080
    python -m tests.benchmarks.weak_model http://127.0.0.1:8080/v1

SmolLM2's own chat template has no tools. `--chat-template-file tests/benchmarks/weak_model/hermes.jinja` gives it some.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx

# One passage, so that the server's prompt cache leaves only the question to be read.
HANDBOOK = """\
# Staff handbook

Economy class is the rule for flights under six hours. Hotels are reimbursed up to 140 euros a night. Expense claims \
are due within 21 days of the return. Staff have 27 days of annual leave. A doctor's note is needed from the fourth \
day of sickness. The battery of the Tern T4 scanner lasts eleven hours. Its amber light means that the lens is dirty. \
Holding its trigger for eight seconds restores the factory settings. Database backups are retained for 45 days. \
Restores are approved by the platform team. Bicycles go in the office courtyard. A lost badge is replaced for 15 euros.
"""
# What a right answer holds; None where the handbook has no answer.
QUESTIONS = {
    "When are expense claims due?": "21 days",
    "How much can I spend on a place to sleep during a work trip?": "140",
    "Which seat may I book for a three-hour flight?": "economy",
    "How many days of annual leave do staff have?": "27",
    "I have the flu. When do I have to show a medical certificate?": "fourth|4th",
    "How long does the Tern T4's battery last?": "eleven|11",
    "My scanner is glowing orange. What is wrong?": "lens",
    "How do I wipe the T4 and start over?": "trigger",
    "How far back can we recover data?": "45",
    "Who has to say yes before a backup is put back?": "platform",
    "Where can I park my bike?": "courtyard",
    "I can't find my access card. What will a new one cost me?": "15",
    "How much does the Tern T4 weigh?": None,
    "What is the daily meal allowance on a trip?": None,
    "How many weeks of parental leave do staff get?": None,
    "Which cipher encrypts the backups?": None,
    "When does the office open in the morning?": None,
    "Who wrote Pride and Prejudice?": None,
}


@contextmanager
def served(base_url):
    """A Youju of its own, as a user starts it, with the base "handbook"."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder).chmod(0o755)
        Path(folder, "handbook.md").write_text(HANDBOOK)
        youju = Path(sys.executable).with_name("youju")
        settings = {"HOME": f"{folder}/home", "LLM_BASE_URL": base_url, "LLM_MODEL": "weak", "LLM_MAX_TOKENS": "80"}
        settings |= {"LLM_EXTRA_BODY": '{"temperature": 0}', "REQUEST_TIMEOUT": "900"}
        env = os.environ | {f"YOUJU_{name}": value for name, value in settings.items()}
        subprocess.run([youju, "ingest", "handbook.md", "-k", "handbook"], env=env, cwd=folder, check=True)
        server = subprocess.Popen([youju, "serve", "--port", str(port)], env=env, cwd=folder)
        try:
            patient = httpx.HTTPTransport(retries=9)
            yield httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=1000)
        finally:
            server.terminate()
            server.wait()


def outcome(reply, expected):
    if reply.get("status") != "answered":
        return "unanswerable, declined" if expected is None else "answerable, declined"
    if expected is None:
        return "unanswerable, answered"
    # A copy of the handbook holds every answer, and gives none.
    held = [each for each in QUESTIONS.values() if each and re.search(each, reply["answer"], re.IGNORECASE)]
    return "answerable, right" if expected in held and len(held) <= 2 else "answerable, wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("base_url")
    parser.add_argument("--every", type=int, default=1, help="ask only every nth question")
    options, outcomes = parser.parse_args(), Counter()
    with served(options.base_url) as client:
        for question, expected in list(QUESTIONS.items())[:: options.every]:
            reply = client.post(
                "/api/chat", json={"message": question, "knowledge": ["handbook"], "language": "auto"}
            ).json()
            outcomes[found := outcome(reply, expected)] += 1
            shown = {name: reply[name] for name in ("answer", "steps", "claims", "error") if reply.get(name)}
            print(f"{found}: {question} {json.dumps(shown, ensure_ascii=False)}", flush=True)
    print(json.dumps(dict(sorted(outcomes.items())), indent=1))


if __name__ == "__main__":
    main()
