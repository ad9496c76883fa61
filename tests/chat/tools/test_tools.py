"""What each tool shows a model, and where a citation of it leads."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llama_index.core.agent.workflow import FunctionAgent

from tests.support.agent import citing
from tests.support.files import pdf_files
from tests.support.index import write
from tests.support.models import Reply
from tests.support.service import add_documents
from tests.support.shop import DESIGN, ask, stock
from youju.access import LOCAL
from youju.db.catalog import StoredSource
from youju.db.sources.listing import SourceSummary
from youju.sources import Document
from youju_chat.inquiry import Question
from youju_chat.tools.scope import Scope
from youju_chat.tools.sections import merged, pieces
from youju_chat.tools.toolbox import TOOLS

CLAUSES = [f"## {n}. Clause\n\nParty {n} pays within {n + 10} days.\n\nNotice {n} is in writing." for n in range(1, 41)]
CONTRACT = "\n\n".join(CLAUSES)


def test_a_source_is_read_whole_and_a_citation_opens_at_its_section(agent, use_tool, model_server):
    client = agent()
    add_documents(client, "legal", {"id": "deals/msa.md", "text": CONTRACT})
    result, reply = use_tool(client, "get_source", {"source_id": "msa.md"}, "Party 37 ", message="Party 3 pays?")
    prompt = "".join(model_server.chat.requests[-1].texts)
    assert "whole source" in result and all(prompt.count(f"Party {n} pays within") == 1 for n in range(1, 41))
    (cited,) = reply["references"]
    assert cited["source_id"] == "deals/msa.md" and "Party 37 " in cited["snippet"] and cited["snippet"] in CONTRACT


def test_a_long_source_comes_in_parts_with_its_outline(agent, use_tool):
    client = agent(llm_context_window=8000)
    text = "\n\n".join(f"# Chapter {n}\n\n" + f"Fact {n} stands. " * 300 for n in range(12))
    add_documents(client, "books", {"id": "book", "text": text})
    result, _ = use_tool(client, "get_source", {"source_id": "book"}, top_k=1)
    assert "only a part" in result and "Read on with offset=" in result and "Fact 9 " not in result
    offset = int(re.search(r"Chapter 9 \(offset (\d+)\)", result)[1])
    _, reply = use_tool(client, "get_source", {"source_id": "book", "offset": offset}, "Fact 9 ", top_k=1)
    assert reply["references"][0]["section"] == "Chapter 9"


def test_a_page_and_a_turn_can_be_read_and_cited(agent, use_tool, runtime):
    client = agent()
    write(runtime, Document("scan.pdf", "Alpha opens.\fBeta follows.\fGamma ends.", paged=True))
    client.post("/api/knowledge/chats/conversations", json={"conversations": [DESIGN]})
    result, reply = use_tool(client, "get_source", {"source_id": "scan.pdf", "page": 2}, "Beta", top_k=1)
    assert "Gamma" not in result and reply["references"][0]["page"] == 2
    assert "last page" in use_tool(client, "get_source", {"source_id": "scan.pdf", "page": 4})[0]
    _, reply = use_tool(client, "get_source", {"source_id": DESIGN["id"]}, "nightly", top_k=1)
    assert (reply["references"][0]["turn_index"], reply["references"][0]["message_ids"]) == (1, ["m2", "m3"])


def test_a_comparison_shows_every_difference_on_both_sides_and_nothing_else(agent, use_tool):
    client = agent()
    changed = CONTRACT.replace("within 17 days", "within 90 days").replace("\n\nNotice 20 is in writing.", "")
    changed = changed.replace("Party 2 pays", "Party 2\npays") + "\n\n## Law\n\nSwiss law applies."
    add_documents(client, "legal", {"id": "v1.md", "text": CONTRACT}, {"id": "v2.md", "text": changed})
    versions = {"source_id": "v1.md", "other_source_id": "v2.md"}
    result, reply = use_tool(client, "compare_sources", versions, "90 days", top_k=1)
    assert re.findall(r'source_id="(v\d).md".*? section="(.*?)".*\n\[\d+\] (.*)', result) == [
        ("v1", "7. Clause", "Party 7 pays within 17 days."),
        ("v2", "7. Clause", "Party 7 pays within 90 days."),
        ("v1", "20. Clause", "Notice 20 is in writing."),
        ("v2", "Law", "## Law"),
    ]
    assert (reply["references"][0]["source_id"], reply["references"][0]["section"]) == ("v2.md", "7. Clause")
    assert "no difference" in use_tool(client, "compare_sources", versions | {"other_source_id": "v1.md"})[0]


def test_sources_are_listed_with_their_total_and_found_by_a_loose_name_or_a_subject(agent, use_tool):
    client = agent()
    add_documents(client, "hr", *({"id": f"forms/{n:03}.md", "text": f"Form number {n}."} for n in range(150)))
    add_documents(client, "hr", {"id": "Travel_Policy-2026.md", "text": "Book trains in second class."})
    result, reply = use_tool(client, "list_sources", {"knowledge": "hr"}, "document 3 of 151")
    assert result.startswith("151 sources") and reply["references"][0]["snippet"] == "Form number 1."
    cursor = re.search(r'cursor="(\d+)"', result)[1]
    assert "151 of 151" in use_tool(client, "list_sources", {"knowledge": "hr", "cursor": cursor})[0]
    for query in ("policy travle", "trains"):
        assert re.search(r'source_id="(.*?)"', use_tool(client, "list_sources", {"query": query})[0])[1][:6] == "Travel"


def test_a_search_can_be_held_to_one_source_and_shows_no_passage_twice(agent, use_tool, model_server):
    client = agent()
    result, reply = use_tool(client, "search", {"query": "kettle", "source_id": "lamp"}, "nine watts", top_k=1)
    assert "kettle" not in result and reply["references"][0]["source_id"] == "lamp"
    use_tool(client, "search", {"query": "kettle warranty"})
    assert "".join(model_server.chat.requests[-1].texts).count("warranty of two years") == 1


def test_a_listed_conversation_can_be_cited(agent, use_tool):
    client = agent()
    client.post("/api/knowledge/chats/conversations", json={"conversations": [DESIGN]})
    _, reply = use_tool(client, "list_conversations", {"project": "shop"}, "pg_dump", top_k=1)
    assert (reply["references"][0]["source_id"], reply["references"][0]["kind"]) == (DESIGN["id"], "turn")


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_same_tools_work_in_a_stock_agent(make_runtime, client, model_server, anyio_backend):
    stock(client)
    runtime = make_runtime(**model_server.settings)
    scope = Scope(runtime, LOCAL, Question("", ("manuals",)), tokens=2000)
    model_server.chat.script(Reply(calls=[("search", {"query": "lamp bulb"})]), citing("Nine watts", "nine watts"))
    stock_agent = FunctionAgent(tools=[tool.for_llm(scope) for tool in TOOLS], llm=runtime.llm("test-model"))
    assert str(await stock_agent.run("Which bulb?")) == "Nine watts [1]."
    assert scope.passages.hits[0].source == ("manuals", "lamp")


@given(
    st.lists(
        st.sampled_from(
            [
                "# A\n",
                "\n",
                "word ",
                "句。" * 400,
                "x" * 700,
                "| a |\n|---|\n",
                "| 1 |\n",
                "```\n",
                "- i\n",
                "\f",
                "\r\n",
            ]
        )
    ),
    st.sampled_from(["markdown", "plain", "code"]),
    st.booleans(),
)
def test_the_pieces_of_any_text_are_all_of_it_in_order(parts, syntax, paged):
    text = "".join(parts)
    listed = SourceSummary("kb", "id", "document", "", None, None, paged, None, datetime.now(UTC), len(text), "")
    _, found = pieces(listed, StoredSource(None, text, syntax, {}, []), UTC)
    for cut in (found, merged(found, 1200)):
        assert "".join("".join(text[piece.start : piece.end] for piece in cut).split()) == "".join(text.split())
        assert all(piece.end - piece.start < 2400 for piece in cut)


def test_a_stray_argument_or_a_number_for_a_name_does_no_harm(agent, model_server):
    client = agent()
    add_documents(client, "2024", {"id": "7", "text": "Seven is here."})
    model_server.chat.script(Reply(calls=[("get_source", {"source_id": 7, "knowledge": ["2024"], "why": "\0"})]))
    assert ask(client, top_k=1).json()["steps"][0]["arguments"] == {"source_id": "7", "knowledge": "2024"}
    assert "Seven is here." in model_server.chat.requests[-1].results[0]


@pytest.mark.parametrize("takes_pictures", [True, False])
def test_a_chart_is_read_from_a_picture_of_its_page(agent, model_server, takes_pictures):
    client = agent(verify="llm")
    pdf = pdf_files.drawn(pdf_files.text("Sales by quarter are in the chart below."))
    assert client.post("/api/knowledge/reports/files", files={"file": ("sales.pdf", pdf)}).is_success
    arguments = {"source_id": "sales.pdf", "picture": True}

    def answer(request):
        if "image_url" in str(request.body) and not takes_pictures:
            return Reply(status=400, body={"error": {"message": "This model takes no images."}})
        return citing("The peak is 47", "picture of page 1")(request) if request.results else "{}"

    model_server.chat.script(Reply(calls=[("get_source", arguments)]))
    model_server.chat.always(answer)
    reply = ask(client, "What is the peak of sales?").json()
    assert reply["status"] == ("answered" if takes_pictures else "refused")
    if takes_pictures:
        assert reply["claims"][0]["verdict"] == "unchecked"
        assert client.get(f"/{reply['references'][0]['page_image_url'].lstrip('/')}").content[:2] == b"\xff\xd8"
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "get_source", "arguments": arguments},
        }
        assert client.post("/mcp", json=call).json()["result"]["content"][1]["mimeType"] == "image/jpeg"
