"""For a question with no subject besides a time or a project: one hit for each conversation, the latest first."""

from collections.abc import Sequence

from llama_index.core.schema import TextNode

from youju.db.catalog import Catalog
from youju.db.sources.conversations import ConversationInfo
from youju_chat.types.hits import CERTAIN_SCORE, Hit


def conversation_hits(catalog: Catalog, conversations: Sequence[ConversationInfo]) -> list[Hit]:
    """Each has the first turn that is in the range, which tells the matter, and the last, which tells the outcome."""
    ends = [
        [(one.knowledge, one.source_id, index) for index in sorted({min(one.turn_indexes), max(one.turn_indexes)})]
        for one in conversations
    ]
    turns = catalog.turn_messages(key for keys in ends for key in keys)
    hits = []
    for conversation, keys in zip(conversations, ends, strict=True):
        messages = [message for key in keys for message in turns[key]]
        time = conversation.active_at or conversation.created_at
        metadata = {
            "kind": "turn",
            "knowledge": conversation.knowledge,
            "source_id": conversation.source_id,
            "title": conversation.title or (messages[0].content if messages else conversation.source_id)[:80],
            "project": conversation.project,
            "created_at": time and time.isoformat(),
            "turn_index": keys[0][2],
        }
        hits.append(
            Hit(node=TextNode(metadata=metadata), score=CERTAIN_SCORE).noted(messages=messages, strategy="turn")
        )
    return hits
