import io
import subprocess
import sys
from pathlib import Path

import docx
import pytest
from reportlab.platypus import SimpleDocTemplate, Table

from tests.support.cli import PROGRAM
from tests.support.files import document, saved
from tests.support.models import Reply
from tests.support.service import add_documents, bearer, client_for
from youju.db.keys import Keys

ROWS = [(f"{at:04}", ["North", "South", "West"][at % 3], 100 + at * 7 % 53) for at in range(300)]
TOTAL = sum(amount for *_, amount in ROWS)
SOUTH = sum(amount for _, region, amount in ROWS if region == "South")
CSV = "Orders\nOrder,Region,Amount\n" + "".join(f"{id},{region},${amount}\n" for id, region, amount in ROWS)
SQL = "SELECT sum(Amount) AS total FROM t1 WHERE Region = 'South'"


def add_orders(client, content=f"{CSV}Total,,${TOTAL}"):
    add_documents(client, "shop", {"id": "orders.csv", "title": "Orders", "text": document(content, "a.csv").text})


def query(client, secret=None, **arguments):
    arguments = {"knowledge": "shop", "source_id": "orders.csv", **arguments}
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "query_table", "arguments": arguments},
    }
    headers = {"Accept": "application/json, text/event-stream", **(bearer(secret) if secret else {})}
    result = client.post("/mcp", json=call, headers=headers).json()["result"]
    return result["content"][0]["text"] if result.get("isError") else result["structuredContent"]


def test_mcp_describes_and_queries_a_table_and_follows_its_changes(client):
    add_orders(client)
    [table] = query(client)["tables"]
    assert (table["name"], table["title"], table["total_rows"]) == ("t1", "Orders", 300)
    assert [(one["kind"], one["unit"]) for one in table["columns"]] == [("text", ""), ("text", ""), ("number", "$")]
    assert table["first_rows"][0] == list(ROWS[0]) and f"Total | ${TOTAL}" in table["notes"][0]
    assert query(client, sql=SQL)["rows"] == [[SOUTH]]
    everything = query(client, sql="SELECT * FROM t1")
    assert len(everything["rows"]) < everything["total_rows"] == 300
    assert '"Amount"' in query(client, sql='SELECT sum("Price") FROM t1')

    add_orders(client, f"{CSV}0300,South,$1")
    assert query(client, sql=SQL)["rows"] == [[SOUTH + 1]]
    add_orders(client, "No table")
    assert "has no table" in query(client, sql=SQL)


def test_a_key_queries_only_what_it_may_read_whole(client, runtime):
    add_orders(client)
    add_documents(client, "other", {"id": "a", "text": "Nothing."})
    assert query(client, sql=SQL)["rows"]
    keys = Keys(runtime.database)
    for secret, _ in (keys.create("a", "chat", ["other"], read_sources=True), keys.create("b", "chat", ["shop"])):
        assert isinstance(query(client, secret, sql=SQL), str)


@pytest.mark.parametrize("kind", ["html", "docx", "pdf"])
def test_a_table_in_a_document_is_queried_whole(client, kind):
    rows = [["Order", "Region", "Amount"], *([id, region, str(amount)] for id, region, amount in ROWS[:90])]
    if kind == "html":
        content = "<table>" + "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows)
    elif kind == "docx":
        table = (word := docx.Document()).add_table(0, 3)
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
        content = saved(word)
    else:
        SimpleDocTemplate(buffer := io.BytesIO()).build([Table(rows, style=[("GRID", (0, 0), (-1, -1), 1, "black")])])
        content = buffer.getvalue()
    add_documents(client, "shop", {"id": "orders.csv", "text": document(content, f"a.{kind}").text})
    assert query(client, sql="SELECT count(*), sum(Amount) FROM t1")["rows"] == [[90, sum(row[2] for row in ROWS[:90])]]


def test_a_model_learns_of_the_table_queries_it_and_is_held_to_the_result(llm_client, model_server):
    add_orders(llm_client)

    def answer(request):
        if not request.results:
            return Reply(calls=[("query_table", {"source_id": "orders.csv", "sql": SQL})])
        marker = next(line for line in request.results[0].split("\n") if line.startswith("[")).split()[0]
        return Reply(f"The South's orders total {SOUTH} {marker}. Last year they were {SOUTH + 17} {marker}.")

    model_server.chat.always(answer)
    reply = llm_client.post(
        "/api/chat", json={"message": "Total amount of orders in the South?", "knowledge": ["shop"]}
    ).json()
    assert "t1, 300 rows in all: Order (text), Region (text), Amount (number)" in "".join(
        model_server.chat.requests[0].texts
    )
    [reference] = reply["references"]
    assert (reference["kind"], reference["sql"], reference["source_id"]) == ("table", SQL, "orders.csv")
    assert f"| {SOUTH} |" in reference["snippet"]
    assert [claim["missing"] for claim in reply["claims"]] == [[], [str(SOUTH + 17)]]


@pytest.mark.parametrize(
    ("language", "words"), [("en", "of the table's 300 rows: an excerpt"), ("zh", "表格共 300 行")]
)
def test_a_quotation_says_how_many_rows_it_shows(make_runtime, language, words):
    add_orders(client := client_for(make_runtime(gate_threshold=0)))
    question = {"message": "Orders amount region South", "knowledge": ["shop"], "language": language}
    answer = client.post("/api/chat", json=question).json()["answer"]
    assert words in answer and f"{answer.count('| $')} " in answer.rpartition("|")[2]


@pytest.mark.reference
@pytest.mark.timeout(1800)
def test_a_model_that_makes_the_right_calls_meets_the_research_floors(tmp_path):
    tool = Path(__file__).parents[4] / "shared/tools/research.py"
    command = [sys.executable, tool, "--youju", PROGRAM, "--home", tmp_path, "hops", "tables", "sheets"]
    run = subprocess.run(command, capture_output=True, text=True)
    print(run.stdout)
    assert run.returncode == 0 and "sheet-queries-right 1.000" in run.stdout, run.stdout + run.stderr
