"""Writing to the index, looking into it, and checking that its counts agree with its rows."""

from llama_index.core.vector_stores.types import FilterCondition, MetadataFilter, MetadataFilters

from youju.sources import Conversation, Message
from youju.text.terms import query_terms
from youju_ingest.service import IngestService

_DISAGREEMENTS = {
    "a base's counts": """
        SELECT name FROM knowledge k
        WHERE sources <> (SELECT count(*) FROM sources WHERE knowledge = k.key)
           OR (nodes, length) <> (SELECT count(*), coalesce(sum(length), 0) FROM nodes WHERE knowledge = k.key)
    """,
    "a source's count": "SELECT id FROM sources s WHERE nodes <> (SELECT count(*) FROM nodes WHERE source = s.key)",
    "term frequencies": """
        SELECT lexeme FROM frequencies FULL JOIN (
            SELECT knowledge, lexeme COLLATE "C", count(*) FROM nodes, unnest(tsvector_to_array(lexemes)) lexeme
            WHERE lexeme <> '#=' || knowledge GROUP BY 1, 2
        ) actual USING (knowledge, lexeme) WHERE nodes IS DISTINCT FROM count
    """,
}


def assert_consistent(database):
    with database.connection() as connection:
        for what, query in _DISAGREEMENTS.items():
            assert not connection.execute(query).fetchall(), what


def write(runtime, *items, knowledge="docs", **options):
    return list(IngestService(runtime).write(knowledge, items, **options))


def in_bases(*names):
    filters = [MetadataFilter(key="knowledge", value=name) for name in names]
    return MetadataFilters(filters=filters, condition=FilterCondition.OR)


def candidates(runtime, query, filters=None, limit=50):
    return runtime.store.candidates(filters, runtime.embedder.embed_query(query), query_terms(query), limit)


def texts(runtime, filters=None):
    """Every text that a search of a small index can find, sorted."""
    return sorted(match.text for match in candidates(runtime, "anything", filters, limit=1000).matches)


def conversation(turns, source_id="chat", **fields):
    messages = (
        Message(f"{role}-{turn}", role, f"{verb} number {turn}")
        for turn in range(turns)
        for role, verb in (("user", "question"), ("assistant", "answer"))
    )
    return Conversation(source_id, tuple(messages), **fields)
