"""Sessions from before the question log count in the insights."""

import importlib
import uuid
from types import SimpleNamespace

from youju.access import LOCAL
from youju.db.sessions import Reply, Sessions
from youju.usage import Usage

EXCHANGES = [
    ("How long is the warranty?", "answered", "Two years [1].", [{"knowledge": "docs", "source_id": "k2.md"}]),
    ("Is there a ferry?", "refused", "Sorry, I found no reliable grounds for an answer.", []),
    ("is there a ferry", "clarify", "I don't have reliable grounds to answer yet.", []),
    ("你好", "clarify", "很乐意帮忙。想了解什么？我这里有「K2」等资料。", []),
    ("Thanks", "clarify", "Happy to help. What would you like to know? My sources include “K2”.", []),
    ("Tell a joke", "ungrounded", "No.", []),
    ("Is it red?", "failed", "", []),
]


def test_the_migration_logs_stored_questions_without_greetings(database, client, monkeypatch):
    client.post("/api/knowledge/docs/documents", json={"documents": [{"id": "k2.md", "text": "Two years."}]})
    sessions, request = (
        Sessions(database),
        {"knowledge": ["docs"], "context": {"url": "https://me:pw@shop.example/k2?token=1#a"}},
    )
    for question, status, answer, references in EXCHANGES:
        exchange = sessions.ask(LOCAL, None, question, request if status == "refused" else {"knowledge": None})
        sessions.answer(LOCAL, exchange, Reply(str(uuid.uuid4()), answer, status, "extractive", Usage(), references))
    revision = importlib.import_module("youju.db.migrations.versions.0007_insights")
    addresses = importlib.import_module("youju.db.migrations.versions.0013_page_addresses")
    with database.connection() as connection:
        connection.execute("""
            DROP TABLE ratings, questions, curated_questions; DROP FUNCTION wording;
            DROP INDEX session_messages_id, sources_curated
        """)
        monkeypatch.setattr(revision, "op", SimpleNamespace(execute=connection.execute))
        revision.upgrade()
        monkeypatch.setattr(addresses, "op", SimpleNamespace(execute=connection.execute))
        addresses.upgrade()
        connection.execute("ALTER TABLE questions ADD assistant text")
        assert not connection.execute("SELECT FROM session_messages WHERE request::text ~ 'token|pw@'").fetchall()
    report = client.get("/api/insights").json()
    assert (report["questions"], report["top_sources"][0]["source_id"]) == (3, "k2.md")
    [gap] = report["gaps"]
    assert (gap["count"], gap["knowledge"], gap["pages"][0]["url"]) == (2, ["docs"], "https://shop.example/k2")
