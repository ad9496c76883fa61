"""Hits made by hand, for the stages after retrieval."""

from llama_index.core.schema import TextNode

from youju_chat.types.hits import Hit


def hit(text, source_id="id", title="", score=5.0, **metadata):
    metadata = {"kind": "chunk", "knowledge": "kb", "source_id": source_id, "title": title} | metadata
    return Hit(node=TextNode(text=text, metadata=metadata), score=score)
