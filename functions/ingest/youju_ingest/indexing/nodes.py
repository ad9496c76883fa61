"""The nodes that a source is searched by: chunks of a document, turns and messages of a conversation."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from pathlib import PurePosixPath
from typing import Any

from llama_index.core.schema import TextNode

from youju.providers.base import Embedder
from youju.sources import PAGE_BREAK, Document, Message, NodeKind, Pairing, Source, Strategy
from youju.text import pages
from youju.text.outline import Block, Outline, Section
from youju.text.passages import Passage, model_text, node_id
from youju_ingest.indexing.chunks import Chunker
from youju_ingest.indexing.turns import pair

# Raised whenever the same source would give other nodes or terms, so that writing it again rebuilds them.
CHUNKER_VERSION = 2

# Every node repeats these, so they are kept short. Results take their message ids from the stored turn.
_MESSAGE_IDS = 32
_TITLE_CHARS = 512
_PROMPT_CHARS = 120
# Of a turn's vector, where that is blended from its label's and its messages'.
_LABEL_SHARE = 0.15


@dataclass(frozen=True, slots=True)
class _Draft:
    text: str
    label: str
    metadata: dict[str, Any]
    blend: dict[str, float] | None = None


def build_nodes(
    knowledge: str, source: Source, embedder: Embedder, strategy: Strategy = "hybrid", pairing: Pairing = "merge"
) -> list[TextNode]:
    """A source's nodes. When a conversation grows, the nodes of its finished turns stay as they were."""
    chunker = Chunker(embedder)
    common: dict[str, Any] = {"knowledge": knowledge, "source_id": source.id, "title": source.title[:_TITLE_CHARS]}
    if isinstance(source, Document):
        return _nodes(_document_drafts(source, chunker), common | _document_metadata(source))
    common |= {"project": source.project, "created_at": _iso(source.created_at), "strategy": strategy}
    return [
        node
        for index, turn in enumerate(pair(source.messages, pairing))
        for node in _nodes(_turn_drafts(source.title, turn, chunker, strategy), common | {"turn_index": index})
    ]


def _nodes(drafts: Iterator[_Draft], common: dict[str, Any]) -> list[TextNode]:
    nodes: list[TextNode] = []
    for position, draft in enumerate(drafts):
        metadata: dict[str, Any] = common | draft.metadata | {"position": position}
        nodes.append(
            Passage(
                id_=node_id(
                    common["knowledge"], common["source_id"], metadata["kind"], common.get("turn_index"), position
                ),
                text=draft.text,
                label=draft.label,
                blend=draft.blend,
                metadata={key: value for key, value in metadata.items() if value is not None},
            )
        )
    return nodes


def _document_metadata(document: Document) -> dict[str, Any]:
    metadata, url = document.metadata, document.url
    return {
        "syntax": "code" if document.syntax == "code" else None,
        "url": url,
        "page_key": pages.page_key(url) if url else None,
        "site": pages.site(url) if url else None,
        "product_id": pages.product_key(metadata.get("product_id", metadata.get("productId"))),
        "sku_id": pages.product_key(metadata.get("sku_id", metadata.get("skuId"))),
    }


def _document_drafts(document: Document, chunker: Chunker) -> Iterator[_Draft]:
    outline = Outline()
    # A file's name is for keyword search. Kept out of the vectors, it can change without any being made anew.
    file = PurePosixPath(document.id.rpartition("#")[0] or document.id)
    title = [] if file.suffix and document.title in (file.stem, file.name) else [document.title]
    for page, text in enumerate(document.text.split(PAGE_BREAK), 1) if document.paged else [(None, document.text)]:
        if document.syntax == "markdown":
            sections = list(outline.sections(text))
        else:
            sections = [Section((), (Block("code" if document.syntax == "code" else "prose", text),))]
        for section in sections:
            label, reserved = chunker.label([*title, *section.headings])
            path = " > ".join(heading for heading in section.headings if heading != document.title)
            for chunk in chunker.split(section.blocks, reserved):
                yield _Draft(chunk, label, {"kind": "chunk", "section": path or None, "page": page})


def _turn_drafts(title: str, turn: list[Message], chunker: Chunker, strategy: Strategy) -> Iterator[_Draft]:
    """A turn stands under its conversation's title, a message by itself: two views that err differently."""
    messages = [
        _Draft(part, "", _spoken("message", [message]) | {"role": message.role})
        for message in (turn if strategy != "turn" else ())
        for part in chunker.split(_blocks([message]))
    ]
    if strategy != "message":
        label, reserved = chunker.label([title])
        blocks = _blocks(turn)
        parts = chunker.split(blocks, reserved)
        prompt = None
        if len(parts) > 1 and turn[0].role == "user":
            # A later part of a long reply makes sense only with the question that it answers.
            prompt = " ".join(turn[0].content[:_PROMPT_CHARS].split())
            label, reserved = chunker.label([title, prompt])
            parts = chunker.split(blocks, reserved)
        spoken = _spoken("turn", turn[:_MESSAGE_IDS]) | {"section": prompt}
        for part, blend in zip(parts, _blends(parts, [each.text for each in messages], label), strict=True):
            yield _Draft(part, label, spoken, blend)
    yield from messages


def _blends(parts: Sequence[str], messages: Sequence[str], label: str) -> Iterator[dict[str, float]]:
    """For each part of a turn, the shares that its label and the parts of its messages have in it.

    Both are the same text, cut at other places. Embedding it once halves the model's work.
    """
    edges = _edges(messages)
    for start, end in pairwise(_edges(parts)):
        blend: dict[str, float] = defaultdict(float, {model_text(label): _LABEL_SHARE} if label and messages else {})
        for at in range(bisect_right(edges, start) - 1, min(bisect_left(edges, end), len(messages))):
            overlap = min(end, edges[at + 1]) - max(start, edges[at])
            blend[model_text(messages[at])] += (1 - _LABEL_SHARE) * overlap / (end - start)
        yield blend


def _edges(texts: Sequence[str]) -> list[float]:
    """From 0 to 1, since repeated table headers make two cuttings of one text differ in length."""
    whole = sum(map(len, texts))
    return [0.0, *(end / whole for end in accumulate(map(len, texts)))]


def _spoken(kind: NodeKind, messages: Sequence[Message]) -> dict[str, Any]:
    """A turn has the time of its first message."""
    time = {"created_at": _iso(messages[0].created_at)} if messages[0].created_at else {}
    return {"kind": kind, "message_ids": [message.id for message in messages], **time}


def _iso(moment: datetime | None) -> str | None:
    """Always in UTC, so that filters can compare the texts."""
    return moment.astimezone(UTC).isoformat() if moment else None


def _blocks(messages: Sequence[Message]) -> list[Block]:
    """Each message is read apart, so that a code fence left open in one cannot swallow the next."""
    sections = (section for message in messages for section in Outline().sections(f"{message.content.strip()}\n\n"))
    return [block for section in sections for block in section.blocks]
