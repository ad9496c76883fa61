"""Connectors through their routes: on the server's threads, and on AWS by schedule and queue."""

import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.aws import Clock
from tests.support.service import bearer, client_for, eventually
from youju.db.connection import Database
from youju.db.keys import Keys
from youju.db.sources.connectors import Connectors, SyncCounts
from youju.db.sources.origins import Origins
from youju.runtime import Runtime
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.connectors.s3.worker import Worker
from youju_ingest.connectors.sync import background, runner

CONNECTORS = "/api/knowledge/kb/connectors"
PAGES = {"index.html": "".join(f'<p><a href="{n}.html">Page {n}</a></p>' for n in range(3))} | {
    f"{n}.html": f"<p>Fact {n}.</p>" for n in range(3)
}


@pytest.fixture(autouse=True)
def quick(monkeypatch, site):
    monkeypatch.setattr(runner, "_BEAT_SECONDS", 0.02)
    monkeypatch.setattr(background, "_POLL_SECONDS", 0.02)
    site.write(PAGES)


@pytest.fixture
def client(runtime):
    with client_for(runtime) as client:
        yield client


@pytest.fixture
def stalled(site):
    """Holds a crawl at its last page, until `go` is set."""
    gate = threading.Event()
    gate.go = threading.Event()

    def wait(request):
        gate.set()
        gate.go.wait()

    site.replies["/2.html"] = wait
    yield gate
    gate.go.set()


def settled(client):
    return eventually(lambda: [c for c in client.get(CONNECTORS).json()["connectors"] if c["status"] != "running"])[0]


def test_patch_changes_what_it_names_and_a_deleted_source_is_restored(client, site):
    client.post(CONNECTORS, json={"target": site.url, "name": "s", "every": "1d", "exclude": ["0.html"]})
    assert settled(client)["added"] == 3
    changed = client.patch(f"{CONNECTORS}/s", json={"every": None}).json()
    assert (changed["every"], changed["exclude"], settled(client)["unchanged"]) == (None, ["0.html"], 3)
    for bad in ({"excludes": ["a"]}, {"branch": "main"}, {"target": "/etc"}, {"target": None, "every": "x"}):
        assert client.patch(f"{CONNECTORS}/s", json=bad).status_code == 422
    client.delete("/api/knowledge/kb/sources/s/1.html")
    assert settled(client)["excluded_sources"] == ["s/1.html"]
    assert client.post(f"{CONNECTORS}/s/restore", json={"sources": ["s/2.html"]}).status_code == 422
    client.post(f"{CONNECTORS}/s/restore", json={})
    assert (settled(client)["added"], settled(client)["excluded_sources"]) == (1, [])


def test_a_crawl_counts_its_pages_before_any_is_embedded(client, site, stalled):
    client.post(CONNECTORS, json={"target": site.url, "name": "s"})
    eventually(lambda: [c for c in client.get(CONNECTORS).json()["connectors"] if (c["done"], c["total"]) == (3, 4)])
    cancelled = client.post(f"{CONNECTORS}/s/cancel").json()
    assert cancelled["cancelling"] or cancelled["cancelled"]


def test_a_sync_follows_its_base_to_a_new_name(client, site, stalled):
    client.post("/api/knowledge/old/connectors", json={"target": site.url})
    stalled.wait()
    client.patch("/api/knowledge/old", json={"name": "kb"}).raise_for_status()
    stalled.go.set()
    assert (settled(client)["status"], settled(client)["added"]) == ("ok", 4)


def test_a_connector_is_added_synced_and_removed(client, site):
    added = client.post(CONNECTORS, json={"target": site.url, "name": "官网", "every": "1d"}).json()
    assert (added["name"], added["type"], added["status"], added["every"]) == ("官网", "site", "running", "1d")
    assert (settled(client)["status"], settled(client)["added"]) == ("ok", 4)
    site.write({"1.html": "<p>Parcels travel by pigeon.</p>"})
    assert client.post(f"{CONNECTORS}/官网/sync").json()["status"] == "running"
    assert settled(client)["updated"] == 1
    assert client.post("/api/search", json={"query": "pigeon"}).json()["results"][0]["url"] == f"{site.url}/1.html"
    assert client.delete(f"{CONNECTORS}/官网").json() == {"deleted": True, "sources": 4}
    assert client.get(CONNECTORS).json() == {"connectors": []}
    assert client.post(f"{CONNECTORS}/官网/sync").json()["error"]["code"] == "connector_not_found"


def test_sources_can_be_kept(client, base, site):
    base.follow(site.url, name="s")
    assert client.delete(f"{CONNECTORS}/s", params={"keep_sources": True}).json()["sources"] == 0
    assert len(base.ids) == 4


def test_private_addresses_and_local_paths_are_refused_and_leave_no_base(make_runtime, site):
    client = client_for(make_runtime())
    for target in (site.url, f"{site.url}/a.git", str(site.root), site.root.as_uri(), f"git+{site.root}"):
        assert client.post(CONNECTORS, json={"target": target}).status_code == 422
    assert (site.log, client.get("/api/knowledge").json()["knowledge"]) == ([], [])


def test_only_admins_see_or_change_connectors(client, base, site):
    base.follow(site.url, name="s")
    key = bearer(Keys(base.runtime.database).create("visitor", "chat")[0])
    for method, path in (("GET", ""), ("POST", ""), ("POST", "/s/sync"), ("POST", "/s/cancel"), ("DELETE", "/s")):
        assert client.request(method, CONNECTORS + path, json={"target": site.url}, headers=key).status_code == 403


def test_a_running_sync_excludes_another_and_can_be_cancelled(client, base, site, stalled):
    client.post(CONNECTORS, json={"target": site.url, "name": "s"})
    assert stalled.wait(60)
    [record] = base.service.all("kb")
    assert runner.Runner(base.runtime).run(record.id, only_if_wanted=False) == "busy"
    client.post(f"{CONNECTORS}/s/cancel")
    assert (settled(client)["status"], settled(client)["cancelled"]) == ("failed", True)
    stalled.go.set()
    client.post(f"{CONNECTORS}/s/sync")
    assert (settled(client)["status"], len(base.ids)) == ("ok", 4)


def test_a_sync_that_a_shutdown_interrupts_is_left_to_be_resumed(base, site, stalled):
    syncs = background.BackgroundSyncs(base.runtime)
    base.service.request_sync(base.add(site.url).record, syncs.submit)
    assert stalled.wait(60)
    syncs.close()
    assert eventually(lambda: base.service.get(base.record.id).awaits_sync) and "interrupted" in base.info.error


def test_a_base_deleted_during_a_sync_stays_deleted(base, site):
    site.replies["/2.html"] = lambda _: base.catalog.delete("kb")
    runner.Runner(base.runtime).run(base.add(site.url).record.id)
    assert (base.catalog.knowledge(), base.service.all()) == ([], [])


def test_the_schedule_resumes_an_interrupted_sync_and_repeats_it(base, site):
    base.add(site.url, name="s", every="1s")
    with Origins(base.runtime.database).hold(base.record.origin, seconds=0):
        Connectors(base.runtime.database).start(base.record.id, SyncCounts())
        assert "interrupted" in base.info.error
    with background.BackgroundSyncs(base.runtime).keeping_schedule():
        eventually(lambda: len(base.ids) == 4)
        site.write({"1.html": "<p>Changed.</p>"})
        eventually(lambda: base.source("s/1.html").text == "Changed.")


def test_the_spring_routes_import_count_and_delete_a_repository(client, repository):
    repository.commit({"README.md": "Welcome.", "a.md": "Alpha."})
    repository.login = "ann:s3cret"

    def call(method, route, **options):
        reply = client.request(method, f"/api/v1/rag/{route}", **options).json()
        assert reply["code"] == "0000"
        return reply["data"]

    def ended(task):
        progress = call("GET", "query_task_progress", params={"taskId": task})
        return progress["state"] != "PROCESSING" and progress

    form = {"repoUrl": repository.url, "userName": "ann", "token": "wrong"}
    task = call("POST", "analyze_git_repository", params=form)
    assert "401" in eventually(lambda: ended(task))["errorMessage"]
    task = call("POST", "analyze_git_repository", data=form | {"token": "s3cret"})
    progress = eventually(lambda: ended(task))
    assert (progress["taskId"], progress["percentage"], progress["state"]) == (task, 100, "COMPLETED")
    assert isinstance(call("POST", "cancel_task", data={"taskId": task}), str) and ended(task) == progress
    assert call("GET", "tag_count", params={"ragTag": "handbook"}) == 2
    assert call("POST", "delete_rag_tag", data={"ragTag": "handbook"}) is True
    assert client.get("/api/v1/rag/tag_count", params={"ragTag": "handbook"}).status_code == 404
    assert client.get("/api/v1/rag/query_task_progress", params={"taskId": "x"}).status_code == 404
    assert client.post("/api/v1/rag/delete_rag_tag").status_code == 422


@pytest.fixture
def deployed(aws, make_runtime):
    return make_runtime(sync_allowed_hosts="127.0.0.1", bucket=aws.bucket, queue_url=aws.queue_url)


def drain(aws, runtime, clock=Clock):
    """How many invocations it took."""
    count = 0
    while (event := aws.queued())["Records"]:
        assert Worker(runtime).handle(event, Invocation(clock())) == {"batchItemFailures": []}
        count += 1
    return count


def test_a_crawl_spans_invocations_without_asking_for_a_page_twice(aws, deployed, site):
    def ending_after_a_page():
        before = sum(path.endswith(".html") for path, _ in site.log)
        return Clock(lambda: sum(path.endswith(".html") for path, _ in site.log) > before)

    client = client_for(deployed)
    client.post(CONNECTORS, json={"target": site.url})
    assert site.log == []
    assert drain(aws, deployed, ending_after_a_page) >= 3
    assert (settled(client)["status"], settled(client)["added"]) == ("ok", 4)
    assert [path for path, _ in site.log if path.endswith(".html")] == ["/0.html", "/1.html", "/2.html"]


def test_a_queued_sync_can_be_cancelled(aws, deployed, site):
    client = client_for(deployed)
    client.post(CONNECTORS, json={"target": site.url, "name": "s"})
    assert client.post(f"{CONNECTORS}/s/cancel").json()["cancelled"]
    drain(aws, deployed)
    assert site.log == []


def test_the_schedule_queues_what_is_due_without_the_database(aws, deployed, site):
    def tick(hours):
        asleep = Database(lambda: pytest.fail("The schedule woke the database."))
        return Worker(Runtime(deployed.settings, asleep)).queue_due_syncs(started + timedelta(hours=hours))

    client, started = client_for(deployed), datetime.now(UTC)
    client.post(CONNECTORS, json={"target": site.url, "name": "s", "every": "1h"})
    drain(aws, deployed)
    site.write({"1.html": "<p>Changed.</p>"})
    assert (tick(0), tick(2), tick(2)) == (0, 1, 0)
    drain(aws, deployed)
    assert settled(client)["updated"] == 1
    client.delete(f"{CONNECTORS}/s")
    assert tick(4) == 1
    drain(aws, deployed)
    assert tick(8) == 0
