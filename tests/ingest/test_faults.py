"""Whatever happens during a write, each source is wholly old or wholly new, and the index's counts stay exact."""

import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psycopg
import pytest

from tests.support.index import assert_consistent, texts, write
from tests.support.models import StandInEmbedder
from tests.support.service import eventually
from youju.db.catalog import Catalog
from youju.db.index.locked_base import LockedBase
from youju.errors import DatabaseUnavailableError, KnowledgeNotFoundError, ProviderUnavailableError, SourceNotFoundError
from youju.sources import PAGE_BREAK, Document, Unread
from youju_ingest.service import IngestService


def edition(source_id, word, pages=3):
    return Document(source_id, PAGE_BREAK.join(f"{source_id} {word} {page}" for page in range(pages)), paged=True)


def pages_of(*documents):
    return sorted(page for document in documents for page in document.text.split(PAGE_BREAK))


def assert_whole(runtime):
    """The index holds exactly the pages of the stored texts."""
    catalog = Catalog(runtime.database)
    infos = catalog.sources("docs", limit=1000)[0] if catalog.knowledge() else []
    assert texts(runtime) == pages_of(*(catalog.source("docs", info.id) for info in infos))
    assert_consistent(runtime.database)


def intercepted(before_each_call):
    class Intercepted(StandInEmbedder):
        def embed_passages(self, texts):
            before_each_call(self)
            return super().embed_passages(texts)

    return Intercepted()


def test_an_embedder_that_fails_halfway_leaves_the_old_version_and_reports_what_was_committed(runtime, make_runtime):
    def fail_late(embedder):
        if embedder.embedded > 400:
            raise ProviderUnavailableError("Down.")

    write(runtime, old := edition("big", "old"))
    small = [edition(f"small{number}", "new", 1) for number in range(150)]
    reported = []
    with pytest.raises(ProviderUnavailableError):
        reported.extend(
            IngestService(make_runtime(intercepted(fail_late))).write("docs", [*small, edition("big", "new", 600)])
        )
    assert reported
    assert texts(runtime) == pages_of(old, *small[: len(reported)])
    assert_whole(runtime)


def test_vectors_that_are_not_numbers_are_the_providers_fault(make_runtime):
    class Broken(StandInEmbedder):
        def embed_passages(self, texts):
            return super().embed_passages(texts) * np.nan

    with pytest.raises(ProviderUnavailableError, match="not numbers"):
        write(make_runtime(Broken()), edition("a", "new"))


def blocked_writer(database):
    """The process id of the backend that waits for a lock."""
    with database.connection() as connection:
        query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        return eventually(lambda: connection.execute(query).fetchone())[0]


@pytest.fixture
def obstacle(database_url):
    """A transaction whose locks hold a write halfway."""
    with psycopg.connect(database_url) as connection:
        yield connection


def test_kill_9_in_the_middle_of_a_transaction(runtime, database_url, obstacle):
    write(runtime, old := edition("a", "old"))
    obstacle.execute("LOCK frequencies IN SHARE MODE")
    script = """if True:
        from tests.support.index import write
        from tests.support.models.stand_in import StandInEmbedder
        from youju.db.connection import Database
        from youju.runtime import Runtime
        from youju.settings import Settings
        from youju.sources import Document

        settings = Settings()
        write(Runtime(settings, Database.from_settings(settings), embedder=StandInEmbedder()), Document("a", "new"))
    """
    environment = {**os.environ, "YOUJU_DATABASE_URL": database_url, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as process:
        try:
            blocked_writer(runtime.database)
            assert texts(runtime) == pages_of(old)
        finally:
            process.kill()
    obstacle.rollback()
    assert [outcome.status for outcome in write(runtime, old, edition("b", "next"))] == ["unchanged", "added"]
    assert_whole(runtime)


def test_a_connection_lost_in_the_middle_of_a_transaction(runtime, obstacle):
    write(runtime, old := edition("a", "old"))
    obstacle.execute("LOCK frequencies IN SHARE MODE")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write, runtime, edition("a", "new"))
        obstacle.execute("SELECT pg_terminate_backend(%s, 10000)", (blocked_writer(runtime.database),))
        obstacle.rollback()
        assert isinstance(writing.exception(), DatabaseUnavailableError)
    assert texts(runtime) == pages_of(old)
    assert write(runtime, edition("a", "new"))[0].status == "updated"
    assert_whole(runtime)


def test_no_outcome_is_reported_past_a_batch_that_failed(runtime):
    with runtime.database.connection() as connection:
        connection.execute("ALTER TABLE sources ADD CHECK (id <> 'd150')")
    documents, reported = [edition(f"d{number}", "new", 1) for number in range(400)], []
    with pytest.raises(psycopg.errors.CheckViolation):
        reported.extend(IngestService(runtime).write("docs", documents))
    assert 0 < len(reported) <= 150
    assert [outcome.id for outcome in reported] == [document.id for document in documents[: len(reported)]]
    assert_whole(runtime)


def test_a_long_write_does_not_hold_up_another_source_of_its_base(runtime, obstacle):
    write(runtime, edition("slow", "old"))
    obstacle.execute("SELECT FROM nodes FOR UPDATE")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(write, runtime, edition("slow", "new"))
        blocked_writer(runtime.database)
        try:
            assert pool.submit(write, runtime, edition("quick", "new")).result(60)[0].status == "added"
        finally:
            obstacle.rollback()
        assert slow.result()[0].status == "updated"
    assert_whole(runtime)


def test_a_bases_first_write_holds_up_no_other_change(runtime, monkeypatch):
    halfway, go_on, save = threading.Event(), threading.Event(), LockedBase.save

    def pause_once(base):
        if not halfway.is_set():
            halfway.set()
            go_on.wait(120)
        save(base)

    def other_changes():
        write(runtime, edition("gone", "new"), edition("quick", "new"), Unread("bad", "failed", "Cut."))
        write(runtime, edition("quick", "new"), origin="elsewhere")
        for source_id in ("gone", "bad"):
            Catalog(runtime.database).delete_source("docs", source_id)

    monkeypatch.setattr(LockedBase, "save", pause_once)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(write, runtime, edition("slow", "new"))
        try:
            assert halfway.wait(60)
            pool.submit(other_changes).result(60)
        finally:
            go_on.set()
        assert slow.result()[0].status == "added"
    assert_whole(runtime)


def test_a_base_deleted_during_a_write_that_may_not_create_it_stays_deleted(runtime, make_runtime):
    catalog = Catalog(runtime.database)
    catalog.create("docs")
    with pytest.raises(KnowledgeNotFoundError):
        write(make_runtime(intercepted(lambda _: catalog.delete("docs"))), edition("a", "new"), create=False)
    assert not catalog.knowledge()


def test_two_first_writers_of_one_source(make_runtime):
    both_ready = threading.Barrier(2)
    runtime = make_runtime(intercepted(lambda _: both_ready.wait(60)))
    with ThreadPoolExecutor() as pool:
        outcomes = pool.map(lambda version: write(runtime, version)[0], [edition("a", "one"), edition("a", "two", 5)])
        assert sorted(outcome.status for outcome in outcomes) == ["added", "updated"]
    assert_whole(runtime)


@pytest.mark.parametrize("whole_base", [False, True])
def test_a_delete_while_a_write_is_embedding_leaves_the_new_version_whole(runtime, make_runtime, whole_base):
    catalog = Catalog(runtime.database)
    write(runtime, edition("a", "same", 3))
    deleting = intercepted(lambda _: catalog.delete("docs") if whole_base else catalog.delete_source("docs", "a"))
    [outcome] = write(make_runtime(deleting), grown := edition("a", "same", 5))
    assert (outcome.status, outcome.embedded) == ("added", 2)
    assert texts(runtime) == pages_of(grown)
    assert_whole(runtime)


def test_writers_deleters_and_readers_at_once(runtime):
    catalog = Catalog(runtime.database)

    def work(seed):
        chance = random.Random(seed)
        for _ in range(15):
            ids = chance.sample("abcdef", 3)
            write(runtime, *(edition(source_id, chance.choice("xyz"), chance.randint(1, 4)) for source_id in ids))
            editions = {tuple(text.split()[:2]) for text in texts(runtime)}
            assert len(editions) == len(dict(editions)), "a search saw two versions of one source"
            with suppress(KnowledgeNotFoundError, SourceNotFoundError):
                if chance.random() < 0.2:
                    catalog.delete("docs")
                catalog.delete_source("docs", ids[0])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert_whole(runtime)
