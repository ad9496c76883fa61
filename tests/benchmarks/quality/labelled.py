"""The labelled questions of ../shared and of everyday.json, as the engine takes them, and the bases that they ask."""

import gzip
import importlib.util
import io
import json
import sys
import zipfile
from dataclasses import dataclass
from urllib.parse import quote

from tests.benchmarks import SHARED
from tests.benchmarks.quality import everyday
from tests.support.service import client_for
from youju_chat.inquiry import Question, Remark
from youju_chat.types.page import PageContext
from youju_cli.serving import demo

DATA = SHARED / "data"
ANSWER_SETS = ("docs", "web-en", "web-zh", "two-part-zh", "support")
SETS = (*ANSWER_SETS, "abstain-en", "abstain-zh", "everyday")

_BATCH = 50


@dataclass(frozen=True)
class Case:
    """`kind` is answerable, absent or off-topic. `fact` is text that a passage with the answer holds, if known."""

    set: str
    question: Question
    kind: str
    fact: str = ""


def load_tool(name):
    """One of the measuring tools, as a module of its own."""
    sys.path.append(str(SHARED / "tools"))
    spec = importlib.util.spec_from_file_location(name, SHARED / "tools" / f"{name}.py")
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    return tool


def groups(name):
    if name == "everyday":
        return everyday.GROUPS
    folder = "answers" if name in ANSWER_SETS else "retrieval"
    content = json.loads(gzip.decompress((DATA / folder / f"{name}.json.gz").read_bytes()))
    return content if name in ANSWER_SETS else content["groups"]


def cases(name):
    for group in groups(name):
        bases = tuple(group["knowledge"]) if name == "everyday" else (group["knowledge"],)
        for written, fact in group.get("questions", {}).items():
            product, (*earlier, text) = everyday.read(written)
            history = tuple(Remark("user", question) for question in earlier)
            question = Question(text, bases, page=PageContext(product), history=history)
            yield Case(name, question, "answerable" if fact else "off-topic" if fact is False else "absent", fact or "")
        for query in group.get("queries", ()):
            history = tuple(Remark(message["role"], message["content"]) for message in query.get("history", ()))
            kind = "answerable" if query["relevant"] else "absent"
            yield Case(name, Question(query["query"], bases, history=history), kind)
        for text in group.get("off_topic", ()):
            yield Case(name, Question(text, bases), "off-topic")


def ingest(runtime, names):
    client = client_for(runtime)
    demo.load(runtime)
    for group in (group for name in names for group in groups(name)):
        name = group["knowledge"]
        base = f"/api/knowledge/{quote(name if isinstance(name, str) else name[0], safe='')}"
        if group.get("files"):
            client.post(f"{base}/files", files={"file": ("docs.zip", _zipped(group["documents"]))}).raise_for_status()
            continue
        for kind in group.keys() & {"documents", "conversations"}:
            for start in range(0, len(group[kind]), _BATCH):
                client.post(f"{base}/{kind}", json={kind: group[kind][start : start + _BATCH]}).raise_for_status()


def _zipped(documents):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for document in documents:
            archive.writestr(document["id"].removeprefix("docs.zip/"), document["text"])
    return packed.getvalue()
