"""An index that the release wrote has dates and obeys filters without being indexed again."""

from datetime import UTC
from pathlib import Path

from llama_index.core.vector_stores.types import MetadataFilters

from tests.support.index import candidates, write
from tests.support.models.stand_in import StandInEmbedder
from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings
from youju.sources import Conversation, Document, Message
from youju_chat.types.filters import Filter, metadata_filters
from youju_cli.postgres import backup
from youju_cli.postgres.server import EmbeddedServer


def test_released_sources_are_dated_filtered_listed_and_not_embedded_again(tmp_path):
    server = EmbeddedServer(tmp_path)
    backup.restore(server, Path(__file__).parents[1] / "data/0003.dump")
    with server:
        catalog = Catalog(database := Database(server.locate))
        runtime = Runtime(Settings(), database, embedder=StandInEmbedder(model_name=catalog.embedding_model()[0]))

        def found(**parts):
            filters = MetadataFilters(filters=metadata_filters(Filter(**parts), UTC))
            return {
                (m.metadata["source_id"], m.metadata["created_at"][:10])
                for m in candidates(runtime, "x", filters).matches
            }

        manual, chat = catalog.source("产品文档", "kettles/k2"), catalog.source("Bob's notes", "queue")
        stored_on = f"{manual.info.updated_at.astimezone(UTC):%Y-%m-%d}"
        assert found(after="2026-01-19", before="2026-01-20") == {("queue", "2026-01-19")}
        assert found(after=stored_on, path="kettles/", metadata={"product_id": "K2"}) == {("kettles/k2", stored_on)}
        [listed], _ = catalog.conversations.list(None, after=chat.info.created_at)
        assert (listed.source_id, listed.last_message_at, listed.turns) == ("queue", chat.info.created_at, 1)

        same = Document("kettles/k2", manual.text, manual.info.title, manual.info.url, manual.metadata)
        messages = tuple(Message(each.id, each.role, each.content, chat.info.created_at) for each in chat.messages)
        timed = Conversation("queue", messages, chat.info.title, "shop", chat.info.created_at, keep_newer=True)
        assert write(runtime, same, knowledge="产品文档")[0].embedded == 0
        assert catalog.source("产品文档", "kettles/k2").info.created_at == manual.info.created_at
        assert write(runtime, timed, knowledge="Bob's notes")[0].status == "updated"
        assert runtime.embedder.embedded == 0
        database.release()
