"""A node's text as the embedder and the reranker read it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from llama_index.core.schema import MetadataMode, TextNode

from youju.text.sentences import TABLE_RULE
from youju.text.terms import normalise

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")
_PATH_DEPTH = 3
_NAME_CHARS = 80


def path_words(metadata: Mapping[str, Any]) -> str:
    """The names of a document's file and nearest folders. An id that is no path, such as a hash, gives none."""
    return _path_words(str(metadata.get("source_id", ""))) if metadata.get("kind", "chunk") == "chunk" else ""


@lru_cache(maxsize=1024)
def _path_words(source_id: str) -> str:
    if not ("/" in source_id or _EXTENSION.search(source_id)):
        return ""
    names = (_EXTENSION.sub("", name)[:_NAME_CHARS] for name in source_id.split("/")[-_PATH_DEPTH:])
    return " / ".join(re.sub("[-_]+", " ", name) for name in dict.fromkeys(names) if name)


def chunk_id(knowledge: str, source_id: str, position: int) -> str:
    return node_id(knowledge, source_id, "chunk", None, position)


def node_id(knowledge: str, source_id: str, kind: str, turn_index: int | None, position: int) -> str:
    """Made from a node's place, so that its neighbours can be fetched by key."""
    return blake2b(ascii((knowledge, source_id, kind, turn_index, position)).encode(), digest_size=16).hexdigest()


def model_text(text: str) -> str:
    """One script and one width, like the question's, and no tokens spent on the rule under a table's header."""
    return normalise(TABLE_RULE.sub("", text) if "|" in text else text)


class Passage(TextNode):
    """A node that says where it comes from: the embedder reads its `label`, keyword search its title and path."""

    label: str = ""
    blend: Mapping[str, float] | None = None
    """Texts whose vectors, in these shares, make this node's. Its own text is then not embedded."""

    def get_content(self, metadata_mode: MetadataMode = MetadataMode.NONE) -> str:
        if metadata_mode == MetadataMode.NONE:
            return self.text
        if metadata_mode == MetadataMode.EMBED:
            return model_text(f"{self.label}\n{self.text}" if self.label else self.text)
        title, section = self.metadata.get("title"), self.metadata.get("section")
        return "\n".join(filter(None, (path_words(self.metadata), title, section, self.text)))
