"""Ingesting a folder and answering from it, beside stock LlamaIndex on sentence-transformers with the same models.

The documents and questions are the `docs` set. Both sides have their models loaded, and they take turns.
"""

import html
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

import docx
import numpy as np
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate

from tests.benchmarks.quality.labelled import groups, load_tool
from tests.benchmarks.timing import report, seconds
from tests.benchmarks.waiting import rivals
from tests.support.files.pdf_files import font_for
from tests.support.service import client_for
from youju.db import migrate
from youju.db.connection import Database
from youju.providers.llm import ASSUMED_WINDOW, ChatModel
from youju.providers.local.cache import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from youju.runtime import Runtime
from youju.settings import Settings
from youju_cli.postgres.server import EmbeddedServer
from youju_ingest.readers import read_paths
from youju_ingest.service import IngestService

# The stock stack's chunks: the embedder's window, and the size of Youju's.
_CHUNK_TOKENS = (512, 128)
_ROUNDS = 3


def compare_ingest():
    with _stacks() as (folder, runtime, stock):
        for group in groups("docs"):
            for number, document in enumerate(group["documents"]):
                (_markdown, _word, _pdf)[number % 3](folder / f"{group['knowledge']}-{number}", document["text"])
        turns = [
            [_ingest(runtime, f"base{turn}", folder)]
            + [stock(f"table{turn}_{size}", folder, size) for size in _CHUNK_TOKENS]
            for turn in range(_ROUNDS)
        ]
    ours, *others = map(statistics.median, zip(*turns, strict=True))
    for size, theirs in zip(_CHUNK_TOKENS, others, strict=True):
        report(f"PDF, Word and Markdown, stock chunks of {size}", _ratio(ours, theirs))


def compare_questions():
    """The evidence is looked for in Youju's five passages as an LLM gets them, and in the stock stack's five."""
    answers, rows, prompts = load_tool("answers"), [], []
    with _stacks() as (folder, runtime, stock):
        quoting, prompting = client_for(runtime), client_for(_Recording(runtime, prompts))
        for place, group in enumerate(groups("docs")):
            for document in group["documents"]:
                _markdown(folder / str(place) / document["id"], document["text"])
            _ingest(runtime, group["knowledge"], folder / str(place))
            for size in _CHUNK_TOKENS:
                stock(f"table{place}_{size}", folder / str(place), size)
            for query in (query for query in group["queries"] if query["evidence"] and not query.get("history")):
                body = {"message": query["query"], "knowledge": [group["knowledge"]]}
                taken = seconds(lambda: quoting.post("/api/chat", json=body).raise_for_status())  # noqa: B023
                prompts.clear()
                prompting.post("/api/chat", json=body)
                replies = [{"seconds": taken, "text": "\n".join(prompts)}] + [
                    stock.run("ask", model=DEFAULT_RERANKER, table=f"table{place}_{size}", question=query["query"])
                    for size in _CHUNK_TOKENS
                ]
                rows.append(
                    [
                        (each["seconds"], answers.holds(answers.squeezed(each["text"]), query["evidence"]))
                        for each in replies
                    ]
                )
    (ours, found), *others = np.mean(rows, axis=0)
    for size, (theirs, their_found) in zip(_CHUNK_TOKENS, others, strict=True):
        evidence = f"evidence {found:.2f} and {their_found:.2f}"
        report(f"A whole question with no LLM, stock chunks of {size}", f"{_ratio(ours, theirs)}, {evidence}")


class _Recording(Runtime):
    """Its LLM notes the prompts."""

    def __init__(self, runtime, prompts):
        super().__init__(
            Settings(llm_provider="bedrock", llm_model="recording"), runtime.database, embedder=runtime.embedder
        )
        self._prompts = prompts

    def llm(self, model):
        return ChatModel(self, model, 256, ASSUMED_WINDOW)

    def reply(self, prompt, *, stream):
        self._prompts.extend([prompt.system, *(turn.text for turn in prompt.turns)])
        yield "The first source says so [1]."


@contextmanager
def _stacks():
    with tempfile.TemporaryDirectory() as home, EmbeddedServer(Path(home)) as server, rivals.stock_stack() as run:
        migrate.upgrade(database := Database(server.locate))
        runtime = Runtime(Settings(), database)
        assert runtime.embedder and runtime.reranker

        def stock(table, folder, size):
            return run(
                "ingest", model=DEFAULT_EMBEDDER, url=server.url(), table=table, folder=folder, chunk_tokens=size
            )

        stock.run = run
        yield Path(home, "files"), runtime, stock
        database.release()


def _ingest(runtime, knowledge, folder):
    def write():
        assert {outcome.status for outcome in IngestService(runtime).write(knowledge, read_paths([folder]))} == {
            "added"
        }

    return seconds(write)


def _ratio(ours, theirs):
    return f"{ours:.3f} s, stock {theirs:.3f} s: {theirs / ours:.1f}x"


def _markdown(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".md").write_text(text, encoding="utf-8")


def _word(path, text):
    document = docx.Document()
    for line in filter(str.strip, text.splitlines()):
        document.add_paragraph(line.lstrip("# "), "Heading 2" if line.startswith("#") else None)
    document.save(path.with_suffix(".docx"))


def _pdf(path, text):
    font = font_for(text)
    wrap = None if font == "Helvetica" else "CJK"
    body, heading = (
        ParagraphStyle("", fontName=font, fontSize=size, leading=1.4 * size, spaceAfter=6, wordWrap=wrap)
        for size in (11, 15)
    )
    lines = filter(str.strip, text.splitlines())
    paragraphs = [
        Paragraph(html.escape(line.lstrip("# ")), heading if line.startswith("#") else body) for line in lines
    ]
    SimpleDocTemplate(str(path.with_suffix(".pdf"))).build(paragraphs)
