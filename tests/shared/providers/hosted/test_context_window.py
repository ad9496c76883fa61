import pytest

from youju.providers import load_llm
from youju.settings import Settings


def llm_of(server, **settings):
    return load_llm(Settings(**server.settings, **settings), "qwen3")


@pytest.mark.parametrize(
    ("listing", "window"),
    [
        ({"models": [{"name": "x.gguf"}], "data": [{"id": "x.gguf", "meta": {"n_ctx": 8192}}]}, 8192),
        ({"data": [{"id": "other", "max_model_len": 2048}, {"id": "qwen3", "max_model_len": 16384}]}, 16384),
        ({"data": [{"id": "qwen3"}]}, 32_000),
        ({"data": [{"id": "qwen3", "context_length": "wide"}]}, 32_000),
        (b"<html>", 32_000),
        (None, 32_000),
    ],
)
def test_the_server_is_asked_once(model_server, listing, window):
    model_server.pages["/v1/models"] = listing
    llm = llm_of(model_server)
    assert llm.metadata.context_window == window
    model_server.pages["/v1/models"] = {"data": [{"id": "qwen3", "context_length": 5000}]}
    assert llm.metadata.context_window == window
    assert llm_of(model_server, llm_context_window=2000).metadata.context_window == 2000


def test_ollama_tells_the_window_that_it_loads_the_model_with(model_server):
    loaded = []
    model_server.pages |= {
        "/v1/models": {"data": [{"id": "qwen3:latest"}, {"id": "gemma:2b"}]},
        "/api/ps": {"models": loaded},
        "/api/generate": lambda: loaded.append({"name": "qwen3:latest", "context_length": 4096}) or {},
    }
    assert llm_of(model_server).metadata.context_window == 4096


def test_a_server_that_was_down_is_asked_again(model_server, monkeypatch):
    def hang_up():
        raise ConnectionAbortedError

    monkeypatch.setattr("youju.providers.llm._ASK_AGAIN_SECONDS", 0)
    llm, model_server.pages["/v1/models"] = llm_of(model_server), hang_up
    assert llm.metadata.context_window == 32_000
    model_server.pages["/v1/models"] = {"data": [{"id": "qwen3", "context_length": 5000}]}
    assert llm.metadata.context_window == 5000
