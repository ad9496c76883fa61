from tests.support.service import add_documents, bearer
from tests.support.shop import DESIGN, KETTLE, ask, failure, stock, stored
from youju.db.catalog import Catalog
from youju.db.keys import Keys

NEW = '手册 "2026"'


def rename(client, old, new):
    return client.patch(f"/api/knowledge/{old}", json={"name": new})


def nodes_of(database, name):
    with database.connection() as connection:
        query = "SELECT id, metadata, embedding::text FROM nodes JOIN knowledge ON key = knowledge WHERE name = %s"
        return connection.execute(f"{query} ORDER BY id", (name,)).fetchall()


def test_everything_that_names_a_base_follows_it(client, database):
    reader = bearer(Keys(database).create("reader", "chat", ["manuals"])[0])
    client.headers.update(bearer(Keys(database).create("ops", "admin")[0]))
    stock(client).put("/api/knowledge/manuals/readers", json={"readers": ["group:hr"]})
    client.put("/api/assistants/support", json={"knowledge": ["manuals"]})
    session = ask(client, headers=reader, knowledge=["manuals"]).json()["session_id"]
    ask(client, "What bulb does the desk lamp use?", reader, session_id=session)
    client.delete("/api/knowledge/manuals/sources/lamp")

    assert rename(client, "manuals", NEW).json() == {"name": NEW, "sources": 1, "nodes": 1}

    question, answer, _, of_the_deleted = stored(client, session, headers=reader)
    assert (question["request"]["knowledge"], answer["references"][0]["knowledge"]) == ([NEW], NEW)
    assert of_the_deleted["withheld"]
    assert ask(client, headers=reader, assistant="support").json()["references"][0]["knowledge"] == NEW
    assert client.get("/api/readers").json() == {"restricted": {NEW: ["group:hr"]}}
    assert client.get("/api/insights", params={"knowledge": NEW}).json()["top_sources"][0]["citations"] == 2
    with database.connection() as connection:
        for (table,) in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
            assert not connection.execute(f"SELECT FROM {table} t WHERE t::text ~ 'manuals'").rowcount, table


def test_a_renamed_base_is_as_if_it_had_always_had_the_name(client, database):
    def fill(name):
        client.post(f"/api/knowledge/{name}/conversations", json={"conversations": [DESIGN]})
        return add_documents(client, name, KETTLE)[0]["status"]

    fill("b")
    expected = nodes_of(database, "b")
    client.delete("/api/knowledge/b")
    fill("a")
    rename(client, "a", "b")
    assert nodes_of(database, "b") == expected
    assert (fill("b"), fill("a")) == ("unchanged", "added")


def test_a_name_that_is_taken_or_illegal_changes_nothing(client):
    stock(client)
    assert failure(rename(client, "manuals", "政策")) == (409, "knowledge_exists")
    assert failure(rename(client, "manuals", "a/b")) == (422, "invalid_request")
    assert failure(rename(client, "absent", "new")) == (404, "knowledge_not_found")
    assert rename(client, "manuals", "manuals").json()["sources"] == 2


def test_a_buckets_object_stays_with_its_renamed_base(client, database):
    with database.connection() as connection:
        stock(client)
        connection.execute("UPDATE sources SET origin = 's3://b/knowledge/manuals/kettle' WHERE id = 'kettle'")
    rename(client, "manuals", "books")
    names = [Catalog(database).name_now("manuals", f"s3://b/knowledge/manuals/{path}") for path in ("kettle", "new")]
    assert names == ["books", "manuals"]


def test_a_rename_opens_no_base_to_the_key_of_a_deleted_one(client, database):
    client.put("/api/knowledge/secret")
    Keys(database).create("widget", "chat", ["gone"])
    client.headers["Authorization"] = f"Bearer {Keys(database).create('me', 'admin')[0]}"
    reply = rename(client, "secret", "gone")
    assert reply.status_code == 409 and "widget" in reply.text
