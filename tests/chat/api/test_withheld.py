"""A stored answer follows the access to its sources."""

import uuid

import pytest

from tests.support.models import Reply
from tests.support.service import add_documents, bearer
from tests.support.shop import KETTLE, RETURNS, ask, stock, stored
from youju.access import Caller
from youju.db import sessions
from youju.db.catalog import Catalog
from youju.db.keys import Keys
from youju.usage import Usage

ANSWER = "The X200 kettle has a warranty of two years. [1]"


@pytest.fixture
def admin(llm_client, model_server, database):
    model_server.chat.always(Reply(ANSWER))
    llm_client.headers.update(bearer(Keys(database).create("ops", "admin")[0]))
    return stock(llm_client)


@pytest.fixture
def reader(database):
    return bearer(Keys(database).create("reader", "chat")[0])


def is_withheld(client, session, reader):
    return stored(client, session, headers=reader)[1]["withheld"]


def test_a_closed_bases_answers_are_withheld_until_it_is_opened(admin, reader, model_server):
    session = ask(admin, headers=reader).json()["session_id"]
    whole = stored(admin, session, headers=reader)
    admin.put("/api/knowledge/manuals/readers", json={"readers": []})

    reply = admin.get(f"/api/sessions/{session}?render=true", headers=reader)
    answer = reply.json()["messages"][1]
    assert answer["withheld"] and "two years" not in reply.text and "manuals" not in reply.text
    assert not any(answer[name] for name in ("content", "html", "references", "related", "claims", "steps"))
    assert stored(admin, session) == whole

    model_server.chat.requests.clear()
    model_server.chat.always(Reply("Hello."))
    ask(admin, "Repeat that.", reader, session_id=session, knowledge=[])
    assert model_server.chat.requests and "two years" not in str(model_server.chat.requests)
    assert not stored(admin, session, headers=reader)[3]["withheld"]

    admin.put("/api/knowledge/manuals/readers", json={"readers": None})
    assert stored(admin, session, headers=reader)[:2] == whole


@pytest.mark.parametrize("path", ["manuals/sources/kettle", "manuals"])
def test_a_deleted_source_withholds_until_the_same_one_is_back(admin, reader, path):
    session = ask(admin, headers=reader).json()["session_id"]
    admin.delete(f"/api/knowledge/{path}")
    assert is_withheld(admin, session, reader) and not is_withheld(admin, session, None)
    add_documents(admin, "manuals", {**KETTLE, "text": f"{KETTLE['text']} It is white."})
    later = ask(admin, headers=reader).json()["session_id"]
    assert is_withheld(admin, session, reader) and not is_withheld(admin, later, reader)
    add_documents(admin, "manuals", KETTLE)
    assert not is_withheld(admin, session, reader)


def test_what_an_edit_or_a_sync_replaced_withholds_nothing(admin, reader, database):
    session = ask(admin, headers=reader).json()["session_id"]
    add_documents(admin, "manuals", {**KETTLE, "text": "The warranty is three years now."})
    with database.connection() as connection:
        connection.execute("UPDATE sources SET origin = 'folder' WHERE id = 'kettle'")
    assert Catalog(database).delete_origin("manuals", "folder") == 1
    admin.delete("/api/knowledge/政策")
    assert not is_withheld(admin, session, reader)


def test_what_a_model_was_only_shown_withholds_its_steps_and_an_answer_without_citations(client, database):
    stock(client)
    store, caller = sessions.Sessions(database), Caller(None, "member", "chat")
    cited = [{"knowledge": "政策", "source_id": RETURNS["id"]}]
    session = None
    for references in (cited, []):
        exchange = store.ask(caller, session, "What is there?", {})
        reply = (str(uuid.uuid4()), "A manual.", "answered", "model", Usage(), references)
        steps = {"steps": [{"summary": "Read the kettle's manual"}]}
        store.answer(caller, exchange, sessions.Reply(*reply, details=steps, shown=[("manuals", "kettle")]))
        session = exchange.session_id

    def seen():
        return [(answer.withheld, len(answer.steps)) for answer in store.messages(caller, session)[1::2]]

    assert seen() == [(False, 1), (False, 1)]
    client.delete("/api/knowledge/manuals/sources/kettle")
    assert seen() == [(False, 0), (True, 0)]


def test_an_uncited_answer_that_was_drawn_from_the_history_is_withheld_with_it(admin, reader, model_server):
    session = ask(admin, headers=reader).json()["session_id"]
    model_server.chat.always(Reply("保修两年。"))
    ask(admin, "In Chinese, please.", reader, session_id=session, knowledge=[])
    admin.put("/api/knowledge/manuals/readers", json={"readers": []})
    assert [message["withheld"] for message in stored(admin, session, headers=reader)] == [False, True, False, True]


def test_a_source_that_moved_and_was_then_deleted_is_withheld(admin, reader):
    add_documents(admin, "share", KETTLE | {"id": "a/kettle.md"})
    session = ask(admin, headers=reader, knowledge=["share"]).json()["session_id"]
    add_documents(admin, "share", KETTLE | {"id": "b/kettle.md"})
    admin.post("/api/knowledge/share/moves", json={"gone": ["a/kettle.md"], "present": ["b/kettle.md"]})
    assert not is_withheld(admin, session, reader)
    admin.delete("/api/knowledge/share/sources/b/kettle.md")
    assert is_withheld(admin, session, reader)
