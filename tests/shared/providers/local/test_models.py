import itertools
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.support.models.tiny import FIGURES, PASSAGES, QUERY, tiny_embedder, tiny_reranker, write_json
from youju.deadline import Deadline
from youju.errors import CancelledError, ProviderUnavailableError, SetupError
from youju.providers import load_embedder, load_reranker
from youju.providers.local import cache
from youju.providers.local.conversion import convert
from youju.providers.local.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER, LocalEmbedder, LocalReranker
from youju.providers.local.tokenizer import GeneralTokenizer, XlmRobertaTokenizer
from youju.settings import Settings


@pytest.fixture
def model_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path / "cache" / "models"


@pytest.fixture
def shipped(tmp_path, model_cache):
    """A model that comes as ONNX alone."""
    folder = Path(tiny_embedder(tmp_path / "shipped"))
    (folder / "onnx").mkdir()
    convert(folder, folder / "onnx" / "model.onnx")
    (folder / "model.safetensors").unlink()
    return folder


def assert_like_sentence_transformers(name, embedder, reranker=None, *, cosine, logit=0):
    expected = json.loads(FIGURES.read_text())[name]
    assert embedder.embed_query(QUERY) @ expected["query"] > cosine
    assert (embedder.embed_passages(PASSAGES) * expected["passages"]).sum(axis=1).min() > cosine
    if reranker:
        assert reranker.score(QUERY, PASSAGES) == pytest.approx(expected["logits"], abs=logit)


def test_the_default_models_agree_with_sentence_transformers(local_embedder, local_reranker):
    # Twelve int8 layers move a logit by about 0.2, and one of these by 1.1. Built in float32, the graph is within 0.03.
    assert_like_sentence_transformers("default", local_embedder, local_reranker, cosine=0.98, logit=1.5)


def test_bert_models_in_folders_agree_with_sentence_transformers(tmp_path, model_cache):
    settings = Settings(embedding_model=tiny_embedder(tmp_path / "e"), rerank_model=tiny_reranker(tmp_path / "r"))
    assert_like_sentence_transformers(
        "tiny", load_embedder(settings), load_reranker(settings), cosine=0.998, logit=0.06
    )


def test_only_the_default_reranker_is_calibrated(local_reranker, tmp_path, model_cache):
    assert local_reranker.calibrated and not LocalReranker(tiny_reranker(tmp_path / "r")).calibrated


def test_a_prefix_is_read_before_the_text_and_names_another_vector_space(local_embedder):
    prefixed = load_embedder(Settings(embedding_query_prefix="query: ", embedding_passage_prefix="passage: "))
    assert np.array_equal(prefixed.embed_query("a"), local_embedder.embed_query("query: a"))
    assert np.array_equal(prefixed.embed_passages(["a"]), local_embedder.embed_passages(["passage: a"]))
    assert prefixed.model_name != local_embedder.model_name and prefixed.max_tokens < local_embedder.max_tokens


@pytest.mark.parametrize("name", [DEFAULT_EMBEDDER, DEFAULT_RERANKER])
def test_a_default_model_is_fetched_at_one_commit(name, tmp_path, model_cache, monkeypatch):
    source, revisions = tiny_embedder(tmp_path / "hub"), []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, revision, **__: revisions.append(revision) or source
    )
    cache.prepared_folder(name, prefer_shipped_graph=False)
    (revision,) = set(revisions)
    assert re.fullmatch("[0-9a-f]{40}", revision)


def test_a_shipped_graph_loads_as_it_is(shipped):
    assert_like_sentence_transformers("tiny", LocalEmbedder(str(shipped)), cosine=0.998)


def test_a_result_does_not_depend_on_its_batch(local_embedder, local_reranker):
    assert np.array_equal(
        local_embedder.embed_passages(PASSAGES[:3])[1], local_embedder.embed_passages(PASSAGES[1:2])[0]
    )
    assert local_reranker.score(QUERY, PASSAGES[:3])[1:2] == local_reranker.score(QUERY, PASSAGES[1:2])


def test_the_compact_tokenizer_gives_the_general_ones_ids(local_reranker):
    folder = cache.prepared_folder(local_reranker.model_name, prefer_shipped_graph=False)
    compact, general = XlmRobertaTokenizer(folder, 32), GeneralTokenizer(folder, 32)
    texts = [*PASSAGES, "", "𠮷𠮷 e\u0301\u200b", "def f(x):\n    return 1000"]
    assert compact.count(texts) == general.count(texts)
    for item in (*texts, *itertools.product(texts, texts)):
        assert compact.encode(item) == general.encode(item)


def test_max_tokens_is_exactly_what_the_model_reads(shipped):
    embedder = LocalEmbedder(str(shipped))
    room = "a " * (embedder.max_tokens - 1)
    assert embedder.count_tokens([f"{room}b", f"{room}b c"]) == [embedder.max_tokens, embedder.max_tokens + 1]
    full, other, overfull = embedder.embed_passages([f"{room}b", f"{room}c", f"{room}b c"])
    assert np.array_equal(full, overfull) and not np.array_equal(full, other)


def test_special_tokens_in_a_text_are_text(local_embedder):
    assert min(local_embedder.count_tokens(["</s>", "<mask>"])) > 1
    assert np.isfinite(local_embedder.embed_passages(["", "\0", "<pad>"])).all()


def test_work_stops_when_the_client_has_left(local_reranker):
    with Deadline(60).active() as deadline, pytest.raises(CancelledError):
        deadline.cancel()
        local_reranker.score(QUERY, PASSAGES)


def test_a_hub_model_is_prepared_once_and_then_needs_no_network(tmp_path, model_cache, monkeypatch, capsys):
    source = tiny_embedder(tmp_path / "hub")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: source)
    with ThreadPoolExecutor() as pool:
        list(pool.map(LocalEmbedder, ["team/tiny"] * 3))
    out, err = capsys.readouterr()
    assert (out, err.count("Downloading"), err.count("Converting")) == ("", 1, 1)
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    shutil.rmtree(source)
    assert LocalEmbedder("team/tiny").embed_query(QUERY).shape == (64,)


def test_a_first_start_offline_says_what_to_do(model_cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ProviderUnavailableError, match="first use needs the network"):
        LocalEmbedder("team/never-downloaded")


def test_a_failed_conversion_leaves_nothing_that_a_later_start_would_use(tmp_path, model_cache):
    folder = Path(tiny_embedder(tmp_path / "model"))
    os.truncate(folder / "model.safetensors", 1000)
    with pytest.raises(SetupError, match="could not be converted"):
        LocalEmbedder(str(folder))
    assert [path for path in model_cache.iterdir() if path.is_dir()] == []


def test_a_changed_folder_is_read_again(shipped):
    before = LocalEmbedder(str(shipped)).max_tokens
    write_json(shipped / "sentence_bert_config.json", {"max_seq_length": 16})
    assert (before, LocalEmbedder(str(shipped)).max_tokens) == (30, 14)


def test_unusable_models_are_refused_with_the_fix(shipped, tmp_path):
    with pytest.raises(SetupError, match="neither a folder nor a model"):
        LocalEmbedder(str(tmp_path / "missing"))
    with pytest.raises(SetupError, match="cross-encoder"):
        LocalReranker(str(shipped))
    (cache.prepared_folder(str(shipped), prefer_shipped_graph=True) / cache.GRAPH).write_bytes(b"damaged")
    with pytest.raises(SetupError, match="Delete that folder"):
        LocalEmbedder(str(shipped))
    write_json(shipped / "modules.json", [{"type": "sentence_transformers.models.Dense"}])
    with pytest.raises(SetupError, match="needs Dense"):
        LocalEmbedder(str(shipped))
    shutil.rmtree(shipped / "onnx")
    with pytest.raises(SetupError, match="Export it to ONNX"):
        LocalEmbedder(str(shipped))
