"""The first prompt's passages: any attachments, what Youju's own search found, and what the last answer cited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from youju.db.catalog import Catalog
from youju.usage import estimate_tokens
from youju_chat import pipeline
from youju_chat.answerers import overview
from youju_chat.inquiry import Remark
from youju_chat.pipeline import Ranking
from youju_chat.tools.get_source import get_source
from youju_chat.tools.results import passage
from youju_chat.tools.scope import Scope
from youju_chat.types.hits import Hit

_LABEL_TOKENS = 30
_SEARCHED_ANSWER_CHARS = 600


def first_passages(scope: Scope, ranking: Ranking, curated: Sequence[Hit]) -> str:
    """As the model reads them, within `scope.tokens`."""
    runtime, question, shown = scope.runtime, scope.question, scope.passages
    attached = list(_attached(scope))
    scope = replace(scope, tokens=scope.tokens - sum(map(estimate_tokens, attached)))
    earlier = _cited_last(scope, min(runtime.settings.context_tokens, scope.tokens // 3))
    left = scope.tokens - sum(estimate_tokens(hit.text) + _LABEL_TOKENS for hit in (*earlier, *curated))
    tokens = max(min(runtime.settings.context_tokens, left), 1)
    texts = [*attached, shown.show(curated)]
    if listing := overview.find(runtime, question, ranking, tokens):
        more = "the latest conversations of those" if listing.has_more else "all the conversations"
        texts.append(shown.show(listing.hits, f"These are {more} that were asked about, in part."))
    else:
        own = [hit for hit in ranking.hits if not hit.off_target] if question.page.product_id else []
        count = question.max_passages or max(pipeline.passage_count(tokens), question.top_k)
        ranking = replace(ranking, hits=own or ranking.hits)
        hits = pipeline.passages(runtime, ranking, tokens, count, shown, fills=not question.max_passages)
        texts.append(shown.show(hits))
    if named := ranking.date_range:
        held = " No conversation is from then." if named.empty else ""
        texts.append(shown.show([], f"“{named.text}” means {named.days('en')}.{held} Say so if you cite another time."))
    if earlier:
        texts.append(shown.show(earlier, "Your last answer drew on these:"))
    return "\n\n".join(filter(None, texts))


def _attached(scope: Scope) -> Iterator[str]:
    """Each attachment whole, or as much of its beginning as its share of the room takes."""
    attachments = scope.question.attachments
    for attachment in attachments:
        share = replace(scope, tokens=max(scope.tokens * 2 // (3 * len(attachments)), 3))
        read = get_source(share, attachment.source_id).shown()
        yield scope.passages.show(read.passages, f"The user has attached {attachment.name}. {read.remark}")


def _cited_last(scope: Scope, tokens: int) -> list[Hit]:
    """Where they are unknown, as for a client that keeps its own history, or have changed, its words are searched."""
    answers = [said for said in scope.question.history if said.role == "assistant" and not said.declined]
    if not answers:
        return []
    if hits := _unchanged(scope, answers[-1]):
        sizes = accumulate(estimate_tokens(hit.text) + _LABEL_TOKENS for hit in hits)
        return [hit for hit, size in zip(hits, sizes, strict=True) if size <= tokens]
    runtime, question = scope.runtime, replace(scope.question, text=answers[-1].content[:_SEARCHED_ANSWER_CHARS])
    question = replace(question, history=())
    ranking = pipeline.rank(runtime, question, replace(pipeline.query(runtime, question), parts=()))
    return pipeline.passages(runtime, ranking, tokens // 3, 2)


def _unchanged(scope: Scope, answer: Remark) -> list[Hit]:
    """Of an answer's references, those that are in the request's scope and whose sources are as they were."""
    sources = {
        (source.knowledge, source.source_id): source
        for source in (*scope.attached, *scope.listing.with_ids([cited["source_id"] for cited in answer.references]))
        if answer.time and source.updated_at <= answer.time
    }
    kept = [(cited, key) for cited in answer.references if (key := (cited["knowledge"], cited["source_id"])) in sources]
    turn_keys = [(*key, cited["turn_index"]) for cited, key in kept if cited.get("turn_index") is not None]
    turns = Catalog(scope.runtime.database).turn_messages(turn_keys)
    return [
        passage(
            sources[key],
            cited["snippet"],
            {name: cited[name] for name in ("section", "page", "turn_index", "created_at") if name in cited},
            messages=turns.get((*key, cited.get("turn_index", 0)), ()),
            sql=cited.get("sql"),
        )
        for cited, key in kept
    ]
