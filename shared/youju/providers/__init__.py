"""Embedders, rerankers and LLMs, local and hosted. Each is imported only once the settings choose it."""

from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from youju.errors import SetupError
from youju.settings import Settings

if TYPE_CHECKING:
    from youju.providers.base import Embedder, Reranker
    from youju.providers.chat import ChatApi
    from youju.providers.llm import ChatModel


def read_ahead(settings: Settings) -> None:
    """Begin to load the default embedder's vocabulary, so that it goes on beside the import of LlamaIndex."""
    if not (settings.embedding_model or settings.embedding_provider == "bedrock"):
        from youju.providers.local import cache, tokenizer

        with suppress(OSError):  # The model is yet to be downloaded.
            tokenizer.vocabulary(cache.folder_of(cache.DEFAULT_EMBEDDER))


def load_embedder(settings: Settings) -> "Embedder":
    from youju.providers.base import Prefixes

    prefixes = Prefixes(settings.embedding_query_prefix or "", settings.embedding_passage_prefix or "")
    if settings.embedding_provider == "bedrock":
        from youju.providers.hosted import bedrock

        return bedrock.embedder(settings.embedding_model or bedrock.DEFAULT_EMBEDDER, prefixes)
    if settings.embedding_base_url and settings.embedding_model:
        from youju.providers.hosted import compatible

        return compatible.embedder(
            settings.embedding_base_url, settings.embedding_api_key, settings.embedding_model, prefixes
        )
    _refuse_on_lambda(settings, "EMBEDDING")
    from youju.providers.local.cache import DEFAULT_EMBEDDER
    from youju.providers.local.models import LocalEmbedder

    return LocalEmbedder(settings.embedding_model or DEFAULT_EMBEDDER, prefixes)


def load_reranker(settings: Settings) -> "Reranker | None":
    if settings.rerank_provider == "none":
        return None
    if settings.rerank_provider == "bedrock":
        from youju.providers.hosted import bedrock

        return bedrock.reranker(settings.rerank_model or bedrock.DEFAULT_RERANKER)
    if settings.rerank_base_url and settings.rerank_model:
        from youju.providers.hosted import compatible

        return compatible.reranker(settings.rerank_base_url, settings.rerank_api_key, settings.rerank_model)
    _refuse_on_lambda(settings, "RERANK")
    from youju.providers.local.cache import DEFAULT_RERANKER
    from youju.providers.local.models import LocalReranker

    return LocalReranker(settings.rerank_model or DEFAULT_RERANKER)


def load_llm(settings: Settings, model: str) -> "ChatModel":
    from youju.providers.llm import ChatModel

    patience, extra_body = settings.request_timeout, settings.llm_extra_body
    api: ChatApi
    if settings.llm_provider == "bedrock":
        from youju.providers.hosted.converse import BedrockChat

        api = BedrockChat(model, patience, extra_body)
    else:
        from youju.providers.hosted.compatible import CompatibleServer
        from youju.providers.hosted.completions import CompatibleChat

        assert settings.llm_base_url, "Settings requires a base URL with every model"
        server = CompatibleServer("LLM", settings.llm_base_url, settings.llm_api_key)
        api = CompatibleChat(server, model, patience, extra_body)
    return ChatModel(api, model, settings.llm_max_tokens, settings.llm_context_window)


def connect_llm(settings: Settings, base_url: str, key: str, model: str) -> "ChatModel":
    """An LLM that was named in the page. It never gets YOUJU_LLM_API_KEY."""
    from youju.providers.hosted.compatible import ConnectedServer
    from youju.providers.hosted.completions import CompatibleChat
    from youju.providers.llm import ChatModel

    api = CompatibleChat(ConnectedServer(base_url, key), model, settings.request_timeout, settings.llm_extra_body)
    return ChatModel(api, model, settings.llm_max_tokens, settings.llm_context_window)


def _refuse_on_lambda(settings: Settings, kind: str) -> None:
    if settings.on_lambda and not find_spec("onnxruntime"):
        raise SetupError(
            f"The Lambda package has no local models. Set YOUJU_{kind}_PROVIDER, or YOUJU_{kind}_BASE_URL and _MODEL."
        )
