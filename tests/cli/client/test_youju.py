"""`Youju`, over this machine's data and over a server."""

import socket
import subprocess
import sys

import pytest
from llama_index.core import Document as LlamaDocument
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.response_synthesizers.no_text import NoText

from tests.support.cli import stand_in_env
from tests.support.models import Reply
from tests.support.shop import KETTLE, WARRANTY
from youju import Youju, errors
from youju.db.keys import Keys
from youju.runtime import Runtime
from youju.settings import Settings
from youju.sources import Conversation, Document, Message
from youju_chat.schemas import Step


@pytest.fixture(params=["local", "remote"])
def client(request, model_server, database, database_url, serve, monkeypatch):
    for name, value in {**stand_in_env(model_server), **model_server.env, "YOUJU_DATABASE_URL": database_url}.items():
        monkeypatch.setenv(name, value)
    server = (serve(Runtime(Settings(), database)), Keys(database).create("me", "admin")[0])
    with Youju(*server[: 2 * (request.param == "remote")]) as youju:
        yield youju


def test_paths_text_and_documents_are_stored_at_once(client, tmp_path):
    (tmp_path / "a.md").write_text("Alpha is first.")
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 broken")
    chat = Conversation("c", (Message("m0", "user", "Why gamma?"),))
    client.ingest(text="Delta is fourth.", knowledge="all", id="d")
    outcomes = client.ingest([str(tmp_path), Document("b", "Beta."), chat, LlamaDocument(text="Eta.", id_="e")], "all")
    statuses = {outcome.id.rpartition("/")[2]: outcome.status for outcome in outcomes}
    assert statuses == {"a.md": "added", "broken.pdf": "failed", "b": "added", "c": "added", "e": "added"}
    (tmp_path / "a.md").rename(tmp_path / "moved.md")
    client.ingest(tmp_path, "all")
    indexed = {source.id.rpartition("/")[2] for source in client.sources("all") if source.nodes}
    assert (indexed, [base.name for base in client.knowledge()]) == ({"moved.md", "b", "c", "d", "e"}, ["all"])


def test_asking_streaming_searching_and_a_stock_query_engine(client, model_server, tmp_path):
    client.ingest(Document(**KETTLE), "shop")
    model_server.chat.script(Reply("Let me look.", calls=[("list_sources", {})]), ["Two years ", "[1] in all."])
    *events, reply = client.stream(WARRANTY, "shop")
    assert [event.tool for event in events if isinstance(event, Step)] == ["list_sources"]
    assert events[-1].answer == reply.answer == "Two years [1] in all."
    quoted = client.ask(WARRANTY, ["shop"], session_id=reply.session_id, model="extractive")
    assert (quoted.session_id, quoted.references[0].source_id) == (reply.session_id, "kettle")
    assert client.search("kettle", top_k=1).results[0].text == KETTLE["text"]
    (node,) = RetrieverQueryEngine(client.as_retriever("shop"), NoText(MockLLM())).query(WARRANTY).source_nodes
    assert (node.text, node.metadata["source_id"]) == (KETTLE["text"], "kettle")
    (offer := tmp_path / "offer.md").write_text("The Zephyr costs 7731 euros.")
    assert client.ask("Zephyr?", [], attachments=[client.attach(offer).id]).references[0].title == "offer.md"


def test_both_raise_the_same_errors(client, model_server):
    client.ingest(Document(**KETTLE), "shop")
    model_server.chat.always(Reply(["Two"], then="drop"))
    for kind, call in [
        (errors.KnowledgeNotFoundError, lambda: client.ask("Why?", "nothing")),
        (errors.KnowledgeNotFoundError, lambda: client.sources("nothing")),
        (errors.SessionNotFoundError, lambda: client.ask("Why?", session_id="none")),
        (errors.TooManyKnowledgeBasesError, lambda: client.search("Why?", list("abcdefghijk"))),
        (errors.TooLargeError, lambda: client.search("a" * 20_000)),
        (errors.InvalidRequestError, lambda: client.ask(" ")),
        (errors.InvalidRequestError, lambda: client.ask("Why?", sesion_id="typo")),
        (errors.InvalidRequestError, lambda: client.ingest("A text, not a path. " * 99, "shop")),
        (errors.ProviderUnavailableError, lambda: client.ask(WARRANTY)),
    ]:
        with pytest.raises(errors.YoujuError) as raised:
            call()
        assert (
            isinstance(raised.value, kind)
            and raised.value.code == kind.code
            and raised.value.message == str(raised.value)
        )


def test_a_wrong_key_and_a_missing_server_are_named(serve, runtime, database):
    Keys(database).create("me", "admin")
    with pytest.raises(errors.UnauthorizedError):
        Youju(serve(runtime), "yj_wrong").knowledge()
    with socket.socket() as deaf, pytest.raises(errors.UnavailableError, match=r"could not be reached.*refused"):
        deaf.bind(("127.0.0.1", 0))
        Youju(f"http://127.0.0.1:{deaf.getsockname()[1]}").ask("Why?")


def test_importing_stays_cheap():
    script = (
        "import sys, youju; assert 'pydantic' not in sys.modules;"
        "from youju import Youju; assert not {'llama_index', 'fastapi', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
