"""The stages from a query bundle to passages, assembled as a LlamaIndex query engine."""

from collections.abc import Sequence

from llama_index.core.callbacks import CallbackManager
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.response_synthesizers import BaseSynthesizer

from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_chat.retrieval.hybrid import HybridRetriever
from youju_chat.retrieval.page_boost import PageBoost
from youju_chat.retrieval.period_boost import PeriodBoost
from youju_chat.retrieval.reranker import Rerank
from youju_chat.retrieval.shortlist import Shortlist


def query_engine(
    runtime: Runtime, synthesizer: BaseSynthesizer, after_ranking: Sequence[BaseNodePostprocessor] = ()
) -> RetrieverQueryEngine:
    """No stage reads LlamaIndex's global Settings."""
    ranking: list[BaseNodePostprocessor] = [PageBoost(), PeriodBoost(), Shortlist(catalog=Catalog(runtime.database))]
    if runtime.reranker:
        ranking.append(Rerank(reranker=runtime.reranker))
    retriever = HybridRetriever(runtime.store, runtime.embedder)
    return RetrieverQueryEngine(retriever, synthesizer, [*ranking, *after_ranking], CallbackManager())
