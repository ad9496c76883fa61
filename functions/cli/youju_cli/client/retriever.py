"""A search as a LlamaIndex retriever."""

from collections.abc import Callable

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from youju_chat.schemas import SearchResponse

_METADATA = {"knowledge", "source_id", "title", "section", "url", "page", "project", "turn_index"}


class SearchRetriever(BaseRetriever):
    def __init__(self, search: Callable[[str], SearchResponse]) -> None:
        super().__init__()
        self._search = search

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            NodeWithScore(
                node=TextNode(text=found.text, metadata=found.model_dump(include=_METADATA, exclude_none=True)),
                score=found.score,
            )
            for found in self._search(query_bundle.query_str).results
        ]
