"""A file for one conversation."""

import io
import zipfile

import pytest

from tests.support.agent import citing
from tests.support.models import Reply
from tests.support.service import add_documents, bearer
from tests.support.shop import ask, failure, stock, stored
from youju.db.keys import Keys
from youju.db.sessions import Sessions
from youju.limits import MAX_ATTACHMENT_BYTES, MAX_ATTACHMENT_CHARS

OFFER = "# Offer\n\nThe Zephyr generator costs 7731 euros.\n\n## Delivery\n\nIt ships in nine weeks."
PRICE = "What does the Zephyr generator cost?"


def attach(client, content=OFFER, name="offer.md", **options):
    reply = client.post("/api/attachments", files={"file": (name, content)}, **options)
    return reply.json()["attachments"][0] if reply.is_success else reply


def count(database):
    with database.connection() as connection:
        return connection.execute("SELECT FROM attachments").rowcount


@pytest.mark.parametrize("knowledge", [None, []])
def test_it_is_quoted_without_an_llm_and_stays_for_the_session(client, knowledge):
    attached = attach(stock(client))
    assert (attached["title"], attached["status"], attached["error"]) == ("offer.md", "ready", None)
    first = ask(client, "Hello", knowledge=knowledge, attachments=[attached["id"]]).json()
    reply = ask(client, PRICE, knowledge=knowledge, session_id=first["session_id"]).json()
    (cited,) = reply["references"]
    assert "7731" in reply["answer"] and (cited["knowledge"], cited["title"]) == ("", "offer.md")
    assert client.get(f"/api/attachments/{cited['source_id'].partition('/')[0]}").json()["text"] == OFFER
    assert stored(client, reply["session_id"])[0]["request"]["attached"] == [
        {"id": attached["id"], "title": "offer.md"}
    ]


def test_the_model_gets_it_whole_and_can_compare_query_and_search_it(agent, model_server):
    client = agent()
    add_documents(client, "deals", {"id": "template.md", "text": OFFER.replace("nine", "two")})
    ids = [attach(client)["id"], attach(client, "item,price\na,5\nb,6\nc,8\n", "prices.csv")["id"]]
    calls = [
        ("compare_sources", {"knowledge": "deals", "source_id": "template.md", "other_source_id": "offer.md"}),
        ("query_table", {"source_id": ids[1], "sql": "SELECT sum(price) AS total FROM t1"}),
        ("search", {"query": "weeks", "source_id": "offer.md"}),
        ("list_sources", {}),
    ]
    model_server.chat.script(Reply(calls=calls), citing("They add up to 19", "| 19 |"))
    reply = ask(client, "Does this follow our rules?", attachments=ids).json()
    first, last = model_server.chat.requests
    assert "7731" in first.texts[-1] and "nine weeks" in first.texts[-1]
    compared, _, searched, listed = last.results
    assert "nine weeks" in compared and "Shown above" in searched and "attached to this chat" in listed
    assert (reply["references"][0]["kind"], reply["references"][0]["title"]) == ("table", "prices.csv")


def test_it_reaches_no_other_session_key_report_or_mcp_client(client, database):
    stock(client)
    owner, other, admin = (
        bearer(Keys(database).create(name, role)[0]) for name, role in [("a", "chat"), ("b", "chat"), ("c", "admin")]
    )
    attached = attach(client, headers=owner)["id"]
    assert failure(ask(client, PRICE, other, attachments=[attached])) == (404, "attachment_not_found")
    reply = ask(client, PRICE, owner, attachments=[attached]).json()
    assert "7731" in reply["answer"]
    rating = f"/api/messages/{reply['message_id']}/feedback"
    assert client.post(rating, json={"rating": "down"}, headers=owner).is_success
    assert failure(ask(client, PRICE, owner, attachments=[attached])) == (404, "attachment_not_found")
    assert ask(client, PRICE, other, session_id=reply["session_id"]).status_code == 404
    seen = [ask(client, PRICE, key).text for key in (owner, admin)]
    seen.append(client.post("/api/search", json={"query": PRICE}, headers=admin).text)
    for path in ("knowledge", "insights", "insights/export", f"attachments/{attached}"):
        seen.append((found := client.get(f"/api/{path}", headers=admin)).text)
        assert found.is_success == ("attachments" not in path)
    for name, arguments in [
        ("list_sources", {}),
        ("search", {"query": PRICE}),
        ("get_source", {"source_id": attached}),
    ]:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        seen.append(client.post("/mcp", json=call, headers=admin).text)
    assert not any("7731" in text or "offer.md" in text for text in seen)


def test_it_opens_no_stored_source_to_a_key_that_may_not_read_them(agent, database, use_tool):
    client = agent()
    key = bearer(Keys(database).create("plain", "chat")[0])
    attached = [attach(client, headers=key)["id"]]
    assert (
        "--read-sources" in use_tool(client, "get_source", {"source_id": "lamp"}, headers=key, attachments=attached)[0]
    )


def test_it_goes_with_its_session_or_after_a_day_unused(client, database):
    used, unused = attach(client)["id"], attach(client)["id"]
    session = ask(client, PRICE, attachments=[used]).json()["session_id"]
    with database.connection() as connection:
        connection.execute("UPDATE attachments SET uploaded_at = now() - interval '25 hours'")
    assert failure(ask(client, PRICE, attachments=[unused])) == (404, "attachment_not_found")
    Sessions(database).prune(30)
    assert count(database) == 1
    client.delete(f"/api/sessions/{session}")
    assert count(database) == 0


def test_a_public_key_may_attach_only_if_it_was_allowed_to(client, database):
    stock(client)
    public = {"knowledge": ["manuals"], "origins": ["https://shop.example"]}
    barred, allowed = (Keys(database).create(str(may), "chat", **public, attachments=may)[0] for may in (False, True))
    assert failure(attach(client, headers=bearer(barred))) == (403, "forbidden")
    assert attach(client, headers=bearer(allowed))["status"] == "ready"


def test_limits_and_unreadable_files_are_named(client, database):
    assert failure(attach(client, b"a" * (MAX_ATTACHMENT_BYTES + 1))) == (413, "too_large")
    assert attach(client, "word " * (MAX_ATTACHMENT_CHARS // 4))["code"] == "too_large"
    assert attach(client, b"%PDF-1.7 broken", "a.pdf")["status"] == "failed"
    assert count(database) == 0
    ids = [attach(client)["id"] for _ in range(11)]
    session = ask(client, attachments=ids[:10]).json()["session_id"]
    assert failure(ask(client, attachments=ids[10:], session_id=session)) == (413, "too_large")
    assert failure(ask(client, attachments=["nonsense"])) == (404, "attachment_not_found")


def test_a_zip_is_one_attachment_without_its_credentials(client):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.md", OFFER)
        archive.writestr("config.yaml", "url: postgresql://app:Xk29fjQ8sLm2@db.example/app\n")
    text = client.get(f"/api/attachments/{attach(client, packed.getvalue(), 'all.zip')['id']}").json()["text"]
    assert "7731" in text and "db.example" in text and "Xk29" not in text
