"""A few documents and a conversation that the API tests ask about."""

from tests.support.service import add_documents

KETTLE = {"id": "kettle", "title": "X200 kettle manual", "text": "The X200 kettle has a warranty of two years."}
LAMP = {"id": "lamp", "title": "Desk lamp manual", "text": "The desk lamp uses a bulb of nine watts."}
RETURNS = {"id": "退货/政策", "title": "退货政策", "text": "签收后七天内可以无理由退货，运费由买家承担。"}
DESIGN = {
    "id": "composer-1",
    "title": "Storage design",
    "project": "shop",
    "messages": [
        {"role": "user", "content": "Which database should hold the vectors?"},
        {"role": "assistant", "content": "PostgreSQL with pgvector should hold the vectors."},
        {"role": "user", "content": "And how are backups made?"},
        {"role": "assistant", "content": "Backups are made nightly with pg_dump."},
    ],
}
WARRANTY = "How long is the warranty of the X200 kettle?"
UNANSWERABLE = "Who painted the Sistine Chapel ceiling?"


def stock(client, **options):
    add_documents(client, "manuals", KETTLE, LAMP, **options)
    add_documents(client, "政策", RETURNS, **options)
    return client


def ask(client, message=WARRANTY, headers=None, **fields):
    return client.post("/api/chat", json={"message": message, **fields}, headers=headers)


def stored(client, session_id, **options):
    return client.get(f"/api/sessions/{session_id}", **options).json()["messages"]


def failure(reply):
    """The status and code of an error, whose body must have the documented shape."""
    error = reply.json()["error"]
    assert error["message"]
    assert error["request_id"] == reply.headers["X-Request-Id"]
    return reply.status_code, error["code"]
