"""Turns a question into the query bundle that the later stages read."""

from datetime import UTC, datetime

import numpy as np
from llama_index.core.schema import QueryBundle
from llama_index.core.vector_stores.types import MetadataFilters

from youju.db.sources.conversations import Conversations
from youju.logs import stage
from youju.providers.base import Embedder, Vectors
from youju.similarity import unrelated_cosine
from youju.text.identifiers import identifiers
from youju.text.terms import query_terms
from youju_chat.inquiry import Question
from youju_chat.query import follow_ups, message
from youju_chat.query.dates import find_date_range
from youju_chat.query.small_talk import small_talk
from youju_chat.query.subject import subject
from youju_chat.types.filters import metadata_filters
from youju_chat.types.query import Period, Query, any_of

# What the question before counts for at most, in the vector and in the keywords.
_EARLIER_VECTOR = 0.5
_EARLIER_TERMS = 0.3
# Enough to bring in passages that only mention the product.
_PRODUCT_TERMS = 0.1
_ANY_TIME = datetime(9000, 1, 1, tzinfo=UTC)


def build_query(question: Question, embedder: Embedder, conversations: Conversations) -> Query:
    text = follow_ups.completed(message.tidy(question.text), question.history, question.page)
    earlier = follow_ups.earlier_questions(question.text, question.history, question.page)
    history_weight = follow_ups.history_weight(text) if earlier else 0.0
    # Only conversations are recalled by their time. To a document, a date is a keyword like any other.
    has_chats = conversations.exist(question.knowledge)
    named = find_date_range(text, question.now) if has_chats else None
    # Conversations without dates can only mention "June", so there it stays a keyword. "Last month" never is one.
    is_period = named and (named.relative or conversations.list(question.knowledge, before=_ANY_TIME, limit=1)[0])
    period = named if is_period else None
    with stage("embed"):
        own = vector = embedder.embed_query(text)
        if earlier:
            vector = own + _EARLIER_VECTOR * history_weight * embedder.embed_query(" ".join(reversed(earlier[:2])))
            vector /= np.linalg.norm(vector)
        return Query(
            text,
            embedding=vector.tolist(),
            filters=tuple(_filters(question)),
            top_k=question.top_k,
            strategy=question.strategy,
            page=question.page,
            parts=tuple(
                QueryBundle(part, embedding=embedder.embed_query(part).tolist()) for part in message.parts(text)
            ),
            recalled=_recalled(text, own, period, embedder) if has_chats else None,
            period=period,
            earlier=earlier,
            history_weight=history_weight,
            extra_terms=_extra_terms(question, earlier, history_weight),
            unrelated_cosine=unrelated_cosine(embedder, vector),
            small_talk=small_talk(text, own, embedder),
        )


def _recalled(text: str, vector: Vectors, period: Period | None, embedder: Embedder) -> QueryBundle | None:
    if period and period.rest:
        text, vector = period.rest, embedder.embed_query(period.rest)
    matter = subject(text, vector, embedder)
    if matter != text:
        return QueryBundle(matter, embedding=embedder.embed_query(matter).tolist())
    return QueryBundle(text, embedding=vector.tolist()) if period else None


def _extra_terms(question: Question, earlier: tuple[str, ...], history_weight: float) -> dict[str, float]:
    page = question.page
    products = [page.product_id or page.sku_id or "", *(name.text for name in identifiers(" ".join(earlier))[:1])]
    earlier_terms = {
        term: weight * _EARLIER_TERMS * history_weight for term, weight in query_terms(" ".join(earlier[:2])).items()
    }
    return dict.fromkeys(query_terms(" ".join(products)), _PRODUCT_TERMS) | earlier_terms


def _filters(question: Question) -> list[MetadataFilters]:
    filters = metadata_filters(question.filter, question.zone)
    if question.knowledge is not None:
        # No base has the empty name, whereas an empty OR would select them all.
        filters.append(any_of("knowledge", *question.knowledge or [""]))
    if question.strategy != "hybrid":
        filters.append(any_of("kind", "chunk", question.strategy))
    if question.project is not None:
        filters.append(any_of("project", question.project))
    return filters
