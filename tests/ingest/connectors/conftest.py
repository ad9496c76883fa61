import pytest

from tests.support.hosts import Repository, Site
from youju.db.catalog import Catalog
from youju_ingest.connectors.service import ConnectorInfo, ConnectorService
from youju_ingest.connectors.site import fetcher
from youju_ingest.connectors.sync.runner import Runner
from youju_ingest.connectors.targets import NewConnector, spec_of


class Base:
    """The knowledge base `kb`, and its connector that was added last."""

    def __init__(self, runtime):
        self.runtime, self.service, self.catalog = runtime, ConnectorService(runtime), Catalog(runtime.database)

    def add(self, target, *, is_tool=False, name=None, **options):
        request = NewConnector(target=str(target), **options)
        self.record = self.service.add("kb", spec_of(request, local=True, is_tool=is_tool), name, request.named())
        return self

    def follow(self, target, **options):
        return self.add(target, **options).sync()

    def sync(self):
        assert Runner(self.runtime).run(self.record.id, only_if_wanted=False) == "done"
        return self.info

    def accept(self):
        self.service.accept(self.record)
        return self.sync()

    @property
    def texts(self):
        return {source_id: self.source(source_id).text for source_id in self.ids}

    @property
    def info(self):
        return ConnectorInfo.of(self.service.get(self.record.id))

    @property
    def ids(self):
        return [source.id for source in self.catalog.sources("kb", limit=1000)[0]]

    def source(self, source_id):
        return self.catalog.source("kb", source_id)


@pytest.fixture
def runtime(make_runtime):
    return make_runtime(sync_allowed_hosts="127.0.0.1")


@pytest.fixture
def base(runtime):
    return Base(runtime)


@pytest.fixture
def site(tmp_path, monkeypatch, short_pauses):
    monkeypatch.setattr(fetcher, "PAUSE_SECONDS", 0)
    with Site(tmp_path / "site").serving() as served:
        yield served


@pytest.fixture
def repository(tmp_path):
    with Repository(tmp_path / "repository").serving() as served:
        yield served
