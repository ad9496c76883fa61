"""A node's text as the embedder and the reranker read it."""

from llama_index.core.schema import MetadataMode, TextNode

from youju.text.sentences import TABLE_RULE
from youju.text.terms import normalise


def model_text(text: str) -> str:
    """One script and one width, like the question's, and no tokens spent on the rule under a table's header."""
    return normalise(TABLE_RULE.sub("", text) if "|" in text else text)


class Passage(TextNode):
    """A node that says where it comes from: the embedder reads its `label`, keyword search the whole title too."""

    label: str = ""

    def get_content(self, metadata_mode: MetadataMode = MetadataMode.NONE) -> str:
        if metadata_mode == MetadataMode.NONE:
            return self.text
        if metadata_mode == MetadataMode.EMBED:
            return model_text(f"{self.label}\n{self.text}" if self.label else self.text)
        return "\n".join(filter(None, (self.metadata.get("title"), self.metadata.get("section"), self.text)))
