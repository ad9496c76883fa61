from hashlib import sha256

import pytest
from llama_index.core.schema import TextNode

from tests.support.index import assert_consistent, candidates, conversation, texts, write
from tests.support.models import StandInEmbedder
from youju.db.catalog import Catalog
from youju.db.index.search_index import SearchIndex
from youju.errors import EmbeddingMismatchError, ProviderUnavailableError, SetupError
from youju.sources import PAGE_BREAK, Document, Picture, Unread
from youju_ingest.indexing import admission, reindex
from youju_ingest.service import IngestService

LONG = Document("long", " ".join(f"Sentence number {n} is here." for n in range(15)), "Title", "https://a.example/x")


@pytest.fixture
def switch(make_runtime, database):
    yield lambda model_name="other", **fields: make_runtime(StandInEmbedder(model_name=model_name, **fields))
    assert_consistent(database)


@pytest.mark.parametrize("other", [{}, {"dimension": 64}, {"model_name": "stand-in", "dimension": 64}])
def test_another_model_is_refused_on_read_and_write(runtime, switch, other):
    write(runtime, Document("a", "kept"))
    changed = switch(**other)
    for use in (lambda: texts(changed), lambda: write(changed, Document("b", "new"))):
        with pytest.raises(EmbeddingMismatchError, match=r"stand-in.*youju knowledge reindex"):
            use()
    assert texts(runtime) == ["kept"]


def test_an_emptied_index_takes_any_model(runtime, switch):
    write(runtime, Document("a", "gone"))
    Catalog(runtime.database).delete("docs")
    write(changed := switch(dimension=64), Document("a", "new"))
    assert texts(changed) == ["new"]


def test_more_dimensions_than_pgvector_stores(switch):
    with pytest.raises(SetupError, match="16000"):
        write(switch(dimension=16_001), Document("a", "text"))


@pytest.mark.parametrize("dimension", [384, 3072, 4096])
def test_reindex_moves_everything_from_what_is_stored(runtime, switch, dimension):
    sources = [LONG, Document("pdf", f"one{PAGE_BREAK}two", paged=True), conversation(2, project="p")]
    write(runtime, *sources, strategy="turn", pairing="strict")
    write(runtime, Unread("pdf", "failed", "Cut."), Unread("never", "failed", "Cut."))
    runtime.store.add([TextNode(id_="loose", text="ready made", embedding=[1.0] * 384)])
    before = {match.id: match.metadata for match in candidates(runtime, "any").matches}
    changed, progress = switch(dimension=dimension), []

    assert IngestService(changed).reindex(lambda *told: progress.append(told)) == 4
    assert (progress[0], progress[-1]) == ((0, 4), (4, 4))
    found = candidates(changed, "ready made").matches
    assert {match.id: match.metadata for match in found} == before
    assert max(match.cosine for match in found) == pytest.approx(1, abs=0.01)
    assert Catalog(runtime.database).source("docs", "pdf").info.error == "Cut."
    assert {outcome.status for outcome in write(changed, *sources, strategy="turn", pairing="strict")} == {"unchanged"}
    assert IngestService(changed).reindex() == 0
    with pytest.raises(EmbeddingMismatchError):
        texts(runtime)


def test_reindex_cuts_chunks_to_fit_a_smaller_window(runtime, switch):
    write(runtime, LONG)
    IngestService(changed := switch(max_tokens=30)).reindex()
    assert len(texts(changed)) > 2
    assert max(changed.embedder.count_tokens(texts(changed))) <= 30


def test_an_interrupted_reindex_is_refused_by_searches_and_resumes(runtime, switch, monkeypatch):
    monkeypatch.setattr(reindex, "_BATCH_NODES", 4)
    write(runtime, *(Document(f"d{n}", f"note {n}") for n in range(10)))
    changed = switch()

    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        IngestService(changed).reindex(interrupt)
    with pytest.raises(EmbeddingMismatchError, match="not finished"):
        SearchIndex(runtime.database).require_searchable("other", 384)
    with pytest.raises(EmbeddingMismatchError, match="not finished"):
        texts(changed)
    assert IngestService(changed).reindex() == 6
    assert (len(texts(changed)), changed.embedder.embedded) == (10, 10)


def test_reindex_undoes_no_write_or_delete_made_beside_it(runtime, switch, make_runtime):
    write(runtime, *(Document(name, f"old {name}") for name in "abc"))

    class Overtaken(StandInEmbedder):
        def embed_passages(self, texts):
            write(switch(), Document("a", "new a"))
            Catalog(runtime.database).delete_source("docs", "b")
            return super().embed_passages(texts)

    IngestService(make_runtime(Overtaken(model_name="other"))).reindex()
    assert texts(switch()) == ["new a", "old c"]


def test_a_model_that_does_not_work_leaves_the_index_alone(runtime, make_runtime):
    class Down(StandInEmbedder):
        def embed_query(self, text):
            raise ProviderUnavailableError("Down.")

    write(runtime, Document("a", "kept"))
    with pytest.raises(ProviderUnavailableError):
        IngestService(make_runtime(Down(model_name="other"))).reindex()
    assert texts(runtime) == ["kept"]


def test_reindex_follows_a_new_recipe_without_embedding(runtime, monkeypatch):
    write(runtime, LONG)
    embedded = runtime.embedder.embedded
    for module in (admission, reindex):
        monkeypatch.setattr(module, "CHUNKER_VERSION", module.CHUNKER_VERSION + 1)
    assert IngestService(runtime).reindex() == 1
    assert (write(runtime, LONG)[0].status, runtime.embedder.embedded) == ("unchanged", embedded)


@pytest.mark.parametrize("way", ["reindex", "write"])
def test_a_credential_that_was_stored_earlier_is_removed(runtime, make_runtime, database, way):
    config = Document("config.yaml", "host: db\npassword: swordfish", syntax="code")
    handbook = Document("handbook.md", "The guest network's password is Sunflower-2026!")
    write(make_runtime(redact_credentials=False), config, handbook)
    assert "swordfish" in Catalog(database).source("docs", "config.yaml").text

    if way == "reindex":
        assert (IngestService(runtime).reindex(), IngestService(runtime).reindex()) == (1, 0)
    else:
        outcomes = write(runtime, config, handbook)
        assert [(one.status, one.redactions) for one in outcomes] == [("updated", 1), ("unchanged", 0)]
    cleaned = "host: db\npassword: [credential removed]"
    assert Catalog(database).source("docs", "config.yaml").text == cleaned
    assert sorted(texts(runtime)) == [handbook.text, cleaned]
    assert_consistent(database)


def test_a_reindex_that_removes_a_credential_keeps_the_other_pictures_in_their_place(runtime, make_runtime, database):
    parts = ["DB_PASSWORD=hunter2!", "Port 9107"]
    text = "\n\n".join(parts)
    pictures = tuple(
        Picture(
            sha256(part.encode()).hexdigest(), "", text.index(part), text.index(part) + len(part), content=part.encode()
        )
        for part in parts
    )
    write(make_runtime(redact_credentials=False), Document("a.docx", text, pictures=pictures))
    IngestService(runtime).reindex()
    with database.connection() as connection:
        text, [(_, _, start, end)], admins_only = connection.execute(
            "SELECT text, pictures, admins_only FROM sources"
        ).fetchone()
    assert (text[start:end], admins_only, "hunter2" in text) == ("Port 9107", True, False)
