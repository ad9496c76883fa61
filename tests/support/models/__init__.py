"""Fixtures for models. `tests/support/models/server.py` shows how to script the loopback server."""

from types import SimpleNamespace

import pytest

from tests.support.models.server import ModelServer, Reply
from tests.support.models.stand_in import StandInEmbedder
from youju import providers
from youju.settings import Settings

__all__ = ["ModelServer", "Reply", "StandInEmbedder"]


@pytest.fixture
def stand_in_embedder():
    return StandInEmbedder()


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def local_embedder():
    return providers.load_embedder(Settings())


@pytest.fixture(scope="session")
def local_reranker():
    return providers.load_reranker(Settings())


@pytest.fixture
def hosted_settings(model_server, monkeypatch):
    """Settings that send the given kinds of model to `model_server`."""

    def make(*kinds, bedrock=False):
        for name, value in model_server.env_for(*kinds, bedrock=bedrock).items():
            monkeypatch.setenv(name, value)
        return Settings()

    return make


@pytest.fixture
def short_pauses(monkeypatch):
    """Retries of a hosted model follow each other at once."""
    monkeypatch.setattr("youju.http_client.random", SimpleNamespace(uniform=lambda *_: 0.002))
